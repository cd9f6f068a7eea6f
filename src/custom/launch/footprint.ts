// What follows from the sizes of one call: how long the loops are, and which item writes which element.
import { type Shape, sizeOf } from '../../core/shape.ts';
import type { Block, Expression, Register, Statement } from '../../kernel/ir.ts';
import { indexType } from '../language/intervals.ts';
import type { ArrayUse, Unknown } from '../language/tracing.ts';
import type { Traced } from '../trace.ts';

interface OutputFootprint {
  /** If there are such, element `e` is written only by the item at `floor(e / stride) % range` along each axis. */
  readonly strides: readonly number[] | undefined;
  /** Whether every element is written and none is read, so that it need not be cleared first. */
  readonly covered: boolean;
}

export interface Footprint {
  readonly outputs: readonly OutputFootprint[];
  /** The most turns of all loops of one item: infinite if that is not known. */
  readonly iterations: number;
  /** A rough count of the operations of one item. */
  readonly work: number;
}

/** An id or a loop's count, which runs from 0 up to `extent`. */
interface Counter {
  readonly extent: number;
}

/** A constant plus multiples of counters. */
interface Affine {
  readonly constant: number;
  readonly terms: ReadonlyMap<Counter, number>;
}

/** For the work of a loop whose length is not known. */
const usualTurns = 64;
const mathsWork = 20;

const constant = (value: number): Affine => ({ constant: value, terms: new Map() });
const counted = (counter: Counter): Affine => ({ constant: 0, terms: new Map([[counter, 1]]) });

/** `a + factor * b`. */
function combined(a: Affine | undefined, factor: number, b: Affine | undefined): Affine | undefined {
  if (!a || !b) return undefined;
  const terms = new Map(a.terms);
  for (const [counter, times] of b.terms) terms.set(counter, (terms.get(counter) ?? 0) + factor * times);
  const sum = { constant: a.constant + factor * b.constant, terms };
  // Past this the device's arithmetic wraps.
  return extremes(sum).every((extreme) => Math.abs(extreme) < 2 ** 31) ? sum : undefined;
}

function product(a: Affine | undefined, b: Affine | undefined): Affine | undefined {
  if (a?.terms.size === 0) return combined(constant(0), a.constant, b);
  return b?.terms.size === 0 ? combined(constant(0), b.constant, a) : undefined;
}

function extremes({ constant: start, terms }: Affine): [number, number] {
  const ends: [number, number] = [start, start];
  for (const [{ extent }, times] of terms) ends[times < 0 ? 0 : 1] += times * Math.max(extent - 1, 0);
  return ends;
}

/** `known` gives the unknowns that are the same for all items, where the host knows them. */
export function footprintOf(
  traced: Traced,
  range: Shape,
  shapes: readonly Shape[],
  known: Partial<Record<Unknown, number>>,
): Footprint {
  const ids = range.map((extent): Counter => ({ extent }));
  const values = new Map<Register, Affine | undefined>();

  function evaluate(expression: Expression): Affine | undefined {
    if (expression.kind === 'literal') return constant(expression.value);
    if (expression.kind === 'scalar') {
      const name = traced.unknowns[expression.index];
      const id = ids.find((_, axis) => name === `global${axis}`);
      return id ? counted(id) : known[name] === undefined ? undefined : constant(known[name]);
    }
    if (expression.kind !== 'instruction') return undefined;
    const [a, b, c] = expression.operands.map((operand) => values.get(operand));
    if (expression.name === 'add' || expression.name === 'sub')
      return combined(a, expression.name === 'add' ? 1 : -1, b);
    if (expression.name === 'neg') return combined(constant(0), -1, a);
    if (expression.name === 'mad') return combined(product(a, b), 1, c);
    return expression.name === 'mul' ? product(a, b) : undefined;
  }

  function turnsOf(statement: Extract<Statement, { body: Block }>): number {
    if (statement.kind === 'if') return 1;
    if (statement.kind === 'loop') return statement.body.at(-1)?.kind === 'break' ? 1 : Infinity;
    const [start, end, step] = [statement.start, statement.end, statement.step].map((bound) => values.get(bound));
    const span = combined(end, -1, start);
    if (!span) return Infinity;
    const stride = step?.terms.size === 0 ? step.constant : undefined;
    const extent = Math.max(Math.ceil(extremes(span)[1] / (stride ?? 1)), 0);
    if (stride) values.set(statement.counter, combined(start, stride, counted({ extent })));
    return extent;
  }

  function visit(block: Block): Pick<Footprint, 'iterations' | 'work'> {
    let [iterations, work] = [0, 0];
    for (const statement of block) {
      work += statement.kind === 'define' && statement.expression.kind === 'maths' ? mathsWork : 1;
      if (statement.kind === 'define' && statement.result.dtype === indexType)
        values.set(statement.result, evaluate(statement.expression));
      if (!('body' in statement)) continue;
      const turns = turnsOf(statement);
      const inner = visit(statement.body);
      if (turns > 0) iterations += turns * (inner.iterations + (statement.kind === 'if' ? 0 : 1));
      work += (Number.isFinite(turns) ? turns : usualTurns) * inner.work;
    }
    return { iterations, work };
  }

  const cost = visit(traced.kernel.body);
  const first = traced.signature.inputs.length;
  const outputs = shapes.slice(first).map((shape, i) => outputFootprint(traced.uses[first + i], shape, ids, values));
  return { ...cost, outputs };
}

/** Whether `floor(index / stride) % extent` is the counter itself, for each of `width` indices from `index` on. */
function reveals(index: Affine, width: number, id: Counter, stride: number): boolean {
  if (id.extent <= 1) return true;
  if (stride <= 0 || index.terms.get(id) !== stride) return false;
  const period = stride * id.extent;
  const rest = [...index.terms].filter(([counter, times]) => counter !== id && times % period !== 0);
  const [low, high] = extremes({ constant: ((index.constant % period) + period) % period, terms: new Map(rest) });
  return low >= 0 && high + width <= stride;
}

function outputFootprint(
  { writes, read }: ArrayUse,
  shape: Shape,
  ids: readonly Counter[],
  values: ReadonlyMap<Register, Affine | undefined>,
): OutputFootprint {
  const indices = writes.map(({ index }) => values.get(index));
  const strides = ids.map((id) => (id.extent > 1 ? (indices[0]?.terms.get(id) ?? 1) : 1));
  const owned = indices.every(
    (index, i) => index && ids.every((id, axis) => reveals(index, writes[i].width, id, strides[axis])),
  );
  if (!owned || read) return { strides: undefined, covered: false };
  const within = (register: Register, length: number): boolean => {
    const value = values.get(register);
    return value !== undefined && extremes(value)[0] >= 0 && extremes(value)[1] < length;
  };
  // Each element has one writer, so no two pairs of an item and an offset are the same element.
  const offsets = new Set<number>();
  writes.forEach(({ index, width, axes, always }, i) => {
    if (!always || !within(index, sizeOf(shape)) || !axes.every((along, axis) => within(along, shape[axis]))) return;
    for (let place = 0; place < width; place++) offsets.add(indices[i]!.constant + place);
  });
  return { strides, covered: offsets.size * sizeOf(ids.map(({ extent }) => extent)) === sizeOf(shape) };
}
