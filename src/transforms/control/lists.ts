// The inputs and outputs of a loop or a branch are flat lists, with a stretch for each role.
import { type Node, discard, handOver, retain } from '../../expr/node.ts';

/** Cuts a list into pieces of these lengths, and the rest. */
export function pieces<T>(items: readonly T[], ...lengths: number[]): T[][] {
  let end = 0;
  return [...lengths.map((length) => items.slice(end, (end += length))), items.slice(end)];
}

export function chosen<T>(items: readonly T[], flags: readonly unknown[]): T[] {
  return items.filter((_, i) => flags[i]);
}

/** The inverse of `chosen`. */
export function spread<T>(items: readonly T[], flags: readonly unknown[]): (T | undefined)[] {
  let next = 0;
  return flags.map((flag) => (flag ? items[next++] : undefined));
}

/** New nodes without those from `start` up to `end`, which are discarded. */
export function withoutRange(nodes: readonly Node[], start: number, end: number = nodes.length): Node[] {
  const kept = nodes.toSpliced(start, end - start).map(retain);
  discard(nodes.slice(start, end));
  return kept.map(handOver);
}
