// Where an evaluation runs when no device is pinned: small work, and work not worth its transfers, stays on the CPU.
import { cpuDevice, pinnedDevice, preferredDevice } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import type { DType } from '../core/dtype.ts';
import type { DeviceDescription } from '../database/identity.ts';
import { databaseVersion, lookup } from '../database/lookup.ts';
import type { ParametersOf } from '../database/row.ts';
import type { Stored } from './memory/stored.ts';

/** Stands for a GPU that is not open yet, since small work must not pay for opening one. */
const unknownGpu: DeviceDescription = { backend: 'cuda', name: '', vendor: '', type: 'gpu', software: false };
const thresholds = new Map<DeviceDescription, ParametersOf<'placement'> & { version: number }>();

function thresholdFor(device: DeviceDescription): ParametersOf<'placement'> {
  const kept = thresholds.get(device);
  if (kept?.version === databaseVersion()) return kept;
  const { parameters } = lookup({ template: 'placement', device, dtype: 'float32', size: 'large' }, () => undefined);
  thresholds.set(device, { ...parameters, version: databaseVersion() });
  return parameters;
}

/** Rough work of one run, in additions. */
export interface Work {
  readonly total: number;
  /** The arithmetic in it, which leaves out reading and writing. */
  readonly byType: ReadonlyMap<DType, number>;
}

/** A GPU's own arithmetic counts as free. What it emulates it does about as fast as the CPU, and so saves nothing. */
function savedBy({ limits }: Device, { total, byType }: Work): number {
  return (limits.emulated ?? []).reduce((saved, dtype) => saved - (byType.get(dtype) ?? 0), total);
}

/**
 * Moving data pays off through reuse that cannot be foreseen. So inputs move once the work done with them on the CPU
 * would have paid for the move, which is never more than twice as dear as the best choice in hindsight.
 */
function prefersGpu(gpu: Device, work: Work, inputs: readonly Stored[]): boolean {
  const { minimumWork, workPerByte } = thresholdFor(gpu.description);
  let toUpload = 0;
  let toDownload = 0;
  let credit = 0;
  for (const value of inputs) {
    if (!value.copyOn(gpu)) {
      toUpload += value.bytes;
      credit += Math.min(value.hostWork, value.bytes * workPerByte);
    } else if (!value.host && value.copies.length === 1) {
      toDownload += value.bytes;
    }
  }
  // Any download also waits for the GPU, which costs about as much as starting work there.
  const onCpu = savedBy(gpu, work) + (toDownload > 0 ? minimumWork + toDownload * workPerByte : 0);
  return onCpu + credit >= minimumWork + toUpload * workPerByte && onCpu >= minimumWork;
}

/** A loop makes new values at each turn, so they take over the credit of the values that they came from. */
export function passOnHostWork(inputs: readonly Stored[], outputs: readonly Stored[]): void {
  let most = 0;
  for (let i = 0; i < inputs.length; i++) most = Math.max(most, inputs[i].hostWork);
  if (most > 0) for (const value of outputs) value.hostWork = most;
}

/** `willRun` is false for a mere look, which must not change later choices. */
export function chooseDevice(work: Work, inputs: readonly Stored[], willRun: boolean): Device {
  const pinned = pinnedDevice();
  if (pinned) return pinned;
  const cpu = cpuDevice();
  const small = work.total < thresholdFor(unknownGpu).minimumWork;
  if (small && inputs.every((value) => value.host || value.copyOn(cpu))) return cpu;
  const gpu = preferredDevice();
  if (gpu === cpu || prefersGpu(gpu, work, inputs)) return gpu;
  if (willRun) for (const value of inputs) value.hostWork += savedBy(gpu, work);
  return cpu;
}
