// The kernel language in the types beyond 32-bit words. The random programs of test/property draw many more cases.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { onEachBackend } from '../support/each-backend.ts';

const dataOf = async (x: lf.Tensor): Promise<(number | bigint)[]> => [...(await x.toHost()).data()];

onEachBackend('the types of kernels', ({ test }) => {
  test('narrow values wrap and round after each operation, in variables, arrays and scalars too', async () => {
    const narrow = lf.defineKernel(
      {
        inputs: { x: 'int8' },
        outputs: { wrapped: 'int32', total: 'float16', high: 'bool' },
        scalars: { by: 'int8', step: 'float16' },
      },
      (k, { x, wrapped, total, high, by, step }) => {
        const i = k.globalId(0);
        const kept = k.private('int8', 2);
        kept.set(1, x.get(i).mul(by));
        wrapped.set(i, kept.get(1).shiftRight(1).astype('int32'));
        const sum = k.variable('float16', 2046);
        k.for(4, () => sum.addAssign(step));
        total.set(i, sum.get().add(k.constant('float16', [0, 2.1, 7]).get(x.get(i))));
        high.set(i, x.get(i).bitcast('uint8').gt(127));
      },
    );
    const stored = lf.tensor([3], { dtype: 'int8' }).reshape([]);
    for (const by of [3, stored]) {
      const { wrapped, total, high } = narrow({ x: Int8Array.of(100, 1, -128), by, step: 1 }, { range: 3 });
      assert.equal(await dataOf(wrapped), [22, 1, -64]);
      // From 2048 on, a float16 has only even values.
      assert.equal(await dataOf(total), [2056, 2050, 2048]);
      assert.equal(await dataOf(high), [0, 0, 1]);
    }
  });

  test('64-bit integers keep every bit, as literals, tables, scalars and indices', async () => {
    const [prime, seeds] = [0x100000001b3n, [2n ** 64n - 1n, 0xcbf29ce484222325n]];
    const hash = lf.defineKernel(
      { inputs: { places: 'int64' }, outputs: { y: 'uint64' }, scalars: { salt: 'uint64' } },
      (k, { places, y, salt }) => {
        const seed = k.constant('uint64', seeds).get(places.get(k.globalId(0)));
        y.set(
          k.globalId(0),
          seed
            .bitXor(salt)
            .mul(prime)
            .add(2n ** 63n + 5n)
            .floorDiv(3),
        );
      },
    );
    for (const salt of [7n, 2n ** 60n + 1n]) {
      const expected = [1, 0, 1].map(
        (place) => BigInt.asUintN(64, (seeds[place] ^ salt) * prime + 2n ** 63n + 5n) / 3n,
      );
      assert.equal(await dataOf(hash({ places: [1, 1 - 2 ** 32, 2 ** 32], salt }, { range: 3 }).y), expected);
    }
  });

  test(
    'a group shares narrow and 64-bit local arrays, and vectors of bytes move whole',
    async () => {
      const swap = lf.defineKernel(
        { inputs: { pixels: 'uint8' }, outputs: { swapped: 'uint8', sums: 'int64' }, groupSize: [2] },
        (k, { pixels, swapped, sums }) => {
          const [tile, wide] = [k.local('uint8', [2, 4]), k.local('int64', 2)];
          const [i, other] = [k.localId(0), k.localId(0).bitXor(1)];
          tile.set(i, pixels.vector(i, 4).add(10));
          wide.set(i, pixels.vector(i, 4).astype('int64').sum().shiftLeft(40));
          k.barrier();
          swapped.set(i, tile.vector(other, 4));
          sums.set(i, wide.get(other));
        },
      );
      const pixels = Uint8Array.of(1, 2, 3, 4, 250, 251, 252, 253);
      const { swapped, sums } = swap({ pixels }, { range: 2, shapes: { swapped: 8 } });
      assert.equal(await dataOf(swapped), [4, 5, 6, 7, 11, 12, 13, 14]);
      assert.equal(await dataOf(sums), [1006n << 40n, 10n << 40n]);
    },
    'scatter',
  );
});
