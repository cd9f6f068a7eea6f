// The derivative that the author of a kernel gave, as that of a primitive.
import { isFloat } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { zeros } from '../../tensor/functions/making.ts';
import type { TensorPrimitive } from '../../tensor/primitive.ts';
import { Tensor } from '../../tensor/tensor.ts';
import type { Parameter, Signature } from '../signature.ts';
import { namedValues } from './arguments.ts';
import type { Invocation } from './body.ts';

function byName(parameters: readonly Parameter[], tensor: (position: number) => Tensor): Record<string, Tensor> {
  return Object.fromEntries(parameters.map(({ name }, position) => [name, tensor(position)]));
}

/** `order` names the inputs of the primitive. */
export function derivativeOf(
  { name, backward, inputs, outputs }: Signature,
  order: readonly Parameter[],
  { shapes }: Invocation,
): TensorPrimitive['backward'] {
  if (!backward) return undefined;
  return (operands, results, cotangents, wanted) => {
    const blank = (i: number): Tensor => zeros(shapes[inputs.length + i], { dtype: outputs[i].dtype });
    // An empty input reaches the kernel as a stand-in.
    const operand = (i: number): Tensor =>
      i < inputs.length && shapes[i].includes(0) ? zeros(shapes[i], { dtype: order[i].dtype }) : operands[i];
    const given = backward(
      byName(outputs, (i) => cotangents[i] ?? blank(i)),
      byName(order, operand),
      byName(outputs, (i) => results[i]),
    );
    const gradients = namedValues(name, 'the gradients from backward', given, order);
    return order.map((parameter, i) => {
      if (!wanted[i] || !isFloat(parameter.dtype)) return undefined;
      const gradient = gradients.get(parameter.name);
      const place = `${name}: the gradient that backward gives for ${parameter.name}`;
      if (gradient === undefined)
        throw new LinfuseError(`${place} is missing: give one, or pass stopGradient(${parameter.name})`);
      if (!(gradient instanceof Tensor)) throw new DTypeError(`${place} is ${describeValue(gradient)}, not a tensor`);
      const [found, expected] = [gradient, operands[i]].map(({ shape }) => formatShape(shape));
      if (found !== expected) throw new ShapeError(`${place} has shape ${found}, not ${expected}`);
      return gradient.astype(parameter.dtype);
    });
  };
}
