/// <reference lib="esnext.disposable" preserve="true" />
/* oxlint-disable typescript/no-unsafe-declaration-merging -- `defineMethods` adds what the interface declares */
// What a tensor has besides the methods that come from functions: its properties, reading, assignment and disposal.
// The functions import this module in turn, which is safe because function declarations exist before any module runs.
import { type Inspection, type Output, type PageElement, elementOf, showInTslab } from '../core/display/hosts.ts';
import type { DType } from '../core/dtype.ts';
import { DTypeError } from '../core/errors.ts';
import { guardProperties, refuseListing } from '../core/properties.ts';
import type { Shape } from '../core/shape.ts';
import { defineMethods, refuseSurplusInMethods } from '../core/surplus.ts';
import { im, re } from './functions/complex.ts';
import { type Methods, methods, variadicMethods } from './functions/methods.generated.ts';
import { staticHint } from './operands/checks.ts';
import { Handle, checkAssignable, describedNode, disposeHandle, nodeOf } from './operands/handle.ts';
import type { DataArray, Element, Integral, MayBe, Nested, Real, TensorLike } from './operands/types.ts';
import { assign } from './operations/assignment.ts';
import { matrixTranspose } from './operations/axes.ts';
import { toHtml, toOutput } from './operations/display.ts';
import type { IndexOptions } from './operations/index-ranges.ts';
import { type Index, select } from './operations/indexing.ts';
import { inspect, toText } from './operations/printing.ts';
import * as reading from './operations/reading.ts';
import type { DataOptions, ReadOptions } from './operations/reading.ts';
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
    refuseSurplusInMethods(this.prototype, { get: Infinity, at: Infinity });
    defineMethods(this.prototype, methods, variadicMethods);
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

  /** The axes reversed: the transpose of a matrix. */
  get T(): Tensor<D> {
    return new Tensor(views.transpose(this), '.T');
  }

  /** The last two axes exchanged: the transpose of each matrix of a batch. */
  get mT(): Tensor<D> {
    return new Tensor(matrixTranspose('.mT', this), '.mT');
  }

  /** The real parts, as a view. A real tensor is its own. */
  get re(): Tensor<Real<D>> {
    return re(this) as Tensor as Tensor<Real<D>>;
  }

  /** The imaginary parts, as a view. Those of a real tensor are 0. */
  get im(): Tensor<Real<D>> {
    return im(this) as Tensor as Tensor<Real<D>>;
  }

  /** The value of a tensor that has one element. A 64-bit integer beyond 2^53 needs `{ bigint: true }`. */
  item<Big extends boolean = false>(options?: ReadOptions<Big>): Element<D, Big> {
    return reading.item(this, options) as Element<D, Big>;
  }

  /** One element, by an index for each axis. A negative index counts from the end. */
  get(...index: number[]): Element<D>;
  /** With options after the indices. */
  get<Big extends boolean = false>(...index: [...number[], ReadOptions<Big>]): Element<D, Big>;
  get(...index: unknown[]): unknown {
    return reading.get(this, index);
  }

  /** The elements as nested arrays, whose type may be named: `toArray<number[][]>()`. A 0-d tensor gives its value. */
  toArray<T = Nested<Element<D>>>(options?: ReadOptions<false>): T;
  /** With integers as bigints. */
  toArray<T = Nested<bigint>>(options: ReadOptions): T;
  toArray(options?: ReadOptions): unknown {
    return reading.toArray('toArray', this, options);
  }

  /**
   * The elements in row-major order, in the type's own typed array, which is the caller's to keep. `bool` gives a
   * `Uint8Array`, a half float a `Float32Array`, and a complex type each real part and then its imaginary part.
   * `dtype` converts them, and `out` is an array to fill.
   */
  data<To extends DType = D>(options?: DataOptions<To>): DataArray<NoInfer<To>> {
    return reading.data(this, options) as DataArray<To>;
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
  at(...index: (Index | Integral | IndexOptions)[]): Part<this> {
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
}

export interface Tensor<out D extends DType = DType> extends Methods<D>, MayBe<D> {}
