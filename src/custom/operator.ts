import { complexOf } from '../core/dtype.ts';
import { DTypeError, LinfuseError, describeValue } from '../core/errors.ts';
import { type Shape, broadcastShapes } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { arrayParameter } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { broadcast } from '../expr/views.ts';
import { postOrder } from '../expr/walk.ts';
import { checkFunction, runSynchronously } from '../tensor/operands/checks.ts';
import { Handle, openScopes } from '../tensor/operands/handle.ts';
import { isNode, nodeFrom, nodesFrom, operandOf } from '../tensor/operands/operand.ts';
import { Trace, record } from '../tensor/operands/trace.ts';
import type { TensorLike } from '../tensor/operands/types.ts';
import { Tensor } from '../tensor/tensor.ts';
import { KernelComplex } from './language/complex.ts';
import { elementIn } from './language/elements.ts';
import { KernelValue, typeAmong } from './language/value.ts';

type Definition = (...operands: Tensor[]) => TensorLike;

/** An elementwise function of tensors, numbers and arrays, and in a kernel of its values. */
export interface Operator<Operands extends readonly unknown[] = Tensor[]> {
  (...operands: { [Place in keyof Operands]: number }): Tensor;
  <Value extends KernelValue | KernelComplex>(...operands: { [Place in keyof Operands]: Value | number }): Value;
  (...operands: { [Place in keyof Operands]: TensorLike }): Tensor;
}

const elementwiseKinds: readonly string[] = ['unary', 'binary', 'ternary', 'convert', 'constant', 'parameter'];

/** Tries the definition on stand-ins of these types, where it can read nothing and all that it does is seen. */
function checkElementwise(name: string, definition: Definition, operands: readonly Node[]): void {
  const trace = new Trace(operands.length);
  const standIns = operands.map(({ dtype }, slot) => arrayParameter(slot, [2], dtype));
  openScopes.push([]);
  try {
    const result = record(trace, () =>
      resultOf(
        name,
        definition,
        standIns.map((node) => new Tensor(node)),
      ),
    );
    const dependent = new Set(standIns);
    for (const node of postOrder([result])) {
      if (!node.inputs.some((input) => dependent.has(input))) continue;
      dependent.add(node);
      if (elementwiseKinds.includes(node.operation.kind)) continue;
      throw new LinfuseError(
        `${name}: an operator works element by element, and this one has a ${node.operation.kind} in it: ` +
          'use a plain function, or defineKernel',
      );
    }
  } finally {
    openScopes.pop();
  }
}

/** Tensors keep their types, which need have none in common unless a number is to take it. */
function nodesBeside(name: string, given: readonly unknown[]): Node[] {
  const typed = given.every((operand) => operand instanceof Handle && isNode(operandOf(name, operand)));
  return typed ? given.map((operand) => nodeFrom(name, operand)) : nodesFrom(name, given);
}

function resultOf(name: string, definition: Definition, operands: readonly Tensor[]): Node {
  const result: unknown = runSynchronously(name, definition, () => definition(...operands));
  if (result instanceof Handle || typeof result === 'number' || typeof result === 'boolean')
    return nodeFrom(name, result);
  throw new DTypeError(`${name}: its function returns ${describeValue(result)}, not a tensor`);
}

/**
 * An elementwise operator of your own, written with the built-in ones. Like them it broadcasts, takes numbers and arrays,
 * fuses with what is around it, and has a derivative.
 */
export function defineOperator<Operands extends Tensor[]>(
  name: string,
  definition: (...operands: Operands) => TensorLike,
): Operator<Operands> {
  refuseSurplus('defineOperator', arguments, 2);
  if (typeof name !== 'string')
    throw new LinfuseError(`defineOperator: it takes a name and then a function, and got ${describeValue(name)} first`);
  checkFunction('defineOperator', definition);
  const run = definition as Definition;
  const checked = new Set<string>();
  const operator = (...given: unknown[]): unknown => {
    if (given.length < Math.max(run.length, 1)) {
      throw new LinfuseError(`${name}: it takes ${Math.max(run.length, 1)} operands, and got ${given.length}`);
    }
    const inKernel = given.filter((operand) => operand instanceof KernelValue || operand instanceof KernelComplex);
    if (inKernel.length > 0) {
      const complex = inKernel.find((operand) => operand instanceof KernelComplex);
      const dtype = complex ? complexOf(complex.dtype) : typeAmong(given);
      const values = given.map((operand) =>
        operand instanceof KernelValue && !complex ? operand : elementIn(inKernel[0].tracing, name, operand, dtype),
      );
      return run(...(values as unknown as Tensor[]));
    }
    const nodes = nodesBeside(name, given);
    const shape = nodes.reduce((common: Shape, node) => broadcastShapes(name, common, node.shape), []);
    const types = nodes.map(({ dtype }) => dtype).join();
    if (!checked.has(types)) checkElementwise(name, run, nodes);
    checked.add(types);
    const result = resultOf(
      name,
      run,
      nodes.map((node) => new Tensor(node)),
    );
    return new Tensor(broadcast(name, result, broadcastShapes(name, shape, result.shape)));
  };
  return Object.defineProperty(operator, 'name', { value: name }) as Operator<Operands>;
}
