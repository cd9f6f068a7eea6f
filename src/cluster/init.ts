import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { environment, isMainThread } from '../core/platform.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { shareDraws } from '../tensor/operations/random.ts';
import { broadcastValue, together } from './agreement.ts';
import { Communicator } from './mpi/communicator.ts';
import { Job } from './mpi/job.ts';
import { findLaunch } from './mpi/launcher.ts';
import { takePlace } from './placement.ts';
import { defineMatrixRefusals } from './sharded-matrix.ts';
import { defineShardedMethods } from './sharded.ts';
import { World } from './world.ts';

/** The options of `init`. */
export interface InitOptions {
  /** Longer data travels in pieces of this many bytes: a multiple of 8, and at most 2^30, which is the default. */
  maxMessageBytes?: number;
}

const longestMessage = 2 ** 30;

/** MPI starts once in a process, so a failure stands too. */
let outcome: { world: World; pieceBytes: number } | { failure: unknown } | undefined;

function join(pieceBytes: number): World {
  defineShardedMethods();
  defineMatrixRefusals();
  const launch = findLaunch(environment);
  if (launch && !isMainThread()) {
    throw new LinfuseError('init: only the main thread can be a rank, and this is a worker');
  }
  const job = launch && new Job(launch);
  const ranks = new Communicator(job, pieceBytes);
  if (!job) return new World(ranks, { nodeRank: 0, nodeSize: 1 }, undefined);
  together(new Communicator(job, longestMessage), `init with maxMessageBytes ${pieceBytes}`, () => undefined);
  const place = takePlace(job, ranks);
  shareDraws((state) => broadcastValue(ranks, state));
  return new World(ranks, place, job.mpi.version);
}

/**
 * Joins the job that `mpirun` or `srun` started, and takes this rank's device and share of the threads. With no launcher the
 * script is the only rank, and needs no MPI. Later calls give the same world. MPI ends when the process does.
 */
export function init(options?: InitOptions): World {
  refuseSurplus('init', arguments, 1);
  const { maxMessageBytes: wanted } = checkOptions('init', options, ['maxMessageBytes']);
  const pieceBytes = wanted ?? longestMessage;
  if (!Number.isInteger(pieceBytes) || pieceBytes % 8 !== 0 || pieceBytes < 8 || pieceBytes > longestMessage) {
    throw new LinfuseError(`init: maxMessageBytes is a multiple of 8 from 8 to 2^30, not ${describeValue(wanted)}`);
  }
  try {
    outcome ??= { world: join(pieceBytes), pieceBytes };
  } catch (failure) {
    outcome = { failure };
  }
  if ('failure' in outcome) throw outcome.failure;
  if (wanted === undefined || wanted === outcome.pieceBytes) return outcome.world;
  throw new LinfuseError(`init: an earlier call has set maxMessageBytes to ${outcome.pieceBytes}`);
}
