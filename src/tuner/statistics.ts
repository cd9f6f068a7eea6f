// How times on several workloads become one verdict.

/** No row may be this much slower than the row in use on any workload, whatever it gains on the others. */
export const worstLoss = 1.2;
/** A smaller gain is not told from noise. */
const clearGain = 0.97;

function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** A geometric mean over workloads, in which the first weighs as much as all the others. */
export function overall([first, ...others]: readonly number[]): number {
  if (others.length === 0) return first;
  return Math.sqrt(first * others.reduce((product, value) => product * value, 1) ** (1 / others.length));
}

/** Times by round, and within a round by workload. */
export type Rounds = readonly (readonly number[])[];

export function medians(rounds: Rounds): number[] {
  return rounds[0].map((_, workload) => median(rounds.map((round) => round[workload])));
}

function leastTimes(rounds: Rounds): number[] {
  return rounds[0].map((_, workload) => Math.min(...rounds.map((round) => round[workload])));
}

/**
 * Whether a challenger is faster by a clear margin both typically and at its best, wins two rounds of three, and loses
 * badly on no workload.
 */
export function clearlyBeats(challenger: Rounds, holder: Rounds): boolean {
  const ratios = challenger.map((round, i) => round.map((time, workload) => time / holder[i][workload]));
  const wins = ratios.filter((round) => overall(round) < 1).length;
  const typical = medians(ratios);
  const atBest = overall(leastTimes(challenger)) / overall(leastTimes(holder));
  return (
    Math.max(overall(typical), atBest) < clearGain && Math.max(...typical) <= worstLoss && 3 * wins >= 2 * ratios.length
  );
}
