// A program is lines of JS over the public API. What runs is the very text that a failure prints.
import { type DType, createStorage } from '../../src/core/dtype.ts';
import type { Node } from '../../src/expr/node.ts';
import * as lf from '../../src/index.ts';
import { bufferNode } from '../../src/runtime/index.ts';
import { show } from '../support/expected.ts';
import { type Bounded, exactOf } from '../support/reference-bounds.ts';
import { interleaved } from '../support/reference-complex.ts';
import { isComplexType, isFloatType, isHalfType, isSignedType } from '../support/reference-types.ts';
import { interpret } from '../support/reference.ts';
import { runCode } from '../support/run-code.ts';

export interface Expression {
  readonly code: string;
  /** The same in operations that the reference interpreter knows, where `code` has others. */
  readonly plain?: string;
}

/** Tensors are named t0, t1 and so on. */
export type Statement =
  /** With a `sibling`, the code gives two tensors in an array. */
  | ({ readonly kind: 'define'; readonly name: string; readonly sibling?: string } & Expression)
  /** An assignment to `name`, or to a part of it. */
  | ({ readonly kind: 'change'; readonly name: string } & Expression)
  | { readonly kind: 'evaluate' | 'read' | 'dispose'; readonly names: readonly string[] };

export type Program = readonly Statement[];

/** What the reference interpreter says a tensor holds. */
export interface Prediction {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly elements: Bounded[];
  /** Whether it takes the float type of a tensor beside it. */
  readonly weak: boolean;
}

export type Predictions = Map<string, Prediction>;

/** The interpreter is too slow for more. */
const largestSize = 75_000;

export function namesIn(statement: Statement): readonly string[] {
  return 'code' in statement ? [...new Set(statement.code.match(/\bt\d+\b/g))] : statement.names;
}

/** The tensors that a statement gives a value. */
export function targetsOf(statement: Statement): string[] {
  if (!('code' in statement)) return [];
  return statement.kind === 'define' && statement.sibling ? [statement.name, statement.sibling] : [statement.name];
}

/** Known to three digits, or a half float to its last bits, and far from where float32 overflows or a shader flushes to zero. */
function isDecided({ value, error }: Bounded, dtype: DType): boolean {
  if (!Number.isFinite(value)) return error === 0;
  const size = Math.abs(value);
  const share = isHalfType(dtype) ? 2 ** -6 : 1e-3;
  return error <= share * Math.max(size, 1) && (size === 0 || (size > 1e-15 && size < 2 ** 65));
}

/** A tensor with no history, whose elements the interpreter takes from `known`. */
export function leafOf({ dtype, shape, elements, weak }: Prediction, known: Map<Node, Bounded[]>): lf.Tensor {
  const node = bufferNode({ dtype, shape, data: createStorage(dtype, elements.length) });
  node.weak = weak;
  known.set(node, elements);
  return new lf.Tensor(node);
}

/**
 * The tensors after a statement, or undefined if its result is too large or right devices could differ on it. Its
 * operands are fresh leaves, so nothing that the library folds or merges across statements reaches the prediction.
 */
export function predict(statement: Statement, before: Predictions = new Map()): Predictions | undefined {
  const after = new Map(before);
  if (statement.kind === 'dispose') statement.names.forEach((name) => after.delete(name));
  if (!('code' in statement)) return after;
  const known = new Map<Node, Bounded[]>();
  const leaves = namesIn(statement).map((name): [string, lf.Tensor] => [
    name,
    leafOf(before.get(name) as Prediction, known),
  ]);
  const { name, code, plain = code } = statement;
  const { launches } = lf.stats();
  const results = [runCode(`(${plain}${statement.kind === 'change' ? `, ${name}` : ''})`, leaves)].flat();
  // A graph so long that the library flushed it was computed from the zeros in the leaves.
  if (lf.stats().launches > launches || results.some(({ size }) => size > largestSize)) return undefined;
  targetsOf(statement).forEach((target, i) => {
    const { dtype, shape, node } = results[i];
    after.delete(target);
    after.set(target, { dtype, shape, elements: interpret(node, known), weak: node.weak });
  });
  return [...known].every(([{ dtype }, values]) => interleaved(dtype, values).every((value) => isDecided(value, dtype)))
    ? after
    : undefined;
}

/** For each statement, the tensors as they are after it. Undefined if any answer is open. */
export function predictAll(program: Program): Predictions[] | undefined {
  const states: Predictions[] = [];
  for (const statement of program) {
    const state = predict(statement, states.at(-1));
    if (!state) return undefined;
    states.push(state);
  }
  return states;
}

function mismatch(name: string, tensor: lf.Tensor, { dtype, shape, elements: whole }: Prediction): string | undefined {
  const elements = interleaved(dtype, whole);
  const [got, wanted] = [`${tensor.dtype} [${tensor.shape}]`, `${dtype} [${shape}]`];
  if (got !== wanted) return `${name} is ${got}, for ${wanted}`;
  const data: ArrayLike<number | bigint> = tensor.data();
  const agrees = (element: Bounded, found: number | bigint): boolean =>
    typeof found === 'bigint'
      ? found === BigInt(exactOf(element))
      : Object.is(found, element.value) || Math.abs(found - element.value) <= element.error;
  const i = elements.findIndex((element, at) => !agrees(element, data[at]));
  if (i < 0) return undefined;
  return `${name}.data()[${i}] is ${show(data[i])}, for ${show(exactOf(elements[i]))} ± ${elements[i].error}`;
}

/** Runs the program on the current device, and gives the first thing that goes wrong. */
export async function faultOf(program: Program, states: readonly Predictions[]): Promise<string | undefined> {
  const tensors = new Map<string, lf.Tensor>();
  try {
    for (const [line, statement] of program.entries()) {
      const operands = namesIn(statement).map((name) => tensors.get(name) as lf.Tensor);
      if (statement.kind === 'define') {
        const results = [runCode(statement.code, tensors)].flat();
        targetsOf(statement).forEach((name, i) => tensors.set(name, results[i]));
      } else if (statement.kind === 'change') runCode(statement.code, tensors);
      else if (statement.kind === 'evaluate') lf.evaluate(...operands);
      else if (statement.kind === 'dispose') operands.forEach((tensor) => tensor.dispose());
      else {
        await lf.toHost(...operands);
        const faults = statement.names.map((name, i) =>
          mismatch(name, operands[i], states[line].get(name) as Prediction),
        );
        if (faults.some(Boolean)) return faults.find(Boolean);
      }
    }
    return undefined;
  } catch (error) {
    return (error as Error).stack;
  }
}

export function print(program: Program, backend: string, setup: readonly string[] = []): string {
  const lines = program.map((statement) => {
    if (statement.kind === 'define') {
      return `const ${statement.sibling ? `[${targetsOf(statement).join(', ')}]` : statement.name} = ${statement.code};`;
    }
    if (statement.kind === 'change') return `${statement.code};`;
    const { kind, names } = statement;
    if (kind === 'evaluate') return `lf.evaluate(${names.join(', ')});`;
    if (kind === 'dispose') return names.map((name) => `${name}.dispose();`).join(' ');
    return `await lf.toHost(${names.join(', ')});\nconsole.log(${names.map((name) => `${name}.data()`).join(', ')});`;
  });
  return ["import * as lf from 'linfuse';", `await lf.useDevice('${backend}');`, ...setup, ...lines].join('\n');
}

/** Code for a tensor. `element` makes the code of element `i` from that of a draw, which is a whole number below 251. */
export function tableCode(
  dtype: DType,
  shape: readonly number[],
  seed: number,
  element: (draw: string) => string,
): string {
  const value = element(`(((i + ${seed}) ** 2 * 31 + i) % 251)`);
  const length = shape.reduce((size, side) => size * side, 1);
  return `lf.tensor(Array.from({ length: ${length} }, (_, i) => ${value}), { shape: [${shape}], dtype: '${dtype}' })`;
}

/** Code for a tensor of quarters or whole numbers in a short range, which sums and products keep exact for long. */
export function dataCode(dtype: DType, shape: readonly number[], seed: number): string {
  if (isComplexType(dtype))
    return tableCode(dtype, shape, seed, (draw) => `({ re: ${draw} % 23 / 4 - 2.25, im: ${draw} % 19 / 4 - 2.5 })`);
  const rule = isFloatType(dtype)
    ? '% 23 / 4 - 2.25'
    : isSignedType(dtype)
      ? '% 13 - 6'
      : dtype === 'bool'
        ? '% 2'
        : '% 9';
  return tableCode(dtype, shape, seed, (draw) => `${draw} ${rule}`);
}
