import { type DType, bytesPerElement, defaultFloat, isInexact } from '../core/dtype.ts';
import { type Shape, sizeOf } from '../core/shape.ts';
import { type IndexChecks, joinChecks } from './index-checks.ts';
import type { OperatorName } from './operators.ts';

/** A start that arrives when a plan runs: `scale` times the plan's number in `slot`, which lies in 0 .. `most`. */
export interface MovingStart {
  readonly slot: number;
  readonly scale: number;
  readonly most: number;
}

/** Where one axis of a view's input is read: at `start + step * i`, for the view's coordinate `i` along `axis`. */
export interface ViewAxis {
  readonly start: number;
  /** Added to the start. Only the scheduler's own copy of a graph has these. */
  readonly moving?: MovingStart;
  /** 0 holds the input's axis fixed, and `axis` then means nothing. */
  readonly step: number;
  readonly axis: number;
}

export type Reducer = 'sum' | 'prod' | 'min' | 'max' | 'any' | 'all' | 'argmin' | 'argmax';

export interface ArrayType {
  readonly shape: Shape;
  readonly dtype: DType;
}

/** The lanes of a `vmap`, as a batch rule sees them. It holds no node, so a primitive may keep it. */
export interface Lanes {
  readonly count: number;
  /** For each input, whether it has the lanes as a further, first axis. */
  readonly mapped: readonly boolean[];
  /** Runs a function of one lane's nodes in all lanes. Each result is mapped. */
  readonly map: (
    build: (inputs: readonly Node[]) => readonly Node[],
    inputs: readonly Node[],
    lanes: Pick<Lanes, 'count' | 'mapped'>,
  ) => Node[];
}

/** An operation that a library adds. The scheduler knows the kinds of body that it may have. */
export interface Primitive {
  /** As errors and `explain` show it. */
  readonly name: string;
  /** Equal for primitives that do the same to inputs of the same shapes and types. */
  readonly key: string;
  readonly outputs: readonly ArrayType[];
  /** Rough work of one call, in additions. */
  readonly work: number;
  /**
   * Reverse mode. From a cotangent for each output, or undefined for zero, it gives one for each input that is `wanted`.
   * Undefined there means that the input has no derivative.
   */
  readonly backward?: (
    inputs: readonly Node[],
    outputs: readonly Node[],
    cotangents: readonly (Node | undefined)[],
    wanted: readonly boolean[],
  ) => (Node | undefined)[];
  /** Forward mode, where the transpose of `backward` would not do. Undefined stands for a tangent of zero. */
  readonly forward?: (
    inputs: readonly Node[],
    outputs: readonly Node[],
    tangents: readonly (Node | undefined)[],
  ) => (Node | undefined)[];
  /**
   * The outputs of all lanes, where at least one input is mapped. An output that the lanes share may lack their axis. With no
   * rule, or where it gives undefined, a loop calls the primitive for each lane.
   */
  readonly batch?: (inputs: readonly Node[], lanes: Lanes) => Node[] | undefined;
}

/** What a node does with its inputs. */
export type Operation =
  /** One value at every element. */
  | { readonly kind: 'constant'; readonly value: number }
  /** Data that a user gave. */
  | { readonly kind: 'buffer' }
  /** A value that arrives when the graph runs: an array, or one number for every element. */
  | { readonly kind: 'parameter'; readonly scalar: boolean; readonly slot: number }
  /** 0, 1, 2 ... along one axis. */
  | { readonly kind: 'index' }
  /** The inputs broadcast to the node's shape. */
  | { readonly kind: 'unary' | 'binary' | 'ternary'; readonly operator: OperatorName }
  /** With `bits`, between a float and an integer of its size: the same bits, not the same value. */
  | { readonly kind: 'convert'; readonly bits?: true }
  | { readonly kind: 'reshape' }
  /** Slices, transposes, flips, broadcasts and diagonals: one entry for each axis of the input. */
  | { readonly kind: 'view'; readonly axes: readonly ViewAxis[] }
  /**
   * Sliding windows, with twice the input's axes: places, then offsets. Each axis of the input is read at its `start`
   * plus its place plus its offset. Out of range that gives some value, which must not reach a result.
   */
  | { readonly kind: 'window'; readonly start: readonly number[] }
  /** (source, indices): the source read at `indices` along the axis. On other axes both broadcast to the node. */
  | { readonly kind: 'gather'; readonly axis: number }
  /** (base, part): the base with the part written from `start` on, a positive `step` apart. */
  | {
      readonly kind: 'update';
      readonly start: readonly number[];
      readonly step: readonly number[];
      readonly moving?: readonly (MovingStart | undefined)[];
      /** Along a padded axis, the slot of the number that tells how much of the part is written. */
      readonly counts?: readonly (number | undefined)[];
    }
  /** (base, indices, part): the base with slice j of the part written at `indices[j]`. Of equal indices the last wins. */
  | { readonly kind: 'scatter'; readonly axis: number }
  | { readonly kind: 'concat'; readonly axis: number }
  /**
   * The axes, in rising order, stay with length 1. `argmin` and `argmax` count over them in row-major order. The scheduler
   * may give a sum two inputs of one shape: it then adds their products, with fused multiply-adds.
   */
  | { readonly kind: 'reduce'; readonly reducer: Reducer; readonly axes: readonly number[] }
  /** [..., m, k] by [..., k, n], with equal leading axes. */
  | { readonly kind: 'matmul' }
  /** It has no value of its own, and only `result` nodes read it. */
  | { readonly kind: 'call'; readonly primitive: Primitive }
  /** (call): one of its outputs. */
  | { readonly kind: 'result'; readonly output: number }
  /** Equal to its input, as is what remains of a node whose memory an update took over. No derivative passes one that `detaches`. */
  | { readonly kind: 'alias'; readonly detaches?: true };

export type OperationOf<Kind extends Operation['kind']> = Extract<Operation, { kind: Kind }>;

/** A computed value, as far as nodes know it. */
export interface StoredValue {
  retain(): void;
  release(): void;
}

/** How a pending node is to be computed, so that it always gives the same bits. The scheduler knows what it holds. */
export interface Pin {
  /** Equal for equal pins. */
  readonly key: string;
}

/**
 * One operation of a statement tree. What a node means never changes. How it is had does: it is pending until `settle`
 * gives it a value and drops its inputs.
 */
class Node {
  declare readonly shape: Shape;
  declare readonly dtype: DType;
  declare readonly size: number;
  /** Whether it depends on a parameter, and so has no value yet. */
  declare traced: boolean;
  /** Nodes are numbered in the order in which they were made. */
  declare readonly serial: number;
  declare operation: Operation;
  /** That of its operation. Operations have many layouts, which makes them slow to read in a pass over a graph. */
  declare kind: Operation['kind'];
  declare inputs: readonly Node[];
  declare value: StoredValue | undefined;
  /** Of a call with several outputs. */
  declare results: readonly Node[] | undefined;
  /** Handles and pending nodes that point here. Those that became garbage still count, so this errs upwards. */
  declare holders: number;
  /** Whether it has ever been the input of a node, or of a view that merged with it. */
  declare hasReader: boolean;
  /** How many evaluations have computed it without storing it. */
  declare timesComputed: number;
  /** Whether it is a float computed only from plain numbers and `bool`. Like them, it takes the type of a float beside it. */
  declare weak: boolean;
  declare pin: Pin | undefined;
  /** Those that must pass before it is read. */
  declare checks: IndexChecks | undefined;
  /** Upper bounds on the pending operations at and below it, and on the stored bytes that they keep alive. */
  declare pendingCount: number;
  declare pinnedBytes: number;
  /**
   * Those bounds count a shared node once for each path to it, but a graph grows no faster than nodes are made. This is
   * the serial at which it would have been empty at that pace, or 0 if it holds a large array that has not been counted.
   */
  declare growingSince: number;
  /** Its size, had broadcasting repeated nothing. A node larger than this is never worth storing unasked. */
  declare compactSize: number;
  /** The number of the last walk that came by, and this node's place in it. */
  declare walk: number;
  declare place: number;
  /** Its place in the last timeline that it was in. */
  declare time: number;

  /** It is short, so that the engine inlines it. The fields that passes over a graph read lie together. */
  constructor(operation: Operation, shape: Shape, dtype: DType, inputs: readonly Node[], size: number) {
    this.kind = operation.kind;
    this.inputs = inputs;
    this.walk = this.place = this.time = 0;
    this.operation = operation;
    this.dtype = dtype;
    this.shape = shape;
    this.pin = undefined;
    this.timesComputed = this.holders = 0;
    this.serial = this.growingSince = nodesMade++;
    this.value = this.results = this.checks = undefined;
    this.size = this.compactSize = size;
    this.traced = this.hasReader = this.weak = false;
    this.pendingCount = this.pinnedBytes = 0;
  }
}

export type { Node };

/** Whatever must hear of each new node: the tape of each gradient that is being taken, outermost first. */
export const listeners: { note(node: Node): void }[] = [];

/** Whatever waits for the node with one serial. */
export const tap: { serial: number; take?: (node: Node) => void } = { serial: -1, take: undefined };

/** Cut from a list of objects, so that the engine finds one kind of array in all nodes. */
const noInputs: readonly Node[] = [{} as Node].slice(1);
const buffer: Operation = { kind: 'buffer' };
/** Bounds stop here. A larger number would take an object of its own in every node. */
const mostCounted = 2 ** 30 - 1;
const largeBytes = 2 ** 16;
let nodesMade = 0;

export function isElementwise({ kind }: Pick<Operation, 'kind'>): boolean {
  return kind === 'unary' || kind === 'binary' || kind === 'ternary' || kind === 'convert';
}

export function isView({ kind }: Pick<Operation, 'kind'>): boolean {
  return kind === 'view' || kind === 'window' || kind === 'reshape' || kind === 'alias';
}

/** The node that a view is of, through any other views. */
export function sourceOf(node: Node): Node {
  let source = node;
  while (isView(source)) source = source.inputs[0];
  return source;
}

export function bytesOf(node: Pick<Node, 'size' | 'dtype'>): number {
  return node.size * bytesPerElement(node.dtype);
}

export function nextSerial(): number {
  return nodesMade;
}

/** A float stays weak through any operation that brings in no float with a type of its own. */
export function inheritsWeakness(dtype: DType, inputs: readonly Node[]): boolean {
  return dtype === defaultFloat && inputs.every((input) => input.weak || !isInexact(input.dtype));
}

/**
 * A node's inputs. Where most objects of a literal outlive a collection, as they do while a loop is pending, V8 puts all later ones
 * into the old generation. There they keep dead graphs alive. It does not do so to arguments, nor to the instances of a class.
 */
export function inputsOf(...inputs: Node[]): readonly Node[] {
  return inputs;
}

/** Has a new node hold its inputs, and gives it all that follows from them. */
function restOn(inputs: readonly Node[], node: Node): void {
  let pendingCount = 1;
  let pinnedBytes = 0;
  let { growingSince } = node;
  let largestInput = 0;
  let hasWeakInput = false;
  for (let i = 0; i < inputs.length; i++) {
    const input = inputs[i];
    input.holders++;
    input.hasReader = true;
    if (input.traced) node.traced = true;
    hasWeakInput ||= input.weak;
    if (input.checks) node.checks = joinChecks(node.checks, input.checks);
    pendingCount += input.pendingCount;
    // Inputs that grew from one graph rest on the same arrays.
    const overlaps = growingSince > 0 && input.growingSince === growingSince;
    pinnedBytes = overlaps ? Math.max(pinnedBytes, input.pinnedBytes) : pinnedBytes + input.pinnedBytes;
    if (input.pendingCount > 0 || input.pinnedBytes >= largeBytes)
      growingSince = Math.min(growingSince, input.growingSince);
    largestInput = Math.max(largestInput, input.value ? input.size : input.compactSize);
  }
  node.pendingCount = Math.min(pendingCount, mostCounted);
  node.pinnedBytes = Math.min(pinnedBytes, mostCounted);
  node.growingSince = growingSince;
  if (largestInput < node.size && (isElementwise(node) || isView(node))) node.compactSize = largestInput;
  if (hasWeakInput) node.weak = inheritsWeakness(node.dtype, inputs);
}

/** Makes a node with no checks. The builders beside this file are the checked way. */
export function createNode(operation: Operation, shape: Shape, dtype: DType, inputs: readonly Node[] = noInputs): Node {
  const node = new Node(operation, shape, dtype, inputs, sizeOf(shape));
  if (inputs.length > 0) restOn(inputs, node);
  else node.traced = node.kind === 'parameter';
  for (let i = 0; i < listeners.length; i++) listeners[i].note(node);
  if (node.serial === tap.serial) tap.take?.(node);
  return node;
}

/** The same operation on other inputs. */
export function withInputs(node: Node, inputs: readonly Node[]): Node {
  const same = inputs.every((input, i) => input === node.inputs[i]);
  return same && inputs.length === node.inputs.length ? node : copyOf(node, inputs);
}

/** A new node that computes as `node` does. */
export function copyOf(node: Node, inputs: readonly Node[], operation: Operation = node.operation): Node {
  const copy = createNode(operation, node.shape, node.dtype, inputs);
  copy.pin = node.pin;
  return copy;
}

/** Gives a pending node other inputs, from which it has the same value. */
export function rewire(node: Node, inputs: readonly Node[]): void {
  const old = node.inputs;
  node.inputs = inputs.map(retain);
  for (const input of old) release(input);
}

/** A node that holds `value` from the start. */
export function storedNode(shape: Shape, dtype: DType, value: StoredValue): Node {
  const node = createNode(buffer, shape, dtype);
  settle(node, value);
  return node;
}

/** Gives a pending node its value. */
export function settle(node: Node, value: StoredValue): void {
  const { inputs } = node;
  value.retain();
  node.value = value;
  node.operation = buffer;
  node.kind = 'buffer';
  node.inputs = noInputs;
  node.pin = undefined;
  node.timesComputed = 0;
  node.pendingCount = 0;
  node.pinnedBytes = Math.min(bytesOf(node), mostCounted);
  node.growingSince = 0;
  for (const input of inputs) release(input);
}

/** Takes a node's value away, leaving it to be had from `equal`. */
export function unsettle(node: Node, equal: Node): void {
  node.value?.release();
  node.value = undefined;
  node.operation = { kind: 'alias' };
  node.kind = 'alias';
  node.inputs = [retain(equal)];
  node.pendingCount = equal.pendingCount + 1;
}

/** Has a pending node computed as `equal` is, which nothing holds. */
export function become(node: Node, equal: Node): void {
  node.operation = equal.operation;
  node.kind = equal.kind;
  node.pin = undefined;
  node.timesComputed = 0;
  node.pendingCount = equal.pendingCount;
  rewire(node, equal.inputs);
  discard([equal]);
}

export function retain(node: Node): Node {
  node.holders++;
  return node;
}

/** Lets go of a node. With its last holder go its value and its hold on its inputs, and it must not be used again. */
export function release(node: Node): void {
  if (--node.holders === 0) free(node);
}

function free(node: Node): void {
  const dead: Node[] = [];
  for (let next: Node | undefined = node; next; next = dead.pop()) {
    next.value?.release();
    next.value = undefined;
    for (const input of next.inputs) if (--input.holders === 0) dead.push(input);
    next.inputs = noInputs;
  }
}

export function whileHeld<Result>(nodes: readonly Node[], work: (nodes: readonly Node[]) => Result): Result {
  nodes.forEach(retain);
  try {
    return work(nodes);
  } finally {
    nodes.forEach(release);
  }
}

/** Gives up a hold and frees nothing. A node with no other holder is then as a new one is, which the caller goes on to use. */
export function handOver(node: Node): Node {
  node.holders--;
  return node;
}

/** Frees new nodes that turned out not to be needed, and which would otherwise hold their inputs until they are collected. */
export function discard(nodes: readonly Node[]): void {
  nodes.map(retain).forEach(release);
}
