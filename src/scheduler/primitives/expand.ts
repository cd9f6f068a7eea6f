// Leaves two kinds of call in a graph: one that is a step by itself, and one that stands for its own inlined output.
import { cpuDevice } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import { formatShape } from '../../core/shape.ts';
import { arrayParameter, constant, isUniform } from '../../expr/leaves.ts';
import { type ArrayType, type Node, type Primitive, copyOf, withInputs } from '../../expr/node.ts';
import { type Tracked, postOrder, rebuild } from '../../expr/walk.ts';
import { lackedType, refusedEmulation } from '../fallback.ts';
import { fuseSums } from '../rounding/fused-sums.ts';
import { type Rounding, pinOf, pinTo } from '../rounding/pins.ts';
import { shareSubexpressions } from '../subexpressions.ts';
import { type Implemented, type NodesBody, bodyOf } from './body.ts';
import { targetOf } from './target.ts';

export function expandCalls(roots: readonly Node[], device: Device, tracked: Tracked): readonly Node[] {
  const expands = postOrder(roots).some((node) => ['nodes', 'element'].includes(bodyOf(node)?.kind ?? ''));
  return expands ? shareSubexpressions(expanded(roots, pinTo(device, false), tracked), tracked) : roots;
}

/** A call that has no pin of its own is expanded as `around` says. */
function expanded(roots: readonly Node[], around: Rounding, tracked?: Tracked): Node[] {
  const outputs = new Map<Node, Node[]>();
  const replace = (node: Node, inputs: Node[]): Node => {
    const { operation } = node;
    const body = bodyOf(node);
    if (operation.kind === 'call' && body?.kind === 'nodes') {
      outputs.set(node, instantiate(operation.primitive, body, inputs, pinOf(node) ?? around));
      return node;
    }
    if (operation.kind !== 'result') return withInputs(node, inputs);
    const [call] = inputs;
    if (body?.kind === 'element') return copyOf(node, call.inputs, call.operation);
    return outputs.get(call)?.[operation.output] ?? withInputs(node, inputs);
  };
  return rebuild(roots, replace, tracked);
}

/**
 * The body runs on stand-ins, so that expanding the calls in it does not walk all that lies before it again. Its nodes are
 * pinned to one device, so that what reads the result cannot draw a part of the work elsewhere.
 */
function instantiate(primitive: Primitive, body: NodesBody, inputs: readonly Node[], wanted: Rounding): Node[] {
  const types = [...inputs, ...primitive.outputs].map(({ dtype }) => dtype);
  const refusal = lackedType(types, wanted.device) ?? refusedEmulation(primitive as Implemented, types, wanted.device);
  const pin = refusal ? { ...pinTo(cpuDevice(), wanted.repeats), refusal } : wanted;
  const standIns = inputs.map((input) => {
    const { shape, dtype, size } = input;
    if (size === 0) return constant(0, dtype, shape);
    return isUniform(input) ? input : arrayParameter(-1, shape, dtype);
  });
  const outputs = body.expand(standIns, targetOf(pin.device, pin.repeats));
  const typesOf = (arrays: readonly ArrayType[]): string =>
    arrays.map(({ dtype, shape }) => dtype + formatShape(shape)).join();
  if (typesOf(outputs) !== typesOf(primitive.outputs)) {
    throw new TypeError(`the body of ${primitive.name} gives ${typesOf(outputs)}, not ${typesOf(primitive.outputs)}`);
  }
  const actual = new Map(standIns.map((standIn, i) => [standIn, inputs[i]]));
  return rebuild(fuseSums(expanded(outputs, pin)), (node, operands) => {
    if (node.value) throw new TypeError(`the body of ${primitive.name} holds data that is not an input`);
    if (actual.has(node) || operands.length === 0) return actual.get(node) ?? node;
    return Object.assign(copyOf(node, operands), { pin: node.pin ?? pin });
  });
}
