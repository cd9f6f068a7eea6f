// Why a step leaves the chosen device for the CPU.
import { type Device, isCpu } from '../backends/device.ts';
import { primitiveOf } from '../expr/calls.ts';
import { bytesOf } from '../expr/node.ts';
import type { Group } from './partition.ts';
import { bodyOf } from './primitives/body.ts';
import { refusalOf } from './primitives/lower-call.ts';
import type { Launch } from './templates/launch.ts';
import { texelLanes } from './templates/map.ts';

/** Why a device cannot run a group, judging by its nodes. */
export function unsupported(group: Group, device: Device): string | undefined {
  const { limits } = device;
  const { backend } = device.description;
  if (isCpu(device)) return undefined;
  const nodes = [...group.members, ...group.inputs, ...((group.call && primitiveOf(group.call)?.outputs) ?? [])];
  const foreign = nodes.find(({ dtype }) => !limits.dtypes.includes(dtype));
  if (foreign) return `unsupported type: ${backend} has no ${foreign.dtype}`;
  if (group.call) return refusalOf(group.call, device);
  const runsLong = [...group.members]
    .map(bodyOf)
    .some((body) => body?.kind === 'element' && 2 * texelLanes * body.iterations > limits.maxIterations);
  if (runsLong) return `device limit: ${backend} runs no loop over ${limits.maxIterations} iterations`;
  return group.overwrites && limits.model === 'map'
    ? `unsupported kernel: ${backend} has no scattered writes`
    : undefined;
}

/** Why a device cannot run some launches. */
export function exceeded(
  launches: readonly Launch[],
  { limits, description: { backend } }: Device,
): string | undefined {
  for (const { buffers, scalars } of launches) {
    if (buffers.some((slot) => bytesOf(slot) > limits.maxBufferBytes)) {
      return `device limit: ${backend} has no buffer over ${limits.maxBufferBytes} bytes`;
    }
    if (buffers.length > limits.maxBuffers || scalars.length > limits.maxScalars)
      return `device limit: too many arguments for ${backend}`;
  }
  return undefined;
}
