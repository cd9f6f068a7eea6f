// Runs one stage: it finds a buffer for each array, and starts the commands.
import { noteFailure } from '../../backends/choice.ts';
import { LostWorker } from '../../backends/cpu/threads.ts';
import { isCpu } from '../../backends/device.ts';
import { bytesOf } from '../../expr/node.ts';
import { type Bin, shelfOf } from '../memory/shelf.ts';
import { Stored } from '../memory/stored.ts';
import { counters } from '../stats.ts';
import type { Command } from './command.ts';
import type { Stage } from './executable.ts';
import { type Values, type Workspace, bringTo } from './workspace.ts';

const isFinal = ({ launch }: Command): boolean => 'run' in launch || launch.overwrites === true;

/**
 * A step can begin again when a worker dies in it, unless it has replaced what it reads. That worker is gone, so this ends. A
 * direct launch, such as an exchange between processes, may not be made twice.
 */
function runStep(commands: readonly Command[], table: readonly unknown[], numbers: readonly number[]): void {
  let next = 0;
  try {
    for (; next < commands.length; next++) commands[next].start(table, numbers);
  } catch (error) {
    if (!(error instanceof LostWorker) || commands.slice(0, next + 1).some(isFinal)) throw error;
    runStep(commands, table, numbers);
  }
}

/** Adds the stage's results to `values`. */
export function runStage(stage: Stage, values: Values, numbers: readonly number[], workspace: Workspace): void {
  const { device, reads, targets, steps } = stage;
  const shelf = isCpu(device) && workspace.shelves ? shelfOf(device) : undefined;
  const table = new Array<unknown>(reads.length + targets.length);
  /** By place in the table, the bin of a small array. Or else, for a target, the value whose buffer it is. */
  const homes = new Array<Bin | Stored | undefined>(table.length);
  for (let i = 0; i < reads.length; i++) (values[reads[i].id] as Stored).pins++;
  try {
    for (let i = 0; i < reads.length; i++) {
      const value = values[reads[i].id] as Stored;
      const bin = (homes[i] = value.host && !value.copyOn(device) ? shelf?.holding(value, value.host) : undefined);
      table[i] = bin ? bin.buffer : bringTo(device, value).buffer;
    }
    for (let i = 0; i < targets.length; i++) {
      const { slot, base, replaces } = targets[i];
      const place = reads.length + i;
      const original = base && (values[reads[base.read].id] as Stored);
      const bin = base && (homes[base.read] as Bin | undefined);
      if (base && bin?.users === 1) {
        bin.contents = undefined;
        bin.users++;
        homes[place] = bin;
        table[place] = table[base.read];
      } else if (original && !bin && workspace.take(original, !replaces)) {
        table[place] = table[base.read];
        homes[place] = original;
        original.retain();
        original.pins++;
      } else {
        const home = (homes[place] = shelf?.take(bytesOf(slot)) ?? workspace.create(device, slot));
        if (home instanceof Stored) home.pins++;
        table[place] = home instanceof Stored ? home.copies[0].buffer : home.buffer;
        if (base) runStep(base.copy(), table, numbers);
      }
    }

    for (let i = 0; i < steps.length; i++) runStep(steps[i], table, numbers);
    counters.fallbacks += stage.fallbacks;

    for (let i = 0; i < targets.length; i++) {
      const { result, base } = targets[i];
      const home = homes[reads.length + i] as Bin | Stored;
      if (base && home instanceof Stored) {
        home.host = undefined;
        for (const copy of home.copies) if (copy.device !== device) home.drop(copy);
      }
      if (!result) continue;
      const value = home instanceof Stored ? home : home.shelf.valueIn(home, result.dtype, result.size);
      value.retain();
      values[result.id] = value;
    }
  } catch (error) {
    noteFailure(device, error);
    throw error;
  } finally {
    for (let i = 0; i < reads.length; i++) (values[reads[i].id] as Stored).pins--;
    for (let i = 0; i < homes.length; i++) {
      const home = homes[i];
      if (home instanceof Stored) {
        home.pins--;
        // What `values` holds too is let go of from there.
        if (home.holders > 1) home.release();
        else workspace.letGo(homes as Values, i);
      } else if (home) {
        home.shelf.giveBack(home);
      }
    }
  }
}
