// Leaves two kinds of call in a graph: one that is a step by itself, and one that stands for its own inlined output.
import { cpuDevice } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import { formatShape } from '../../core/shape.ts';
import { arrayParameter, constant, isUniform } from '../../expr/leaves.ts';
import { type ArrayType, type Node, type Primitive, createNode, withInputs } from '../../expr/node.ts';
import { postOrder, rebuild } from '../../expr/walk.ts';
import { simplify } from '../simplify.ts';
import { type NodesBody, bodyOf } from './body.ts';
import { targetOf } from './target.ts';

export function expandCalls(roots: readonly Node[], device: Device): readonly Node[] {
  const expands = postOrder(roots).some((node) => ['nodes', 'element'].includes(bodyOf(node)?.kind ?? ''));
  return expands ? simplify(expanded(roots, device)) : roots;
}

function expanded(roots: readonly Node[], device: Device): Node[] {
  const outputs = new Map<Node, Node[]>();
  return rebuild(roots, (node, inputs) => {
    const { operation, shape, dtype } = node;
    const body = bodyOf(node);
    if (operation.kind === 'call' && body?.kind === 'nodes') {
      outputs.set(node, instantiate(operation.primitive, body, inputs, device));
      return node;
    }
    if (operation.kind !== 'result') return withInputs(node, inputs);
    const [call] = inputs;
    if (body?.kind === 'element') return createNode(call.operation, shape, dtype, call.inputs);
    return outputs.get(call)?.[operation.output] ?? withInputs(node, inputs);
  });
}

/** The body runs on stand-ins, so that expanding the calls in it does not walk all that lies before it again. */
function instantiate(primitive: Primitive, body: NodesBody, inputs: readonly Node[], chosen: Device): Node[] {
  const fits = [...inputs, ...primitive.outputs].every(({ dtype }) => chosen.limits.dtypes.includes(dtype));
  const device = fits ? chosen : cpuDevice();
  const standIns = inputs.map((input) => {
    const { shape, dtype, size } = input;
    if (size === 0) return constant(0, dtype, shape);
    return isUniform(input) ? input : arrayParameter(-1, shape, dtype);
  });
  const outputs = body.expand(standIns, targetOf(device));
  const typesOf = (arrays: readonly ArrayType[]): string =>
    arrays.map(({ dtype, shape }) => dtype + formatShape(shape)).join();
  if (typesOf(outputs) !== typesOf(primitive.outputs)) {
    throw new TypeError(`the body of ${primitive.name} gives ${typesOf(outputs)}, not ${typesOf(primitive.outputs)}`);
  }
  const actual = new Map(standIns.map((standIn, i) => [standIn, inputs[i]]));
  return rebuild(expanded(outputs, device), (node, operands) => {
    if (node.value) throw new TypeError(`the body of ${primitive.name} holds data that is not an input`);
    return actual.get(node) ?? withInputs(node, operands);
  });
}
