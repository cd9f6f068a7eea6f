// Builds a graph again with its varying axes padded at their ends. The padding may hold anything, so whatever would let it reach
// a true element is masked by the axis's true length, which comes with each run.
import { type DType, isBool, isComplex, isFloat, isLong, rangeOf } from '../../core/dtype.ts';
import { type Shape, broadcastShapes, maxSize, sizeOf } from '../../core/shape.ts';
import { apply } from '../../expr/elementwise.ts';
import { arrayParameter, constant, indices, int, scalarParameter } from '../../expr/leaves.ts';
import {
  type MovingStart,
  type Node,
  type Operation,
  type Reducer,
  createNode,
  isElementwise,
  type OperationOf,
} from '../../expr/node.ts';
import { findsPosition } from '../../expr/reductions.ts';
import { gather, reshape } from '../../expr/views.ts';
import { postOrder } from '../../expr/walk.ts';
import { pinOf } from '../../scheduler/rounding/pins.ts';
import { isLargeUpdate } from '../updates/versions.ts';
import { type Outline, type Subject, startCountOf } from './outline.ts';
import { type Copy, pinInForce } from './structure.ts';

/** A length or a start. One that varies is the plan's number in `slot`, and as a length it is padded to `most`. */
export interface Measure {
  readonly most: number;
  readonly slot?: number;
  /** What a start adds to that number. */
  readonly offset?: number;
  /** The true length of a padded axis, where the plan fixes that. */
  readonly length?: number;
}

type Axes = readonly Measure[];
interface Padded {
  readonly node: Node;
  readonly axes: Axes;
  /** The array that it was spread from, if any. */
  readonly dense?: Node;
}

const varies = ({ slot }: Measure): boolean => slot !== undefined;
const shapeOf = (axes: Axes): Shape => axes.map(({ most }) => most);
const numberOf = ({ most, slot, length = most }: Measure): Node =>
  slot === undefined ? int(length) : scalarParameter(slot, 'int32');

/** Whether the true elements come first, with no padding between them. */
function isDense(axes: Axes): boolean {
  return axes.findLastIndex(varies) <= axes.findIndex(({ most }) => most > 1);
}

/** 0, 1, 2 ... along one axis of a shape. */
function placesAlong(shape: Shape, axis: number): Node {
  return reshape(
    indices(shape[axis]),
    shape.map((length, i) => (i === axis ? length : 1)),
  );
}

/** The axes up to the last that varies, which count rows, and the length of a row. */
function inRows(axes: Axes): { outer: Axes; row: number } {
  const count = axes.findLastIndex(varies) + 1;
  return { outer: axes.slice(0, count), row: sizeOf(shapeOf(axes.slice(count))) };
}

/** An array from its start on, with lengths that may reach past its end. It is one view of that array, whatever that is. */
function strayingSlice(source: Node, axes: Axes): Node {
  const reads = axes.map(({ most }, axis) => ({ start: 0, step: Number(most > 1), axis }));
  return createNode({ kind: 'view', axes: reads }, shapeOf(axes), source.dtype, [source]);
}

/** The first elements of an array in another shape, which may have more. */
function resized(source: Node, shape: Shape): Node {
  if (sizeOf(shape) === source.size) return reshape(source, shape);
  return reshape(strayingSlice(reshape(source, [source.size]), [{ most: sizeOf(shape) }]), shape);
}

/** The padded form of a dense array, of which no more is read than it has. */
function spread(dense: Node, axes: Axes): Node {
  const { outer, row } = inRows(axes);
  const shape = shapeOf(outer);
  const rows = outer.reduce((earlier, length, axis) => {
    const place = apply('minimum', placesAlong(shape, axis), apply('sub', numberOf(length), int(1)));
    return axis === 0 ? place : apply('add', apply('mul', earlier, numberOf(length)), place);
  }, int(0));
  const count = sizeOf(shape);
  const table = resized(dense, [Math.floor(dense.size / row), row]);
  return reshape(gather('evaluate', table, reshape(rows, [count, 1]), 0), shapeOf(axes));
}

/** The true elements of a padded array, first in an array of its size. */
function packed({ node, axes }: Padded): Node {
  if (isDense(axes)) return node;
  const { outer, row } = inRows(axes);
  const count = node.size / row;
  let [rest, rows, stride] = [indices(count), int(0), 1];
  for (const length of outer.slice(1).reverse()) {
    const quotient = apply('floorDiv', rest, numberOf(length));
    const place = apply('sub', rest, apply('mul', quotient, numberOf(length)));
    [rest, rows, stride] = [quotient, apply('add', rows, apply('mul', place, int(stride))), stride * length.most];
  }
  rows = apply('add', rows, apply('mul', rest, int(stride)));
  return gather('evaluate', reshape(node, [count, row]), reshape(rows, [count, 1]), 0);
}

function masked({ node, axes }: Padded, along: readonly number[], filler: number): Node {
  const tests = along.map((axis) => apply('lt', placesAlong(node.shape, axis), numberOf(axes[axis])));
  const inside = tests.reduce((all, test) => apply('and', all, test));
  return apply('where', inside, node, constant(filler, node.dtype));
}

/** The element that changes no result, if a plain number can give it. */
function neutralOf(reducer: Reducer, dtype: DType): number | undefined {
  if (reducer === 'sum') return -0;
  if (reducer === 'any') return 0;
  if (reducer === 'all') return 1;
  if (isComplex(dtype)) return undefined;
  if (reducer === 'prod') return 1;
  if (isLong(dtype) || isBool(dtype)) return undefined;
  const [least, greatest] = isFloat(dtype) ? [-Infinity, Infinity] : rangeOf(dtype);
  return reducer === 'min' || reducer === 'argmin' ? greatest : least;
}

/** Equal for shapes between which a reshape moves no padding: the varying axes, and the elements between them. */
function groupsOf(axes: Axes): string {
  const groups = [1];
  for (const { most, slot } of axes) {
    if (slot === undefined) groups[groups.length - 1] *= most;
    else groups.push(slot, 1);
  }
  return groups.join();
}

/** `count` is the length of the axis that walks from the start. */
function startOf(
  { most, slot, offset = 0 }: Measure,
  whole: number,
  step: number,
  count: Measure | undefined,
): [number, MovingStart?] {
  if (slot === undefined) return [most];
  const reach = count && step > 0 && !varies(count) ? step * (count.most - 1) : 0;
  return [offset, { slot, scale: 1, most: whole - 1 - reach - offset }];
}

function view({ axes: reads }: OperationOf<'view'>, source: Node, axes: Axes, starts: Axes): Node {
  const moved = reads.map(({ step, axis }, i) => {
    const [start, moving] = startOf(starts[i], source.shape[i], step, axes[axis]);
    return { start, moving, step, axis };
  });
  return createNode({ kind: 'view', axes: moved }, shapeOf(axes), source.dtype, [source]);
}

function update(step: readonly number[], base: Padded, part: Padded, starts: Axes): Node {
  const { shape, dtype } = base.node;
  const places = starts.map((start, axis) => startOf(start, shape[axis], step[axis], part.axes[axis]));
  const counts = part.axes.map(({ slot }, axis) => (slot === base.axes[axis].slot ? undefined : slot));
  const where = { start: places.map(([start]) => start), moving: places.map(([, moving]) => moving) };
  return createNode({ kind: 'update', ...where, step, counts }, shape, dtype, [base.node, part.node]);
}

/** The parts are written one after another, each where the true end of the last lies. */
function joined(axis: number, parts: readonly Padded[], axes: Axes, starts: Axes): Node {
  const step = axes.map(() => 1);
  const placeOf = (i: number): Axes => axes.map((_, other) => (other === axis ? starts[i] : { most: 0 }));
  return parts.reduce(
    (node, part, i) => update(step, { node, axes }, part, placeOf(i)),
    constant(0, parts[0].node.dtype, shapeOf(axes)),
  );
}

/** The axes of a reduction's or a product's operands that must be masked. */
function maskedAxes({ operation, shape }: Node, [first]: readonly Padded[]): number[] {
  const summed = operation.kind === 'reduce' ? operation.axes : operation.kind === 'matmul' ? [shape.length - 1] : [];
  return summed.filter((axis) => varies(first.axes[axis]));
}

/** Gives undefined where no mask would do. */
function maskedOperands(
  operation: Operation,
  [first, second]: readonly Padded[],
  along: readonly number[],
): Node[] | undefined {
  if (operation.kind !== 'reduce') return [masked(first, along, -0), masked(second, [along[0] - 1], 0)];
  const neutral = neutralOf(operation.reducer, first.node.dtype);
  const countsPadding = findsPosition(operation.reducer) && along.at(-1) !== operation.axes[0];
  return neutral === undefined || countsPadding ? undefined : [masked(first, along, neutral)];
}

/** The operands of a reduction or a product that was once computed with padding, padded again so that it has the same bits. */
export function paddedAgain(operation: Operation, inputs: readonly Node[], padding: readonly number[]): Node[] {
  const along = [...padding.keys()].filter((axis) => padding[axis] > 0);
  const operands = inputs.map((input, i): Padded => {
    // The second factor of a product has the summed axis one place earlier.
    const axes = input.shape.map((length, axis) => ({ most: padding[axis + i] || length, length }));
    return { node: strayingSlice(input, axes), axes };
  });
  return maskedOperands(operation, operands, along) as Node[];
}

/** Gives undefined for a node that cannot be padded. */
function paddedNode(node: Node, inputs: readonly Padded[], axes: Axes, starts: Axes): Node | undefined {
  const { operation, dtype } = node;
  const [first, second] = inputs;
  const on = (operands = inputs.map((input) => input.node)): Node =>
    createNode(operation, shapeOf(axes), dtype, operands);
  const along = maskedAxes(node, inputs);
  const pin = pinOf(node);
  if (pin?.padding || (along.length > 0 && (pin?.order || (operation.kind === 'reduce' && second)))) return undefined;
  // To pad a large array would cost far more than its update in place.
  const isCopiedWhole = isLargeUpdate(node) && axes.some(varies);
  switch (operation.kind) {
    case 'view':
      return view(operation, first.node, axes, starts);
    case 'update':
      return isCopiedWhole ? undefined : update(operation.step, first, second, starts);
    case 'concat':
      return [axes, ...inputs.map((part) => part.axes)].some((some) => varies(some[operation.axis]))
        ? joined(operation.axis, inputs, axes, starts)
        : on();
    case 'reshape':
      if (groupsOf(first.axes) === groupsOf(axes)) return on();
      if (first.dense) return spread(first.dense, axes);
      return isDense(axes) ? resized(packed(first), shapeOf(axes)) : spread(packed(first), axes);
    case 'reduce':
    case 'matmul': {
      const operands = along.length > 0 ? maskedOperands(operation, inputs, along) : undefined;
      return along.length > 0 && !operands ? undefined : on(operands);
    }
    case 'gather':
      return varies(first.axes[operation.axis]) ? undefined : on();
    case 'scatter':
      return isCopiedWhole || varies(axes[operation.axis]) || second.axes.some(varies) ? undefined : on();
    case 'call':
      return inputs.some((input) => input.axes.some(varies)) ? undefined : on();
    case 'window':
    case 'index':
    case 'result':
    case 'alias':
    case 'unary':
    case 'binary':
    case 'ternary':
    case 'convert':
      return on();
    case 'constant':
    case 'buffer':
    case 'parameter':
      return undefined;
  }
}

function broadcastOf(inputs: readonly Padded[]): Axes {
  const shape = inputs.reduce((some, { node }) => broadcastShapes('evaluate', some, node.shape), [] as Shape);
  return shape.map((most, axis) => {
    const own = inputs.map(({ axes }) => axes[axis + axes.length - shape.length]);
    return own.find((length) => length?.most === most) as Measure;
  });
}

/** So many elements may be moved one by one into or out of their padding, or else this share of a graph's. */
const mostMoved = { elements: 1024, share: 1 / 16 };

/** Whether padding would make a size much slower for good. In a loop each size comes only once. */
function movesTooMuch(roots: readonly Node[], original: readonly Node[]): boolean {
  const singly = (nodes: readonly Node[]): number =>
    nodes.reduce(
      (sum, { kind, shape, size }) => sum + (kind === 'gather' && shape[shape.length - 1] < 4 ? size : 0),
      0,
    );
  const total = original.reduce((sum, { size }) => sum + size, 0);
  return singly(postOrder(roots)) - singly(original) > Math.max(mostMoved.elements, mostMoved.share * total);
}

/**
 * `measures` are in the order of `keys.measures`. The value of an array that `isRoomy` may be read as if its first axis were
 * padded. Gives undefined for a graph that cannot be padded.
 */
export function padded(
  { order, roots, given }: Subject,
  { arrays, constants }: Outline,
  measures: Axes,
  isRoomy: (array: Node) => boolean,
): Omit<Copy, 'equals' | 'visible' | 'isTurn'> | undefined {
  const copies: Padded[] = [];
  const parameters: Node[] = [];
  const paddings = new Map<number, number[]>();
  let [next, numbers] = [0, 0];
  const take = (count: number): Axes => measures.slice(next, (next += count));
  const leafOf = (node: Node): Padded => {
    const axes = take(node.shape.length);
    if (node === constants[numbers]) return { node: scalarParameter(numbers++, node.dtype, shapeOf(axes)), axes };
    const parameter = arrayParameter(parameters.length, shapeOf(axes), node.dtype);
    parameters.push(parameter);
    const isReady = !axes.some(varies) || (isDense(axes) && isRoomy(node));
    return isReady ? { node: parameter, axes } : { node: spread(parameter, axes), axes, dense: parameter };
  };
  if (order.some(({ size }) => size > maxSize / 16)) return undefined;
  for (const node of order) {
    const { operation, shape } = node;
    if (node === arrays[parameters.length] || node === constants[numbers]) {
      copies.push(leafOf(node));
      continue;
    }
    const inputs = node.inputs.map(({ place }) => copies[place]);
    const axes = isElementwise(operation) ? broadcastOf(inputs) : take(shape.length);
    const starts = take(startCountOf(node));
    const copy = sizeOf(shapeOf(axes)) <= maxSize ? paddedNode(node, inputs, axes, starts) : undefined;
    if (!copy) return undefined;
    if (operation.kind !== 'reshape') copy.pin = pinInForce(node);
    const along = maskedAxes(node, inputs);
    if (along.length > 0)
      paddings.set(
        node.place,
        inputs[0].axes.map(({ most }, axis) => (along.includes(axis) ? most : 0)),
      );
    copies.push({ node: copy, axes });
  }
  const nodes = copies.map(({ node }) => node);
  const results = roots.map(({ place }) => packed(copies[place]));
  if (!given && movesTooMuch(results, order)) return undefined;
  return { nodes, roots: results, arrays: parameters, paddings };
}
