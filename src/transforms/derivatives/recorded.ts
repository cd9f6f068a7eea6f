// One call of a user's function, on a tape.
import { checkReal, isComplex, isFloat, isInexact } from '../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../core/errors.ts';
import { formatShape, sameShape } from '../../core/shape.ts';
import { convert } from '../../expr/elementwise.ts';
import type { Node } from '../../expr/node.ts';
import { Tape } from '../../expr/tape.ts';
import { flagArgument, listOf } from '../../tensor/operands/checks.ts';
import { nodeOf } from '../../tensor/operands/handle.ts';
import { commonType, isNode, nodeBeside, nodeFrom, nodeIn, operandOf, typed } from '../../tensor/operands/operand.ts';
import { handlesIn } from '../../tensor/operands/structure.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { callSynchronously } from '../traced.ts';
import { type Flattened, flatten } from '../trees.ts';
import { refusingCaptures } from './captures.ts';

export type AnyFunction = (...args: never[]) => unknown;

/** One side of a call: its nodes, and the arrays and records that they stood in. */
interface Side extends Omit<Flattened, 'leaves'> {
  readonly nodes: readonly Node[];
}

export interface Recorded {
  /** It holds the nodes of both sides, until it is closed. */
  readonly tape: Tape;
  readonly input: Side;
  readonly output: Side;
  /** With `hasAux`, the second part of the function's result. */
  readonly aux: unknown;
}

/** How a function is differentiated. */
export interface Differentiation {
  /** One position or a list of them. */
  readonly argnums: number | readonly number[];
  readonly hasAux: boolean;
}

function checkPositions(operation: string, argnums: unknown): void {
  const positions = listOf(argnums) as number[];
  if (
    positions.every((position, i) => Number.isInteger(position) && position >= 0 && positions.indexOf(position) === i)
  ) {
    return;
  }
  throw new LinfuseError(
    `${operation}: argnums is an argument's position, or a list of distinct ones, not ${describeValue(argnums)}`,
  );
}

export function auxArgument(operation: string, { hasAux = false }: { hasAux?: boolean }): boolean {
  return flagArgument(operation, 'hasAux', hasAux);
}

/** The checked options. */
export function differentiationOf(operation: string, options: Partial<Differentiation>): Differentiation {
  const { argnums = 0 } = options;
  checkPositions(operation, argnums);
  return { argnums, hasAux: auxArgument(operation, options) };
}

function valueAndAux(operation: string, result: unknown): unknown[] {
  if (Array.isArray(result) && result.length === 2) return result;
  throw new LinfuseError(`${operation}: with hasAux the function returns [value, aux], not ${describeValue(result)}`);
}

function floatNode(operation: string, what: string, leaf: unknown, path: string): Node {
  const node = nodeFrom(operation, leaf);
  if (isInexact(node.dtype)) return node;
  throw new DTypeError(
    `${operation}: ${what}${path && ` at ${path}`} is ${node.dtype}, and only floats have derivatives: convert with astype`,
  );
}

/** Plain numbers take the float type of the tensors among the arguments, so that their derivatives have it too. */
function besideTensors(operation: string, leaves: readonly unknown[], nodes: Node[], args: readonly unknown[]): Node[] {
  if (!nodes.some(({ weak }) => weak)) return nodes;
  const tensors = [...handlesIn(args)].filter(({ disposed }) => !disposed).map((handle) => nodeOf(operation, handle));
  const floats = [...nodes, ...tensors].filter(({ dtype, weak }) => isFloat(dtype) && !weak);
  if (floats.length === 0) return nodes;
  const dtype = commonType(floats);
  return nodes.map((node, i) =>
    node.weak ? typed(nodeBeside(operation, operandOf(operation, leaves[i]), dtype)) : node,
  );
}

/** Calls `fn` with variables in place of the arguments at `argnums`. */
export function recordCall(
  operation: string,
  fn: AnyFunction,
  receiver: unknown,
  args: readonly unknown[],
  { argnums, hasAux }: Differentiation,
): Recorded {
  const positions = listOf(argnums) as number[];
  const absent = positions.find((position) => position >= args.length);
  if (absent !== undefined) {
    throw new LinfuseError(
      `${operation}: it differentiates by argument ${absent}, counted from 0, and got ${args.length}`,
    );
  }
  const single = typeof argnums === 'number';
  const parts = positions.map((position) => flatten(operation, args[position]));
  const paths = parts.flatMap((part, i) =>
    part.paths.map((path) => (single ? path : [i, path].filter((step) => step !== '').join('.'))),
  );
  const each = (leaves: readonly unknown[]): unknown[] => {
    let end = 0;
    return parts.map((part) => part.rebuilt(leaves.slice(end, (end += part.leaves.length))));
  };
  const tape = new Tape();
  try {
    const given = parts.flatMap(({ leaves }) => leaves);
    const floats = given.map((leaf, i) => floatNode(operation, 'the argument', leaf, paths[i]));
    const nodes = besideTensors(operation, given, floats, args).map((node) => tape.variable(node));
    const variables = nodes.map(tensorOf);
    const constants = args.filter((_, position) => !positions.includes(position));
    let aux: unknown;
    const run = (): Side => {
      const replaced = each(variables);
      const passed = args.map((value, position) => replaced[positions.indexOf(position)] ?? value);
      let result = callSynchronously(operation, fn, passed, receiver);
      if (hasAux) [result, aux] = valueAndAux(operation, result);
      const { leaves, ...structure } = flatten(operation, result);
      return {
        ...structure,
        nodes: leaves.map((leaf, i) => tape.hold(floatNode(operation, 'the result', leaf, structure.paths[i]))),
      };
    };
    const output = tape.record(() => refusingCaptures(operation, { given, variables, paths, constants }, run));
    return {
      tape,
      input: { nodes, paths, rebuilt: (leaves) => (single ? each(leaves)[0] : each(leaves)) },
      output,
      aux,
    };
  } catch (error) {
    tape.close();
    throw error;
  }
}

export const tensorOf = (node: Node): Tensor => new Tensor(node);

export function valueOf({ nodes, rebuilt }: Side): unknown {
  return rebuilt(nodes.map(tensorOf));
}

/** Each node of a side, with the user's tangent or cotangent for it. */
export function seedsFor(
  operation: string,
  what: string,
  given: readonly unknown[],
  nodes: readonly Node[],
): [Node, Node][] {
  return nodes.map((node, i) => {
    const operand = operandOf(operation, given[i]);
    if (isNode(operand) && !isComplex(node.dtype)) checkReal(`${operation}: ${what} of a real value`, operand.dtype);
    const seed = isNode(operand) ? convert(operand, node.dtype) : nodeIn(operation, operand, node.dtype);
    if (sameShape(seed.shape, node.shape)) return [node, seed];
    throw new ShapeError(
      `${operation}: ${what} has shape ${formatShape(seed.shape)}, for a value of ${formatShape(node.shape)}`,
    );
  });
}
