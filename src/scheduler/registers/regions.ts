// Finds the groups of a partition that run in registers, and merges neighbours among them into one kernel.
import { cpuDevice } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import { sizeOf } from '../../core/shape.ts';
import type { Graph } from '../../expr/graph.ts';
import { isUniform } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { isPadded } from '../../expr/views.ts';
import { lackedType, unsupported } from '../fallback.ts';
import { type Group, underReshapes } from '../partition.ts';
import { bodyOf } from '../primitives/body.ts';
import { rounds } from '../rounding/devices.ts';
import { isOrdered } from '../rounding/orders.ts';
import { pinOf } from '../rounding/pins.ts';
import { usesRegisters } from '../settings.ts';
import { orderKey } from '../terms/order.ts';
import { usualPlace } from './batch-axes.ts';
import {
  type Bounds,
  batchOfProducts,
  isTooLong,
  longestMergedStep,
  longestOnLoneThread,
  loopBounds,
  mayRunLoop,
  repeatsLittle,
  straightLine,
} from './limits.ts';
import { orderInRegisters } from './operations.ts';
import { ThreadGraph } from './thread-graph.ts';

/** How a group runs in registers. */
export interface Region {
  readonly graph: ThreadGraph;
  readonly batch: number;
  readonly device: Device;
  /** Why that is not the device that was wanted. */
  readonly fallback: string | undefined;
  /** The array that its first output starts as, and of which it overwrites parts. */
  readonly base: Node | undefined;
}

interface RegionRules {
  deviceOf(group: Group): Device;
  /** Whether a node is stored though no step reads it. */
  isWanted(node: Node): boolean;
  /** Whether a node must have a step of its own. */
  isApart(node: Node): boolean;
  /** The roots of a body, rewritten as for a plan on a device. */
  rootsOf(graph: Graph, device: Device): readonly Node[];
}

/** A group of the partition. */
interface Part {
  readonly group: Group;
  readonly device: Device;
  readonly fallback: string | undefined;
  /** The stored nodes that it reads. */
  readonly inputs: ReadonlySet<Node>;
  /** The array of which it overwrites a part. */
  readonly base: Node | undefined;
  /** The parts that must run after it: its readers, and those that overwrite what it reads. */
  readonly successors: Part[];
  /** By the size of the batch. */
  readonly graphs: Map<number, ThreadGraph>;
  cluster: Cluster;
}

/** Parts that run as one step, where the last of them stood. */
interface Cluster {
  readonly parts: readonly Part[];
  readonly position: number;
  /** Undefined for a part that is left to the templates unless a neighbour takes it in. */
  readonly batch: number | undefined;
}

/** The same steps, in an order in which they can run, with a `region` on those that run in registers. */
export function formRegions(groups: readonly Group[], rules: RegionRules): Group[] {
  return new RegionFinder(groups, rules).run();
}

const kindOf = ({ call }: Group): string | undefined => call && bodyOf(call)?.kind;

const productOf = ({ group }: Part): Node | undefined => [...group.members].find(({ kind }) => kind === 'matmul');

function isLongCall({ group: { call } }: Part): boolean {
  const body = call && bodyOf(call);
  return body?.kind === 'registers' && body.instructions > longestMergedStep;
}

/** A small array is updated in registers, and stored whole. */
const writesInPlace = ({ group: { overwrites, outputs } }: Part): boolean =>
  overwrites && outputs[0].kind === 'update' && !straightLine.isSmall(outputs[0].shape);

const updatesIn = (parts: readonly Part[]): Node[] => parts.filter(writesInPlace).map(({ group }) => group.outputs[0]);

class RegionFinder {
  private readonly rules: RegionRules;
  private readonly parts: Part[];
  private readonly hasLongCall: boolean;
  private readonly producers = new Map<Node, Part>();
  private readonly readers = new Map<Node, Part[]>();
  private readonly bodies = new Map<Graph, readonly Node[]>();

  constructor(groups: readonly Group[], rules: RegionRules) {
    this.rules = rules;
    this.parts = groups.map((group, position) => {
      const wanted = rules.deviceOf(group);
      const kind = kindOf(group);
      const isRefusable = kind === undefined || kind === 'registers';
      const fallback = isRefusable
        ? unsupported(group, wanted)
        : kind === 'loop'
          ? pinOf(group.call as Node)?.refusal
          : undefined;
      const isStored = (node: Node): boolean => this.producers.has(node);
      const arrayOf = (node: Node): Node => (isStored(node) ? node : underReshapes(node));
      const read = [...group.inputs].map(arrayOf);
      const inputs = new Set(read.filter((node) => isStored(node) || !isUniform(node)));
      const parts: Part[] = [];
      const cluster = { parts, position, batch: undefined };
      const part = {
        group,
        device: fallback ? cpuDevice() : wanted,
        fallback,
        inputs,
        base: group.overwrites ? arrayOf(group.outputs[0].inputs[0]) : undefined,
        successors: [],
        graphs: new Map(),
        cluster,
      };
      parts.push(part);
      this.connect(part);
      return part;
    });
    this.hasLongCall = this.parts.some(isLongCall);
  }

  run(): Group[] {
    let latestSingle: Part | undefined;
    for (const part of this.parts) {
      part.cluster = { ...part.cluster, batch: this.ownBatch(part) };
      if (!this.isMergeable(part)) continue;
      while (this.producersOf(part.cluster).some((producer) => this.merge(producer, part.cluster)));
      if (part.cluster.batch !== undefined ? part.cluster.batch > 1 : !this.graphOf(part, 1).fits) continue;
      if (latestSingle && latestSingle.cluster !== part.cluster) this.merge(latestSingle.cluster, part.cluster);
      latestSingle = part;
    }
    const clusters = new Set(this.parts.map(({ cluster }) => cluster));
    return [...clusters].sort((a, b) => a.position - b.position).map((cluster) => this.groupOf(cluster));
  }

  private connect(part: Part): void {
    const { group, base } = part;
    for (const reader of (base && this.readers.get(base)) ?? []) reader.successors.push(part);
    for (const node of part.inputs) {
      this.producers.get(node)?.successors.push(part);
      if (!this.readers.has(node)) this.readers.set(node, []);
      this.readers.get(node)?.push(part);
    }
    for (const node of group.outputs) this.producers.set(node, part);
  }

  /** The batch of a part that suits registers even by itself. */
  private ownBatch(part: Part): number | undefined {
    const { group, device } = part;
    const body = group.call && bodyOf(group.call);
    if (body?.kind === 'registers') return (group.call as Node).inputs[0].shape[0];
    if (!usesRegisters() || device.limits.model === 'map') return undefined;
    if (body?.kind === 'loop') return this.batchOfLoop(part, body.graph);
    const product = productOf(part);
    const batch = product && batchOfProducts(product, [product, ...part.inputs, ...group.outputs]);
    const suits = batch && this.isMergeable(part) && this.graphOf(part, batch).fits;
    return suits && this.hasRoom([part], batch, straightLine) ? batch : undefined;
  }

  /** Any leading axes of a turn's results may be the batch. */
  private batchOfLoop(part: Part, { roots }: Graph): number | undefined {
    const { limits } = part.device;
    const leading = roots.flatMap(({ shape }) => shape.map((_, axis) => sizeOf(shape.slice(0, axis + 1))));
    const runs = (batch: number): boolean => {
      const graph = this.graphOf(part, batch);
      return graph.fits && mayRunLoop(graph, batch, limits) && this.hasRoom([part], batch, loopBounds(batch));
    };
    const timeOf = (batch: number): number =>
      this.graphOf(part, batch).work * (limits.model === 'scatter' ? Math.ceil(batch / 4) : 1);
    return [...new Set([1, ...leading])].filter(runs).sort((a, b) => timeOf(a) - timeOf(b))[0];
  }

  private isMergeable({ group, device, fallback }: Part): boolean {
    const kind = kindOf(group);
    const isPlain = kind === undefined ? !(group.overwrites && fallback) : kind === 'registers' || kind === 'host';
    const strays = (node: Node): boolean => rounds(node) && (pinOf(node)?.device ?? device) !== device;
    return (
      usesRegisters() &&
      isPlain &&
      device.limits.model !== 'map' &&
      !group.outputs.some(this.rules.isApart) &&
      !(group.call && strays(group.call))
    );
  }

  /** The latest first. */
  private producersOf(cluster: Cluster): Cluster[] {
    const producers = cluster.parts.flatMap(({ inputs }) =>
      [...inputs].flatMap((node) => this.producers.get(node)?.cluster ?? []),
    );
    return [...new Set(producers)].filter((other) => other !== cluster).sort((a, b) => b.position - a.position);
  }

  /** Moves an earlier cluster into a later one, if the two can be one kernel. */
  private merge(earlier: Cluster, later: Cluster): boolean {
    const parts = [...earlier.parts, ...later.parts];
    const waits = ({ cluster }: Part): boolean => cluster === earlier || cluster.position >= later.position;
    if (!this.isMergeable(parts[0]) || !earlier.parts.every(({ successors }) => successors.every(waits))) return false;
    const computing = parts.filter(({ group }) => kindOf(group) !== 'host');
    if (computing.length === 0 || computing.some(({ device }) => device !== computing[0].device)) return false;
    const batches = new Set([later.batch, earlier.batch, 1].filter((batch) => batch !== undefined));
    const batch = [...batches]
      .sort((a, b) => b - a)
      .find((some) => this.agree(parts, some) && this.hasRoom(parts, some, straightLine));
    if (batch === undefined || !this.updatesOneArray(parts)) return false;
    if (batch === 1 && computing[0].device.limits.model === 'group' && !this.compilesQuickly(parts)) return false;
    const cluster = { parts, position: later.position, batch };
    for (const part of parts) part.cluster = cluster;
    return true;
  }

  /** Whether all parts fit, and each reads the outputs of the others with the batch where those have it. */
  private agree(parts: readonly Part[], batch: number): boolean {
    return parts.every((part) => {
      const { fits, loads, instructions } = this.graphOf(part, batch);
      if (batch === 1 && !part.group.call && instructions > longestMergedStep) return false;
      const isInner = (node: Node): boolean => parts.includes(this.producers.get(node) as Part);
      return fits && loads.every(({ node, outer }) => outer === usualPlace(node.shape, batch) || !isInner(node));
    });
  }

  /** Whether the updates in place are a chain on an array from outside, of which only the last is read, and only later. */
  private updatesOneArray(parts: readonly Part[]): boolean {
    const chain = parts.filter(writesInPlace);
    if (chain.length === 0) return true;
    const versions = updatesIn(parts);
    const isOld = (node: Node): boolean => versions.slice(0, -1).includes(node);
    return (
      !parts.includes(this.producers.get(chain[0].base as Node) as Part) &&
      chain.slice(1).every(({ base }, i) => base === versions[i]) &&
      !this.outputsOf(parts).some(isOld) &&
      !parts.some((part) => this.graphOf(part, 1).loads.some(({ node }) => versions.includes(node)))
    );
  }

  /**
   * A loop that checks a value in each turn has several plans, and waits for a GPU's compiler at each. A long call is kept
   * apart from the products around it, so that all those plans share its kernel.
   */
  private compilesQuickly(parts: readonly Part[]): boolean {
    const others = parts.filter((part) => !isLongCall(part));
    const instructions = others.reduce((sum, part) => sum + this.graphOf(part, 1).instructions, 0);
    const mixes = this.hasLongCall && parts.some(productOf) && !parts.every(productOf);
    return !mixes && parts.length - others.length <= 1 && instructions <= longestOnLoneThread;
  }

  private hasRoom(parts: readonly Part[], batch: number, { budget }: Bounds): boolean {
    const { limits } = leaderOf(parts).device;
    const sum = (count: (graph: ThreadGraph) => number): number =>
      parts.reduce((total, part) => total + count(this.graphOf(part, batch)), 0);
    const iterations = sum((graph) => graph.iterations);
    const turns = kindOf(parts[0].group) === 'loop' ? iterations : 1;
    // One more buffer is for the records of checks.
    const written = this.outputsOf(parts).length + 1;
    return (
      sum(({ instructions }) => instructions) <= budget &&
      iterations <= limits.maxIterations &&
      repeatsLittle(
        sum(({ sharedWork }) => sharedWork),
        sum(({ work }) => work),
        turns,
        batch,
      ) &&
      sum(({ numbers }) => numbers) <= limits.maxScalars / 2 &&
      written <= limits.maxWrittenBuffers &&
      written + this.inputsOf(parts).size <= limits.maxBuffers
    );
  }

  private inputsOf(parts: readonly Part[]): Set<Node> {
    const all = parts.flatMap(({ inputs }) => [...inputs]);
    return new Set(all.filter((node) => !parts.includes(this.producers.get(node) as Part)));
  }

  private outputsOf(parts: readonly Part[]): Node[] {
    const isNeeded = (node: Node): boolean =>
      this.rules.isWanted(node) || (this.readers.get(node) ?? []).some((reader) => !parts.includes(reader));
    return parts.flatMap(({ group }) => group.outputs).filter(isNeeded);
  }

  private graphOf(part: Part, batch: number): ThreadGraph {
    const { group, graphs, inputs } = part;
    const bounds = kindOf(group) === 'loop' ? loopBounds(batch) : straightLine;
    const graph = graphs.get(batch) ?? this.threadGraph([part], group.outputs, inputs, batch, bounds);
    graphs.set(batch, graph);
    return graph;
  }

  private threadGraph(
    parts: readonly Part[],
    outputs: readonly Node[],
    inputs: ReadonlySet<Node>,
    batch: number,
    bounds: Bounds,
  ): ThreadGraph {
    const { device } = leaderOf(parts);
    const { limits } = device;
    const allows = (node: Node): boolean => {
      if (lackedType([node.dtype], device) || isTooLong(node, limits) || (!inputs.has(node) && isPadded(node)))
        return false;
      const pin = inputs.has(node) ? undefined : pinOf(node);
      if (!pin?.order || !isOrdered(node, limits)) return true;
      return orderKey(pin.order) === orderKey(orderInRegisters(node));
    };
    const rootsOf = (graph: Graph): readonly Node[] => {
      const roots = this.bodies.get(graph) ?? this.rules.rootsOf(graph, device);
      this.bodies.set(graph, roots);
      return roots;
    };
    return new ThreadGraph(outputs, { ...bounds, batch, inputs, updates: updatesIn(parts), allows, rootsOf });
  }

  private groupOf({ parts, batch }: Cluster): Group {
    const { group, device, fallback } = leaderOf(parts);
    // On a GPU, a lone product is better off with the template's thread for each element, whose loads are coalesced.
    if (batch === undefined || (parts.length === 1 && !group.call && device.limits.model === 'group')) return group;
    const updated = updatesIn(parts).slice(-1);
    const [outputs, inputs] = [[...new Set([...updated, ...this.outputsOf(parts)])], this.inputsOf(parts)];
    // The parts have been judged one by one, and a primitive in registers has no other way to run.
    const graph = this.threadGraph(parts, outputs, inputs, batch, { isSmall: () => true, budget: Infinity });
    if (!graph.fits) throw new TypeError('the steps that were merged do not fit in registers');
    const region = { graph, batch, device, fallback, base: parts.find(writesInPlace)?.base };
    if (parts.length === 1) return { ...group, overwrites: false, region };
    const members = new Set(parts.flatMap(({ group: { call, members: own } }) => (call ? [call, ...own] : [...own])));
    const reason = parts.find((part) => part.group.outputs.includes(outputs[0]))?.group.reason;
    return { ...group, call: undefined, overwrites: false, outputs, inputs, members, reason, region };
  }
}

/** A check runs wherever the work around it does. */
function leaderOf(parts: readonly Part[]): Part {
  return parts.find(({ group }) => kindOf(group) !== 'host') ?? parts[0];
}
