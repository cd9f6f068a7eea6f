// Compiled by test/tensor/typings.test.ts, and never run.
import * as lf from '../../src/index.ts';

type Equal<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(
  value: Actual,
  ...mismatch: Equal<Actual, Expected> extends true ? [] : [never]
) => void;

const smoothstep = lf.defineOperator('smoothstep', (t) => t.mul(t).mul(t.mul(-2).add(3)));
is<lf.Tensor>()(smoothstep([0.5]));
is<lf.Tensor>()(smoothstep(0.5));
is<lf.Tensor>()(smoothstep(lf.tensor(0.5)));
// @ts-expect-error: it has one operand
smoothstep(1, 2);

const kernel = lf.defineKernel(
  {
    inputs: { x: 'float32' },
    outputs: { y: 'float64', counts: 'int32' },
    scalars: { n: 'int32', on: 'bool' },
    groupSize: [64],
    backward: ({ y }, { x }) => ({ x: y.mul(x) }),
  },
  (k, { x, y, counts, n, on }) => {
    const i = k.globalId(0);
    is<lf.KernelValue<'float32'>>()(smoothstep(x.get(i).mul(2).sqrt()));
    is<lf.KernelValue<'float32'>>()(i.div(n));
    is<lf.KernelValue<'int32'>>()(on.and(i.lt(n)).where(counts.atomicAdd([i, 0], 1), 0));
    is<lf.KernelValue<'float64'>>()(y.vector(i, 3).cross(y.matrix(0, 3).inverse().row(0)).length());
    is<lf.KernelValue<'uint32'>>()(k.local('uint32', [4, 4]).get(i, 1));
    is<lf.KernelValue<'int32'>>()(k.variable('int32', 0).get());
    const position = k.variable(k.vector(x.get(0), 1, 2));
    position.addAssign(k.rotation(x.vector(0, 3), 1).rotate(position.get()).mul(0.5));
    is<lf.KernelVector<'float32'>>()(k.where(on, position.get(), k.vector(0, 0, 0)));
    const z = k.variable(x.complex(i));
    z.set(z.get().square().add(k.complex(1, 2)).add(1));
    const sum = k.variable(0);
    k.for(n, (j) => sum.addAssign(x.get(j)));
    const twice = k.function((a: lf.KernelValue<'int32'>) => (k.if(on, () => k.return(a)), a.mul(2)));
    is<lf.KernelValue<'int32'>>()(twice(i));
    y.set(i, 1, sum.get().astype('float64'));
    y.set(i, position.get().astype('float64'));
    // @ts-expect-error: an input is not written
    x.set(i, 1);
    // @ts-expect-error: the types differ
    x.get(i).add(i);
    // @ts-expect-error: the types differ
    counts.set(i, x.get(i));
    // @ts-expect-error: an index is an integer
    x.get(x.get(i));
    // @ts-expect-error: a condition is a bool
    k.if(i, () => {});
    // @ts-expect-error: a variable keeps its type
    sum.set(i);
  },
);

const results = kernel({ x: lf.tensor([1]), n: 1, on: true }, { range: [64], shapes: { y: [2, 3] } });
is<lf.Tensor<'float64'>>()(results.y);
is<lf.Tensor<'int32'>>()(results.counts);
// @ts-expect-error: a scalar is missing
kernel({ x: [1], n: 1 }, { range: 1 });
// @ts-expect-error: there is no such output
kernel({ x: [1], n: 1, on: true }, { range: 1, shapes: { z: 1 } });

lf.defineKernel({ outputs: { y: 'int32' } }, (k, { y }) => y.set(k.globalId(), 1))({}, { range: 4 });
