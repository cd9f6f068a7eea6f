// A loop or a branch is one step, which holds a plan for each of its graphs.
import { sizeOf } from '../../core/shape.ts';
import { primitiveOf } from '../../expr/calls.ts';
import { type Graph, instantiate } from '../../expr/graph.ts';
import { arrayParameter, constant, scalarParameter } from '../../expr/leaves.ts';
import { type ArrayType, type Node, type Primitive, createNode } from '../../expr/node.ts';
import { reshape } from '../../expr/views.ts';
import type { Plan } from '../plan.ts';
import { type BranchBody, type LoopBody, arraysOf, bodyOf } from '../primitives/body.ts';
import { numberOf } from '../primitives/lower-call.ts';
import type { Argument } from '../templates/launch.ts';
import type { Slot } from '../terms/term.ts';

export interface Control {
  readonly name: string;
  readonly body: LoopBody | BranchBody;
  /**
   * A loop has one, whose arrays are the state, the stacks and then the other inputs, whose first number is the turn, and whose
   * outputs are the next state and stacks. A branch's take the inputs after the flag, and give the outputs that are read.
   */
  readonly plans: readonly Plan[];
  /** An empty array has no slot. */
  readonly inputs: readonly (Slot | undefined)[];
  readonly numbers: readonly Argument[];
  /** For each output of a plan. One that nothing reads has no slot. */
  readonly outputs: readonly (Slot | undefined)[];
}

/** Plans the roots of a graph on so many array parameters. */
export type Planner = (roots: readonly Node[], arrayCount: number) => Plan;

const arrayAt = (slot: number, { shape, dtype }: ArrayType): Node =>
  sizeOf(shape) === 0 ? constant(0, dtype, shape) : arrayParameter(slot, shape, dtype);

function numbersFrom(first: number, { parameters }: Graph, count: number): Node[] {
  return parameters
    .slice(parameters.length - count)
    .map(({ shape, dtype, size }, i) =>
      size === 0 ? constant(0, dtype, shape) : scalarParameter(first + i, dtype, shape),
    );
}

/** One turn on whole arrays: it reads a row of some and writes a row of others, at the place that its first number gives. */
function turnOf(
  { graph, state, rows, numbers, length }: LoopBody,
  arrays: readonly Node[],
  stacked: readonly number[],
): Node[] {
  const moving = { slot: 0, scale: 1, most: length - 1 };
  const given = arrays.map((array, i) => arrayAt(i < state ? i : i + stacked.length, array));
  const rowOf = (table: Node): Node => {
    const shape = table.shape.slice(1);
    if (length === 1 || table.size === 0) return reshape(table, shape);
    const axes = [
      { start: 0, moving, step: 0, axis: 0 },
      ...shape.map((count, axis) => ({ start: 0, step: Number(count > 1), axis })),
    ];
    return createNode({ kind: 'view', axes }, shape, table.dtype, [table]);
  };
  const args = given.map((array, i) => (i >= state && i < state + rows ? rowOf(array) : array));
  const roots = instantiate(graph, [scalarParameter(0, 'int32'), ...args, ...numbersFrom(1, graph, numbers)]);
  const stacks = stacked.map((output, i) => {
    const { dtype, shape: own } = roots[output];
    const [row, shape] = [reshape(roots[output], [1, ...own]), [length, ...own]];
    const place = {
      start: shape.map(() => 0),
      step: shape.map(() => 1),
      moving: shape.map((_, axis) => (axis === 0 ? moving : undefined)),
    };
    return length === 1
      ? row
      : createNode({ kind: 'update', ...place }, shape, dtype, [arrayAt(state + i, { shape, dtype }), row]);
  });
  return [...roots.slice(0, state), ...stacks];
}

/** `results` are the outputs that something reads. */
export function lowerControl(
  call: Node,
  results: readonly Node[],
  slotOf: (node: Node) => Slot,
  plan: Planner,
): Control {
  const { name, outputs } = primitiveOf(call) as Primitive;
  const body = bodyOf(call) as LoopBody | BranchBody;
  const arrays = arraysOf(call);
  const slots = outputs.map((_, i) => {
    const result = results.find(({ operation }) => operation.kind === 'result' && operation.output === i);
    return result && slotOf(result);
  });
  const computed = [...slots.keys()].filter((i) => slots[i] || (body.kind === 'loop' && i < body.state));
  const planOfBranch = (graph: Graph): Plan => {
    const given = arrays
      .slice(arrays.length + body.numbers - graph.parameters.length)
      .map((array, i) => arrayAt(i, array));
    const roots = instantiate(graph, [...given, ...numbersFrom(0, graph, body.numbers)]);
    return plan(
      computed.map((i) => roots[i]),
      given.length,
    );
  };
  const planOfTurn = (loop: LoopBody): Plan => {
    const stacked = computed.slice(loop.state);
    return plan(turnOf(loop, arrays, stacked), arrays.length + stacked.length);
  };
  return {
    name,
    body,
    plans: body.kind === 'loop' ? [planOfTurn(body)] : body.graphs.map(planOfBranch),
    inputs: arrays.map((array) => (array.size === 0 ? undefined : slotOf(array))),
    numbers: call.inputs.slice(arrays.length).map(numberOf),
    outputs: computed.map((i) => slots[i]),
  };
}

/** Whether the host reads a `bool` to decide what runs. */
export function readsFlag({ body }: Control): boolean {
  return body.kind === 'loop' ? body.conditional : body.graphs.length > 1;
}
