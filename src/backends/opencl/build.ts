// Turns source into a built program, through the disk cache.
import { DeviceError } from '../../core/errors.ts';
import { CacheEntry } from '../native/disk-cache.ts';
import { type Pointer, addressOf, textOf } from '../native/library.ts';
import { answerOf, constants, describeFailure, statuses } from './api.ts';
import type { Queue } from './queue.ts';
import type { Traits } from './survey.ts';

export function buildProgram(queue: Queue, traits: Traits, source: string): Pointer {
  const { description, device, versions } = traits;
  // Some compilers print their count of warnings.
  const options = traits.roundsCorrectly ? '-w -cl-fp32-correctly-rounded-divide-sqrt' : '-w';
  // PoCL keeps its own binaries, and would generate a kernel's code a second time to hand one over.
  if (traits.pocl) return fromSource(queue, device, source, options);
  const entry = new CacheEntry([
    'opencl',
    description.name,
    description.architecture ?? '',
    ...versions,
    options,
    source,
  ]);
  const cached = entry.read();
  const reloaded = cached && fromBinary(queue, device, cached, options);
  if (reloaded) return reloaded;
  const program = fromSource(queue, device, source, options);
  const binary = binaryOf(queue, program);
  if (binary) entry.write(binary);
  return program;
}

/** `what` names the source in an error, and `reword` changes the log. */
export function fromSource(
  queue: Queue,
  device: Pointer,
  source: string,
  options: string,
  what: string = 'a kernel',
  reword = (log: string): string => log,
): Pointer {
  const { api } = queue;
  const program = queue.create('clCreateProgramWithSource', (status) =>
    api.createProgramWithSource(queue.context, 1, [source], null, status),
  );
  const status = api.buildProgram(program, 1, BigUint64Array.of(device), options, null, null);
  if (status === statuses.SUCCESS) return program;
  const log = answerOf((...rest) => api.getProgramBuildInfo(program, device, constants.PROGRAM_BUILD_LOG, ...rest));
  queue.check('clReleaseProgram', api.releaseProgram(program));
  const failure = describeFailure('clBuildProgram', status);
  const details = typeof log === 'number' ? describeFailure('asking for the log', log) : reword(textOf(log));
  throw new DeviceError(`${queue.label}: ${what} does not compile (${failure}):\n${details}`);
}

/** Undefined where the driver refuses the binary. */
function fromBinary(queue: Queue, device: Pointer, binary: Uint8Array, options: string): Pointer | undefined {
  const { api } = queue;
  const devices = BigUint64Array.of(device);
  const lengths = BigUint64Array.of(BigInt(binary.length));
  const program = api.createProgramWithBinary(queue.context, 1, devices, lengths, [binary], null, null);
  if (!program) return undefined;
  if (api.buildProgram(program, 1, devices, options, null, null) === statuses.SUCCESS) return program;
  queue.check('clReleaseProgram', api.releaseProgram(program));
  return undefined;
}

/** Undefined where the driver keeps its binaries to itself. */
function binaryOf({ api }: Queue, program: Pointer): Uint8Array | undefined {
  const size = new BigUint64Array(1);
  const sized = api.getProgramInfo(program, constants.PROGRAM_BINARY_SIZES, size.byteLength, size, null);
  if (sized !== statuses.SUCCESS || size[0] === 0n) return undefined;
  const binary = new Uint8Array(Number(size[0]));
  const targets = BigUint64Array.of(addressOf(binary.buffer));
  const status = api.getProgramInfo(program, constants.PROGRAM_BINARIES, targets.byteLength, targets, null);
  return status === statuses.SUCCESS ? binary : undefined;
}
