// Runs one stage: it finds a buffer for each array, and starts the commands.
import { noteFailure } from '../../backends/choice.ts';
import { LostWorker } from '../../backends/cpu/threads.ts';
import { type Device, isCpu } from '../../backends/device.ts';
import { type StorageArray, createStorage } from '../../core/dtype.ts';
import { OutOfMemoryError } from '../../core/errors.ts';
import { bytesOf } from '../../expr/node.ts';
import { Stored } from '../memory/stored.ts';
import { counters } from '../stats.ts';
import type { Command } from './command.ts';
import type { Stage } from './executable.ts';
import { type Values, type Workspace, bringTo, smallBytes } from './workspace.ts';

/**
 * A small array of the CPU rests in JS memory, and needs a buffer only while its stage runs. Nothing can sweep or spill
 * that, so it goes past the heap. Gives undefined for a large one, and where there is no room, which the heap can mend.
 */
function borrow(device: Device, bytes: number, borrowed: unknown[]): unknown {
  if (bytes === 0 || bytes > smallBytes) return undefined;
  try {
    return borrowed[borrowed.push(device.allocate(bytes)) - 1];
  } catch (error) {
    if (error instanceof OutOfMemoryError) return undefined;
    throw error;
  }
}

/**
 * A step can begin again when a worker dies in it, unless it has replaced what it reads. That worker is gone, so this ends. A
 * direct launch, such as an exchange between processes, may not be made twice.
 */
function runStep(commands: readonly Command[], table: readonly unknown[], numbers: readonly number[]): void {
  let next = 0;
  try {
    for (; next < commands.length; next++) commands[next].start(table, numbers);
  } catch (error) {
    const isFinal = ({ launch }: Command): boolean => 'run' in launch || launch.overwrites === true;
    if (!(error instanceof LostWorker) || commands.slice(0, next + 1).some(isFinal)) throw error;
    runStep(commands, table, numbers);
  }
}

/** Adds the stage's results to `values`. */
export function runStage(stage: Stage, values: Values, numbers: readonly number[], workspace: Workspace): void {
  const { device, reads, targets, steps } = stage;
  const borrows = isCpu(device) && !workspace.looping;
  const borrowed: unknown[] = [];
  const table = new Array<unknown>(reads.length + targets.length);
  /** By target, the value whose buffer it is, unless that is borrowed. */
  const written: Values = new Array<Stored | undefined>(targets.length);
  for (let i = 0; i < reads.length; i++) (values[reads[i].id] as Stored).pins++;
  try {
    for (let i = 0; i < reads.length; i++) {
      const value = values[reads[i].id] as Stored;
      const buffer = borrows && value.host && !value.copyOn(device) && borrow(device, value.bytes, borrowed);
      if (buffer) device.upload(buffer, value.host as StorageArray);
      table[i] = buffer || bringTo(device, value).buffer;
    }
    for (let i = 0; i < targets.length; i++) {
      const { slot, base, replaces } = targets[i];
      const place = reads.length + i;
      const original = base && (values[reads[base.read].id] as Stored);
      if (original && borrowed.includes(table[base.read])) {
        table[place] = table[base.read];
      } else if (original && workspace.take(original, !replaces)) {
        table[place] = table[base.read];
        written[i] = original;
        original.retain();
        original.pins++;
      } else {
        table[place] = borrows && borrow(device, bytesOf(slot), borrowed);
        if (!table[place]) {
          const value = (written[i] = workspace.create(device, slot));
          value.pins++;
          table[place] = value.copies[0].buffer;
        }
        if (base) runStep(base.copy(), table, numbers);
      }
    }

    for (let i = 0; i < steps.length; i++) runStep(steps[i], table, numbers);
    counters.fallbacks += stage.fallbacks;

    for (let i = 0; i < targets.length; i++) {
      const { result, base } = targets[i];
      let value = written[i];
      if (value && base) {
        value.host = undefined;
        for (const copy of value.copies) if (copy.device !== device) value.drop(copy);
      }
      if (!result) continue;
      if (!value) {
        value = new Stored(result.dtype, result.size, createStorage(result.dtype, result.size));
        void device.download(table[reads.length + i], value.host as StorageArray, 0);
      }
      value.retain();
      values[result.id] = value;
    }
  } catch (error) {
    noteFailure(device, error);
    throw error;
  } finally {
    for (let i = 0; i < borrowed.length; i++) device.free(borrowed[i]);
    for (let i = 0; i < reads.length; i++) (values[reads[i].id] as Stored).pins--;
    for (let i = 0; i < written.length; i++) {
      const value = written[i];
      if (!value) continue;
      value.pins--;
      // What `values` holds too is let go of from there.
      if (value.holders > 1) value.release();
      else workspace.letGo(written, i);
    }
  }
}
