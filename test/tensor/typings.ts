// Compiled by typings.test.ts, and never run.
import * as lf from '../../src/index.ts';
import type { Tensor } from '../../src/index.ts';

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Equal<Actual, Expected> extends true ? [] : [never]
) => void;

const single = lf.withDType('float32').tensor([1, 2]);
const double = lf.tensor(new Float64Array(2));
const whole = lf.zeros([2], { dtype: 'int32' });
const flags = lf.tensor([[true]]);
const any: Tensor[] = [single, double, whole, flags];

is<'float32'>()(single.dtype);
is<'float64'>()(lf.einsum('i,i,i', single, double, whole).dtype);
is<'bool'>()(lf.einsum('ij->i', flags).dtype);
is<'float32' | 'float64'>()(lf.einsum('i,i', [1, 2], [3, 4]).dtype);
is<'int64'>()(flags.cross(flags).dtype);
is<'float64'>()(lf.tensor([]).dtype);
is<'int32'>()(lf.tensor(new Uint8Array(1)).dtype);
is<'float64'>()(single.add(double).dtype);
is<'float64'>()(lf.mad(2, double, single).dtype);
is<'int32'>()(whole.mul(2).dtype);
is<'int32' | 'float64'>()(whole.mul(Math.PI).dtype);
is<'float64'>()(whole.div(whole).dtype);
is<'float64'>()(whole.mean().dtype);
is<'int64'>()(flags.cumsum().dtype);
is<'float64'>()(lf.topK(double, 1).values.dtype);
is<'float64'>()(whole.median().dtype);
is<'int32'>()(whole.bincount().dtype);
is<'float64'>()(lf.bincount(whole, { weights: double }).dtype);
is<'float32' | 'float64'>()(lf.add(1, 2).dtype);
is<'int64'>()(flags.sum().dtype);
is<'bool'>()(single.lt(1).dtype);
is<'float64'>()(lf.where(flags, double, 0).dtype);
is<'float64'>()(lf.concat([double, double]).T.slice(0).dtype);
is<'uint32'>()(single.astype('uint32').shiftLeft(1).dtype);
is<'float64'>()(lf.random.normal([2], { dtype: 'float64' }).dtype);
is<'int32'>()(lf.fromFunction([2, 2], (i, j) => i.add(j)).dtype);
is<lf.DType>()(any[0].add(any[1]).dtype);

is<number>()(any[0].item());
is<boolean>()(flags.item());
is<Uint8Array<ArrayBuffer>>()(flags.data());
is<Float64Array<ArrayBuffer>>()(double.data());
is<number[][]>()(single.toArray<number[][]>());

const step = lf.jit((w, rate) => w.mul(rate));
is<Tensor>()(step(single, 0.1));
const sumAlong = lf.jit((x: Tensor<'float32'>, axis: number) => ({ sum: x.sum(axis) }), { static: [1] });
is<'float32'>()(sumAlong(single, 0).sum.dtype);
lf.jit((layer: { w: Tensor; rate: Tensor }) => layer.w.mul(layer.rate))({ w: single, rate: 2 });

{
  using _temporary = single.add(1);
}

// @ts-expect-error float64 is not float32
export const narrowed: Tensor<'float32'> = double;
// @ts-expect-error the type comes from the options, not from where the result goes
export const wished: Tensor<'float32'> = lf.zeros([2]);
// @ts-expect-error there is no such option
single.sum({ keepdims: true });
// @ts-expect-error text is not a tensor
single.add('1');
// @ts-expect-error an array is not an index of slice
single.slice([0]);

// Methods take their types from the functions.
export function rows<D extends lf.DType>(x: Tensor<D>): Tensor<D> {
  return x.abs().reshape([-1, 2]).sort().max(0);
}
declare const matrix: Tensor | lf.sparse.SparseMatrix;
export const converted: Tensor | lf.sparse.SparseMatrix = matrix.astype('float64');
is<'float64'>()(flags.where(double, 0).dtype);
is<'float32'>()(lf.where(flags, single, 0).dtype);

export const bytes: BufferSource[] = [double.data(), flags.data(), any[0].data(), whole.data({ dtype: 'int64' })];

interface Layer {
  w: Tensor<'float64'>;
  bias?: Tensor;
}
interface Network {
  layers: Layer[];
  head: Layer;
}
declare const network: Network;
const slopes = lf.grad((model: Network) => model.head.w.sum())(network);
lf.optimize.adam(network).step(slopes);
lf.evaluate(network, [network.head], single);
lf.explain(lf.linalg.qr(double));
void lf.toHost(network);
lf.jit((model: Network) => model.head)(network).w.sum();
is<Network>()(lf.scope(() => network));
lf.formula('2 * w')(network.head);
lf.saveNpz('layer.npz', lf.linalg.qr(double));
export function train<Model extends lf.Tensors>(model: Model): void {
  lf.optimize.sgd(model).step(model);
  lf.evaluate(model);
}
declare const labelled: { w: Tensor; name: string };
// @ts-expect-error text is not a tensor
lf.optimize.adam(labelled);
// @ts-expect-error nor is a number
lf.evaluate(1);

is<Tensor<'float64'>>()(lf.math<'float64'>`${double} + 1`);
is<Tensor>()(lf.math`${double} + 1`);
is<Tensor<'float64'>>()(lf.formula<'float64'>('x + 1')({ x: double }));

declare const like: lf.TensorLike;
double.take(whole).take(any[0]).take(like).take([0]).take(lf.arange(2)).index(flags, whole).row(whole);
any[0].bitAnd(any[1]).bitOr(whole.bitXor(1)).shiftLeft(flags.bitwiseInvert());
// @ts-expect-error a float is no index
double.take(double);
// @ts-expect-error nor in brackets
double.index(':', single);
// @ts-expect-error nor to assign at
double.at(single);
// @ts-expect-error nor for a row
lf.row(double, double);
// @ts-expect-error floats have no bits to combine
double.bitAnd(1);
// @ts-expect-error on either side
lf.bitAnd(whole, double);

is<'float64'>()(lf.tensor([[double, double.neg()]]).dtype);
lf.tensor([double.sum(), 1]).add(1);
is<[Tensor<'float64'>, Tensor<'int32'>]>()(lf.meshgrid(double, whole, { indexing: 'ij' }));
is<[Tensor<'bool'>, Tensor<'int32'>]>()(lf.broadcastArrays(flags, whole));
is<'int32'>()(lf.zerosLike(whole).dtype);
is<'int32'>()(whole.clamp(0).diff().uniqueCounts().values.mT.dtype);
is<'float64'>()(whole.average({ weights: double }).dtype);
is<'float64'>()(double.gradient(0.1, { axis: 0 }).cov().trapezoid().dtype);
is<bigint>()(lf.iinfo('int64').max);
is<number>()(lf.iinfo(whole).max);
