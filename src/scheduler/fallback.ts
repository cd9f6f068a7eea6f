// Why a step leaves the chosen device for the CPU.
import { type Device, emulates, isCpu } from '../backends/device.ts';
import type { DType } from '../core/dtype.ts';
import { primitiveOf } from '../expr/calls.ts';
import { bytesOf } from '../expr/node.ts';
import type { Group } from './partition.ts';
import { type Implemented, bodyOf } from './primitives/body.ts';
import { refusalOf } from './primitives/lower-call.ts';
import { pinOf } from './rounding/pins.ts';
import type { Launch } from './templates/launch.ts';
import { texelLanes } from './templates/map.ts';

export function lackedType(types: readonly DType[], { limits, description }: Device): string | undefined {
  const lacked = types.find((dtype) => !limits.dtypes.includes(dtype));
  return lacked && `unsupported type: ${description.backend} has no ${lacked}`;
}

export function refusedEmulation(
  primitive: Implemented,
  types: readonly DType[],
  { limits, description }: Device,
): string | undefined {
  const emulated = primitive.refusesEmulation && types.find((dtype) => emulates(limits, dtype));
  return (
    emulated && `emulated type: ${primitive.name} in ${emulated} is faster on the CPU than on ${description.backend}`
  );
}

/** Why a device cannot run a group, judging by its nodes. */
export function unsupported(group: Group, device: Device): string | undefined {
  const { limits } = device;
  const { backend } = device.description;
  if (isCpu(device)) return undefined;
  const nodes = [...group.members, ...group.inputs, ...((group.call && primitiveOf(group.call)?.outputs) ?? [])];
  const types = nodes.map(({ dtype }) => dtype);
  const refusals = (group.call ? [group.call] : [...group.members]).map((node) => pinOf(node)?.refusal);
  const refusal = lackedType(types, device) ?? refusals.find(Boolean);
  if (refusal) return refusal;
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
