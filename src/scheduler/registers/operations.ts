// Each kind of node as scalar IR, unrolled over the elements of one entry.
import type { DeviceLimits } from '../../backends/device.ts';
import { countUpTo } from '../../core/counts.ts';
import { type DType, isFullFloat, isInexact, isUnsigned } from '../../core/dtype.ts';
import { type Shape, sizeOf, stridesOf } from '../../core/shape.ts';
import type { MovingStart, Node, OperationOf, Reducer } from '../../expr/node.ts';
import { lowerOperator } from '../../expr/operators.ts';
import { findsPosition } from '../../expr/reductions.ts';
import type { Builder } from '../../kernel/builder.ts';
import type { Value } from '../../kernel/value.ts';
import { beats, combining, identityOf } from '../templates/accumulators.ts';
import { convertElement, positionAlong } from '../templates/emitter.ts';
import { blockFor, blockLengthOf } from '../templates/loops.ts';
import { type Order, sequential } from '../terms/order.ts';
import { type Elements, inRegisters } from './elements.ts';
import { type Entry, isRenaming } from './thread-graph.ts';

type Point = readonly number[];

/** What the rules need of the kernel around them. */
export interface Context {
  readonly k: Builder;
  readonly limits: DeviceLimits;
  /** The number of the thread's entry, in each lane. */
  readonly entry: Value;
  /** The number that a start is moved by, before its scale. */
  movement(moving: MovingStart): Value;
}

/** An input of a node. */
interface Operand {
  readonly shape: Shape;
  readonly elements: Elements;
}

function pointsOf(shape: Shape): Point[] {
  const strides = stridesOf(shape);
  return countUpTo(sizeOf(shape)).map((index) =>
    shape.map((length, axis) => Math.floor(index / strides[axis]) % length),
  );
}

/** The index of the element that broadcasts to a point. */
function indexOf(shape: Shape, point: Point): number {
  const added = point.length - shape.length;
  return shape.reduce((index, length, axis) => index * length + (length === 1 ? 0 : point[axis + added]), 0);
}

const read = ({ shape, elements }: Operand, point: Point): Value => elements.at(indexOf(shape, point));

/** The terms of a sum after which it starts afresh, as in the templates, or 0 if it never does. */
function blockOf(reducer: Reducer, dtype: DType, length: number): number {
  return reducer === 'sum' && isInexact(dtype) ? blockFor(length, blockLengthOf(dtype)) : 0;
}

/** The order in which a reduction or a product is computed in registers: one element after another. */
export function orderInRegisters({ operation, inputs: [{ shape, size: all }], size, dtype }: Node): Order {
  const length = operation.kind === 'reduce' ? all / size : shape[shape.length - 1];
  const block = operation.kind === 'reduce' ? blockOf(operation.reducer, dtype, length) : 0;
  return [{ extents: [length], loops: sequential(block) }];
}

function chunksOf<T>(items: readonly T[], length: number): T[][] {
  return countUpTo(Math.ceil(items.length / length)).map((i) => items.slice(i * length, (i + 1) * length));
}

/** Each term is one element, or the two factors of a fused multiply-add. */
function fold(reducer: Reducer, terms: readonly (readonly Value[])[], block: number): Value {
  const [[{ builder: k, dtype }]] = terms;
  const empty = identityOf(k, reducer, dtype, 1);
  if (findsPosition(reducer)) {
    let [best, place] = [empty, k.literal('int32', 0)];
    terms.forEach(([value], i) => {
      const wins = beats(reducer, value, best);
      [best, place] = [wins.select(value, best), wins.select(i, place)];
    });
    return place;
  }
  const combine = combining[reducer as keyof typeof combining];
  if (!block) return terms.reduce((total, [a, b]) => (b ? a.mad(b, total) : total[combine](a)), empty);
  return chunksOf(terms, block).reduce((total, some) => total[combine](fold(reducer, some, 0)), empty);
}

/** The outputs of a minimum or a maximum that a CPU finds in one vector. */
const extremaInVector = 4;

/** Folds several lists of scalars at once, each in a lane. */
function foldInLanes(reducer: Reducer, lists: readonly (readonly Value[])[]): Value[] {
  const [[{ builder: k }]] = lists;
  const padded = countUpTo(extremaInVector).map((lane) => lists[lane % lists.length]);
  const folded = fold(
    reducer,
    lists[0].map((_, i) => [k.pack(padded.map((list) => list[i]))]),
    0,
  );
  return lists.map((_, lane) => folded.lane(lane));
}

function reduce({ node, shape }: Entry, operands: readonly Operand[], { limits }: Context): (point: Point) => Value {
  const { reducer, axes } = node.operation as OperationOf<'reduce'>;
  const offsets = pointsOf(operands[0].shape.map((length, axis) => (axes.includes(axis) ? length : 1)));
  const terms = pointsOf(shape).map((point) =>
    offsets.map((offset) => {
      const at = offset.map((index, axis) => index + point[axis]);
      return operands.map((operand) => read(operand, at));
    }),
  );
  // A CPU's choices between scalar floats are branches.
  const chooses = reducer === 'min' || reducer === 'max' || findsPosition(reducer);
  const isScalarFloat = ({ lanes, dtype }: Value): boolean => lanes === 1 && isFullFloat(dtype);
  const inLanes = chooses && limits.model === 'scatter' && terms.length > 1 && terms.flat(2).every(isScalarFloat);
  const results = inLanes
    ? chunksOf(terms, extremaInVector).flatMap((some) =>
        foldInLanes(
          reducer,
          some.map((list) => list.flat()),
        ),
      )
    : terms.map((list) => fold(reducer, list, blockOf(reducer, node.dtype, list.length)));
  return (point) => results[indexOf(shape, point)];
}

function view(
  { axes }: OperationOf<'view'>,
  { shape, elements }: Operand,
  { movement }: Context,
): (point: Point) => Value {
  const strides = stridesOf(shape);
  const moved = axes.reduce(
    (some, { moving }, axis) =>
      moving ? some.shifted(movement(moving), moving.most + 1, moving.scale * strides[axis]) : some,
    elements,
  );
  return (point) =>
    moved.at(
      axes.reduce((index, { start, step, axis }, i) => index + (start + (step && step * point[axis])) * strides[i], 0),
    );
}

function concat({ axis }: OperationOf<'concat'>, parts: readonly Operand[], point: Point): Value {
  let [index, part] = [point[axis], 0];
  while (index >= parts[part].shape[axis]) index -= parts[part++].shape[axis];
  return read(parts[part], point.with(axis, index));
}

/** Each element of the part is chosen where the moving starts, if any, bring it to the point. */
function update(
  operation: OperationOf<'update'>,
  [base, part]: readonly Operand[],
  { movement }: Context,
): (point: Point) => Value {
  const { start, step, moving = [] } = operation;
  const sources = pointsOf(part.shape);
  return (point) =>
    sources.reduce(
      (kept, source) => {
        const gaps = point.map((index, axis) => index - start[axis] - step[axis] * source[axis]);
        if (gaps.some((gap, axis) => (moving[axis] ? gap < 0 || gap % moving[axis].scale !== 0 : gap !== 0)))
          return kept;
        const tests = moving.flatMap((some, axis) => (some ? movement(some).eq(gaps[axis] / some.scale) : []));
        return tests.length > 0
          ? tests.reduce((all, test) => all.and(test)).select(read(part, source), kept)
          : read(part, source);
      },
      read(base, point),
    );
}

/** Where an update puts each element of its part, as an index into the whole array. */
export function placesOf({ operation, shape, inputs }: Node, { k, movement }: Context): Value[] {
  const { start, step, moving = [] } = operation as OperationOf<'update'>;
  const strides = stridesOf(shape);
  const moved = moving.reduce(
    (sum, some, axis) => (some ? movement(some).mad(some.scale * strides[axis], sum) : sum),
    k.literal('int32', 0),
  );
  return pointsOf(inputs[1].shape).map((point) =>
    moved.add(point.reduce((sum, index, axis) => sum + (start[axis] + step[axis] * index) * strides[axis], 0)),
  );
}

/** An index that is out of range writes nothing. */
function scatter({ axis }: OperationOf<'scatter'>, [base, indices, part]: readonly Operand[], point: Point): Value {
  return countUpTo(sizeOf(indices.shape)).reduce(
    (kept, turn) => {
      const index = indices.elements.at(turn);
      const names = index.eq(point[axis]);
      const here = isUnsigned(index.dtype) ? names : names.or(index.eq(point[axis] - base.shape[axis]));
      return here.select(read(part, point.with(axis, turn)), kept);
    },
    read(base, point),
  );
}

/** The code of one element of a node. */
function ruleOf(entry: Entry, operands: readonly Operand[], context: Context): (point: Point) => Value {
  const { node, shape, outer } = entry;
  const { operation, dtype, inputs } = node;
  const { k, limits } = context;
  const [first, second] = operands;
  switch (operation.kind) {
    case 'index':
      return ([index]) => (outer ? context.entry : k.literal('int32', index));
    case 'unary':
    case 'binary':
    case 'ternary':
      return (point) => {
        const values = operands.map((operand) => read(operand, point));
        // The result of a check is known to be true.
        if (operation.operator === 'where' && values[0].known === 1) return values[1];
        return lowerOperator(k, operation.operator, values, dtype);
      };
    case 'convert':
      return (point) => convertElement(read(first, point), inputs[0].dtype, dtype, operation.bits, limits);
    case 'view':
      return view(operation, first, context);
    case 'window':
      return (point) => {
        const indices = operation.start.map((start, axis, { length }) => start + point[axis] + point[length + axis]);
        return read(
          first,
          indices.map((index, axis) => Math.min(Math.max(index, 0), first.shape[axis] - 1)),
        );
      };
    case 'gather': {
      const { axis } = operation;
      const [length, stride] = [first.shape[axis], stridesOf(first.shape)[axis]];
      return (point) => {
        const position = positionAlong(read(second, point), k.literal('int32', length));
        return first.elements.shifted(position, length, stride).at(indexOf(first.shape, point.with(axis, 0)));
      };
    }
    case 'update':
      return update(operation, operands, context);
    case 'scatter':
      return (point) => scatter(operation, operands, point);
    case 'concat':
      return (point) => concat(operation, operands, point);
    case 'reduce':
      return reduce(entry, operands, context);
    case 'matmul': {
      const depths = countUpTo(first.shape[shape.length - 1]);
      return (point) =>
        fold(
          'sum',
          depths.map((i) => [read(first, point.with(-1, i)), read(second, point.with(-2, i))]),
          0,
        );
    }
    case 'reshape':
    case 'alias':
    case 'constant':
    case 'buffer':
    case 'parameter':
    case 'call':
    case 'result':
      throw new TypeError(`a ${operation.kind} node has no code for an element`);
  }
}

/** The elements of a computed entry that is no call and no result, from those of its inputs. */
export function computeEntry(entry: Entry, inputs: readonly Elements[], context: Context): Elements {
  if (isRenaming(entry.node)) return inputs[0];
  const operands = entry.inputs.map(({ shape }, i) => ({ shape, elements: inputs[i] }));
  return inRegisters(pointsOf(entry.shape).map(ruleOf(entry, operands, context)));
}
