// A random program as it is being written: its tensors so far, and ways to pick or make operands that fit.
import type { DType } from '../../src/core/dtype.ts';
import { type Shape, sameShape } from '../../src/core/shape.ts';
import {
  complexTypes,
  endsOf,
  floatTypes,
  integerTypes,
  isComplexType,
  isFloatType,
} from '../support/reference-types.ts';
import { isInexactType, isIntegerType, isSignedType, partTypeOf, widthOf } from '../support/reference-types.ts';
import { Chooser } from '../support/seeded.ts';
import { type Expression, type Predictions, type Statement, namesIn, predict, targetsOf } from './program.ts';
import { dataCode, tableCode } from './program.ts';

/** A tensor as code. It prints as that code. */
export interface Operand {
  readonly dtype: DType;
  readonly shape: Shape;
  toString(): string;
}

export const realTypes: readonly DType[] = ['bool', ...integerTypes, ...floatTypes];
export const allTypes: readonly DType[] = [...realTypes, ...complexTypes];

/** Around the ends of each narrower type, of a product that fits one word, and of what a float holds. */
const edges = [7n, 8n, 15n, 16n, 24n, 26n, 31n, 32n, 53n, 63n, 64n]
  .flatMap((bits) => [(1n << bits) - 1n, 1n << bits, (1n << bits) + 1n])
  .concat(46340n, 46341n)
  .flatMap((edge) => [edge, -edge]);

export class Draft extends Chooser {
  readonly program: Statement[] = [];
  /** The tensors after each statement. */
  readonly states: Predictions[] = [];
  /** The types that the program asks for. They are few, so that each meets itself often. */
  dtypes: readonly DType[];
  /** The share of sources that are constants. */
  constants = 0.07;
  private made = 0;

  constructor(seed: number) {
    super(seed);
    // Each type leads one of the first seeds, and of each further run of as many. Each run starts at another type.
    const main = allTypes.at((seed - 1 + Math.floor((seed - 1) / allTypes.length)) % allTypes.length) as DType;
    const [second, third] = this.shuffle(allTypes.filter((dtype) => dtype !== main));
    this.dtypes = [main, main, second, second, third, 'float32', 'float32', 'int32'];
  }

  /** One of the program's types that passes a test, or of all types if it has none. */
  dtype(test: (dtype: DType) => boolean): DType {
    return this.pick((this.dtypes.some(test) ? this.dtypes : allTypes).filter(test));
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

  /** Code for a number that keeps the type beside it. */
  number(dtype: DType): string {
    if (isComplexType(dtype) && this.chance(0.5))
      return `{ re: ${this.number('float32')}, im: ${this.number('float32')} }`;
    if (isInexactType(dtype)) return `${this.pick([0, 1, -1, 2, 3, 0.5, -0.25, 0.1, 1.7])}`;
    const [low, high] = endsOf(dtype);
    const choices = dtype === 'bool' || this.chance(0.65) ? [0n, 1n, 2n, 3n, 7n, -1n, -5n] : edges;
    const value = this.pick(choices.filter((choice) => choice >= low && choice <= high));
    return Number.isSafeInteger(Number(value)) ? `${value}` : `${value}n`;
  }

  /** Code for a tensor with no operands: data, a constant, or a generator. */
  source(dtype: DType, shape: Shape): string {
    if (this.chance(this.constants)) return `lf.full([${shape}], ${this.number(dtype)}, { dtype: '${dtype}' })`;
    const seed = this.integer(0, 999);
    if (this.chance(0.65)) return dataCode(dtype, shape, seed);
    const size = shape.reduce((product, length) => product * length, 1);
    const sources = [
      `lf.arange(0, ${size}, 1, { dtype: '${this.pick(['int32', 'int64'])}' }).reshape([${shape}]).astype('${dtype}')`,
      isInexactType(dtype)
        ? `lf.random.uniform([${shape}], { seed: ${seed}, dtype: 'float32' }).astype('${dtype}')`
        : `lf.random.integers([${shape}], { seed: ${seed}, high: 7 }).astype('${dtype}')`,
    ];
    if (isComplexType(dtype)) {
      const part = (lengths: Shape): string => this.source(partTypeOf(dtype), lengths);
      sources.push(`lf.complex(${this.shuffle([part(shape), part(this.narrowed(shape))])})`);
    } else if (isFloatType(dtype)) {
      const special = `i % 37 === ${this.integer(0, 5)} ? ${this.pick(['NaN', 'Infinity', '-Infinity'])}`;
      sources.push(dataCode(dtype, shape, seed).replace('=> ', `=> ${special} : `));
    } else if (dtype !== 'bool') {
      // Every bit of the type is in use, in values of every length.
      const [wrap, width] = [isSignedType(dtype) ? 'asIntN' : 'asUintN', widthOf(dtype)];
      const wide = (draw: string): string =>
        `BigInt.${wrap}(${width}, BigInt(${draw}) * 0x9e3779b97f4a7c15n) >> BigInt(i % 3 ? 0 : i % ${width})`;
      sources.push(...[seed, seed + 1].map((start) => tableCode(dtype, shape, start, wide)));
    }
    return this.pick(sources);
  }

  /** A tensor of this very type and shape: one that exists, converted if need be, or else a new one. */
  operand(dtype: DType, shape: Shape): Operand {
    const fitting = this.tensors.filter((tensor) => sameShape(tensor.shape, shape));
    const old = fitting.length > 0 && this.chance(0.75) ? this.pick(fitting) : undefined;
    // A conversion on a line of its own is hidden from the prediction, and so is what the library makes of it.
    if (old && (old.dtype === dtype || this.chance(0.6))) return converted(old, dtype);
    const code = old ? `${converted(old, dtype)}` : this.source(dtype, shape);
    return this.define(code) ? this.tensors[this.tensors.length - 1] : { dtype, shape, toString: () => code };
  }

  /** Code for indices into an axis, some negative or out of range. */
  indices(shape: Shape, length: number): string {
    const dtype = this.dtype(isIntegerType);
    const factor = Math.min(Math.ceil(length / 5), Number(endsOf(dtype)[1]));
    return `${this.operand(dtype, shape)}.mul(${this.pick([1, 1, factor])})`;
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

  /** A type to meet the one given. */
  companion(dtype: DType): DType {
    return this.chance(0.6) ? dtype : this.pick(this.dtypes);
  }

  /** A real type to meet the one given. */
  realCompanion(dtype: DType): DType {
    return partTypeOf(this.companion(dtype));
  }

  /** As a float or a complex number. */
  inexact(x: Operand): Operand {
    return isComplexType(x.dtype) ? x : this.floating(x);
  }

  /** A real operand as it is, and else a real function of it. */
  real(x: Operand): Operand {
    return isComplexType(x.dtype) ? partOf(x, this.pick(['re', 're', 'im', 'im', 'abs()', 'angle()'])) : x;
  }

  /** As a real float. Mostly the program names the type, and else the operation picks the default. */
  floating(given: Operand): Operand {
    const x = this.real(given);
    return isFloatType(x.dtype) || this.chance(0.15) ? x : converted(x, this.dtype(isFloatType));
  }

  /** Code for a value that can be stored in a type: of its kind or a lower one, and an integer that fits. */
  storable(dtype: DType, shape: Shape): string {
    if (dtype === 'bool' || this.chance(0.65)) return `${this.operand(dtype, shape)}`;
    const value = this.operand(
      this.dtype((other) =>
        isComplexType(other) ? isComplexType(dtype) : isInexactType(dtype) || !isFloatType(other),
      ),
      shape,
    );
    // The library can prove that the first fits, and must check the second.
    return isInexactType(dtype) ? `${value}` : `${numeric(value)}.${this.pick(['mod(100)', 'bitAnd(127)'])}`;
  }

  /** Code for the type of a total, as the last of some options. */
  totalType({ dtype }: Operand): string {
    const holds = isComplexType(dtype) ? isComplexType : (total: DType): boolean => total !== 'bool';
    return this.chance(0.3) ? `dtype: '${this.dtype(holds)}'` : '';
  }
}

function partOf(z: Operand, member: string): Operand {
  return { ...z, dtype: partTypeOf(z.dtype), toString: () => `${z}.${member}` };
}

/** A real type that is not `bool` takes the imaginary part of a complex operand. */
export function converted(given: Operand, dtype: DType): Operand {
  const operand = isComplexType(given.dtype) && !isComplexType(dtype) && dtype !== 'bool' ? partOf(given, 'im') : given;
  return operand.dtype === dtype ? operand : { ...operand, dtype, toString: () => `${operand}.astype('${dtype}')` };
}

export const numeric = (x: Operand): Operand => (x.dtype === 'bool' ? converted(x, 'int32') : x);
