// Keeping the ranks in step: they check that they are making the same call, and they fail together.
import * as errors from '../core/errors.ts';
import { FileError, LinfuseError, messageOf } from '../core/errors.ts';
import { activeTrace } from '../tensor/operands/trace.ts';
import { type Communicator, offsetsOf } from './mpi/communicator.ts';

const encode = (value: unknown): Uint8Array => new TextEncoder().encode(JSON.stringify([value]));
const decode = <T>(bytes: Uint8Array): T => JSON.parse(new TextDecoder().decode(bytes))[0];

/** Some numbers from each rank, as many from each, one rank after another. */
export function gatherNumbers(ranks: Communicator, numbers: readonly number[]): Float64Array {
  const all = new Float64Array(ranks.size * numbers.length);
  ranks.allGather(Float64Array.from(numbers), all, offsetsOf(Array(ranks.size).fill(8 * numbers.length)));
  return all;
}

/** A small value of JSON from each rank. */
export function gatherValues<T>(ranks: Communicator, value: T): T[] {
  const own = encode(value);
  const offsets = offsetsOf(gatherNumbers(ranks, [own.length]));
  const all = new Uint8Array(offsets[ranks.size]);
  ranks.allGather(own, all, offsets);
  return offsets.slice(1).map((end, rank) => decode(all.subarray(offsets[rank], end)));
}

/** The root's small value of JSON. */
export function broadcastValue<T>(ranks: Communicator, value: T | undefined, root: number = 0): T {
  const own = encode(ranks.rank === root ? value : null);
  const length = Float64Array.of(own.length);
  ranks.broadcast(length, root);
  const bytes = ranks.rank === root ? own : new Uint8Array(length[0]);
  ranks.broadcast(bytes, root);
  return decode(bytes);
}

/** FNV-1a. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash;
}

function raiseEverywhere(ranks: Communicator, culprit: number, thrown: unknown): never {
  const { name, path, code } = (thrown ?? {}) as Partial<FileError>;
  const told = broadcastValue(ranks, { name, path, code, message: messageOf(thrown) }, culprit);
  const message = `${told.message} (on rank ${culprit})`;
  if (told.name === 'FileError') throw new FileError(message, told.path as string, { code: told.code });
  const options = ranks.rank === culprit ? { cause: thrown } : undefined;
  if (told.name === 'ConvergenceError') throw new errors.ConvergenceError(message, undefined, options);
  const { ShapeError, DTypeError, DeviceError, OutOfMemoryError, LinAlgError, ParseError } = errors;
  const kinds = { ShapeError, DTypeError, DeviceError, OutOfMemoryError, LinAlgError, ParseError };
  const Kind = kinds[told.name as keyof typeof kinds] ?? LinfuseError;
  throw new Kind(message, options);
}

/**
 * Opens a collective with some local work. If that throws on any rank, all throw the lowest one's error. If the ranks are
 * in different operations, or `describe` their results differently, all throw too. It costs one small reduction.
 */
export function together<T>(
  ranks: Communicator,
  operation: string,
  work: () => T,
  describe?: (result: T) => string,
): T {
  if (activeTrace) {
    throw new LinfuseError(
      `${operation}: a collective cannot run inside ${activeTrace.operation}: trace the local work, and call it outside`,
    );
  }
  if (ranks.size === 1) return work();
  let result: T | undefined;
  let failure: { thrown: unknown } | undefined;
  try {
    result = work();
  } catch (thrown) {
    failure = { thrown };
  }
  const call = describe && !failure ? `${operation} of ${describe(result as T)}` : operation;
  const votes = Float64Array.of(failure ? ranks.size - ranks.rank : 0, hashOf(call), -hashOf(call));
  ranks.allReduce(votes, 'max');
  if (votes[0] > 0) raiseEverywhere(ranks, ranks.size - votes[0], failure?.thrown);
  if (votes[1] === -votes[2]) return result as T;
  const calls = gatherValues(ranks, call);
  const other = calls.findIndex((text) => text !== calls[0]);
  throw new LinfuseError(
    `${operation}: rank 0 called ${calls[0]}, and rank ${other} ${calls[other]}: ` +
      'every rank must make the same collective calls, in the same order',
  );
}
