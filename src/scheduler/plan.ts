// From a simplified graph to the steps that run it on a device.
import { cpuDevice } from '../backends/choice.ts';
import type { Device, DeviceLimits } from '../backends/device.ts';
import { checkLimits } from '../core/shape.ts';
import type { Graph } from '../expr/graph.ts';
import { isUniform } from '../expr/leaves.ts';
import { type Node, type Operation, withInputs } from '../expr/node.ts';
import { concat } from '../expr/views.ts';
import { type Tracked, postOrder, rebuild } from '../expr/walk.ts';
import { hoistUnread } from './control/hoist.ts';
import { cutReasons } from './fusion-rules.ts';
import { capacityOf } from './settings.ts';
import { type Group, partition } from './partition.ts';
import { expandCalls } from './primitives/expand.ts';
import { takeStoreMarks } from './primitives/store-marks.ts';
import { orderProducts } from './product-chains.ts';
import { formRegions } from './registers/regions.ts';
import { fuseSums } from './rounding/fused-sums.ts';
import { OneValue } from './rounding/one-value.ts';
import type { Pinning } from './rounding/pins.ts';
import { type Turn, gainsInPlace, updatesOfState } from './state-updates.ts';
import { type Step, StepWriter } from './steps.ts';
import { shareSubexpressions } from './subexpressions.ts';
import type { Slot } from './terms/term.ts';
import { readersFirst } from './update-order.ts';
import { joinUpdates } from './update-runs.ts';

/** What a plan is made from: nodes on parameters alone. */
export interface Source {
  readonly roots: readonly Node[];
  readonly arrayCount: number;
  /** By their places in the user's graph, the nodes that are pending there and are no roots. A user may read these later. */
  readonly passing: Readonly<Tracked>;
  /** The kind of each of those before any rewrite. */
  readonly written: readonly (Operation['kind'] | undefined)[];
  /** For those that reduce over padded axes, what their pins must say of that. */
  readonly paddings?: ReadonlyMap<number, readonly number[]>;
  /** It is the body of a loop or of a branch. */
  readonly inner?: boolean;
  /** It is a turn of a plain loop, and so mostly the last holder of what the turn before hands it. */
  readonly isTurn?: boolean;
}

export interface Plan {
  /** The first slots are the inputs. */
  readonly slotCount: number;
  readonly steps: readonly Step[];
  /** One for each root, and then one for each place of `kept`. */
  readonly outputs: readonly Slot[];
  /** The nodes of the roots, in the graph that was cut into steps. */
  readonly roots: readonly Node[];
  /** The places of the passing nodes that it stores unasked, and how it computes the others. */
  readonly kept: readonly number[];
  readonly pinnings: readonly Pinning[];
}

/** From this many updates in a row, a device that cannot write in place leaves them to the CPU, which can. */
const longRunOfUpdates = 8;

/** Whether an update is small enough that writing just its part beats computing the whole. */
export function isSmallUpdate({ kind, inputs, size }: Node): boolean {
  return kind === 'scatter' || (kind === 'update' && 2 * inputs[1].size <= size);
}

/** The updates among some nodes, in post-order, that are to be written in place. */
export function updatesInPlace(order: readonly Node[], limits: DeviceLimits): Set<Node> {
  const updates = order.filter(
    (node) => isSmallUpdate(node) && !(node.operation.kind === 'update' && isUniform(node.inputs[0])),
  );
  const worthMoving = ({ size, operation }: Node): boolean =>
    operation.kind === 'scatter' || (updates.length >= longRunOfUpdates && size >= 2 ** 14);
  return new Set(limits.model === 'map' ? updates.filter(worthMoving) : updates);
}

function turnOf({ inner, isTurn }: Source, { model }: DeviceLimits): Turn | undefined {
  if (inner) return model === 'map' ? undefined : 'node';
  return isTurn && model === 'scatter' ? 'plain' : undefined;
}

/** A fused `concat` reads every part for every element, so a wide one becomes a tree of narrow ones. */
function narrowConcats(roots: readonly Node[], widest: number, tracked: Tracked): Node[] {
  const narrowed = (node: Node, inputs: Node[]): Node => {
    const { operation } = node;
    if (operation.kind !== 'concat') return withInputs(node, inputs);
    let parts = inputs;
    while (parts.length > widest) {
      const wider = parts;
      parts = Array.from({ length: Math.ceil(wider.length / widest) }, (_, i) =>
        concat('concat', wider.slice(i * widest, (i + 1) * widest), operation.axis),
      );
    }
    return concat('concat', parts, operation.axis);
  };
  return rebuild(roots, narrowed, tracked);
}

function noteLastUses(steps: readonly Step[], outputs: readonly Slot[]): void {
  const neededLater = new Set(outputs);
  for (const { reads, writes, lastUses } of steps.toReversed()) {
    for (const slot of [...reads, ...writes]) if (!neededLater.has(slot)) lastUses.push(slot);
    for (const slot of reads) neededLater.add(slot);
  }
}

function expanded(roots: readonly Node[], device: Device, tracked: Tracked): readonly Node[] {
  return orderProducts(expandCalls(roots, device, tracked), tracked);
}

const simplified = (roots: readonly Node[]): Node[] => fuseSums(shareSubexpressions(roots, []));

/** The roots of a loop's turn or of a branch that runs in registers, where nothing is stored. */
function rootsInRegisters({ roots }: Graph, device: Device): Node[] {
  return takeStoreMarks(expanded(simplified(roots), device, []), []).roots;
}

/** Sees steps as they are written, before their plan is complete. A later round may discard them. */
export type StepObserver = (steps: readonly Step[]) => void;

/** The plan of a loop's turn or of a branch. Nothing can read its other nodes later. */
function planInner(roots: readonly Node[], arrayCount: number, device: Device, observe?: StepObserver): Plan {
  return buildPlan(
    { roots: simplified(roots), arrayCount, passing: [], written: [], inner: true },
    device,
    [],
    observe,
  );
}

/** The steps of a plan, and those of the plans inside them. */
export function allSteps({ steps }: Plan): Step[] {
  return steps.flatMap((step) => [step, ...(step.control?.plans.flatMap(allSteps) ?? [])]);
}

/** `wanted` are places of passing nodes to store, besides those that must be. */
export function buildPlan(graph: Source, chosen: Device, wanted: readonly number[], observe?: StepObserver): Plan {
  const { limits } = chosen;
  for (const { shape } of graph.roots) checkLimits('evaluate', shape);
  const passing = [...graph.passing];
  const ordered = expanded(graph.roots, chosen, passing);
  const { roots, marked } = takeStoreMarks(
    narrowConcats(ordered, Math.min(8, limits.maxBuffers - 2), passing),
    passing,
  );
  const inPlace = updatesInPlace(postOrder(roots), limits);
  const turn = turnOf(graph, limits);
  // Large updates of a turn's state are tried in place.
  const tried = new Set((turn ? updatesOfState(roots, turn) : []).filter((update) => !isSmallUpdate(update)));
  const oneValue = new OneValue({ ...graph, roots, passing }, chosen);
  for (const place of wanted) oneValue.keep(passing[place], cutReasons.small);

  // Parts of an array that are read before it is overwritten. A device that leaves updates to the CPU leaves it these too.
  const early = new Set<Node>();
  const leavesUpdates = limits.model === 'map';
  const isApart = (node: Node): boolean => oneValue.homes.has(node) || early.has(node);

  // Each round but the last finds more nodes to store, or updates to fuse.
  for (;;) {
    const rules = { limits, capacity: capacityOf(chosen) * 0.9, isApart };
    const cut = partition(roots, {
      ...rules,
      overwrites: (node) => inPlace.has(node) || tried.has(node),
      stored: new Map([
        ...[...early].map((node) => [node, cutReasons.early] as const),
        ...marked.map((node) => [node, cutReasons.marked] as const),
        ...oneValue.stored,
      ]),
    });
    const { groups, late } = readersFirst(graph.inner ? hoistUnread(cut, rules) : cut, leavesUpdates);
    const leaving = oneValue.leaving();
    const losing = [...tried].filter((update) => !gainsInPlace(update, groups, leaving, limits));
    for (const update of losing) tried.delete(update);
    if (losing.length > 0) continue;
    const known = early.size;
    for (const node of late) early.add(node);
    if (early.size > known) continue;
    const followsUpdates = ({ outputs: [node] }: Group): boolean =>
      leavesUpdates && early.has(node) && node.operation.kind === 'view';
    const deviceOf = (group: Group): Device => (followsUpdates(group) ? cpuDevice() : oneValue.deviceOf(group));
    const writer = new StepWriter(roots, graph.arrayCount, oneValue.newOrders(), (...inner) =>
      planInner(...inner, observe),
    );
    const regions = formRegions(groups, {
      deviceOf,
      isWanted: (node) => leaving.has(node),
      isApart,
      rootsOf: rootsInRegisters,
    });
    const steps = writer.writeAll(joinUpdates(regions, leaving, deviceOf), deviceOf, observe);
    if (!oneValue.holdsIn(steps)) continue;
    const kept = oneValue.keptPlaces();
    const outputs = [...roots, ...kept.map((place) => passing[place] as Node)].map(writer.slotOf);
    noteLastUses(steps, outputs);
    return { slotCount: writer.slotCount, steps, outputs, roots, kept, pinnings: oneValue.pinnings(steps) };
  }
}
