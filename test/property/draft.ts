// A random program as it is being written: its tensors so far, and ways to pick or make operands that fit.
import { type DType, isFloat } from '../../src/core/dtype.ts';
import { type Shape, sameShape } from '../../src/core/shape.ts';
import { Chooser } from '../support/seeded.ts';
import { type Expression, type Predictions, type Statement, dataCode, namesIn, predict, targetsOf } from './program.ts';

/** A tensor as code. It prints as that code. */
export interface Operand {
  readonly dtype: DType;
  readonly shape: Shape;
  toString(): string;
}

export class Draft extends Chooser {
  readonly program: Statement[] = [];
  /** The tensors after each statement. */
  readonly states: Predictions[] = [];
  /** The types that the program may use. */
  readonly dtypes: readonly DType[];
  private made = 0;

  constructor(seed: number) {
    super(seed);
    this.dtypes = ['float32', 'float32', 'int32', 'int32', 'uint32', 'bool'];
    if (this.chance(0.2)) this.dtypes = [...this.dtypes, 'float64', 'float64', 'float64'];
  }

  /** The tensors that are alive, oldest first. */
  get tensors(): Operand[] {
    return Array.from(this.states.at(-1) ?? [], ([name, { dtype, shape }]) => ({ dtype, shape, toString: () => name }));
  }

  /** Mostly the newest, so that chains grow deep; sometimes any, so that they share. */
  recent(): Operand {
    return this.chance(0.7) ? this.tensors[this.tensors.length - 1] : this.pick(this.tensors);
  }

  /** Adds a statement, unless its answer is open. */
  add(statement: Statement): boolean {
    const state = predict(statement, this.states.at(-1));
    if (!state) return false;
    this.program.push(statement);
    this.states.push(state);
    return true;
  }

  define(expression: string | Expression): boolean {
    const parts = typeof expression === 'string' ? { code: expression } : expression;
    return this.add({ kind: 'define', name: `t${this.made++}`, ...parts });
  }

  /** For code that gives two tensors in an array. */
  definePair(expression: Expression): boolean {
    return this.add({ kind: 'define', name: `t${this.made++}`, sibling: `t${this.made++}`, ...expression });
  }

  /** The tensors whose present value no later statement uses. */
  unused(): string[] {
    const names = new Set<string>();
    for (const statement of this.program) {
      if (statement.kind !== 'evaluate') namesIn(statement).forEach((name) => names.delete(name));
      targetsOf(statement).forEach((name) => names.add(name));
    }
    return [...names];
  }

  /** A number that keeps the type beside it. */
  number(dtype: DType): number {
    if (isFloat(dtype)) return this.pick([0, 1, -1, 2, 3, 0.5, -0.25, 0.1, 1.7]);
    return this.pick(dtype === 'bool' ? [0, 1] : dtype === 'int32' ? [0, 1, 2, 3, -1, -5, 16777217] : [0, 1, 2, 7]);
  }

  /** Code for a tensor with no operands: data, a constant, or a generator. */
  source(dtype: DType, shape: Shape): string {
    const data = dataCode(dtype, shape, this.integer(0, 99));
    const size = shape.reduce((product, length) => product * length, 1);
    if (this.chance(0.7)) return data;
    const seed = `seed: ${this.integer(0, 999)}`;
    const sources = [
      `lf.full([${shape}], ${this.number(dtype)}, { dtype: '${dtype}' })`,
      `lf.arange(${size}).reshape([${shape}]).astype('${dtype}')`,
      isFloat(dtype)
        ? `lf.random.uniform([${shape}], { ${seed} }).astype('${dtype}')`
        : `lf.random.integers([${shape}], { ${seed}, high: 7 }).astype('${dtype}')`,
    ];
    const special = this.pick(['NaN', 'Infinity', '-Infinity']);
    if (isFloat(dtype)) sources.push(data.replace('=> ', `=> i % 37 === ${this.integer(0, 5)} ? ${special} : `));
    else if (dtype !== 'bool') sources.push(data.replace(/=> (.*)\), \{/, '=> ($1) * 268435459), {'));
    return this.pick(sources);
  }

  /** A tensor of this very type and shape: one that exists, converted if need be, or else a new one. */
  operand(dtype: DType, shape: Shape): Operand {
    const fitting = this.tensors.filter((tensor) => sameShape(tensor.shape, shape));
    if (fitting.length > 0 && this.chance(0.75)) return converted(this.pick(fitting), dtype);
    const code = this.source(dtype, shape);
    return this.define(code) ? this.tensors[this.tensors.length - 1] : { dtype, shape, toString: () => code };
  }

  /** Code for indices into an axis, some negative or out of range. */
  indices(shape: Shape, length: number): string {
    return `${this.operand('int32', shape)}.mul(${this.pick([1, 1, Math.ceil(length / 5)])})`;
  }

  /** Code for the options that such indices need. */
  mode(): string {
    return `{ mode: '${this.pick(['clip', 'drop'])}' }`;
  }

  /** A shape that broadcasts to the one given. */
  narrowed(shape: Shape): Shape {
    if (this.chance(0.5)) return shape;
    return shape.slice(this.integer(0, shape.length) >> 1).map((length) => (this.chance(0.4) ? 1 : length));
  }

  /** A type that has a common type with the one given. */
  companion(dtype: DType): DType {
    const other = this.chance(0.7) ? dtype : this.pick(this.dtypes);
    return other.endsWith('int32') && dtype.endsWith('int32') ? dtype : other;
  }
}

export function converted(operand: Operand, dtype: DType): Operand {
  return operand.dtype === dtype ? operand : { ...operand, dtype, toString: () => `${operand}.astype('${dtype}')` };
}

export const numeric = (x: Operand): Operand => (x.dtype === 'bool' ? converted(x, 'int32') : x);
