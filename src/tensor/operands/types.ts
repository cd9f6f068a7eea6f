// The promotion rules again, for the compiler.
import type { ComplexType, DType, DefaultFloat, DefaultInteger, HalfType, IntegerType } from '../../core/dtype.ts';
import type { ComplexNumber } from '../../core/elements.ts';
import type { Handle } from './handle.ts';

type NarrowIntegerArray = Int8Array | Int16Array | Uint8Array | Uint8ClampedArray | Uint16Array;

/** Any typed array that a tensor can be made from. */
export type TypedArray =
  Float32Array | Float64Array | Int32Array | Uint32Array | BigInt64Array | BigUint64Array | NarrowIntegerArray;

/** A value, or arrays of such values to any depth. */
export type Nested<T> = T | readonly Nested<T>[];

/** What an operation takes for a tensor: a tensor, a number, a bigint, a boolean, `{ re, im }`, a typed array, or nested arrays. */
export type TensorLike = Handle | Nested<number | bigint | boolean | ComplexNumber | TypedArray>;

declare const mayBe: unique symbol;

/** For the compiler alone. A method's parameter is compared both ways, so `MayBe<'int32'>` takes any union with `'int32'`. */
export interface MayBe<D> {
  /** No tensor has it. It tells the compiler which types a tensor may have. */
  [mayBe]?(dtype: D): void;
}

type MayBeAny<D> = D extends unknown ? MayBe<D> : never;
type IntegralTensor = Handle & (MayBe<IntegerType | 'bool'> | MayBeAny<IntegerType | 'bool'>);

/** A `TensorLike` for indices, counts and bits: any but a tensor that is known to hold floats or complex numbers. */
export type Integral = IntegralTensor | Exclude<TensorLike, Handle>;

/** A `TensorLike` that is known to hold complex numbers. */
export type ComplexValued = Handle<ComplexType> | Nested<ComplexNumber>;

/** One index. */
export type Position = number | IntegralTensor;

/** What nested arrays hold. */
export type Leaves<T, Depth extends unknown[] = []> = Depth['length'] extends 8
  ? TensorLike
  : T extends readonly (infer Item)[]
    ? Leaves<Item, [...Depth, T]>
    : T;

/** A plain number has no type of its own until it meets a tensor. */
type Kind = DType | 'whole' | 'fraction' | 'complex';

type KindOfNumber<T extends number> = number extends T
  ? 'whole' | 'fraction'
  : `${T}` extends `${bigint}`
    ? 'whole'
    : 'whole' | 'fraction';

// prettier-ignore
export type KindOf<T> =
  T extends Handle<infer D> ? D :
  T extends number ? KindOfNumber<T> :
  T extends bigint ? 'whole' | 'int64' | 'uint64' :
  T extends Nested<number> ? 'whole' | 'fraction' :
  T extends Nested<boolean> ? 'bool' :
  T extends Nested<Float32Array> ? 'float32' :
  T extends Nested<Float64Array> ? 'float64' :
  T extends Nested<Uint32Array> ? 'uint32' :
  T extends Nested<NarrowIntegerArray | Int32Array> ? 'int32' :
  T extends Nested<BigInt64Array> ? 'int64' :
  T extends Nested<BigUint64Array> ? 'uint64' :
  T extends Nested<bigint> ? 'int64' | 'uint64' :
  T extends Nested<number | ComplexNumber> ? 'complex' :
  Kind;

/** The kinds that each type absorbs when it meets them. */
interface Covers {
  bool: 'bool';
  int8: 'bool' | 'whole' | 'int8';
  uint8: 'bool' | 'whole' | 'uint8';
  int16: Covers['int8'] | 'uint8' | 'int16';
  uint16: Covers['uint8'] | 'uint16';
  int32: Covers['int16'] | 'uint16' | 'int32';
  uint32: Covers['uint16'] | 'uint32';
  int64: Covers['int32'] | 'uint32' | 'int64';
  uint64: Covers['uint32'] | 'uint64';
  float16: Exact | 'fraction' | 'float16';
  bfloat16: Exact | 'fraction' | 'bfloat16';
  float32: Covers['float16'] | 'bfloat16' | 'float32';
  float64: Covers['float32'] | 'float64';
  complex64: Covers['float32'] | 'complex' | 'complex64';
  complex128: Kind;
  whole: 'whole';
  fraction: 'whole' | 'fraction';
  complex: 'whole' | 'fraction' | 'complex';
}

type Exact = 'bool' | 'whole' | IntegerType;

/** Where neither of some kinds covers the others. */
// prettier-ignore
type Above<K> =
  [K] extends ['bool' | 'whole'] ? DefaultInteger :
  [K] extends [Covers['int16']] ? 'int16' :
  [K] extends [Covers['int32']] ? 'int32' :
  [K] extends [Covers['int64']] ? 'int64' :
  [K] extends [Exact] ? 'float64' :
  [K] extends ['bool' | 'fraction'] ? Weak :
  [K] extends [Exact | 'fraction'] ? DefaultFloat :
  [K] extends [Covers['float32']] ? 'float32' :
  [K] extends ['bool' | 'complex'] ? WeakComplex :
  [K] extends [Exact | 'complex'] ? ComplexOf<DefaultFloat> :
  [K] extends [Covers['complex64']] ? 'complex64' :
  'complex128';

type Promotion = { [A in Kind]: { [B in Kind]: B extends Covers[A] ? A : A extends Covers[B] ? B : Above<A | B> } };

/** Each type gives itself, but for the exceptions. */
type Row<Exceptions> = {
  [K in Kind]: K extends keyof Exceptions ? Exceptions[K] : K extends 'complex' ? WeakComplex : K;
};
type Plain = 'whole' | 'fraction';
/** A float from plain numbers and `bool` alone. It is the default float, but beside `float32` it counts as that. */
type Weak = DefaultFloat | 'float32';
type WeakComplex = ComplexOf<Weak>;

/** The least complex type that holds a float. A complex type is its own. */
export type ComplexOf<D extends DType> = {
  [K in DType]: K extends 'float64' | 'complex128' ? 'complex128' : 'complex64';
}[D];

/** The type of a part. A real type is its own, and the compiler sees that also for a type parameter. */
export type Real<D extends DType> = (D & Exclude<DType, ComplexType>) | Parts[Extract<D, ComplexType>];

/** `Table[K]`, written so that the compiler sees that a `Tensor<'float32'>` is a `Tensor`. */
// prettier-ignore
type LookUp<K, Table extends Record<Kind, unknown>> =
  K extends 'float32' ? Table['float32'] :
  K extends 'float64' ? Table['float64'] :
  K extends 'int32' ? Table['int32'] :
  K extends 'uint32' ? Table['uint32'] :
  K extends 'bool' ? Table['bool'] :
  K extends 'int8' ? Table['int8'] :
  K extends 'int16' ? Table['int16'] :
  K extends 'int64' ? Table['int64'] :
  K extends 'uint8' ? Table['uint8'] :
  K extends 'uint16' ? Table['uint16'] :
  K extends 'uint64' ? Table['uint64'] :
  K extends 'float16' ? Table['float16'] :
  K extends 'bfloat16' ? Table['bfloat16'] :
  K extends 'complex64' ? Table['complex64'] :
  K extends 'complex128' ? Table['complex128'] :
  K extends 'complex' ? Table['complex'] :
  K extends 'whole' ? Table['whole'] :
  Table['fraction'];

/** Where a type meets an operand. */
export type Meet<K, T> = LookUp<K, Promotion[KindOf<T>]>;
/** Where two operands meet. */
export type Common<A, B> = Meet<KindOf<A>, B>;
/** Where a list of operands meets. */
export type CommonOf<List extends readonly unknown[]> = List extends readonly [infer First, infer Second, ...infer Rest]
  ? Meet<CommonOf<[Second, ...Rest]>, First>
  : KindOf<List[number]>;

/** What `tensor` makes of a kind, where plain numbers make `F`. */
export type Made<K, F extends DType = DefaultFloat> = K extends Plain
  ? F
  : K extends 'complex'
    ? ComplexOf<F>
    : K & DType;
/** The result of an operation that keeps every type. */
export type Same<K> = LookUp<K, Row<Record<Plain, Weak>>>;
/** The result of an operation that counts `bool` as an integer. */
export type Numeric<K> = LookUp<K, Row<Record<Plain, Weak> & { bool: DefaultInteger }>>;
/** The result of a sum or a product. */
export type Total<K> = LookUp<
  K,
  Row<
    Record<Plain, Weak> &
      Record<'bool' | 'int8' | 'int16' | 'int32', 'int64'> &
      Record<Covers['uint32'] & `uint${string}`, 'uint64'>
  >
>;
/** The result of an operation that works in floats, real or complex. */
export type Inexact<K> = LookUp<K, Row<InFloats>>;
/** The same, where complex numbers give a real result. */
export type Magnitude<K> = LookUp<K, Row<InFloats & Parts & { complex: Weak }>>;
type InFloats = Record<IntegerType, DefaultFloat> & Record<Plain | 'bool', Weak>;
type Parts = { complex64: 'float32'; complex128: 'float64' };
/** The real float that a library computes in. */
export type Floating<K> = LookUp<
  K,
  Row<
    Record<Exact | Plain | 'complex', DefaultFloat> &
      Record<HalfType | 'complex64', 'float32'> & { complex128: 'float64' }
  >
>;
/** The same, or the complex type with such parts. */
export type Field<K> = LookUp<
  K,
  Row<Record<Exact | Plain, DefaultFloat> & Record<HalfType, 'float32'> & { complex: ComplexOf<DefaultFloat> }>
>;
/** The result of an operation on bits. */
export type Bits<K> = LookUp<K, Row<Record<Plain, DefaultInteger>>>;

/** One element in JavaScript. With `Big`, an integer is a bigint. */
export type Element<D extends DType, Big extends boolean = false> = Big extends true
  ? bigint
  : [D] extends ['bool']
    ? boolean
    : [D] extends [ComplexType]
      ? ComplexNumber
      : number;

/** The typed array that `data()` gives. For a tensor of unknown type, it is taken to hold numbers. */
export type DataArray<D extends DType> = Unshared<ArrayOf<DType extends D ? Exclude<DType, 'int64' | 'uint64'> : D>>;

/** On an `ArrayBuffer`, as a `BufferSource` must be. TypeScript before 5.7 cannot read `Float32Array<ArrayBuffer>`. */
type Unshared<T> = T extends { slice(): infer Copy extends TypedArray } ? Copy : never;

// prettier-ignore
type ArrayOf<D> =
  D extends 'float32' | HalfType | 'complex64' ? Float32Array :
  D extends 'float64' | 'complex128' ? Float64Array :
  D extends 'int8' ? Int8Array :
  D extends 'int16' ? Int16Array :
  D extends 'int32' ? Int32Array :
  D extends 'int64' ? BigInt64Array :
  D extends 'uint16' ? Uint16Array :
  D extends 'uint32' ? Uint32Array :
  D extends 'uint64' ? BigUint64Array :
  Uint8Array;
