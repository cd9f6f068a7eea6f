// Nodes as one thread sees them: without their batch, and with the bodies of loops and branches opened. Building this graph
// decides whether some nodes fit in registers, and what they cost there.
import { isLong } from '../../core/dtype.ts';
import { type Shape, maxSize, sizeOf } from '../../core/shape.ts';
import type { Graph } from '../../expr/graph.ts';
import { isUniform } from '../../expr/leaves.ts';
import { type Node, isView } from '../../expr/node.ts';
import { type OperatorName, costIn } from '../../expr/operators.ts';
import { type LoopBody, bodyOf } from '../primitives/body.ts';
import { runsWhileAny } from './entry-flags.ts';
import { type BatchPlace, batchAxesOf, placeInInput, shared, usualPlace } from './batch-axes.ts';

/** One entry of a node. */
export interface Entry {
  readonly node: Node;
  readonly outer: BatchPlace;
  /** The node's, with length 1 on the axes of the batch. */
  readonly shape: Shape;
  /** An array in memory, a number, a parameter of a loop or a branch, or a value computed from `inputs`. */
  readonly source: 'memory' | 'number' | 'parameter' | 'computed';
  /** Those of a parameter: the value outside that it starts as, or takes a row of. A result has its call's entry. */
  readonly inputs: Entry[];
  /** Of a loop or a branch: the outputs that are needed. The first of a conditional loop is the flag that ends it. */
  readonly ports: Port[];
  /** Of a result: its place among the values that its call gives. */
  readonly port?: number;
}

/** One output of a loop or a branch. */
export interface Port {
  readonly output: number;
  /** Where the batch lies in the root of each graph. */
  readonly outer: BatchPlace;
  readonly roots: Entry[];
  /** Of a loop's state: its first value. */
  initial?: Entry;
  /** Of a stack: the result whose array each turn writes its row to. Without one the stack is held in registers. */
  readonly streamsTo?: Node;
}

export interface Rules {
  readonly batch: number;
  /** The nodes that are read from memory. */
  readonly inputs: ReadonlySet<Node>;
  /** Updates of one large array, each of the one before. Only their parts are computed, and then written over it. */
  readonly updates: readonly Node[];
  /** Whether an entry of this shape may be held in registers. */
  isSmall(shape: Shape): boolean;
  /** Whether the device can compute a node there. */
  allows(node: Node): boolean;
  /** The roots of a body, rewritten as for a plan. */
  rootsOf(graph: Graph): readonly Node[];
  /** It gives up beyond so many instructions. */
  readonly budget: number;
}

/** The outermost nodes, or those of one body. */
interface Scope {
  readonly entries: Map<Node, Entry[]>;
  /** How often its nodes run, at most. */
  readonly runs: number;
  /** The value outside that a parameter of the body stands for. */
  bind?(slot: number, outer: BatchPlace): Entry | undefined;
}

/** Counted for each node, so that the budget also bounds the depth of recursion. */
const costOfNode = 4;

export class ThreadGraph {
  /** One for each output but those that a loop streams, where it is the loop's, and the one that is updated in place. */
  readonly outputs: Entry[];
  readonly updates: { readonly node: Node; readonly part: Entry }[];
  /** False if some node is too large, mixes the entries of the batch, or has kernels of its own. */
  fits = true;
  /** Rough counts of the instructions that are written, and of the instructions and loop iterations that a thread runs. */
  instructions = 0;
  work = 0;
  iterations = 0;
  /** The part of the work that is the same for all entries, and that each thread repeats. */
  sharedWork = 0;
  /** The entries that are read from memory, and the count of those that are numbers. */
  readonly loads: Entry[] = [];
  numbers = 0;
  private readonly rules: Rules;
  /** For a branch, the scope of each graph. For a loop, that of a turn and the one around it. */
  private readonly bodies = new Map<Entry, Scope[]>();
  private readonly unfinished: [call: Entry, port: Port][] = [];

  constructor(outputs: readonly Node[], rules: Rules) {
    this.rules = rules;
    const scope: Scope = { entries: new Map(), runs: 1 };
    this.updates = rules.updates.map((node) => ({ node, part: this.partOf(scope, node) }));
    this.outputs = outputs
      .filter((node) => !rules.updates.includes(node))
      .map((node) =>
        isStack(node) ? this.streamed(scope, node) : this.entry(scope, node, usualPlace(node.shape, rules.batch)),
      );
    this.finishPorts();
    // A part of a state that nothing reads may still raise.
    for (const [call] of this.bodies) {
      const body = bodyOf(call.node);
      if (body?.kind !== 'loop') continue;
      for (let output = Number(body.conditional); output < body.state; output++) {
        if (call.ports.some((port) => port.output === output)) continue;
        this.port(call, output, usualPlace(call.node.inputs[output].shape, rules.batch));
        this.finishPorts();
      }
    }
  }

  private partOf(scope: Scope, update: Node): Entry {
    const { batch, allows, isSmall } = this.rules;
    const [, part] = update.inputs;
    this.fits &&= batch === 1 && allows(update) && isSmall(part.shape);
    this.charge(1, shared, part.size);
    return this.entry(scope, part, shared);
  }

  private streamed(scope: Scope, result: Node): Entry {
    const call = this.entry(scope, result.inputs[0], shared);
    const outer = usualPlace(result.shape.slice(1), this.rules.batch);
    if (this.fits) this.port(call, outputOf(result), outer, result);
    return call;
  }

  private entry(scope: Scope, node: Node, outer: BatchPlace | undefined): Entry {
    const known = scope.entries.get(node) ?? [];
    const found = known.find((entry) => entry.outer === outer);
    if (found) return found;
    const { batch, inputs, allows, budget } = this.rules;
    const batchAxes = outer === undefined ? undefined : batchAxesOf(node.shape, batch, outer);
    const isBound = scope.bind !== undefined && node.operation.kind === 'parameter';
    const isRead = scope.bind === undefined && inputs.has(node);
    // What only passes elements on need not have axes that end where an entry does.
    const passesOn = isBound || isRead || isUniform(node) || isRenaming(node);
    const isFlat = !batchAxes && passesOn && outer !== undefined && node.size % (outer * batch) === 0;
    const entry: Entry = {
      node,
      outer: outer ?? shared,
      shape: isFlat ? [node.size / batch] : node.shape.map((length, axis) => (batchAxes?.includes(axis) ? 1 : length)),
      source: isBound ? 'parameter' : isUniform(node) ? 'number' : isRead ? 'memory' : 'computed',
      inputs: [],
      ports: [],
    };
    this.fits &&= (batchAxes !== undefined || isFlat) && node.size > 0 && this.instructions <= budget && allows(node);
    if (!this.fits) return entry;
    scope.entries.set(node, [...known, entry]);
    if (entry.source === 'memory') this.loads.push(entry);
    else if (entry.source === 'number') this.numbers++;
    else if (entry.source === 'computed') this.compute(scope, entry, batchAxes ?? []);
    else if (node.operation.kind === 'parameter') {
      const outside = scope.bind?.(node.operation.slot, entry.outer);
      if (outside) entry.inputs.push(outside);
    }
    return entry;
  }

  private charge(runs: number, outer: BatchPlace, instructions: number): void {
    this.instructions += instructions;
    this.work += instructions * runs;
    if (outer === shared) this.sharedWork += instructions * runs;
  }

  private compute(scope: Scope, entry: Entry, batchAxes: readonly number[]): void {
    const { node, shape } = entry;
    const { operation, inputs } = node;
    if (operation.kind === 'call') return this.call(scope, entry);
    this.instructions += costOfNode;
    if (isRenaming(node)) return void entry.inputs.push(this.entry(scope, inputs[0], entry.outer));
    this.fits &&= this.rules.isSmall(shape);
    if (operation.kind === 'result') return this.result(scope, entry);
    entry.inputs.push(...inputs.map((input, i) => this.entry(scope, input, placeInInput(node, i, batchAxes))));
    if (operation.kind === 'reduce' || operation.kind === 'matmul')
      this.fits &&= entry.inputs.every((input) => this.rules.isSmall(input.shape));
    if (this.fits) this.charge(scope.runs, entry.outer, instructionsOf(entry));
  }

  private result(scope: Scope, entry: Entry): void {
    const { node, outer } = entry;
    const body = bodyOf(node);
    const isControl = body?.kind === 'loop' || body?.kind === 'branch';
    const call = this.entry(scope, node.inputs[0], shared);
    if (body?.kind === 'registers') {
      // One call serves all its results, so its first axis is the batch wherever it can be.
      const isBatched = call.inputs[0]?.outer === 1;
      this.fits &&= outer === Number(isBatched);
    }
    entry.inputs.push(call);
    if (!this.fits) return;
    if (!isControl) return void Object.assign(entry, { port: outputOf(node) });
    const rows = isStack(node) ? node.shape[0] : 1;
    this.fits &&= outer % rows === 0;
    if (rows > 1) this.charge(scope.runs * rows, outer, sizeOf(entry.shape));
    if (this.fits) Object.assign(entry, { port: this.port(call, outputOf(node), outer / rows) });
  }

  private call(scope: Scope, call: Entry): void {
    const { inputs } = call.node;
    const { batch, isSmall } = this.rules;
    const body = bodyOf(call.node);
    const outside = (position: number, outer: BatchPlace): Entry => {
      const entry = this.entry(scope, inputs[position], outer);
      call.inputs.push(entry);
      return entry;
    };
    const open = (runs: number, bind: Scope['bind']): Scope => ({ entries: new Map(), runs, bind });
    switch (body?.kind) {
      case 'registers': {
        const outer = Number(batch > 1 && inputs[0].shape[0] === batch);
        const copies = outer ? 1 : inputs[0].shape[0];
        inputs.forEach((_, position) => outside(position, outer));
        this.iterations += scope.runs * copies * body.iterations;
        return this.charge(scope.runs, outer, copies * body.instructions);
      }
      case 'host': {
        const status = body.fail && outside(0, usualPlace(inputs[0].shape, batch));
        this.fits &&= status !== undefined && status.outer <= 1 && isSmall(status.shape);
        return this.charge(scope.runs, status?.outer ?? shared, status ? 6 * sizeOf(status.shape) : 0);
      }
      case 'loop': {
        const turn = open(Math.min(scope.runs * body.length, Number.MAX_SAFE_INTEGER), (slot, outer) => {
          const position = slot - 1;
          if (position < body.state) return position < 0 ? undefined : void this.port(call, position, outer);
          const isTable = position < body.state + body.rows;
          const table = outside(position, isTable ? outer * body.length : outer);
          if (isTable) this.fits &&= isSmall(table.shape.slice(1)) && (isInMemory(table) || isSmall(table.shape));
          if (isTable && this.fits)
            this.charge(turn.runs, outer, sizeOf(table.shape) / (isInMemory(table) ? body.length : 1));
          return table;
        });
        this.fits &&= body.length <= maxSize || body.length === Infinity;
        this.iterations += turn.runs;
        this.bodies.set(call, [turn, scope]);
        if (!body.conditional) return;
        const endsByEntry =
          usualPlace(inputs[1]?.shape ?? [], batch) === 1 && runsWhileAny(body, this.rules.rootsOf(body.graph));
        if (endsByEntry) outside(0, shared);
        return void (endsByEntry ? this.port(call, 1, 1) : this.port(call, 0, shared));
      }
      case 'branch': {
        const skipped = body.graphs.length - 1;
        if (skipped) outside(0, shared);
        const scopes = body.graphs.map(() => open(scope.runs, (slot, outer) => outside(slot + skipped, outer)));
        return void this.bodies.set(call, scopes);
      }
      case 'stored':
      case 'nodes':
      case 'kernels':
      case 'element':
      case undefined:
        this.fits = false;
    }
  }

  /** Notes that an output of a loop or a branch is needed, and gives its place among those that are. */
  private port(call: Entry, output: number, outer: BatchPlace, streamsTo?: Node): number {
    const { ports } = call;
    const known = ports.findIndex((port) => port.output === output && port.outer === outer && !port.streamsTo);
    if (known >= 0 && !streamsTo) return known;
    const port: Port = { output, outer, roots: [], streamsTo };
    this.unfinished.push([call, port]);
    return ports.push(port) - 1;
  }

  /** A state depends on itself, so its root is followed only once the way that reached it has ended. */
  private finishPorts(): void {
    for (let next; this.fits && (next = this.unfinished.shift());) {
      const [call, port] = next;
      const [{ node }, { output, outer }] = [call, port];
      const [body, scopes] = [bodyOf(node), this.bodies.get(call) as Scope[]];
      if (body?.kind === 'loop' && output < body.state) {
        port.initial = this.entry(scopes[1], node.inputs[output], outer);
        call.inputs.push(port.initial);
      }
      (body?.kind === 'branch' ? body.graphs : [(body as LoopBody).graph]).forEach((graph, i) => {
        const root = this.entry(scopes[i], this.rules.rootsOf(graph)[output], outer);
        this.fits &&= this.rules.isSmall(root.shape);
        this.charge(scopes[i].runs, outer, sizeOf(root.shape));
        port.roots.push(root);
      });
    }
  }
}

/** Whether a node gives its input's elements in their order, wherever those lie. */
export function isRenaming({ operation: { kind } }: Node): boolean {
  return kind === 'reshape' || kind === 'alias';
}

function outputOf({ operation }: Node): number {
  if (operation.kind !== 'result') throw new TypeError(`a ${operation.kind} node is no result`);
  return operation.output;
}

/** Whether a node is the outputs of a loop's turns, stacked. */
function isStack(node: Node): boolean {
  const body = bodyOf(node);
  return node.operation.kind === 'result' && body?.kind === 'loop' && outputOf(node) >= body.state;
}

/** Whether any element of an entry can be had by its index, with no choice among registers. */
function isInMemory({ source, node, inputs }: Entry): boolean {
  if (source === 'parameter') return inputs.length > 0 && isInMemory(inputs[0]);
  return source !== 'computed' || (isRenaming(node) && isInMemory(inputs[0]));
}

function instructionsOf({ node: { operation, dtype }, shape, inputs }: Entry): number {
  const size = sizeOf(shape);
  const [first] = inputs;
  const choices = (axes: readonly number[]): number =>
    isInMemory(first) ? 1 : sizeOf(axes.map((axis) => first.shape[axis]));
  const costOf = (operator: OperatorName): number => costIn(operator, dtype) * (isLong(dtype) ? 4 : 1);
  if ('operator' in operation) return size * costOf(operation.operator);
  if (operation.kind === 'reduce') return sizeOf(first.shape) * costOf('add');
  if (operation.kind === 'matmul') return size * first.shape[first.shape.length - 1] * costOf('mul');
  if (operation.kind === 'gather') return size * (4 + choices([operation.axis]));
  if (operation.kind === 'view')
    return size * choices(operation.axes.flatMap(({ moving }, axis) => (moving ? axis : []))) - size;
  if (operation.kind === 'scatter') return 2 * size * sizeOf(inputs[1].shape);
  if (operation.kind === 'update') return operation.moving?.some(Boolean) ? 2 * size * sizeOf(inputs[1].shape) : 0;
  return isView(operation) || operation.kind === 'concat' ? 0 : size;
}
