// What a gradient needs to know of a computation: the nodes that depend on its variables, as they were made.
import { isInexact } from '../core/dtype.ts';
import { constant } from './leaves.ts';
import { type Node, type Operation, createNode, listeners, release, retain } from './node.ts';

/** A node's operation and inputs, which the node itself forgets once it is evaluated. */
export interface Entry {
  readonly node: Node;
  readonly operation: Operation;
  readonly inputs: readonly Node[];
}

const alias: Operation = { kind: 'alias' };
const detaching: Operation = { kind: 'alias', detaches: true };

export function isDetaching(operation: Operation): boolean {
  return operation.kind === 'alias' && operation.detaches === true;
}

export class Tape {
  /** In the order in which they were made. The tape holds each node and its inputs. */
  readonly entries: Entry[] = [];
  private readonly followed = new Set<Node>();
  private readonly held: Node[] = [];
  private readonly results = new Map<Node, Node[]>();

  /** A new node equal to `node`, to differentiate by. Other uses of `node` are constants to this tape. */
  variable(node: Node): Node {
    return this.follow(createNode(alias, node.shape, node.dtype, [node]));
  }

  /** Notes what is made from a node from now on. */
  follow(node: Node): Node {
    this.followed.add(this.hold(node));
    return node;
  }

  /** Keeps a node usable until the tape is closed. */
  hold(node: Node): Node {
    this.held.push(retain(node));
    return node;
  }

  follows(node: Node): boolean {
    return this.followed.has(node);
  }

  /** Every output of a call that is on the tape, integers too. */
  resultsOf(call: Node): readonly Node[] {
    return this.results.get(call) as Node[];
  }

  /** Integers and `bool` are constant almost everywhere, so nothing is followed through them. */
  note(node: Node): void {
    const { operation, inputs, dtype } = node;
    if (operation.kind === 'result') this.results.get(inputs[0])?.splice(operation.output, 1, this.hold(node));
    if (!(isInexact(dtype) || operation.kind === 'call') || !inputs.some((input) => this.followed.has(input))) return;
    if (isDetaching(operation)) return;
    this.follow(node);
    this.entries.push({ node, operation, inputs: inputs.map((input) => this.hold(input)) });
    if (operation.kind !== 'call') return;
    // An empty output never gets a node of its own.
    this.results.set(
      node,
      operation.primitive.outputs.map((output) => constant(0, output.dtype, output.shape)),
    );
  }

  /** Notes the nodes that `run` makes. */
  record<T>(run: () => T): T {
    listeners.push(this);
    try {
      return run();
    } finally {
      listeners.pop();
    }
  }

  /** Lets go of everything. */
  close(): void {
    for (const node of this.held.splice(0)) release(node);
    this.results.clear();
    this.followed.clear();
    this.entries.length = 0;
  }
}

export function isTaping(): boolean {
  return listeners.length > 0;
}

/** Whether a gradient that is being taken flows through a node. */
export function isTaped(node: Node): boolean {
  return isTaping() && listeners.some((tape) => (tape as Tape).follows(node));
}

/** An equal node through which no gradient flows. */
export function detached(node: Node): Node {
  return isTaped(node) ? createNode(detaching, node.shape, node.dtype, [node]) : node;
}

export function followOnAllTapes(node: Node): void {
  for (const tape of listeners) (tape as Tape).follow(node);
}
