// From users' tensors, arrays and records to the series of a plot.
import { checkReal, computeTypeOf, isSingle } from '../core/dtype.ts';
import { ShapeError } from '../core/errors.ts';
import { formatShape } from '../core/shape.ts';
import { convert } from '../expr/elementwise.ts';
import type { Node } from '../expr/node.ts';
import { concat, reshape } from '../expr/views.ts';
import { dateColumns } from '../io/date-columns.ts';
import { arrayNode, isTypedArray, readData } from '../tensor/operands/data.ts';
import { Handle, nodeOf } from '../tensor/operands/handle.ts';
import { isRecord } from '../tensor/operands/structure.ts';
import type { TensorLike } from '../tensor/operands/types.ts';
import { checkHasValue } from '../tensor/operations/reading.ts';
import type { AxesOptions } from './options.ts';

/** A vector; a matrix, with a series in each column; a list of tensors or typed arrays; or vectors by name. */
export type Series = TensorLike | readonly TensorLike[] | { readonly [name: string]: TensorLike };

export type Values = ArrayLike<number>;

/** Gives the elements of one of the nodes that a figure was made from. */
export type Reader = (node: Node) => Values;

/** One column of a node. */
export interface Column {
  readonly node: Node;
  readonly index: number;
  readonly length: number;
  readonly name: string | undefined;
}

/** Plain numbers keep all their digits here, as timestamps need. */
export function dataNode(operation: string, given: unknown): Node {
  if (given instanceof Handle) {
    checkReal(operation, given.dtype);
    return checkHasValue(operation, nodeOf(operation, given));
  }
  const { shape, data } = readData(operation, given);
  return arrayNode({ shape, dtype: 'float64', data: Float64Array.from(data) });
}

export function vectorNode(operation: string, what: string, given: unknown): Node {
  const node = dataNode(operation, given);
  if (node.shape.length <= 1 || (node.shape.length === 2 && node.shape[1] === 1)) return node;
  throw new ShapeError(`${operation}: ${what} is a vector, not ${formatShape(node.shape)}: use col(j) or flatten()`);
}

const isArrayObject = (value: unknown): boolean => value instanceof Handle || isTypedArray(value);

/** The vectors of a record or a list, with their names. Anything else is one array. */
export function partsOf(given: unknown): [name: string | undefined, part: unknown][] | undefined {
  if (isRecord(given)) return Object.entries(given);
  return Array.isArray(given) && given.some(isArrayObject) ? given.map((part) => [undefined, part]) : undefined;
}

export function columnsOf(operation: string, given: unknown): Column[] {
  const parts = partsOf(given);
  if (parts) {
    const nodes = parts.map(([name, part], i) => vectorNode(operation, `series ${JSON.stringify(name ?? i)}`, part));
    // A history of losses is a list of 0-d tensors, and is one series.
    if (Array.isArray(given) && nodes.every(({ shape }) => shape.length === 0)) {
      const node = stackScalars(operation, nodes);
      return [{ node, index: 0, length: node.size, name: undefined }];
    }
    return nodes.map((node, i) => ({ node, index: 0, length: node.size, name: parts[i][0] }));
  }
  const node = dataNode(operation, given);
  if (node.shape.length > 2) {
    throw new ShapeError(
      `${operation}: y is a vector or a matrix of columns, not ${formatShape(node.shape)}: use slice`,
    );
  }
  const [length = 1, count = 1] = node.shape;
  return Array.from({ length: count }, (_, index) => ({ node, index, length, name: undefined }));
}

function stackScalars(operation: string, nodes: readonly Node[]): Node {
  const dtype = nodes.every((node) => isSingle(computeTypeOf(node.dtype))) ? 'float32' : 'float64';
  const parts = nodes.map((node) => reshape(convert(node, dtype), [1]));
  return concat(operation, parts, 0);
}

export function valuesOf({ node, index, length }: Column, read: Reader): Values {
  const values = read(node);
  if (values.length === length) return values;
  const column = new Float64Array(length);
  for (let i = 0, stride = node.shape[1]; i < length; i++) column[i] = values[i * stride + index];
  return column;
}

/** The options, in which an axis shows dates by default if all its data are a table's dates. */
export function withDates<Options extends AxesOptions>(
  options: Options,
  xs: readonly Node[],
  ys: readonly Node[],
): Options {
  const areDates = (nodes: readonly Node[]): boolean =>
    nodes.length > 0 && nodes.every((node) => dateColumns.has(node));
  const { logX, logY, dateX = !logX && areDates(xs), dateY = !logY && areDates(ys) } = options;
  return { ...options, dateX, dateY };
}

/** The names for a legend. A lone series with no name needs none. */
export function namesOf(operation: string, own: readonly (string | undefined)[], labels?: readonly string[]): string[] {
  if (labels && labels.length !== own.length) {
    throw new ShapeError(`${operation}: there are ${labels.length} labels for ${own.length} series: give one for each`);
  }
  return labels?.slice() ?? (own.length === 1 && own[0] === undefined ? [] : own.map((name, i) => name ?? String(i)));
}

export function checkLength(operation: string, what: string, length: number, x: Node): void {
  if (length === x.size) return;
  throw new ShapeError(`${operation}: x has ${x.size} values and ${what} has ${length}: they must be as many`);
}

/** The x of each series: one vector for all, or one each in a list or a record like that of y. */
export function placesOf(operation: string, given: unknown, columns: readonly Column[]): Node[] {
  const parts = partsOf(given);
  if (parts && parts.length !== columns.length) {
    throw new ShapeError(
      `${operation}: x has ${parts.length} vectors for ${columns.length} series: give one, or one each`,
    );
  }
  const shared = parts ? undefined : vectorNode(operation, 'x', given);
  return columns.map(({ node, length, name }, i) => {
    const what = name === undefined ? 'y' : `series ${JSON.stringify(name)}`;
    const own = name !== undefined && isRecord(given) ? parts?.find(([key]) => key === name) : parts?.[i];
    if (!shared && !own) throw new ShapeError(`${operation}: x has no ${what}: x and y need the same names`);
    const x = shared ?? vectorNode(operation, `the x of ${what}`, own?.[1]);
    checkLength(
      operation,
      node.shape.length === 2 ? `each column of ${what}, ${formatShape(node.shape)},` : what,
      length,
      x,
    );
    return x;
  });
}
