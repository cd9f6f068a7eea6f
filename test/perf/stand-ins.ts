import { runContest } from '../../perf/contest.js';
import { digestOf } from '../../perf/digest.js';
import { parseOptions } from '../../perf/options.js';
import { planContests } from '../../perf/plan.js';

export interface Entry {
  name: string;
  status: string;
  samples?: number[];
  ratio?: { median: number };
  bytesPerSecond?: number;
  share?: number;
  firstSeconds?: number;
  firstBytes?: number;
}

export interface Row {
  workload: string;
  size: number;
  checked: boolean;
  entries: Entry[];
  targets: { over: string; peer?: string; met?: boolean; why?: string; measured?: { median: number } }[];
}

/** A contestant that gives one value everywhere and takes a fixed time a call, or throws. */
export type StandIn = { value?: number; seconds: number } | Error;

export const cpu = { id: 'cpu:0', backend: 'cpu', type: 'cpu', name: 'Any CPU', threads: 2 };
export const cuda = { id: 'cuda:0', backend: 'cuda', type: 'gpu', name: 'NVIDIA Any', threads: 2 };

export const statuses = ({ entries }: Row): string[] => entries.map(({ name, status }) => `${name} ${status}`);

/** A contest of mad at its usual size. */
export async function contest(standIns: Record<string, StandIn>, device: object = cpu): Promise<Row> {
  const start = ({ name }: { name: string }) => ({
    async ask({ command }: { command: string }) {
      const standIn = standIns[name];
      if (standIn instanceof Error) throw standIn;
      if (command === 'digest') return { digest: digestOf(new Float32Array(4096).fill(standIn.value ?? 1)) };
      return { seconds: standIn.seconds, firstSeconds: standIn.seconds };
    },
    close() {},
  });
  const peers = Object.keys(standIns).filter((name) => name !== 'linfuse');
  const [planned] = planContests([device], await parseOptions(['--workload', 'mad', '--peer', peers.join()]));
  return runContest(planned, { seconds: 10, processes: { start }, progress() {} });
}
