// Cuts a graph into fused steps. It goes from the roots down, so all that reads a node is placed before the node is.
import type { DeviceLimits } from '../backends/device.ts';
import { sameShape, squeezed } from '../core/shape.ts';
import { isArrayParameter, isUniform } from '../expr/leaves.ts';
import { type Node, bytesOf, isElementwise, isView } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import {
  type Use,
  cutReasons,
  inlineCosts,
  isHeavy,
  operationsIn,
  reasonToStore,
  usesOfInput,
} from './fusion-rules.ts';
import { arraysOf, bodyOf, isWholeCall } from './primitives/body.ts';
import type { Region } from './registers/regions.ts';

/** The nodes of one fused step. */
export interface Group {
  /** The nodes that it stores. */
  readonly outputs: Node[];
  /** The nodes that it computes, outputs included. */
  readonly members: Set<Node>;
  /** The other nodes that its members use. */
  readonly inputs: Set<Node>;
  /** Why its first output is stored, unless that was asked for. */
  readonly reason: string | undefined;
  /** It writes a part of its output over its base, and leaves the rest. */
  readonly overwrites: boolean;
  /** The step is this one call, which has launches of its own, and its outputs are the results that are read. */
  readonly call?: Node;
  /** It runs in registers, and not by the templates. */
  readonly region?: Region;
  /** Steps run from the highest level down to 0. */
  readonly level: number;
  operations: number;
  /** What its inputs and outputs need of the device, with room for the partial results of its reductions. */
  buffers: number;
  scalars: number;
  bytes: number;
}

interface PartitionRules {
  readonly limits: DeviceLimits;
  /** The bytes that one step may hold on the device at once. */
  readonly capacity: number;
  /** Whether an update should write just its part, and not be fused as a choice between its part and its base. */
  readonly overwrites: (node: Node) => boolean;
  /** Nodes that must be stored though they are no roots, each with the reason. */
  readonly stored: ReadonlyMap<Node, string>;
  /** Whether a stored node must be its step's only output. */
  readonly isApart: (node: Node) => boolean;
}

/** Larger kernels run out of registers, and compile slowly. */
export const maxOperations = 640;
/** An item of a reduction takes in up to about this many elements, however finely that is split. */
const fewestElements = 256;

/** The node whose elements a node holds in the same order. Storing one stores the other. */
export function underReshapes(node: Node): Node {
  let inner = node;
  while (inner.kind === 'reshape') inner = inner.inputs[0];
  return inner;
}

/** The steps that store the roots, in the order in which they run. */
export function partition(roots: readonly Node[], rules: PartitionRules): Group[] {
  return new Partitioner(roots, rules).run();
}

function levelAbove(groups: Iterable<Group>): number {
  return [...groups].reduce((level, group) => Math.max(level, group.level + 1), 0);
}

export function emptyGroup(level: number, why: Pick<Group, 'reason' | 'overwrites' | 'call'>): Group {
  const needs = { operations: 0, buffers: 0, scalars: 0, bytes: 0 };
  return { ...why, ...needs, outputs: [], members: new Set(), inputs: new Set(), level };
}

/** What a step must hold in memory to use each node: the node itself, or what it is computed from if that is less. */
function leastBytes(order: readonly Node[]): Map<Node, number> {
  const least = new Map<Node, number>();
  for (const node of order) {
    const { operation, inputs, compactSize, size } = node;
    const own = size && (bytesOf(node) * compactSize) / size;
    const fuses = isElementwise(operation) || isView(operation) || operation.kind === 'index';
    const below = inputs.reduce((sum, input) => sum + (least.get(input) as number), 0);
    least.set(node, fuses ? Math.min(own, below) : own);
  }
  return least;
}

class Partitioner {
  private readonly rules: PartitionRules;
  private readonly order: readonly Node[];
  private readonly costs: ReadonlyMap<Node, number>;
  private readonly leastBytes: ReadonlyMap<Node, number>;
  private readonly groups: Group[] = [];
  /** Nodes that must be stored, with the reason; a root has none. */
  private readonly required = new Map<Node, string | undefined>();
  private readonly uses = new Map<Node, Map<Group, Use[]>>();
  private readonly results = new Map<Node, Node[]>();
  /** The newest step of each kind, which a sibling may join. */
  private readonly latest = new Map<string, Group>();

  constructor(roots: readonly Node[], rules: PartitionRules) {
    this.rules = rules;
    this.order = postOrder(roots);
    this.costs = inlineCosts(this.order, rules.limits);
    this.leastBytes = leastBytes(this.order);
    for (const root of roots) this.required.set(underReshapes(root), undefined);
    for (const [node, reason] of rules.stored) {
      if (!this.required.has(underReshapes(node)) || rules.isApart(node))
        this.required.set(underReshapes(node), reason);
    }
  }

  run(): Group[] {
    const loops = this.dominantLoops();
    for (const node of this.order.toReversed()) {
      if (node.operation.kind === 'result') {
        this.results.set(node.inputs[0], [node, ...(this.results.get(node.inputs[0]) ?? [])]);
        continue;
      }
      if (isWholeCall(node)) {
        this.placeCall(node);
        continue;
      }
      const uses = this.uses.get(node) ?? new Map<Group, Use[]>();
      const required = this.required.has(node);
      if (isArrayParameter(node) || node.size === 0 || (!required && (isUniform(node) || uses.size === 0))) continue;
      const overwrites = this.rules.overwrites(node);
      const reason = required
        ? this.required.get(node)
        : overwrites
          ? cutReasons.overwrite
          : this.reasonToCut(node, uses);
      if (required || reason) this.store(node, uses, { reason, overwrites }, loops.get(node) ?? '');
      else for (const [group, some] of uses) this.include(group, node, some);
    }
    return this.groups.toReversed().sort((a, b) => b.level - a.level);
  }

  private placeCall(call: Node): void {
    const results = this.results.get(call) ?? [];
    const readers = results.flatMap((result) => [...(this.uses.get(result)?.keys() ?? [])]);
    const group = emptyGroup(levelAbove(readers), { reason: undefined, overwrites: false, call });
    this.groups.push(group);
    group.outputs.push(...results);
    for (const node of results) group.members.add(node);
    for (const node of call.inputs) group.inputs.add(node);
    this.storeOperands(group, call);
  }

  /** A call reads its arrays at any place, so an earlier step stores them. */
  private storeOperands(group: Group, call: Node): void {
    for (const operand of arraysOf(call).map(underReshapes)) {
      const use = { shift: 'call', pass: '', count: operand.size, depth: 0, irregular: true, factor: false };
      const byGroup = this.uses.get(operand) ?? new Map<Group, Use[]>();
      this.uses.set(operand, byGroup.set(group, [...(byGroup.get(group) ?? []), use]));
      if (!this.required.has(operand)) this.required.set(operand, cutReasons.operand);
    }
  }

  /** For each node, the loops of the first reduction or product below it. Siblings must agree on them. */
  private dominantLoops(): Map<Node, string> {
    const loops = new Map<Node, string>();
    for (const node of this.order) {
      const { operation, inputs } = node;
      const inherited = inputs.map((input) => loops.get(input)).find((found) => found);
      if (operation.kind === 'reduce') loops.set(node, `${inputs[0].shape}:${operation.axes}`);
      else if (operation.kind === 'matmul') loops.set(node, `product ${node.serial}`);
      else if (inherited && operation.kind !== 'call') loops.set(node, inherited);
    }
    return loops;
  }

  private reasonToCut(node: Node, uses: ReadonlyMap<Group, readonly Use[]>): string | undefined {
    const reason = reasonToStore(node, [...uses.values()], this.costs.get(node) as number, this.rules.limits);
    if (reason) return reason;
    const body = bodyOf(node);
    if (body?.kind === 'element' && body.iterations * fewestElements > this.rules.limits.maxIterations)
      return cutReasons.iterations;
    for (const [group, some] of uses) {
      if (node.operation.kind === 'matmul' && !isHeavy(node, some)) continue;
      const multiplies =
        node.operation.kind === 'matmul' && [...group.members].some(({ operation }) => operation.kind === 'matmul');
      if (multiplies) return cutReasons.secondProduct;
    }
    for (const [group, some] of uses) {
      const limit = this.limitPassed(group, node, some, 0);
      if (limit) return limit;
    }
    return undefined;
  }

  /** What a group would need if it computed the node too. */
  private needsWith(group: Group, node: Node): Pick<Group, 'buffers' | 'scalars' | 'bytes'> {
    const { kind } = node.operation;
    const added = [...new Set(node.inputs)].filter((input) => !group.inputs.has(input));
    const arrays = added.filter((input) => !isUniform(input));
    const read = group.inputs.has(node) && !isUniform(node);
    const bytes = (some: Node): number => this.leastBytes.get(some) as number;
    return {
      buffers: group.buffers - Number(read) + arrays.length + (kind === 'reduce' || kind === 'matmul' ? 1 : 0),
      scalars: group.scalars + added.length - arrays.length,
      bytes: arrays.reduce((sum, input) => sum + bytes(input), group.bytes - (read ? bytes(node) : 0)),
    };
  }

  private limitPassed(group: Group, node: Node, uses: readonly Use[], outputs: number): string | undefined {
    const { limits, capacity } = this.rules;
    const { buffers, scalars, bytes } = this.needsWith(group, node);
    if (group.operations + operationsIn(node, uses, limits) > maxOperations) return cutReasons.size;
    if (buffers + outputs > Math.max(limits.maxBuffers, group.buffers)) return cutReasons.buffers;
    if (scalars > limits.maxScalars / 2) return cutReasons.scalars;
    // A node that could not be stored gains nothing by a cut, and what it is computed from may be smaller.
    if (outputs === 0 && bytesOf(node) > Math.min(capacity, limits.maxBufferBytes)) return undefined;
    return bytes + outputs * bytesOf(node) > Math.max(capacity, group.bytes) ? cutReasons.memory : undefined;
  }

  private include(group: Group, node: Node, uses: readonly Use[]): void {
    Object.assign(group, this.needsWith(group, node));
    group.operations += operationsIn(node, uses, this.rules.limits);
    group.members.add(node);
    group.inputs.delete(node);
    node.inputs.forEach((input, position) => {
      const byGroup = this.uses.get(input) ?? new Map<Group, Use[]>();
      const all = [
        ...(byGroup.get(group) ?? []),
        ...usesOfInput(node, position, uses, group.overwrites && group.outputs[0] === node),
      ];
      byGroup.set(group, [...new Map(all.map((use) => [`${use.shift} ${use.pass} ${use.count}`, use])).values()]);
      this.uses.set(input, byGroup);
      group.inputs.add(input);
    });
    if (node.operation.kind === 'call') this.storeOperands(group, node);
  }

  private store(
    node: Node,
    uses: ReadonlyMap<Group, readonly Use[]>,
    why: Pick<Group, 'reason' | 'overwrites'>,
    loops: string,
  ): void {
    const whole: Use = { shift: '', pass: '', count: node.size, depth: 0, irregular: false, factor: false };
    const level = levelAbove(uses.keys());
    const kind = `${level} ${squeezed(node.shape)} ${loops}`;
    const fits = (group: Group): boolean =>
      !why.overwrites &&
      !group.overwrites &&
      ![node, group.outputs[0]].some(this.rules.isApart) &&
      sameShape(squeezed(group.outputs[0].shape), squeezed(node.shape)) &&
      group.outputs.length < this.rules.limits.maxWrittenBuffers &&
      !this.limitPassed(group, node, [whole], 1);

    // A node is stored by a step that needs just the same elements of it anyway, or else beside a sibling.
    const [reader] =
      [...uses].find(
        ([group, some]) =>
          some.every(({ shift, pass, count }) => !shift && !pass && count === node.size) &&
          group.level >= levelAbove([...uses.keys()].filter((other) => other !== group)) &&
          fits(group),
      ) ?? [];
    const sibling = this.latest.get(kind);
    const joinable = why.reason !== cutReasons.secondProduct;
    let group = (joinable && reader) || (sibling && fits(sibling) ? sibling : undefined);
    if (!group) {
      group = emptyGroup(level, why);
      this.groups.push(group);
      this.latest.set(kind, group);
    }
    group.outputs.push(node);
    group.buffers++;
    group.bytes += bytesOf(node);
    this.include(group, node, [whole]);
    const base = why.overwrites && underReshapes(node.inputs[0]);
    if (base && !this.required.has(base)) this.required.set(base, cutReasons.base);
  }
}
