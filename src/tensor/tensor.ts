/// <reference lib="esnext.disposable" preserve="true" />
// The fluent surface. Each method only names an operation on nodes and wraps its result.
import { type Inspection, type Output, type PageElement, elementOf, showInTslab } from '../core/display/hosts.ts';
import type { DType } from '../core/dtype.ts';
import { DTypeError } from '../core/errors.ts';
import { guardProperties, refuseListing } from '../core/properties.ts';
import type { Shape } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { type Axes, staticHint } from './operands/checks.ts';
import { Handle, checkAssignable, describedNode, disposeHandle, nodeOf } from './operands/handle.ts';
import type {
  Bits,
  Common,
  DataArray,
  Element,
  Floating,
  KindOf,
  Meet,
  Nested,
  Numeric,
  Same,
  TensorLike,
} from './operands/types.ts';
import { assign } from './operations/assignment.ts';
import { toHtml, toOutput } from './operations/display.ts';
import { convertTo, elementwise } from './operations/elementwise.ts';
import * as gathers from './operations/gathers.ts';
import { triangle } from './operations/generators.ts';
import type { IndexOptions } from './operations/index-ranges.ts';
import { indexed } from './operations/indexed.ts';
import { type Index, select } from './operations/indexing.ts';
import * as joins from './operations/joins.ts';
import { type ConvolveOptions, convolution } from './operations/convolution.ts';
import { type NormOptions, normOf } from './operations/norm.ts';
import * as order from './operations/order/index.ts';
import { type PadOptions, type PadWidths, padded } from './operations/pad.ts';
import { inspect, toText } from './operations/printing.ts';
import { productOf } from './operations/product.ts';
import * as products from './operations/products.ts';
import * as reading from './operations/reading.ts';
import * as reductions from './operations/reductions.ts';
import type { ReduceOptions, VarianceOptions } from './operations/reductions.ts';
import * as views from './operations/views.ts';
import { Part } from './part.ts';

export type { TensorLike };

/** Where the runtime has no `Symbol.dispose`, compilers of `using` fall back on the registered symbol. */
export const disposeSymbol: typeof Symbol.dispose = (Symbol.dispose ??
  Symbol.for('Symbol.dispose')) as typeof Symbol.dispose;

/**
 * An array of numbers with up to 8 axes. Operations build an expression and run nothing; reading a value runs all that it
 * needs, fused into as few kernels as can be. `Tensor<'float32'>` names the type of the elements, and `Tensor` is any.
 */
export class Tensor<out D extends DType = DType> extends Handle<D> {
  static {
    refuseSurplusInMethods(this.prototype, { get: Infinity, at: Infinity, slice: Infinity, index: Infinity });
    refuseListing(
      this.prototype,
      'a tensor is not a list: use toArray() or data() for its values, or slice(i) for a row',
    );
    guardProperties(this.prototype, 'a tensor', 'read with get(i) or index(...), and write with at(i).assign(value)');
  }

  /** The length of each axis. */
  get shape(): Shape {
    return describedNode(this).shape.slice();
  }

  /** The number of elements. */
  get size(): number {
    return describedNode(this).size;
  }

  /** The number of axes. */
  get ndim(): number {
    return describedNode(this).shape.length;
  }

  /** The value of a tensor that has one element. */
  item(): Element<D> {
    return reading.item(this) as Element<D>;
  }

  /** One element, by an index for each axis. A negative index counts from the end. */
  get(...index: number[]): Element<D> {
    return reading.get(this, index) as Element<D>;
  }

  /** The elements as nested arrays, whose type may be named: `toArray<number[][]>()`. A 0-d tensor gives its value. */
  toArray<T = Nested<Element<D>>>(): T {
    return reading.toArray('toArray', this) as T;
  }

  /** The elements in row-major order, in a typed array that is the caller's own. `bool` gives a `Uint8Array`. */
  data(): DataArray<D> {
    return reading.data(this) as DataArray<D>;
  }

  /** Runs the tensor and makes it readable. Only `webgpu`, which reads asynchronously, needs it. */
  async toHost(): Promise<this> {
    await reading.toHost([this]);
    return this;
  }

  /** The elements, shape and type as text. A large tensor shows only its edges. */
  override toString(): string {
    return toText(this);
  }

  /** Nested arrays, for `JSON.stringify`. */
  toJSON(): Nested<Element<D>> {
    return reading.toArray('toJSON', this) as Nested<Element<D>>;
  }

  /** Gives text to a template string. JavaScript's operators cannot work on tensors, so they throw. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return toText(this);
    throw new DTypeError(
      `a tensor is not a number: use x.add(1), x.lt(y) and the like, item() for its value, or String(x) for text${staticHint()}`,
    );
  }

  /** The shape, the type and a table of the elements. Of a large tensor, only the edges are computed and shown. */
  toHtml(): string {
    return toHtml(this);
  }

  /** `toHtml()` as an element, for Observable or any web page. It waits for the device by itself. */
  toElement(): PageElement {
    return elementOf(() => toOutput(this));
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): Output {
    return toOutput(this);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](...inspection: Inspection): string {
    return showInTslab(inspection, () => toOutput(this)) ? '' : inspect(this);
  }

  /** A snapshot, which later assignments to either tensor leave alone. It copies nothing. */
  clone(): Tensor<D> {
    return new Tensor(nodeOf('clone', this));
  }

  /**
   * Gives the tensor a new value, which broadcasts to its shape and must not be of a wider type. Expressions already
   * built from it keep the old value.
   */
  assign(value: TensorLike): this {
    assign('assign', this, value);
    return this;
  }

  /** Adds a value to the tensor, keeping its shape and type. */
  addAssign(value: TensorLike): this {
    assign('addAssign', this, value);
    return this;
  }

  /** Subtracts a value from the tensor, keeping its shape and type. */
  subAssign(value: TensorLike): this {
    assign('subAssign', this, value);
    return this;
  }

  /** Multiplies the tensor by a value, keeping its shape and type. */
  mulAssign(value: TensorLike): this {
    assign('mulAssign', this, value);
    return this;
  }

  /** Divides a tensor of floats by a value, keeping its shape and type. */
  divAssign(value: TensorLike): this {
    assign('divAssign', this, value);
    return this;
  }

  /**
   * A part to assign to: `x.at('1:-1', 0).assign(0)`. It takes what `slice` takes, and also masks and arrays or tensors
   * of indices, and last `{ mode }`.
   */
  at(...index: (Index | TensorLike | IndexOptions)[]): Part<this> {
    const { shape } = nodeOf('at', this);
    checkAssignable('at', this);
    return new Part(this, select('at', shape, index, true));
  }

  /**
   * Lets go of the value now, without waiting for the garbage collector. Expressions already built from it still work.
   */
  dispose(): void {
    disposeHandle(this);
  }

  /** Disposes the tensor at the end of a `using` block. */
  [disposeSymbol](): void {
    disposeHandle(this);
  }

  /** The negative of each element. */
  neg(): Tensor<Numeric<D>> {
    return new Tensor(elementwise('neg', this));
  }

  /** The absolute value of each element. */
  abs(): Tensor<D> {
    return new Tensor(elementwise('abs', this));
  }

  /** -1, 0 or 1 by the sign of each element, and NaN for NaN. */
  sign(): Tensor<Numeric<D>> {
    return new Tensor(elementwise('sign', this));
  }

  /** The square of each element. */
  square(): Tensor<Numeric<D>> {
    return new Tensor(elementwise('square', this));
  }

  /** The square root of each element. */
  sqrt(): Tensor<Floating<D>> {
    return new Tensor(elementwise('sqrt', this));
  }

  /** One over the square root of each element. */
  rsqrt(): Tensor<Floating<D>> {
    return new Tensor(elementwise('rsqrt', this));
  }

  /** The cube root of each element. */
  cbrt(): Tensor<Floating<D>> {
    return new Tensor(elementwise('cbrt', this));
  }

  /** One over each element. */
  reciprocal(): Tensor<Floating<D>> {
    return new Tensor(elementwise('reciprocal', this));
  }

  /** e to the power of each element. */
  exp(): Tensor<Floating<D>> {
    return new Tensor(elementwise('exp', this));
  }

  /** 2 to the power of each element. */
  exp2(): Tensor<Floating<D>> {
    return new Tensor(elementwise('exp2', this));
  }

  /** `exp(x) - 1`, accurate near 0. */
  expm1(): Tensor<Floating<D>> {
    return new Tensor(elementwise('expm1', this));
  }

  /** The natural logarithm of each element. */
  log(): Tensor<Floating<D>> {
    return new Tensor(elementwise('log', this));
  }

  /** The base-2 logarithm of each element. */
  log2(): Tensor<Floating<D>> {
    return new Tensor(elementwise('log2', this));
  }

  /** The base-10 logarithm of each element. */
  log10(): Tensor<Floating<D>> {
    return new Tensor(elementwise('log10', this));
  }

  /** `log(1 + x)`, accurate near 0. */
  log1p(): Tensor<Floating<D>> {
    return new Tensor(elementwise('log1p', this));
  }

  /** The sine of each element, taken in radians. */
  sin(): Tensor<Floating<D>> {
    return new Tensor(elementwise('sin', this));
  }

  /** The cosine of each element, taken in radians. */
  cos(): Tensor<Floating<D>> {
    return new Tensor(elementwise('cos', this));
  }

  /** The tangent of each element, taken in radians. */
  tan(): Tensor<Floating<D>> {
    return new Tensor(elementwise('tan', this));
  }

  /** The inverse sine of each element, in radians. */
  asin(): Tensor<Floating<D>> {
    return new Tensor(elementwise('asin', this));
  }

  /** The inverse cosine of each element, in radians. */
  acos(): Tensor<Floating<D>> {
    return new Tensor(elementwise('acos', this));
  }

  /** The inverse tangent of each element, in radians. */
  atan(): Tensor<Floating<D>> {
    return new Tensor(elementwise('atan', this));
  }

  /** The hyperbolic sine of each element. */
  sinh(): Tensor<Floating<D>> {
    return new Tensor(elementwise('sinh', this));
  }

  /** The hyperbolic cosine of each element. */
  cosh(): Tensor<Floating<D>> {
    return new Tensor(elementwise('cosh', this));
  }

  /** The hyperbolic tangent of each element. */
  tanh(): Tensor<Floating<D>> {
    return new Tensor(elementwise('tanh', this));
  }

  /** The inverse hyperbolic sine of each element. */
  asinh(): Tensor<Floating<D>> {
    return new Tensor(elementwise('asinh', this));
  }

  /** The inverse hyperbolic cosine of each element. */
  acosh(): Tensor<Floating<D>> {
    return new Tensor(elementwise('acosh', this));
  }

  /** The inverse hyperbolic tangent of each element. */
  atanh(): Tensor<Floating<D>> {
    return new Tensor(elementwise('atanh', this));
  }

  /** The error function of each element. */
  erf(): Tensor<Floating<D>> {
    return new Tensor(elementwise('erf', this));
  }

  /** `1 - erf(x)`, accurate for large x. */
  erfc(): Tensor<Floating<D>> {
    return new Tensor(elementwise('erfc', this));
  }

  /** Each element rounded down. */
  floor(): Tensor<D> {
    return new Tensor(elementwise('floor', this));
  }

  /** Each element rounded up. */
  ceil(): Tensor<D> {
    return new Tensor(elementwise('ceil', this));
  }

  /** Each element rounded to the nearest whole number, and a half to the even one. */
  round(): Tensor<D> {
    return new Tensor(elementwise('round', this));
  }

  /** Each element rounded towards 0. */
  trunc(): Tensor<D> {
    return new Tensor(elementwise('trunc', this));
  }

  /** The logistic function, `1 / (1 + exp(-x))`. */
  sigmoid(): Tensor<Floating<D>> {
    return new Tensor(elementwise('sigmoid', this));
  }

  /** `maximum(x, 0)`. */
  relu(): Tensor<Numeric<D>> {
    return new Tensor(elementwise('relu', this));
  }

  /** `log(1 + exp(x))`, with no overflow. */
  softplus(): Tensor<Floating<D>> {
    return new Tensor(elementwise('softplus', this));
  }

  /** x times the normal distribution function of x, in its exact form. */
  gelu(): Tensor<Floating<D>> {
    return new Tensor(elementwise('gelu', this));
  }

  /** Whether each element is NaN. */
  isNaN(): Tensor<'bool'> {
    return new Tensor(elementwise('isNaN', this));
  }

  /** Whether each element is neither infinite nor NaN. */
  isFinite(): Tensor<'bool'> {
    return new Tensor(elementwise('isFinite', this));
  }

  /** Logical not: whether each element is 0 or false. */
  not(): Tensor<'bool'> {
    return new Tensor(elementwise('not', this));
  }

  /**
   * The elements in another type. A float is cut towards 0 and saturates at the ends of an integer type, and NaN
   * becomes 0.
   */
  astype<To extends DType>(dtype: To): Tensor<To> {
    return new Tensor(convertTo(this, dtype));
  }

  /** The sum, element by element. Operands broadcast. */
  add<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(elementwise('add', this, other));
  }

  /** The difference, element by element. */
  sub<T extends TensorLike>(other: T): Tensor<Numeric<Meet<D, T>>> {
    return new Tensor(elementwise('sub', this, other));
  }

  /** The product, element by element. For matrices, see `matmul`. */
  mul<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(elementwise('mul', this, other));
  }

  /** The quotient, element by element. Integers give `float32`. */
  div<T extends TensorLike>(other: T): Tensor<Floating<Meet<D, T>>> {
    return new Tensor(elementwise('div', this, other));
  }

  /** The quotient rounded down. An integer divided by 0 gives 0. */
  floorDiv<T extends TensorLike>(other: T): Tensor<Numeric<Meet<D, T>>> {
    return new Tensor(elementwise('floorDiv', this, other));
  }

  /** The remainder of `floorDiv`, which has the divisor's sign. */
  mod<T extends TensorLike>(other: T): Tensor<Numeric<Meet<D, T>>> {
    return new Tensor(elementwise('mod', this, other));
  }

  /** The power, element by element. An integer takes no negative power. */
  pow<T extends TensorLike>(other: T): Tensor<Numeric<Meet<D, T>>> {
    return new Tensor(elementwise('pow', this, other));
  }

  /** The angle of the point whose y is this and whose x is `other`, from -π to π. */
  atan2<T extends TensorLike>(other: T): Tensor<Floating<Meet<D, T>>> {
    return new Tensor(elementwise('atan2', this, other));
  }

  /** The root of the sum of two squares, with no overflow on the way. */
  hypot<T extends TensorLike>(other: T): Tensor<Floating<Meet<D, T>>> {
    return new Tensor(elementwise('hypot', this, other));
  }

  /** The lesser of each pair, or NaN if either is NaN. */
  minimum<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(elementwise('minimum', this, other));
  }

  /** The greater of each pair, or NaN if either is NaN. */
  maximum<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(elementwise('maximum', this, other));
  }

  /** The magnitude of this with the sign of `other`. */
  copySign<T extends TensorLike>(other: T): Tensor<Floating<Meet<D, T>>> {
    return new Tensor(elementwise('copySign', this, other));
  }

  /** Whether the elements are equal. NaN equals nothing. */
  eq(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('eq', this, other));
  }

  /** Whether the elements differ. NaN differs from everything. */
  ne(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('ne', this, other));
  }

  /** Where this is less than `other`. */
  lt(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('lt', this, other));
  }

  /** Where this is at most `other`. */
  le(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('le', this, other));
  }

  /** Where this is greater than `other`. */
  gt(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('gt', this, other));
  }

  /** Where this is at least `other`. */
  ge(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('ge', this, other));
  }

  /** Logical and. Any value but 0 is true. */
  and(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('and', this, other));
  }

  /** Logical or. Any value but 0 is true. */
  or(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('or', this, other));
  }

  /** Logical exclusive or. Any value but 0 is true. */
  xor(other: TensorLike): Tensor<'bool'> {
    return new Tensor(elementwise('xor', this, other));
  }

  /** Bitwise and, of integers or booleans. */
  bitAnd<T extends TensorLike>(other: T): Tensor<Bits<Meet<D, T>>> {
    return new Tensor(elementwise('bitAnd', this, other));
  }

  /** Bitwise or, of integers or booleans. */
  bitOr<T extends TensorLike>(other: T): Tensor<Bits<Meet<D, T>>> {
    return new Tensor(elementwise('bitOr', this, other));
  }

  /** Bitwise exclusive or, of integers or booleans. */
  bitXor<T extends TensorLike>(other: T): Tensor<Bits<Meet<D, T>>> {
    return new Tensor(elementwise('bitXor', this, other));
  }

  /** The bits of this moved left by `other`. A count outside 0 to 31 moves them all out. */
  shiftLeft<T extends TensorLike>(other: T): Tensor<Numeric<Bits<Meet<D, T>>>> {
    return new Tensor(elementwise('shiftLeft', this, other));
  }

  /** The bits of this moved right by `other`, keeping the sign of an `int32`. */
  shiftRight<T extends TensorLike>(other: T): Tensor<Numeric<Bits<Meet<D, T>>>> {
    return new Tensor(elementwise('shiftRight', this, other));
  }

  /** This times `b`, plus `c`. A device may round once for both steps. */
  mad<B extends TensorLike, C extends TensorLike>(b: B, c: C): Tensor<Numeric<Meet<Meet<D, B>, C>>> {
    return new Tensor(elementwise('mad', this, b, c));
  }

  /** `a` where this is true, and `b` elsewhere. */
  where<B extends TensorLike, C extends TensorLike>(a: B, b: C): Tensor<Same<Common<B, C>>> {
    return new Tensor(elementwise('where', this, a, b));
  }

  /** Each element held between `low` and `high`. NaN stays NaN. */
  clamp<B extends TensorLike, C extends TensorLike>(low: B, high: C): Tensor<Numeric<Meet<Meet<D, B>, C>>> {
    return new Tensor(elementwise('clamp', this, low, high));
  }

  /** The point a fraction `t` of the way from this to `b`, exact at both ends. */
  lerp<B extends TensorLike, C extends TensorLike>(b: B, t: C): Tensor<Floating<Meet<Meet<D, B>, C>>> {
    return new Tensor(elementwise('lerp', this, b, t));
  }

  /** The same elements, in row-major order, in another shape. One length may be -1, to be worked out. */
  reshape(shape: number | Shape): Tensor<D> {
    return new Tensor(views.reshape(this, shape), 'reshape');
  }

  /** The axes in the order given, or reversed. */
  transpose(axes?: readonly number[]): Tensor<D> {
    return new Tensor(views.transpose(this, axes), 'transpose');
  }

  /** The axes reversed: the transpose of a matrix. */
  get T(): Tensor<D> {
    return new Tensor(views.transpose(this), '.T');
  }

  /**
   * A part, by NumPy's text such as `'1:-1, ::2'`, or by one argument an axis: a number (which drops the axis), `':'`,
   * or `{ start, stop, step }`.
   */
  slice(...index: Index[]): Tensor<D> {
    return new Tensor(views.slice(this, index), 'slice');
  }

  /**
   * What NumPy's brackets read, and `at` writes: slices, masks, and arrays or tensors of indices. `x.index(mask, '1:')` is
   * `x[mask, 1:]`. It is lazy, except that a mask's true entries are counted at once.
   */
  index(...index: (Index | TensorLike | IndexOptions)[]): Tensor<D> {
    return new Tensor(indexed(this, index), 'index');
  }

  /**
   * `length` elements of an axis (0 by default) from `start`, which may be a tensor.
   */
  dynamicSlice(
    start: number | Tensor,
    length: number,
    axis?: number | IndexOptions,
    options?: IndexOptions,
  ): Tensor<D> {
    return new Tensor(gathers.dynamicSlice(this, start, length, axis, options), 'dynamicSlice');
  }

  /** Row `i` of a matrix, or of each matrix of a batch. */
  row(i: number | Tensor, options?: IndexOptions): Tensor<D> {
    return new Tensor(gathers.line('row', this, i, options), 'row');
  }

  /** Column `j` of a matrix, or of each matrix of a batch. */
  col(j: number | Tensor, options?: IndexOptions): Tensor<D> {
    return new Tensor(gathers.line('col', this, j, options), 'col');
  }

  /** The diagonal of two axes (0 and 1 by default), as the last axis. A positive `offset` is above the main one. */
  diagonal(offset?: number, axis1?: number, axis2?: number): Tensor<D> {
    return new Tensor(views.diagonal('diagonal', this, offset, axis1, axis2), 'diagonal');
  }

  /** The elements as a vector, in row-major order. */
  flatten(): Tensor<D> {
    return new Tensor(views.flatten(this), 'flatten');
  }

  /** The elements in reverse order along some axes, or all. */
  flip(axes?: Axes): Tensor<D> {
    return new Tensor(views.flip(this, axes), 'flip');
  }

  /** The elements repeated to a shape, by the rule of broadcasting. */
  broadcastTo(shape: number | Shape): Tensor<D> {
    return new Tensor(views.broadcastTo(this, shape), 'broadcastTo');
  }

  /** New axes of length 1, at these places of the result. */
  expandDims(axes: Axes): Tensor<D> {
    return new Tensor(views.expandDims(this, axes), 'expandDims');
  }

  /** Without the given axes, which must have length 1, or without all such axes. */
  squeeze(axes?: Axes): Tensor<D> {
    return new Tensor(views.squeeze(this, axes), 'squeeze');
  }

  /** The slices at `indices` along an axis (0 by default), which the indices' axes replace. */
  take(indices: TensorLike, axis?: number | IndexOptions, options?: IndexOptions): Tensor<D> {
    return new Tensor(gathers.take(this, indices, axis, options), 'take');
  }

  /** One element for each index along an axis (the last by default). The indices have the same rank, and broadcast. */
  takeAlongAxis(indices: TensorLike, axis?: number | IndexOptions, options?: IndexOptions): Tensor<D> {
    return new Tensor(gathers.takeAlongAxis(this, indices, axis, options), 'takeAlongAxis');
  }

  /** The elements moved along axes, coming round at the end. With no axis, they move in row-major order. */
  roll(shifts: number | readonly number[], axes?: Axes): Tensor<D> {
    return new Tensor(joins.roll(this, shifts, axes));
  }

  /** Copies side by side, with one count for each of the last axes. */
  tile(counts: number | readonly number[]): Tensor<D> {
    return new Tensor(joins.tile(this, counts));
  }

  /** The lower triangle of the last two axes, with zeros above the diagonal at `offset`. */
  tril(offset?: number): Tensor<D> {
    return new Tensor(triangle('tril', this, offset));
  }

  /** The upper triangle of the last two axes, with zeros below the diagonal at `offset`. */
  triu(offset?: number): Tensor<D> {
    return new Tensor(triangle('triu', this, offset));
  }

  /** With elements added at the ends of the axes, as `numpy.pad` adds them. They are zeros by default. */
  pad(widths: PadWidths, options?: PadOptions): Tensor<D> {
    return new Tensor(padded(this, widths, options));
  }

  /** The sum over some axes, or all. A sum of `bool` counts, in `int32`. */
  sum(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Numeric<D>> {
    return new Tensor(reductions.reduceWith('sum', this, axes, options));
  }

  /** The product over some axes, or all. */
  prod(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Numeric<D>> {
    return new Tensor(productOf(this, axes, options));
  }

  /** The least element over some axes, or all. A NaN wins. */
  min(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<D> {
    return new Tensor(reductions.reduceWith('min', this, axes, options));
  }

  /** The greatest element over some axes, or all. A NaN wins. */
  max(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<D> {
    return new Tensor(reductions.reduceWith('max', this, axes, options));
  }

  /**
   * The position of the first least element, or the first NaN, along an axis. Over several axes, or all, it counts in
   * row-major order.
   */
  argmin(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'int32'> {
    return new Tensor(reductions.reduceWith('argmin', this, axes, options));
  }

  /**
   * The position of the first greatest element, or the first NaN, along an axis. Over several axes, or all, it counts
   * in row-major order.
   */
  argmax(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'int32'> {
    return new Tensor(reductions.reduceWith('argmax', this, axes, options));
  }

  /** Whether any element is true, over some axes or all. */
  any(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'bool'> {
    return new Tensor(reductions.reduceWith('any', this, axes, options));
  }

  /** Whether every element is true, over some axes or all. */
  all(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<'bool'> {
    return new Tensor(reductions.reduceWith('all', this, axes, options));
  }

  /** The mean over some axes, or all. Integers give `float32`. */
  mean(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Floating<D>> {
    return new Tensor(reductions.mean(this, axes, options));
  }

  /** The variance over some axes, or all. The divisor is the count less `ddof`, which is 0 by default. */
  variance(axes?: Axes | VarianceOptions, options?: VarianceOptions): Tensor<Floating<D>> {
    return new Tensor(reductions.spread('variance', this, axes, options));
  }

  /** The standard deviation over some axes, or all. The divisor is the count less `ddof`, which is 0 by default. */
  std(axes?: Axes | VarianceOptions, options?: VarianceOptions): Tensor<Floating<D>> {
    return new Tensor(reductions.spread('std', this, axes, options));
  }

  /** `log(sum(exp(x)))` over some axes, or all, with no overflow. */
  logSumExp(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Floating<D>> {
    return new Tensor(reductions.logSumExp(this, axes, options));
  }

  /** The Euclidean norm over some axes, or all. With `ord`, a vector or matrix norm as in `numpy.linalg.norm`. */
  norm(axes?: Axes | NormOptions, options?: NormOptions): Tensor<Floating<D>> {
    return new Tensor(normOf(this, axes, options));
  }

  /** `exp(x)` scaled to sum to 1 along an axis (the last by default), with no overflow. */
  softmax(axes?: Axes): Tensor<Floating<D>> {
    return new Tensor(reductions.softmax(this, axes));
  }

  /** The logarithm of `softmax`, accurate where that is tiny. */
  logSoftmax(axes?: Axes): Tensor<Floating<D>> {
    return new Tensor(reductions.logSoftmax(this, axes));
  }

  /** The sum of the diagonal of two axes, 0 and 1 by default. A positive `offset` is above the main one. */
  trace(offset?: number, axis1?: number, axis2?: number): Tensor<Numeric<D>> {
    return new Tensor(reductions.trace(this, offset, axis1, axis2));
  }

  /** The running sum along an axis, or over all the elements in row-major order. `bool` counts, in `int32`. */
  cumsum(axis?: number | order.CumulativeOptions, options?: order.CumulativeOptions): Tensor<Numeric<D>> {
    return new Tensor(order.cumulative('cumsum', this, axis, options));
  }

  /** The running product along an axis, or over all the elements in row-major order. */
  cumprod(axis?: number | order.CumulativeOptions, options?: order.CumulativeOptions): Tensor<Numeric<D>> {
    return new Tensor(order.cumulative('cumprod', this, axis, options));
  }

  /**
   * The elements in rising order along an axis (the last by default, and all for `null`). It is stable, and NaN is
   * last.
   */
  sort(axis?: number | null | order.SortOptions, options?: order.SortOptions): Tensor<D> {
    return new Tensor(order.sorted('sort', this, axis, options));
  }

  /** The positions from which `sort` takes its elements, for `takeAlongAxis`. */
  argsort(axis?: number | null | order.SortOptions, options?: order.SortOptions): Tensor<'int32'> {
    return new Tensor(order.sorted('argsort', this, axis, options));
  }

  /**
   * The `k` largest elements along an axis, largest first, and their positions. NaN is largest, and the first of a tie
   * wins.
   */
  topK(k: number, options?: order.TopKOptions): { values: Tensor<D>; indices: Tensor<'int32'> } {
    const { values, indices } = order.topK(this, k, options);
    return { values: new Tensor(values), indices: new Tensor(indices) };
  }

  /** Where each of `values` would go in a sorted vector, or in its own sorted row, to keep it sorted. */
  searchSorted(values: TensorLike, options?: order.SearchOptions): Tensor<'int32'> {
    return new Tensor(order.searchSorted(this, values, options));
  }

  /** The median over some axes, or all. A NaN wins. */
  median(axes?: Axes | ReduceOptions, options?: ReduceOptions): Tensor<Floating<D>> {
    return new Tensor(order.median(this, axes, options));
  }

  /** The quantiles `q`, each from 0 to 1, over some axes or all. The axes of `q` come first in the result. */
  quantile(q: TensorLike, axes?: Axes | order.QuantileOptions, options?: order.QuantileOptions): Tensor<Floating<D>> {
    return new Tensor(order.quantile(this, q, axes, options));
  }

  /** A new tensor, with `values` added to the slices that `take(indices, axis)` would read. Repeated indices add up. */
  scatterAdd(indices: TensorLike, values: TensorLike, options?: order.ScatterOptions): Tensor<D> {
    return new Tensor(order.scatterAdd(this, indices, values, options));
  }

  /**
   * How often each whole number from 0 up occurs, or the sum of its weights. With no `length`, the largest is read at
   * once.
   */
  bincount<W extends TensorLike = Tensor<'int32'>>(options?: order.BincountOptions<W>): Tensor<Numeric<KindOf<W>>> {
    return new Tensor(order.bincount(this, options));
  }

  /**
   * The counts of the elements in bins, and the bins' edges. A bin holds its left edge, and the last one its right
   * edge too.
   */
  histogram(
    bins?: TensorLike | order.HistogramOptions,
    options?: Omit<order.HistogramOptions, 'bins'>,
  ): { counts: Tensor; edges: Tensor<Floating<D>> } {
    const { counts, edges } = order.histogram(this, bins, options);
    return { counts: new Tensor(counts), edges: new Tensor(edges) };
  }

  /** The indices of the elements that are not 0 or false, as one vector for each axis. Their number is read at once. */
  nonzero(): Tensor<'int32'>[] {
    return order.nonzero(this).map((indices) => new Tensor(indices));
  }

  /** The slices along an axis where a mask is true or, with no axis, the elements. Their number is read at once. */
  compress(mask: TensorLike, axis?: number): Tensor<D> {
    return new Tensor(order.compress(this, mask, axis));
  }

  /** The matrix product. A vector is a row on the left and a column on the right, and leading axes are a batch. */
  matmul<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(products.matmul(this, other));
  }

  /** The inner product of vectors. For other shapes it is `numpy.dot`: the last axis against the last but one. */
  dot<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(products.dot(this, other));
  }

  /** The matrix of all products of an element of this and one of `other`. */
  outer<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(products.outer(this, other));
  }

  /** The Kronecker product: a copy of `other` for each element of this, scaled by it. */
  kron<T extends TensorLike>(other: T): Tensor<Same<Meet<D, T>>> {
    return new Tensor(products.kron(this, other));
  }

  /** The cross product of vectors of 3 elements; other axes broadcast. Two vectors of 2 give just the third component. */
  cross<T extends TensorLike>(other: T, options?: products.CrossOptions): Tensor<Numeric<Meet<D, T>>> {
    return new Tensor(products.cross(this, other, options));
  }

  /** The convolution in 1 to 3 dimensions, with the kernel flipped, as `numpy.convolve` and `scipy.signal.convolve`. */
  convolve<T extends TensorLike>(kernel: T, options?: ConvolveOptions): Tensor<Same<Meet<D, T>>> {
    return new Tensor(convolution(this, kernel, options));
  }
}
