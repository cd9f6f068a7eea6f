// A rank's share of its node: one device, and some of the processors.
import { preferPlace } from '../backends/choice.ts';
import { allowedProcessors, processorQuota } from '../backends/cpu/processor.ts';
import { setThreads, threadCount } from '../backends/cpu/threads.ts';
import { nodeModule } from '../core/platform.ts';
import { gatherValues } from './agreement.ts';
import type { Communicator } from './mpi/communicator.ts';
import type { Job } from './mpi/job.ts';

export interface Place {
  readonly nodeRank: number;
  readonly nodeSize: number;
}

/**
 * The processors' worth of time that falls to one of a node's ranks, each of which may run on those of its list. A launcher
 * may bind a rank to cores of its own, to a socket that others share, or to nothing.
 */
export function processorShare(own: readonly number[], all: readonly (readonly number[])[], quota: number): number {
  const users = new Map<number, number>();
  for (const processor of all.flat()) users.set(processor, (users.get(processor) ?? 0) + 1);
  const share = own.reduce((sum, processor) => sum + 1 / (users.get(processor) as number), 0);
  // Thirds must add up to a whole.
  return Math.min(share + 1e-9, quota / all.length);
}

export function takePlace(job: Job, ranks: Communicator): Place {
  const node = job.firstOnNode();
  const processors = allowedProcessors() ?? [...Array(nodeModule('os').availableParallelism()).keys()];
  const neighbours = gatherValues(ranks, { rank: job.rank, node, processors }).filter((other) => other.node === node);
  const nodeRank = neighbours.findIndex(({ rank }) => rank === job.rank);
  const lists = neighbours.map((neighbour) => neighbour.processors);
  const share = processorShare(processors, lists, processorQuota());
  setThreads(Math.max(1, Math.min(threadCount(), Math.floor(share))));
  // Polling would take the processor from the very rank that is waited for.
  if (share < 1) job.patience = 0;
  preferPlace(nodeRank);
  return { nodeRank, nodeSize: neighbours.length };
}
