// Which two factors of an einsum to contract next.
import { maxRank, maxSize } from '../../../core/shape.ts';
import type { Label } from './subscripts.ts';

type Labels = readonly Label[];

/** Up to this many factors, every order is tried: 180 of them. */
const mostSearched = 5;
/** Beyond that the choice is greedy, among this many factors. */
const mostCompared = 16;
/** The cost of a value that no tensor can be, so that any other order wins. */
const prohibitive = 2 ** 100;

interface Step {
  /** The positions of the two factors, rising. */
  readonly pair: readonly [number, number];
  /** Those of their labels that another factor or the output needs. The rest are summed over. */
  readonly kept: Labels;
  readonly cost: number;
}

/** The first step of a cheap order, for two factors or more. */
export function nextStep(factors: readonly Labels[], output: Labels, lengths: ReadonlyMap<Label, number>): Step {
  const sizeOf = (labels: Labels): number => labels.reduce((size, label) => size * (lengths.get(label) as number), 1);
  const holders = new Map<Label, number>();
  for (const label of [...factors.flat(), ...output]) holders.set(label, (holders.get(label) ?? 0) + 1);
  let best: Step | undefined;
  for (let second = 1; second < Math.min(factors.length, mostCompared); second++) {
    for (let first = 0; first < second; first++) {
      const [a, b] = [factors[first], factors[second]];
      const all = [...new Set([...a, ...b])];
      const kept = all.filter(
        (label) => (holders.get(label) as number) > Number(a.includes(label)) + Number(b.includes(label)),
      );
      let cost = kept.length > maxRank || sizeOf(kept) > maxSize ? prohibitive : sizeOf(all);
      // The greedy choice stands in for the later steps by how much this one grows what is left.
      if (factors.length > mostSearched) cost += sizeOf(kept) - sizeOf(a) - sizeOf(b);
      else if (factors.length > 2)
        cost += nextStep(factors.with(first, kept).toSpliced(second, 1), output, lengths).cost;
      if (!best || cost < best.cost) best = { pair: [first, second], kept, cost };
    }
  }
  return best as Step;
}
