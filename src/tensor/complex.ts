// A complex tensor is a pair of real ones, so its arithmetic fuses like any other.
import { type Inspection, type Output, type PageElement, elementOf, showInTslab } from '../core/display/hosts.ts';
import { type FloatType, checkDType, isFloat } from '../core/dtype.ts';
import { DTypeError, LinfuseError } from '../core/errors.ts';
import { guardProperties, refuseListing } from '../core/properties.ts';
import { type Shape, broadcastShapes } from '../core/shape.ts';
import { refuseSurplus, refuseSurplusInMethods } from '../core/surplus.ts';
import { apply } from '../expr/elementwise.ts';
import { constant } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { broadcast } from '../expr/views.ts';
import { evaluate } from './functions/running.ts';
import { type Axes, floatTypeArgument } from './operands/checks.ts';
import { Handle, nodeOf } from './operands/handle.ts';
import { floatNodes } from './operands/operand.ts';
import { isRecord, tensorFields } from './operands/structure.ts';
import type { Common, ComplexNumber, Floating, KindOf, Meet, Nested, TensorLike } from './operands/types.ts';
import * as arithmetic from './operations/complex-arithmetic.ts';
import type { Pair } from './operations/complex-arithmetic.ts';
import { toHtml, toOutput } from './operations/display.ts';
import type { IndexOptions } from './operations/index-ranges.ts';
import type { Index } from './operations/indexing.ts';
import { inspect, toText } from './operations/printing.ts';
import { dotNodes, matmulNodes } from './operations/products.ts';
import { checkHasValue, toHost } from './operations/reading.ts';
import type { ReduceOptions } from './operations/reductions.ts';
import { Tensor, disposeSymbol } from './tensor.ts';

export type { ComplexNumber };

/** What a complex operation takes: a complex tensor, one `{ re, im }`, or anything that serves for a real tensor. */
export type ComplexLike = Complex | ComplexNumber | TensorLike;

/** What stands for an operand's parts in the rules of promotion. */
export type PartOf<T> = T extends Complex<infer D> ? Tensor<D> : T extends ComplexNumber ? number : T;

/** The type of the parts where a complex tensor meets an operand. */
type With<D, T> = Floating<Meet<D, PartOf<T>>>;

/** The real and the imaginary part of an operand, or a real operand alone. */
export function partsOf(given: unknown): unknown[] {
  return given instanceof Complex || (isRecord(given) && 're' in given && 'im' in given)
    ? [given.re, given.im]
    : [given];
}

/** The complex tensor of two nodes of one float type, which broadcast. */
export function fromPair<D extends FloatType>(pair: Pair): Complex<D> {
  const shape = broadcastShapes('complex', pair[0].shape, pair[1].shape);
  const [re, im] = pair.map((node) => new Tensor<D>(broadcast('complex', node, shape)));
  return new Complex(re, im);
}

function zip(re: Nested<number>, im: Nested<number>): Nested<ComplexNumber> {
  if (typeof re === 'number') return { re, im: im as number };
  return re.map((row, i) => zip(row, (im as Nested<number>[])[i]));
}

/**
 * An array of complex numbers, held as two real tensors of one shape and type. Its operations are lazy and fuse, and they
 * take real operands too. It passes through `jit`, `scope`, `evaluate` and `toHost` as a record of two tensors does.
 */
export class Complex<out D extends FloatType = FloatType> {
  static {
    refuseSurplusInMethods(this.prototype, { get: Infinity, slice: Infinity, index: Infinity });
    refuseListing(this.prototype, 'a complex tensor is not a list: use toArray() for its values, or .re and .im');
    guardProperties(
      this.prototype,
      'a complex tensor',
      'read with get(i) or index(...), and write to .re and .im with at(i).assign(value)',
    );
  }

  /** The real parts. */
  readonly re: Tensor<D>;
  /** The imaginary parts. */
  readonly im: Tensor<D>;

  /** @internal The parts are taken over, and have one shape and one float type. */
  constructor(re: Tensor<D>, im: Tensor<D>) {
    if (!(re instanceof Handle && im instanceof Handle && isFloat(re.dtype) && re.dtype === im.dtype)) {
      throw new LinfuseError('Complex: make one with complex(re, im), not with new');
    }
    this.re = re;
    this.im = im;
  }

  /** @internal */
  get [tensorFields](): readonly string[] {
    return ['re', 'im'];
  }

  /** The length of each axis. */
  get shape(): Shape {
    return this.re.shape;
  }

  /** The type of each part. */
  get dtype(): D {
    return this.re.dtype;
  }

  /** The number of elements. */
  get size(): number {
    return this.re.size;
  }

  /** The number of axes. */
  get ndim(): number {
    return this.re.ndim;
  }

  /** The value of a tensor that has one element. */
  item(): ComplexNumber {
    return this.read('item', (part) => part.item()) as ComplexNumber;
  }

  /** One element, by an index for each axis. A negative index counts from the end. */
  get(...index: number[]): ComplexNumber {
    return this.read('get', (part) => part.get(...index)) as ComplexNumber;
  }

  /** The elements as nested arrays of `{ re, im }`, whose type may be named: `toArray<ComplexNumber[]>()`. */
  toArray<T = Nested<ComplexNumber>>(): T {
    return this.read('toArray', (part) => part.toArray()) as T;
  }

  /** Runs both parts together and makes them readable. Only `webgpu`, which reads asynchronously, needs it. */
  async toHost(): Promise<this> {
    await toHost([this]);
    return this;
  }

  /** The elements, shape and type as text. A large tensor shows only its edges. */
  toString(): string {
    return toText(this.re, this.im);
  }

  /** Nested arrays of `{ re, im }`, for `JSON.stringify`. */
  toJSON(): Nested<ComplexNumber> {
    return this.toArray();
  }

  /** Gives text to a template string. JavaScript's operators cannot work on tensors, so they throw. */
  [Symbol.toPrimitive](hint: string): string {
    if (hint === 'string') return this.toString();
    throw new DTypeError('a complex tensor is not a number: use z.add(1) and the like, item(), or String(z) for text');
  }

  /** The shape, the type and a table of the elements. Of a large tensor, only the edges are computed and shown. */
  toHtml(): string {
    return toHtml(this.re, this.im);
  }

  /** `toHtml()` as an element, for Observable or any web page. It waits for the device by itself. */
  toElement(): PageElement {
    return elementOf(() => toOutput(this.re, this.im));
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): Output {
    return toOutput(this.re, this.im);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](...inspection: Inspection): string {
    return showInTslab(inspection, () => toOutput(this.re, this.im)) ? '' : inspect(this.re, this.im);
  }

  /** A snapshot, which later assignments to either tensor leave alone. It copies nothing. */
  clone(): Complex<D> {
    return this.each((part) => part.clone());
  }

  /** Gives the tensor a new value, which broadcasts to its shape and must not be of a wider type. */
  assign(value: ComplexLike): this {
    const [re, im = 0] = partsOf(value) as TensorLike[];
    // Both values are checked and fixed before either part changes, since they may be these very parts.
    const [real, imaginary] = [this.re.clone().assign(re), this.im.clone().assign(im)];
    this.re.assign(real);
    this.im.assign(imaginary);
    real.dispose();
    imaginary.dispose();
    return this;
  }

  /** Lets go of both parts now. Expressions already built from them still work. */
  dispose(): void {
    this.re.dispose();
    this.im.dispose();
  }

  /** Disposes the tensor at the end of a `using` block. */
  [disposeSymbol](): void {
    this.dispose();
  }

  /** The elements with parts of another float type. */
  astype<To extends FloatType>(dtype: To): Complex<To> {
    const to = floatTypeArgument('astype', checkDType('astype', dtype));
    return this.each((part) => part.astype(to));
  }

  /** The modulus of each element, with no overflow on the way. */
  abs(): Tensor<D> {
    return this.re.hypot(this.im) as Tensor as Tensor<D>;
  }

  /** The argument of each element, from -π to π. */
  angle(): Tensor<D> {
    return this.im.atan2(this.re) as Tensor as Tensor<D>;
  }

  /** The complex conjugate of each element. */
  conj(): Complex<D> {
    return fromPair(arithmetic.conjugate(this.pair('conj')));
  }

  /** The negative of each element. */
  neg(): Complex<D> {
    return this.each((part) => part.neg());
  }

  /** The square of each element. */
  square(): Complex<D> {
    return fromPair(arithmetic.wholePower(this.pair('square'), 2));
  }

  /** One over each element. */
  reciprocal(): Complex<D> {
    return fromPair(arithmetic.wholePower(this.pair('reciprocal'), -1));
  }

  /** The square root whose real part is not negative. */
  sqrt(): Complex<D> {
    return fromPair(arithmetic.squareRoot(this.pair('sqrt')));
  }

  /** e to the power of each element. */
  exp(): Complex<D> {
    return fromPair(arithmetic.exponential(this.pair('exp')));
  }

  /** The natural logarithm whose imaginary part is from -π to π. */
  log(): Complex<D> {
    return fromPair(arithmetic.logarithm(this.pair('log')));
  }

  /** The sum, element by element. Operands broadcast. */
  add<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    const [a, b, c, d] = this.beside('add', other);
    return fromPair([apply('add', a, c), d ? apply('add', b, d) : b]);
  }

  /** The difference, element by element. */
  sub<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    const [a, b, c, d] = this.beside('sub', other);
    return fromPair([apply('sub', a, c), d ? apply('sub', b, d) : b]);
  }

  /** The product, element by element. For matrices, see `matmul`. */
  mul<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    return this.bilinear('mul', other);
  }

  /** The quotient, element by element, with no overflow on the way. */
  div<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    const [a, b, c, d] = this.beside('div', other);
    if (!d) return fromPair([apply('div', a, c), apply('div', b, c)]);
    broadcastShapes('div', a.shape, c.shape);
    return fromPair(arithmetic.quotient([a, b], [c, d]));
  }

  /** The principal power, element by element. A small whole number multiplies, and so is exact where it can be. */
  pow<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    if (typeof other === 'number' && Number.isInteger(other) && Math.abs(other) <= 100) {
      return fromPair(arithmetic.wholePower(this.pair('pow'), other));
    }
    const [a, b, c, d = constant(0, c.dtype)] = this.beside('pow', other);
    broadcastShapes('pow', a.shape, c.shape);
    return fromPair(arithmetic.power([a, b], [c, d]));
  }

  /** Whether the elements are equal in both parts. */
  eq(other: ComplexLike): Tensor<'bool'> {
    const [re, im = 0] = partsOf(other) as TensorLike[];
    return this.re.eq(re).and(this.im.eq(im));
  }

  /** The matrix product. A vector is a row on the left and a column on the right, and leading axes are a batch. */
  matmul<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    return this.bilinear('matmul', other);
  }

  /** As `numpy.dot`, which conjugates nothing. The inner product is `z.conj().dot(w)`. */
  dot<T extends ComplexLike>(other: T): Complex<With<D, T>> {
    return this.bilinear('dot', other);
  }

  /** The sum over some axes, or all. */
  sum(axes?: Axes | ReduceOptions, options?: ReduceOptions): Complex<D> {
    return this.each((part) => part.sum(axes, options));
  }

  /** The mean over some axes, or all. */
  mean(axes?: Axes | ReduceOptions, options?: ReduceOptions): Complex<D> {
    return this.each((part) => part.mean(axes, options));
  }

  /** A part, by what a real tensor's `slice` takes. */
  slice(...index: Index[]): Complex<D> {
    return this.each((part) => part.slice(...index));
  }

  /** What NumPy's brackets read, as a real tensor's `index` does. */
  index(...index: (Index | TensorLike | IndexOptions)[]): Complex<D> {
    return this.each((part) => part.index(...index));
  }

  /** Row `i` of a matrix, or of each matrix of a batch. */
  row(i: number | Tensor, options?: IndexOptions): Complex<D> {
    return this.each((part) => part.row(i, options));
  }

  /** Column `j` of a matrix, or of each matrix of a batch. */
  col(j: number | Tensor, options?: IndexOptions): Complex<D> {
    return this.each((part) => part.col(j, options));
  }

  /** The slices at `indices` along an axis (0 by default), which the indices' axes replace. */
  take(indices: TensorLike, axis?: number | IndexOptions, options?: IndexOptions): Complex<D> {
    return this.each((part) => part.take(indices, axis, options));
  }

  /** The same elements, in row-major order, in another shape. One length may be -1, to be worked out. */
  reshape(shape: number | Shape): Complex<D> {
    return this.each((part) => part.reshape(shape));
  }

  /** The elements as a vector, in row-major order. */
  flatten(): Complex<D> {
    return this.each((part) => part.flatten());
  }

  /** The axes in the order given, or reversed. Nothing is conjugated. */
  transpose(axes?: readonly number[]): Complex<D> {
    return this.each((part) => part.transpose(axes));
  }

  /** The axes reversed. The conjugate transpose of a matrix is `z.T.conj()`. */
  get T(): Complex<D> {
    return this.each((part) => part.T);
  }

  /** New axes of length 1, at these places of the result. */
  expandDims(axes: Axes): Complex<D> {
    return this.each((part) => part.expandDims(axes));
  }

  /** Without the given axes, which must have length 1, or without all such axes. */
  squeeze(axes?: Axes): Complex<D> {
    return this.each((part) => part.squeeze(axes));
  }

  /** The elements in reverse order along some axes, or all. */
  flip(axes?: Axes): Complex<D> {
    return this.each((part) => part.flip(axes));
  }

  /** The elements moved along axes, coming round at the end. With no axis, they move in row-major order. */
  roll(shifts: number | readonly number[], axes?: Axes): Complex<D> {
    return this.each((part) => part.roll(shifts, axes));
  }

  private each<To extends FloatType>(operate: (part: Tensor) => Tensor): Complex<To> {
    return new Complex(operate(this.re) as Tensor<To>, operate(this.im) as Tensor<To>);
  }

  private pair(operation: string): Pair {
    return [nodeOf(operation, this.re), nodeOf(operation, this.im)];
  }

  /** These parts and the other's in one type. A real operand has no fourth, so that no infinity meets a zero. */
  private beside(operation: string, other: unknown): [Node, Node, Node, Node?] {
    return floatNodes(operation, [this.re, this.im, ...partsOf(other)]) as [Node, Node, Node, Node?];
  }

  private bilinear<To extends FloatType>(operation: 'mul' | 'matmul' | 'dot', other: unknown): Complex<To> {
    const [a, b, c, d] = this.beside(operation, other);
    const times = { mul: (x: Node, y: Node) => apply('mul', x, y), matmul: matmulNodes, dot: dotNodes }[operation];
    if (!d) return fromPair([times(a, c), times(b, c)]);
    return fromPair([apply('sub', times(a, c), times(b, d)), apply('add', times(a, d), times(b, c))]);
  }

  /** The parts run together, since they share nearly all their work. */
  private read(operation: string, values: (part: Tensor<FloatType>) => Nested<number>): Nested<ComplexNumber> {
    for (const node of this.pair(operation)) checkHasValue(operation, node);
    evaluate(this);
    return zip(values(this.re), values(this.im));
  }
}

/** A complex tensor of these real and imaginary parts, which broadcast. Integers give `float64`, and `im` is 0 by default. */
export function complex<A extends TensorLike, B extends TensorLike = 0>(re: A, im?: B): Complex<Floating<Common<A, B>>>;
/** A snapshot of a complex tensor, or the tensor of one `{ re, im }`. */
export function complex<T extends ComplexLike>(value: T): Complex<Floating<KindOf<PartOf<T>>>>;
export function complex(re: unknown, im?: unknown): Complex {
  refuseSurplus('complex', arguments, 2);
  const [real, imaginary = 0] = im === undefined ? partsOf(re) : [re, im];
  const [a, b] = floatNodes('complex', [real, imaginary]);
  return fromPair([a, b]);
}
