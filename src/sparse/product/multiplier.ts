// A matrix as its products with tensors need it: laid out in arrays that go to the device.
import { type Node, release, retain } from '../../expr/node.ts';
import { constant } from '../../expr/leaves.ts';
import { arrayNode } from '../../tensor/operands/data.ts';
import { callOnNodes } from '../../tensor/operands/primitive.ts';
import { type Csr, dtypeOf } from '../csr.ts';
import type { SparseFormat } from './format.ts';

export class Multiplier {
  readonly format: SparseFormat;
  private readonly csr: Csr;
  private readonly transposed: () => Multiplier;
  private arrays: Node[] | undefined;

  constructor(csr: Csr, format: SparseFormat | undefined, transposed: () => Multiplier) {
    this.csr = csr;
    this.format = format ?? 'csr';
    this.transposed = transposed;
  }

  times(x: Node): Node {
    const { csr } = this;
    const dtype = x.dtype === 'float64' ? x.dtype : dtypeOf(csr);
    const shape = [csr.shape[0], ...x.shape.slice(1)];
    if (csr.values.length === 0) return constant(0, dtype, shape);
    this.arrays ??= [csr.indptr, csr.indices, csr.values].map((data, i) =>
      retain(arrayNode({ shape: [data.length], dtype: i < 2 ? 'int32' : dtypeOf(csr), data })),
    );
    const width = x.shape[1];
    return callOnNodes(
      {
        name: 'sparse.matmul',
        outputs: [{ shape, dtype }],
        work: 4 * csr.values.length,
        backward: (_, __, [cotangent]) => [cotangent && this.transposed().times(cotangent)],
        body: {
          kind: 'element',
          iterations: 64,
          element: ({ k, index: [row, column], inputs: [dense, indptr, indices, values], size }) => {
            const sum = k.variable(k.literal(dtype, 0));
            k.for(indptr.get(row), indptr.get(row.add(1)), 1, (at) => {
              const place = column ? indices.get(at).mul(size('width', width)).add(column) : indices.get(at);
              sum.set(values.get(at).convert(dtype).mad(dense.get(place).convert(dtype), sum.get()));
            });
            return sum.get();
          },
        },
      },
      [x, ...this.arrays],
    )[0];
  }

  dispose(): void {
    this.arrays?.forEach(release);
    this.arrays = undefined;
  }
}
