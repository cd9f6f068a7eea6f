// Counts of whole numbers, and of values in bins.
import { type FloatType, type StorageArray, createStorage, isFloat, promote, roundTo } from '../../../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../../../core/errors.ts';
import { checkLimits, formatShape } from '../../../core/shape.ts';
import { apply, convert } from '../../../expr/elementwise.ts';
import { constant } from '../../../expr/leaves.ts';
import { type Node, release, retain } from '../../../expr/node.ts';
import { reduce } from '../../../expr/reductions.ts';
import { broadcast, concat, reshape } from '../../../expr/views.ts';
import { evaluate } from '../../../scheduler/index.ts';
import { finiteArgument, flagArgument, optionsArgument, wholeArgument } from '../../operands/checks.ts';
import { arrayNode, castData } from '../../operands/data.ts';
import { isHostNumber, isNode, nodeFrom, nodeIn, operandOf, someValue } from '../../operands/operand.ts';
import { callOnNodes } from '../../operands/primitive.ts';
import { isRecord } from '../../operands/structure.ts';
import { activeTrace } from '../../operands/trace.ts';
import type { TensorLike } from '../../operands/types.ts';
import { peekAt } from '../reading.ts';
import { asFloat } from '../reductions.ts';
import { sliceAxis } from '../views.ts';
import { sumsByTarget, targetsOf } from './scatter-add.ts';
import { searchIn } from './search.ts';

/** The options of `bincount`. */
export interface BincountOptions<Weights extends TensorLike = TensorLike> {
  /** The length of the result. With it nothing is read at once, and a value out of range is dropped. */
  length?: number;
  /** What each element adds in place of 1. It broadcasts to the tensor's shape. */
  weights?: Weights;
}

/** The options of `histogram`. */
export interface HistogramOptions {
  /** A number of equal bins, 10 by default, or the edges of the bins in rising order. */
  bins?: TensorLike;
  /** The ends of equal bins. By default they are the least and the greatest element. */
  range?: readonly [number, number];
  /** What each element adds in place of 1. It broadcasts to the tensor's shape. */
  weights?: TensorLike;
  /** Scales the counts so that they integrate to 1. */
  density?: boolean;
}

/** What each element of `source` adds, as a vector. */
function weightsFor(operation: string, source: Node, given: unknown): Node {
  const weights = given === undefined ? constant(1, 'int32') : nodeFrom(operation, given);
  const numeric = weights.dtype === 'bool' ? convert(weights, 'int32') : weights;
  return reshape(broadcast(operation, numeric, source.shape), [source.size]);
}

/** The least and the greatest element of a vector. */
function extremesOf(values: Node): Node {
  return concat('extremes', [reduce('min', values, [0]), reduce('max', values, [0])], 0);
}

function labelsOf(x: unknown): Node {
  const operand = operandOf('bincount', x);
  if (isNode(operand) ? isFloat(operand.dtype) : someValue(operand, (value) => !Number.isInteger(value))) {
    throw new DTypeError("bincount: it counts whole numbers of an integer type: use astype('int32'), or histogram");
  }
  return nodeIn('bincount', operand, 'int32');
}

function lengthFor(labels: Node): number {
  if (labels.size === 0) return 0;
  if (labels.traced) throw new LinfuseError('bincount: under jit the largest value cannot be read: give { length }');
  const [least, greatest] = peekAt('bincount', extremesOf(labels));
  if (least < 0) throw new ShapeError(`bincount: it counts whole numbers from 0 up, and met ${least}`);
  return greatest + 1;
}

export function bincount(x: unknown, given?: BincountOptions): Node {
  const source = labelsOf(x);
  const options = optionsArgument('bincount', given, ['length', 'weights']);
  const weights = weightsFor('bincount', source, options.weights);
  const labels = retain(reshape(source, [source.size]));
  try {
    const length =
      options.length === undefined ? lengthFor(labels) : wholeArgument('bincount', 'length', options.length, 0);
    return sumsByTarget('bincount', targetsOf(labels, length, false), weights, 0, length);
  } finally {
    release(labels);
  }
}

/** As `numpy.linspace` rounds them when it works in the type `working`. */
function equalEdges(first: number, last: number, bins: number, working: FloatType, dtype: FloatType): StorageArray {
  if (!Number.isFinite(first) || !Number.isFinite(last)) {
    throw new LinfuseError(`histogram: the values run from ${first} to ${last}, which is not finite: give { range }`);
  }
  const round = (value: number): number => roundTo(working, value);
  const [low, high] = first === last ? [round(first - 0.5), round(last + 0.5)] : [first, last];
  const step = round(round(high - low) / bins);
  const edge = (i: number): number =>
    Number.isFinite(step) ? round(i * step) + low : low * (1 - i / bins) + high * (i / bins);
  const edges = createStorage(dtype, bins + 1).map((_, i) => (i === bins ? high : edge(i)));
  if (edges.every((value, i) => i === 0 || value > edges[i - 1])) return edges;
  throw new LinfuseError(`histogram: ${dtype} has too few values from ${low} to ${high} for ${bins} bins: use fewer`);
}

function risingEdges(edges: StorageArray): StorageArray {
  const fault = edges.findIndex((edge, i) => i > 0 && !(edge >= edges[i - 1]));
  if (fault < 0) return edges;
  throw new LinfuseError(`histogram: edges must rise, and ${edges[fault]} follows ${edges[fault - 1]}`);
}

/** Edges that the host makes from a few values. Outside a trace that happens now, so that an error comes at once. */
function edgesFrom(variant: string, input: Node, count: number, make: (values: StorageArray) => StorageArray): Node {
  const outputs = [{ shape: [count], dtype: input.dtype }];
  const body = { kind: 'host', run: ([values]: readonly StorageArray[]) => [make(values)] } as const;
  const [edges] = callOnNodes({ name: 'histogram', variant, outputs, work: count, body }, [input]);
  if (!activeTrace) evaluate([edges]);
  return edges;
}

function rangeArgument(given: unknown): [number, number] {
  if (Array.isArray(given) && given.length === 2) {
    const [low, high] = [0, 1].map((end) => finiteArgument('histogram', 'an end of the range', given[end]));
    if (low <= high) return [low, high];
  }
  throw new LinfuseError(`histogram: range is [low, high], not ${describeValue(given)}`);
}

function edgesOf(values: Node, dtype: FloatType, { bins = 10, range }: HistogramOptions): Node {
  const operand = operandOf('histogram', bins);
  if (isHostNumber(operand)) {
    const count = wholeArgument('histogram', 'bins', bins, 1);
    const shape = checkLimits('histogram', [count + 1]);
    if (range === undefined && values.size > 0) {
      const make = ([low, high]: StorageArray): StorageArray => equalEdges(low, high, count, dtype, dtype);
      return edgesFrom('equal', convert(extremesOf(values), dtype), count + 1, make);
    }
    return arrayNode({ dtype, shape, data: equalEdges(...rangeArgument(range ?? [0, 1]), count, 'float64', dtype) });
  }
  if (operand.shape.length !== 1 || operand.shape[0] < 2) {
    throw new ShapeError(
      `histogram: bins is a count or a vector of two edges or more, not ${formatShape(operand.shape)}`,
    );
  }
  if (range !== undefined) throw new LinfuseError('histogram: edges set their own range: leave range out');
  if (isNode(operand)) {
    const edges = convert(operand, promote('histogram', dtype, operand.dtype));
    return edgesFrom('rising', edges, edges.size, risingEdges);
  }
  risingEdges(operand.data);
  return arrayNode(castData('histogram', operand, dtype));
}

/** Reads the arguments `(x, bins?, options?)` or `(x, options)`. */
export function histogram(x: unknown, second?: unknown, third?: unknown): { counts: Node; edges: Node } {
  const source = nodeFrom('histogram', x);
  const [bins, given] = isRecord(second) && third === undefined ? [undefined, second] : [second, third];
  const known = ['bins', 'range', 'weights', 'density'] as const;
  const options = optionsArgument(
    'histogram',
    given as HistogramOptions | undefined,
    known.slice(bins === undefined ? 0 : 1),
  );
  const density = flagArgument('histogram', 'density', options.density ?? false);
  const weights = weightsFor('histogram', source, options.weights);
  const flat = retain(reshape(source, [source.size]));
  try {
    // Only float64 holds every integer.
    const floatType = isFloat(source.dtype) ? source.dtype : 'float64';
    const edges = edgesOf(flat, floatType, { bins: bins as TensorLike | undefined, ...options });
    const values = convert(flat, edges.dtype);
    const count = edges.size - 1;
    const [lows, highs] = [0, 1].map((start) => sliceAxis(edges, 0, start, count));
    const passed = apply('sub', searchIn(lows, values, 'right'), constant(1, 'int32'));
    const inside = apply('le', values, sliceAxis(edges, 0, count, 1));
    const targets = targetsOf(apply('where', inside, passed, constant(-1, 'int32')), count, false);
    const counts = sumsByTarget('histogram', targets, weights, 0, count);
    const shown = (node: Node): Node => convert(node, source.dtype === 'float64' ? 'float64' : 'float32');
    if (!density) return { counts, edges: shown(edges) };
    const widths = shown(apply('sub', highs, lows));
    const total = reduce('sum', asFloat(counts), [0]);
    return { counts: apply('div', apply('div', counts, widths), total), edges: shown(edges) };
  } finally {
    release(flat);
  }
}
