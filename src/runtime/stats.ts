import { refuseSurplus } from '../core/surplus.ts';
/** Counts since the process began. */
export interface Stats {
  /** Kernels launched. One entry of a plan may take a few launches. */
  launches: number;
  /** Kernels that were not in the in-memory cache. */
  compiles: number;
  /** Expressions that were not in the cache of plans. */
  plans: number;
  /** Bytes copied to and from GPUs. */
  bytesUploaded: number;
  bytesDownloaded: number;
  /** Bytes that values hold on all devices now, dead ones too until they are swept. */
  liveBytes: number;
  /** Steps that ran on the CPU because the chosen device could not run them. */
  fallbacks: number;
}

export const counters: Stats = {
  launches: 0,
  compiles: 0,
  plans: 0,
  bytesUploaded: 0,
  bytesDownloaded: 0,
  liveBytes: 0,
  fallbacks: 0,
};

/** A snapshot of the counts. */
export function stats(): Stats {
  refuseSurplus('stats', arguments, 0);
  return { ...counters };
}
