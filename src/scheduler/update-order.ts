// An update writes in place only if it is the last step to read its base. So the other readers of a base run before it.
import { type Node, bytesOf } from '../expr/node.ts';
import { type Group, underReshapes } from './partition.ts';

/** Below this size a copy of the base costs no more than a launch does. */
const leastBytes = 2 ** 12;

export interface UpdateOrder {
  /** The groups, in an order in which they can run. */
  readonly groups: Group[];
  /** Small reads of a base by groups that cannot come before its update. Stored by themselves, they could. */
  readonly late: Node[];
}

/** With `always`, a read counts as late unless an update makes it. */
export function readersFirst(given: readonly Group[], always: boolean): UpdateOrder {
  if (!given.some(({ overwrites }) => overwrites)) return { groups: [...given], late: [] };
  const makers = new Map(given.flatMap((group) => group.outputs.map((node) => [node, group] as const)));
  const arrayOf = (node: Node): Node => (makers.has(node) ? node : underReshapes(node));
  const readers = new Map<Node, Group[]>();
  for (const group of given) {
    for (const array of new Set([...group.inputs].map(arrayOf)))
      if (!readers.get(array)?.push(group)) readers.set(array, [group]);
  }

  const placed = new Set<Group>();
  /** The updates whose readers are being placed. */
  const waiting = new Set<Group>();
  const late: Node[] = [];
  const ranks = new Map(given.map((group, rank) => [group, rank]));
  /** What must be placed for a group to be, in the given order. Undefined if that includes an update that waits. */
  const needsOf = (last: Group): Group[] | undefined => {
    const needed = new Set([last]);
    for (const group of needed) {
      if (waiting.has(group)) return undefined;
      for (const input of group.inputs) {
        const maker = makers.get(arrayOf(input));
        if (maker && !placed.has(maker)) needed.add(maker);
      }
    }
    return [...needed].sort((a, b) => (ranks.get(a) as number) - (ranks.get(b) as number));
  };
  const place = (group: Group): void => {
    if (placed.has(group)) return;
    const base = group.overwrites ? arrayOf(group.outputs[0].inputs[0]) : undefined;
    if (base && bytesOf(base) >= leastBytes) {
      waiting.add(group);
      for (const reader of readers.get(base) ?? []) {
        if (reader === group) continue;
        const needed = placed.has(reader) ? [] : needsOf(reader);
        needed?.forEach(place);
        if (needed && !(always && !reader.overwrites)) continue;
        for (const node of reader.members)
          if (2 * node.size <= base.size && node.inputs.some((input) => arrayOf(input) === base)) late.push(node);
      }
      waiting.delete(group);
    }
    placed.add(group);
  };
  given.forEach(place);
  return { groups: [...placed], late };
}
