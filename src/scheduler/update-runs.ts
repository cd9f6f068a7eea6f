// Updates of one array that follow each other, as those of two opposite edges or of a few rows do, become one step.
import type { Device } from '../backends/device.ts';
import { sameShape } from '../core/shape.ts';
import type { Node } from '../expr/node.ts';
import { isPadded } from '../expr/views.ts';
import { type Group, underReshapes } from './partition.ts';

/** Each length of a run is another kernel to compile, and a longer one would save little more. */
const longestRun = 4;
/** The nodes of a run's parts. Each may take a few scalars, of which every device has hundreds. */
const mostMembers = 64;

/** The updates or the one `scatter` that a group writes in place, oldest first. */
export function overwritesOf({ outputs: [last], members }: Group): Node[] {
  const run = [last];
  while (run[0].inputs[0].kind === 'update' && members.has(run[0].inputs[0])) run.unshift(run[0].inputs[0]);
  return run;
}

const baseOf = (group: Group): Node => underReshapes(overwritesOf(group)[0].inputs[0]);
const arraysOf = ({ inputs }: Group): Node[] => [...inputs].flatMap((node) => [node, underReshapes(node)]);

/** Whether a group only writes elementwise work into at most half an array. */
function isPlain({ overwrites, region, outputs: [update], members }: Group): boolean {
  if (!overwrites || region || update.kind !== 'update' || isPadded(update)) return false;
  const hasLoop = [...members].some(({ kind }) => kind === 'reduce' || kind === 'matmul' || kind === 'call');
  return !hasLoop && 2 * update.inputs[1].size <= update.size;
}

function joined(earlier: Group, later: Group): Group {
  const members = new Set([...earlier.members, ...later.members]);
  const inputs = new Set([...earlier.inputs, ...later.inputs].filter((node) => !members.has(node)));
  return { ...later, members, inputs };
}

/** `groups` are in the order in which they run. A run takes the place of its last update. */
export function joinUpdates(
  groups: readonly Group[],
  leaving: ReadonlySet<Node>,
  deviceOf: (group: Group) => Device,
): Group[] {
  const readers = new Map<Node, number>();
  for (const group of groups)
    for (const node of new Set(arraysOf(group))) readers.set(node, 1 + (readers.get(node) ?? 0));
  const placed: Group[] = [];
  const canJoin = (place: number, later: Group): boolean => {
    const earlier = placed[place];
    const [[version], [update]] = [earlier.outputs, later.outputs];
    const device = deviceOf(later);
    if (!isPlain(earlier) || deviceOf(earlier) !== device || readers.get(version) !== 1 || leaving.has(version))
      return false;
    const { members, inputs } = joined(earlier, later);
    const fits = members.size <= mostMembers && inputs.size < device.limits.maxBuffers;
    const read = arraysOf(earlier);
    return (
      fits &&
      overwritesOf(earlier).length < longestRun &&
      sameShape(version.inputs[1].shape, update.inputs[1].shape) &&
      !arraysOf(later).includes(baseOf(earlier)) &&
      !placed.slice(place + 1).some((between) => between.overwrites && read.includes(baseOf(between)))
    );
  };
  for (const group of groups) {
    const place = isPlain(group)
      ? placed.findLastIndex(({ outputs }) => outputs[0] === group.outputs[0].inputs[0])
      : -1;
    placed.push(place >= 0 && canJoin(place, group) ? joined(placed.splice(place, 1)[0], group) : group);
  }
  return placed;
}
