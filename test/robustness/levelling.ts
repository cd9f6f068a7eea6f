// Whether the memory of a long run levels off.

/** In MiB, just after a sweep, but for `peakLive`: the most in buffers since the sample before, dead ones included. */
export interface Sample {
  readonly heap: number;
  readonly arrayBuffers: number;
  readonly live: number;
  readonly peakLive: number;
  readonly resident: number;
}

/** With every cache full. */
const caps = { heap: 400, arrayBuffers: 400, peakLive: 600, resident: 2000 };

/** What the second half of a run may add to the first: a share of it, and so many MiB. */
const allowances = { heap: [0.25, 64], arrayBuffers: [0.25, 16], live: [0, 1], resident: [0.1, 64] };

/**
 * The room for dead buffers follows the time that a sweep takes, so their peak may rise late, and the CPU's heap never
 * shrinks after it. That much of the resident memory is no leak.
 */
function withoutSawtooth(samples: readonly Sample[]): Sample[] {
  let highest = 0;
  return samples.map((sample) => {
    highest = Math.max(highest, sample.peakLive);
    return { ...sample, resident: sample.resident - highest };
  });
}

/** A phrase for each measure that passes its cap or keeps growing. */
export function leaksIn(samples: readonly Sample[]): string[] {
  const levels = withoutSawtooth(samples);
  const found: string[] = [];
  for (const [name, cap] of Object.entries(caps) as [keyof Sample, number][]) {
    const most = Math.max(...samples.map((sample) => sample[name]));
    if (most > cap) found.push(`${name} reached ${most} MiB`);
  }
  for (const [name, [share, slack]] of Object.entries(allowances) as [keyof Sample, number[]][]) {
    const series = levels.map((sample) => sample[name]);
    const early = Math.max(...series.slice(0, series.length / 2));
    // A leak stays, and a spike does not.
    const late = Math.min(...series.slice(-2));
    if (late > early * (1 + share) + slack)
      found.push(`${name} grew from ${early.toFixed(1)} MiB to ${late.toFixed(1)}`);
  }
  return found;
}
