// What the stages of the unsymmetric eigenproblem are written with. An item of the CPU owns a matrix, in float64.
import type { Builder } from '../../kernel/builder.ts';
import { inVectors } from '../../kernel/indices.ts';
import type { KernelArray } from '../../kernel/named.ts';
import type { Operand, Value } from '../../kernel/value.ts';

export const epsilon = Number.EPSILON;
const lanes = 4;

/** Consecutive elements of an array. */
export class Column {
  private readonly array: KernelArray;
  private readonly first: Value;

  constructor(array: KernelArray, first: Value) {
    this.array = array;
    this.first = first;
  }

  get(row: Operand, width?: number): Value {
    return this.array.get(this.first.add(row), width);
  }

  set(row: Operand, value: Operand): void {
    this.array.set(this.first.add(row), value);
  }
}

/** One matrix of a batch of order `n`, column by column. */
export class Square {
  private readonly array: KernelArray;
  private readonly entry: Value;
  private readonly n: Value;

  constructor(array: KernelArray, entry: Value, n: Value) {
    this.array = array;
    this.entry = entry;
    this.n = n;
  }

  column(column: Operand): Column {
    return new Column(this.array, this.entry.mul(this.n).add(column).mul(this.n));
  }

  get(row: Operand, column: Operand): Value {
    return this.column(column).get(row);
  }

  set(row: Operand, column: Operand, value: Operand): void {
    this.column(column).set(row, value);
  }
}

/** A loop over rows, in vectors and then one by one. */
export function overRows(k: Builder, from: Operand, to: Value, body: (row: Value, width: number) => void): void {
  inVectors(typeof from === 'number' ? k.literal('int32', from) : from, to, lanes, body);
}

/** `target += factor * source` over some rows. */
export function addMultiple(k: Builder, target: Column, factor: Value, source: Column, from: Operand, to: Value): void {
  overRows(k, from, to, (row, width) => target.set(row, source.get(row, width).mad(factor, target.get(row, width))));
}

export function dot(k: Builder, a: Column, b: Column, from: Operand, to: Value): Value {
  const [wide, single] = [lanes, 1].map((width) => k.variable(k.literal('float64', 0, width)));
  overRows(k, from, to, (row, width) => {
    const sum = width === 1 ? single : wide;
    sum.set(a.get(row, width).mad(b.get(row, width), sum.get()));
  });
  const parts = wide.get();
  return Array.from({ length: lanes }, (_, lane) => parts.lane(lane)).reduce(
    (sum, part) => sum.add(part),
    single.get(),
  );
}

/** The largest magnitude among some terms, or NaN if one is. */
export function largest(k: Builder, from: Operand, to: Value, term: (i: Value) => Value): Value {
  const most = k.variable(k.literal('float64', 0));
  k.for(from, to, 1, (i) => most.set(most.get().maximum(term(i).abs())));
  return most.get();
}

/** A divisor that is 1 where the dividends are all 0. */
export function orOne(scale: Value): Value {
  return scale.eq(0).select(1, scale);
}

/** The Euclidean norm of some terms, whose squares may be out of range. */
export function norm(k: Builder, from: Operand, to: Value, term: (i: Value) => Value): Value {
  const scale = orOne(largest(k, from, to, term));
  const sum = k.variable(k.literal('float64', 0));
  k.for(from, to, 1, (i) => {
    const scaled = term(i).div(scale);
    sum.set(scaled.mad(scaled, sum.get()));
  });
  return sum.get().sqrt().mul(scale);
}
