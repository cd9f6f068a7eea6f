// How a graph's nodes are joined, and what each does, with no sizes and no numbers.
import type { DType } from '../../core/dtype.ts';
import { isUniform } from '../../expr/leaves.ts';
import { type Node, type Operation, type OperationOf, isElementwise } from '../../expr/node.ts';
import { operationKey } from '../../expr/operation-key.ts';
import { nextWalk } from '../../expr/walk.ts';
import { Key, KeyedCache } from './key.ts';
import { pinInForce } from './structure.ts';

/** Some nodes by their `time`, and for each the elements of the value that an earlier piece gives it, or 0. */
export interface Given {
  readonly nodes: readonly Node[];
  readonly sizes: Int32Array;
}

/** A graph to be run. */
export interface Subject {
  /** The post-order of the roots, with its places still valid. */
  readonly order: readonly Node[];
  readonly roots: readonly Node[];
  /** Whether its other nodes may be read later, as they cannot be in a trace. */
  readonly exposed: boolean;
  /** For a piece of a long graph, whose roots may stay pending too. */
  readonly given?: Given;
  /** For turns of a loop, whether its sizes stay the same. */
  readonly steady?: boolean;
}

export const isTurn = ({ steady }: Subject): boolean => steady !== undefined;

export function isGiven(node: Node, given: Given | undefined): boolean {
  if (given === undefined) return false;
  const { time } = node;
  return time < given.nodes.length && given.nodes[time] === node && given.sizes[time] > 0;
}

/** In place of the count of a node's inputs. */
const array = -1;
const number = -2;

function arityOf(node: Node, given: Given | undefined): number {
  const { kind, inputs } = node;
  if (inputs.length > 0) return isGiven(node, given) ? array : inputs.length;
  if (kind === 'constant' || (kind === 'parameter' && isUniform(node))) return number;
  return kind === 'buffer' || kind === 'parameter' ? array : 0;
}

function isNamedByKind({ kind }: Node): boolean {
  return (
    kind === 'view' ||
    kind === 'reshape' ||
    kind === 'update' ||
    kind === 'matmul' ||
    kind === 'concat' ||
    kind === 'result'
  );
}

/** With the whole numbers that `measure` writes, it is equal where `operationKey` is. */
function nameOf(node: Node): string {
  const { kind, operation } = node;
  if (isNamedByKind(node)) return kind;
  if (kind === 'unary' || kind === 'binary' || kind === 'ternary')
    return (operation as OperationOf<'unary' | 'binary' | 'ternary'>).operator;
  if (kind === 'reduce') return (operation as OperationOf<'reduce'>).reducer;
  return kind === 'call' ? (operation as OperationOf<'call'>).primitive.key : operationKey(operation);
}

const pinKeyOf = (node: Node): string | undefined => node.pin && pinInForce(node)?.key;

interface Entry {
  readonly arity: number;
  readonly dtype: DType;
  readonly kind: Node['kind'];
  /** The rest is that of an operation, and not of an array or a number. It has a name if that says more than its kind. */
  readonly operation: Operation | undefined;
  readonly name: string | undefined;
  readonly pin: string | undefined;
  /** Where the places of its inputs begin in `links`. */
  readonly link: number;
}

let formsMade = 0;

/** Its lists hold places. */
export class Form {
  readonly id = formsMade++;
  readonly arrays: number[] = [];
  readonly constants: number[] = [];
  readonly operations: number[] = [];
  /** The nodes whose shapes do not follow from those of their inputs. */
  readonly measured: number[] = [];
  /** For each of those, false for an array or a number. */
  readonly isOperation: boolean[] = [];
  readonly writes: number[] = [];
  readonly hasProductOrCall: boolean = false;
  /** The form that was asked for after it, the last time. */
  successor: Form | undefined;
  /** Kept by `capture`. */
  lastCapture: unknown;
  private readonly entries: Entry[] = [];
  private readonly links: number[] = [];
  private readonly roots: number[];

  constructor({ order, roots, given }: Subject) {
    for (const node of order) {
      const { kind, place, dtype, operation } = node;
      const arity = arityOf(node, given);
      const link = this.links.length;
      if (arity < 0 || !isElementwise(node)) this.isOperation[this.measured.push(place) - 1] = arity >= 0;
      if (arity < 0) {
        (arity === array ? this.arrays : this.constants).push(place);
        this.entries.push({ arity, dtype, kind, operation: undefined, name: undefined, pin: undefined, link });
        continue;
      }
      const name = isNamedByKind(node) ? undefined : nameOf(node);
      this.entries.push({ arity, dtype, kind, operation, name, pin: pinKeyOf(node), link });
      if (arity > 0) this.operations.push(place);
      for (const input of node.inputs) this.links.push(input.place);
      if (kind === 'update' || kind === 'scatter') this.writes.push(place);
      this.hasProductOrCall ||= kind === 'matmul' || kind === 'call';
    }
    this.roots = roots.map(({ place }) => place);
  }

  /**
   * The post-order of some roots, with its places valid, if their graph has this form. That takes a fraction of the time of
   * a walk and `formOf`.
   */
  match(roots: readonly Node[], given: Given | undefined): Node[] | undefined {
    const { entries, links } = this;
    if (roots.length !== this.roots.length) return undefined;
    const order = new Array<Node>(entries.length);
    const walk = nextWalk();
    for (let i = 0; i < roots.length; i++) if (!bind(order, roots[i], this.roots[i], walk)) return undefined;
    for (let place = entries.length - 1; place >= 0; place--) {
      const node = order[place];
      const entry = entries[place];
      const { arity, link } = entry;
      if (!fits(node, entry, given)) return undefined;
      for (let i = 0; i < arity; i++) if (!bind(order, node.inputs[i], links[link + i], walk)) return undefined;
    }
    return order;
  }

  /** Whether a graph whose places are valid has this form. */
  describes({ order, roots, given }: Subject): boolean {
    const { entries, links } = this;
    if (order.length !== entries.length || roots.length !== this.roots.length) return false;
    for (let i = 0; i < roots.length; i++) if (roots[i].place !== this.roots[i]) return false;
    for (let place = 0; place < order.length; place++) {
      const { arity, link } = entries[place];
      if (!fits(order[place], entries[place], given)) return false;
      for (let i = 0; i < arity; i++) if (order[place].inputs[i].place !== links[link + i]) return false;
    }
    return true;
  }
}

function fits(node: Node, entry: Entry, given: Given | undefined): boolean {
  const { arity } = entry;
  if (node.dtype !== entry.dtype) return false;
  if (arity < 0) return arityOf(node, given) === arity;
  if (node.kind !== entry.kind || node.inputs.length !== arity || isGiven(node, given)) return false;
  if (entry.name !== undefined && node.operation !== entry.operation && nameOf(node) !== entry.name) return false;
  return node.pin === undefined ? entry.pin === undefined : pinKeyOf(node) === entry.pin;
}

/** Gives false if the node has another place, or the place another node. */
function bind(order: Node[], node: Node, place: number, walk: number): boolean {
  if (node.walk === walk) return node.place === place;
  if (order[place] !== undefined) return false;
  node.walk = walk;
  node.place = place;
  order[place] = node;
  return true;
}

const forms = new KeyedCache<Form>(512);
const key = new Key();

let latest: Form | undefined;

/** A program mostly evaluates its forms in the same order again. */
export function formOf(subject: Subject): Form {
  const likely = latest?.successor;
  const form = likely?.describes(subject) ? likely : lookUp(subject);
  if (latest) latest.successor = form;
  return (latest = form);
}

function lookUp(subject: Subject): Form {
  const { order, roots, given } = subject;
  key.length = 0;
  key.add(order.length);
  for (let place = 0; place < order.length; place++) {
    const node = order[place];
    const { inputs, kind } = node;
    const arity = arityOf(node, given);
    const pin = arity < 0 ? undefined : pinKeyOf(node);
    key.add(2 * arity + (pin ? 1 : 0));
    if (pin) key.name(pin);
    if (arity >= 0) key.name(nameOf(node));
    for (let i = 0; i < arity; i++) key.add(inputs[i].place);
    // The other types follow from these.
    if (arity <= 0 || kind === 'convert' || kind === 'result') key.name(node.dtype);
  }
  for (let i = 0; i < roots.length; i++) key.add(roots[i].place);
  return forms.find(key) ?? forms.add(key, new Form(subject));
}
