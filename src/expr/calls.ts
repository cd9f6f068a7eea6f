import { checkLimits, sizeOf } from '../core/shape.ts';
import { constant } from './leaves.ts';
import { type Node, type Primitive, createNode, inputsOf, inheritsWeakness } from './node.ts';

/** One output of a call. */
function resultOf(call: Node, output: number): Node {
  const { shape, dtype } = (primitiveOf(call) as Primitive).outputs[output];
  const result =
    sizeOf(shape) === 0
      ? constant(0, dtype, shape)
      : createNode({ kind: 'result', output }, shape, dtype, inputsOf(call));
  result.weak = call.inputs.some(({ weak }) => weak) && inheritsWeakness(dtype, call.inputs);
  return result;
}

/** A node for each output of a primitive. */
export function callPrimitive(primitive: Primitive, inputs: readonly Node[]): Node[] {
  for (const { shape } of primitive.outputs) checkLimits(primitive.name, shape);
  const call = createNode({ kind: 'call', primitive }, [], 'int32', inputs);
  const results = primitive.outputs.map((_, output) => resultOf(call, output));
  if (results.length > 1) call.results = results;
  return results;
}

export function primitiveOf({ operation }: Node): Primitive | undefined {
  return operation.kind === 'call' ? operation.primitive : undefined;
}

/** The results of a call with several outputs that something holds and that have no value yet. */
export function pendingResults(call: Node): Node[] {
  return (call.results ?? []).filter(({ holders, inputs }) => holders > 0 && inputs[0] === call);
}
