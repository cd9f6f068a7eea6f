// Separates a graph's structure, which keys the cache of plans, from its arrays and numbers.
import { isLost } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import { type DType, bytesPerElement } from '../core/dtype.ts';
import { BoundedCache } from '../core/bounded-cache.ts';
import { databaseVersion } from '../database/lookup.ts';
import { arrayParameter, constantOf, scalarParameter } from '../expr/leaves.ts';
import { type Node, type Operation, type Pin, createNode, isElementwise } from '../expr/node.ts';
import { workOfNode } from '../expr/work.ts';
import { withGroupsThatFit } from './group-limits.ts';
import { withMovingStarts } from './moving-starts.ts';
import { type Source, type Plan, buildPlan } from '../scheduler/plan.ts';
import { PassingStatistics } from './retention/statistics.ts';
import { fuseSums } from '../scheduler/rounding/fused-sums.ts';
import { pinOf } from '../scheduler/rounding/pins.ts';
import { settingsVersion } from '../scheduler/settings.ts';
import type { Work } from './placement.ts';
import { counters } from './stats.ts';
import { shareSubexpressions } from '../scheduler/subexpressions.ts';
import { StructureKey } from './structure-key.ts';
import { isLargeUpdate } from './updates/versions.ts';

/** A graph and its plans. It holds no data, so it can be kept. */
export class Structure {
  private readonly graph: Source;
  readonly work: Work;
  private readonly statistics: PassingStatistics;
  private readonly plans = new Map<Device, { plan: Plan; version: number; hasRun?: true }>();

  constructor(graph: Source, work: Work) {
    this.graph = graph;
    this.work = work;
    this.statistics = new PassingStatistics(graph);
  }

  /** To be called before each run that is not a trace's. */
  noteRun(arrays: readonly Node[]): void {
    if (this.statistics.noteRun(arrays)) this.plans.clear();
  }

  planFor(device: Device): Plan {
    const kept = this.plans.get(device);
    const version = databaseVersion() + settingsVersion();
    if (kept?.version === version) return kept.plan;
    const plan = this.build(device);
    counters.plans++;
    this.plans.set(device, { plan, version });
    return plan;
  }

  /** As `planFor`, for a plan that is about to run: its kernels are known to fit the device. */
  runnablePlanFor(device: Device): Plan {
    const plan = this.planFor(device);
    const kept = this.plans.get(device);
    if (!kept || kept.hasRun) return plan;
    kept.plan = withGroupsThatFit(plan, device, () => this.build(device));
    kept.hasRun = true;
    return kept.plan;
  }

  private build(device: Device): Plan {
    return buildPlan(this.graph, device, this.statistics.toStore);
  }
}

interface Capture {
  readonly structure: Structure;
  /** The leaves that give the structure's arrays and numbers, by slot. */
  readonly arrays: readonly Node[];
  /** The start of a slice is there as itself. */
  readonly numbers: readonly (Node | number)[];
}

/** The value of one of a capture's numbers. */
export function numberOf(leaf: Node | number): number {
  return typeof leaf === 'number' ? leaf : (constantOf(leaf) as number);
}

const runOfUpdates = 4;

const structures = new BoundedCache<string, Structure>(512);

/** A lost device holds no node to anything. */
function pinInForce(node: Node): Pin | undefined {
  const pin = pinOf(node);
  return pin && !isLost(pin.device) ? pin : undefined;
}

/** By place, whether nothing can reach a node once the roots are stored, as is so inside an `einsum`. */
function releasedWith(roots: readonly Node[], order: readonly Node[]): boolean[] {
  const holders = order.map((node) => node.holders);
  const released = order.map(() => false);
  for (const { place } of roots) released[place] = true;
  for (let place = order.length - 1; place >= 0; place--) {
    released[place] ||= holders[place] <= 0;
    if (released[place]) for (const input of order[place].inputs) holders[input.place]--;
  }
  return released;
}

/**
 * `order` is the post-order of the roots, with its places still valid. `exposed` says that its other nodes may be read
 * later, as they cannot be in a trace.
 */
export function capture(order: readonly Node[], roots: readonly Node[], exposed: boolean = false): Capture {
  let [updates, mayKeep] = [0, false];
  for (let place = 0; exposed && place < order.length; place++) {
    const { kind } = order[place].operation;
    // Only products and calls must ever be stored for later readers, so only their graphs ask whether there can be any.
    if (kind === 'matmul' || kind === 'call') mayKeep = true;
    else if (isLargeUpdate(order[place])) updates++;
  }
  const released = mayKeep ? releasedWith(roots, order) : [];
  // In a run of updates, places and values that happen to be equal would give each run a structure of its own.
  const apart = updates >= runOfUpdates;

  const arrays: Node[] = [];
  const numbers: (Node | number)[] = [];
  // For each number, the first that equals it: equal ones let equal subexpressions be one, but are still two arguments.
  const equals: number[] = [];
  let firstOf: Map<number | string, number> | undefined;
  let starts: Map<number, number> | undefined;
  const slotOfStart = (start: number): number => {
    let slot = starts?.get(start);
    if (slot !== undefined) return slot;
    equals.push((slot = numbers.push(start) - 1));
    if (!apart) (starts ??= new Map()).set(start, slot);
    return slot;
  };
  const operations = new Array<Operation>(order.length);
  const key = new StructureKey();
  key.integer(exposed ? order.length : -order.length);
  for (let place = 0; place < order.length; place++) {
    const node = order[place];
    const { inputs } = node;
    const operation = (operations[place] = withMovingStarts(node, slotOfStart, apart));
    if (operation.kind === 'constant' || (operation.kind === 'parameter' && operation.scalar)) {
      const value =
        operation.kind === 'parameter'
          ? `slot ${operation.slot}`
          : Object.is(operation.value, -0)
            ? '-0'
            : operation.value;
      const first = firstOf?.get(value) ?? numbers.length;
      if (!apart && first === numbers.length) (firstOf ??= new Map()).set(value, first);
      numbers.push(node);
      equals.push(first);
      key.integer(-2 - first);
    } else if (operation.kind === 'buffer' || operation.kind === 'parameter') {
      arrays.push(node);
      key.integer(-1);
    } else {
      const pin = node.pin && pinInForce(node);
      key.integer(4 * inputs.length + (pin ? 2 : 0) + (mayKeep && released[place] ? 1 : 0));
      key.operation(operation);
      for (let i = 0; i < inputs.length; i++) key.integer(inputs[i].place);
      if (pin) key.name(pin.key);
    }
    const elementwise = isElementwise(operation);
    if (!elementwise || operation.kind === 'convert') key.name(node.dtype);
    if (!elementwise) key.shape(node.shape);
  }
  for (const root of roots) key.integer(root.place);

  const structure = structures.obtain(key.toString(), () => {
    const copies: Node[] = [];
    arrays.forEach(({ place, shape, dtype }, slot) => (copies[place] = arrayParameter(slot, shape, dtype)));
    numbers.forEach((leaf, slot) => {
      if (typeof leaf !== 'number') copies[leaf.place] = scalarParameter(slot, leaf.dtype, leaf.shape);
    });
    for (const node of order) {
      const { place, shape, dtype } = node;
      if (copies[place]) continue;
      const inputs = node.inputs.map((input) => copies[input.place]);
      copies[place] = createNode(operations[place], shape, dtype, inputs);
      copies[place].pin = pinInForce(node);
    }
    const moved = [...arrays, ...roots].reduce((sum, { size }) => sum + size, 0);
    const work = { total: 2 * moved, byType: new Map<DType, number>() };
    for (const node of order) {
      const own = workOfNode(node);
      // A comparison or a conversion works in the type of its operand.
      const { dtype } = node.inputs.find((input) => bytesPerElement(input.dtype) > bytesPerElement(node.dtype)) ?? node;
      work.total += own;
      work.byType.set(dtype, (work.byType.get(dtype) ?? 0) + own);
    }
    const outputs = roots.map(({ place }) => copies[place]);
    const isRoot = new Set(outputs);
    const passes = (node: Node, place: number): boolean =>
      node.inputs.length > 0 && !isRoot.has(node) && !released[place];
    const passing = exposed ? copies.map((node, place) => (passes(node, place) ? node : undefined)) : [];
    const written = passing.map((node) => node?.operation.kind);
    const simplified = fuseSums(shareSubexpressions(outputs, passing, equals), passing);
    return new Structure({ roots: simplified, arrayCount: arrays.length, passing, written }, work);
  });
  return { structure, arrays, numbers };
}
