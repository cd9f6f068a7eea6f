// The forms of kernels that only the CPU uses, each at sizes that reach it, against plain JavaScript.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { counting, suiteOnCpu } from '../tensor/on-cpu.ts';

const test = suiteOnCpu('forms for the cpu');

function holdsEach(actual: lf.Tensor, expected: (row: number, column: number) => number, what: string): void {
  const columns = actual.shape.at(-1) as number;
  const wrong = Array.from(actual.data()).findIndex(
    (value, at) => !Object.is(value, expected(Math.floor(at / columns), at % columns)),
  );
  assert.is(wrong, -1, `${what}: element ${wrong} differs`);
}

/** Few distinct values, so that most extremes tie. */
function ties(length: number, seed: number, rare: readonly number[]): number[] {
  const next = seeded(seed);
  const values = Array.from({ length }, () => Math.floor(next() * 200) - 100);
  for (const value of rare) values[Math.floor(next() * length)] = value;
  return values;
}

test('an expression that is gathered many times over is stored first', () => {
  const x = counting(1000).astype('float64');
  lf.evaluate(x);
  const places = lf.arange(400_000).mul(7).mod(1000);
  const gathered = x.div(x.add(1)).take(places);
  assert.ok(lf.explain(gathered).kernels.some(({ outputs, reason }) => outputs[0].includes('[1000]') && reason));
  holdsEach(gathered, (_, j) => ((7 * j) % 1000) / (((7 * j) % 1000) + 1), 'gathered');
});

test('an expensive grid that several kernels read is computed once', () => {
  const [rows, columns] = [counting(300, 1), counting(200)];
  const rings = rows.square().add(columns.square()).sqrt().astype('int64');
  const results = [rings.max(), rings.max(0), rings.max(1)];
  assert.is(lf.explain(results).kernels.filter(({ source }) => source.includes('sqrt')).length, 1);
  lf.evaluate(results);
  holdsEach(results[1].astype('int32'), (_, j) => Math.floor(Math.sqrt(299 ** 2 + j ** 2)), 'the last row');
});

test('the sine and the cosine of one angle have the bits that each has alone', () => {
  const angles = [0, -0, 0.5, -2, 100, 1e5, -3e8, 1e30, Infinity, NaN, 7, 8, -9, 10, 11, 12, 13];
  for (const dtype of ['float32', 'float64'] as const) {
    const many = (): lf.Tensor => lf.tensor(Array<number[]>(64).fill(angles).flat(), { dtype });
    const x = many();
    const [cosines, sines] = [x.cos(), x.sin()];
    lf.evaluate(cosines, sines);
    const alone = [many().cos().data(), many().sin().data()];
    [cosines, sines].forEach((together, which) => holdsEach(together, (_, j) => Number(alone[which][j]), dtype));
  }
});

test('a flattened slice, transpose or repeat is walked in rows, with no division of vectors', () => {
  const [x, y] = [counting(130, 75), counting(128 * 73)];
  const cube = counting(6, 42, 42).slice(':, 1:-1, 1:-1').flatten();
  const cases: [lf.Tensor, (at: number) => number][] = [
    [x.slice('1:-1, 1:-1').flatten().add(y), (at) => 75 * (1 + Math.floor(at / 73)) + 1 + (at % 73) + at],
    [x.T.flatten().add(counting(9750)), (at) => 75 * (at % 130) + Math.floor(at / 130) + at],
    [counting(128).repeat(73, 0).add(y), (at) => Math.floor(at / 73) + at],
    [
      cube.add(counting(9600)),
      (at) => 1764 * Math.floor(at / 1600) + 42 * (Math.floor(at / 40) % 40) + (at % 40) + 43 + at,
    ],
  ];
  cases.forEach(([result, expected], i) => {
    assert.not.match(lf.explain(result).kernels[0].source, /x\d+ = quotient/);
    holdsEach(result, (_, at) => expected(at), `case ${i}`);
  });
});

test('a padded convolution that is large enough for a library is exact on whole numbers', () => {
  const [batch, channels, side, count] = [9, 4, 40, 10];
  const [pixels, taps] = [ties(batch * channels * side * side, 1, []), ties(count * channels * 9, 2, [])];
  const images = lf.tensor(pixels).reshape([batch, channels, side, side]);
  const result = lf.conv2d(images, lf.tensor(taps).reshape([count, channels, 3, 3]), { padding: 1 });
  const expected = (line: number, column: number): number => {
    const [image, filter, row] = [Math.floor(line / (count * side)), Math.floor(line / side) % count, line % side];
    let sum = 0;
    for (let tap = 0; tap < channels * 9; tap++) {
      const [channel, i, j] = [Math.floor(tap / 9), row + (Math.floor(tap / 3) % 3) - 1, column + (tap % 3) - 1];
      if (Math.min(i, j) < 0 || Math.max(i, j) >= side) continue;
      sum += taps[filter * channels * 9 + tap] * pixels[((image * channels + channel) * side + i) * side + j];
    }
    return sum;
  };
  holdsEach(result, expected, 'conv2d');
});

test('a large join, roll or padding is cut where its parts meet', () => {
  for (const [rows, columns] of [
    [44001, 3],
    [301, 457],
  ]) {
    const x = counting(rows, columns);
    const at = (row: number, column: number): number => row * columns + column;
    holdsEach(x.roll([1, -2], [0, 1]), (i, j) => at((i + rows - 1) % rows, (j + 2) % columns), 'roll');
    holdsEach(x.roll(5, 0).flip(0), (i, j) => at((2 * rows - 6 - i) % rows, j), 'a flipped roll');
    const joined = lf.concat([x, x.slice(':1').neg(), x.add(1)], 0);
    const part = (i: number, j: number): number => (i < rows ? at(i, j) : i === rows ? 0 - j : at(i - rows - 1, j) + 1);
    holdsEach(joined.slice('1::2'), (i, j) => part(2 * i + 1, j), 'every second row of a join');
    holdsEach(joined.slice('::-2'), (i, j) => part(2 * rows - 2 * i, j), 'the same backwards');
    const inside = (i: number, j: number): boolean => i >= 1 && i <= rows && j >= 1 && j <= columns;
    holdsEach(x.pad([1, 2], { value: -1 }).mul(2), (i, j) => 2 * (inside(i, j) ? at(i - 1, j - 1) : -1), 'pad');
    const sources = {
      edge: (i: number, length: number) => Math.min(Math.max(i, 0), length - 1),
      wrap: (i: number, length: number) => (i + length) % length,
      reflect: (i: number, length: number) => (i < length ? Math.abs(i) : 2 * length - 2 - i),
      symmetric: (i: number, length: number) => (i < 0 ? -1 - i : i < length ? i : 2 * length - 1 - i),
    };
    for (const [mode, from] of Object.entries(sources) as [keyof typeof sources, typeof sources.edge][])
      holdsEach(x.pad([1, 2], { mode }), (i, j) => at(from(i - 1, rows), from(j - 1, columns)), mode);
  }
});

test('thin borders stay in the kernel of their interior', () => {
  // Rows shorter and longer than one thread's piece, which end within a vector.
  for (const [rows, columns] of [
    [131, 67],
    [33, 4203],
  ]) {
    const [x, row] = [counting(rows, columns), counting(rows - 2, 1)];
    lf.evaluate(x, row);
    const at = (i: number, j: number): number => i * columns + j;
    const u = x.clone();
    u.at('1:-1, 3:-2').assign(x.slice(':-2, 5:').add(x.slice('2:, :-5')).add(row));
    assert.equal(
      lf.explain(u).kernels.map(({ launches }) => launches),
      [1],
    );
    const inside = (i: number, j: number): boolean => i >= 1 && i < rows - 1 && j >= 3 && j < columns - 2;
    holdsEach(u, (i, j) => (inside(i, j) ? at(i - 1, j + 2) + at(i + 1, j - 3) + i - 1 : at(i, j)), 'an interior');
    holdsEach(x.flatten().roll(-37), (_, j) => (j + 37) % x.size, 'a roll of one axis');
  }
});

test('arithmetic on bytes wraps, and compares what has wrapped', () => {
  const [a, b] = [7, 101].map((factor) => Uint8Array.from({ length: 1003 }, (_, i) => i * factor + (i >> 8)));
  const [x, y] = [a, b].map((values) => lf.tensor(values, { dtype: 'uint8' }));
  const [sum, difference] = [
    (j: number): number => (a[j] + b[j]) % 256,
    (j: number): number => (256 + a[j] - b[j]) % 256,
  ];
  const chosen = lf.where(x.add(y).lt(200).xor(x.sub(y).ge(y)), x.add(y).maximum(130), x.neg().bitXor(y).minimum(y));
  const choice = (j: number): number =>
    sum(j) < 200 !== difference(j) >= b[j] ? Math.max(sum(j), 130) : Math.min(((256 - a[j]) % 256) ^ b[j], b[j]);
  holdsEach(chosen, (_, j) => choice(j), 'a choice');
  holdsEach(x.astype('int32').add(y).gt(255), (_, j) => Number(a[j] + b[j] > 255), 'a sum that does not wrap');
  holdsEach(x.astype('int32').ne(263), () => 1, 'a number beyond a byte');
  const signed = lf.tensor(new Int8Array(a.buffer), { dtype: 'int8' });
  holdsEach(signed.lt(3), (_, j) => Number(a[j] < 3 || a[j] > 127), 'signed bytes');
});

test('a function of broadcast operands that several kernels read is computed once', () => {
  const [row, column] = [counting(300).div(300), counting(20, 1).div(-20)];
  lf.evaluate(row, column);
  const weights = row.mul(column).exp();
  const ratio = weights.sum(0).max().div(weights.sum(1).max());
  assert.is(lf.explain(ratio).kernels.filter(({ source }) => source.includes('exp(')).length, 1);
  assert.ok(Math.abs(ratio.item() - 20 / 300) < 1e-7);

  const again = row.mul(column).exp();
  const passes = again.sub(again.div(again.max(0)).max(1, { keepDims: true }));
  assert.match(lf.explain(passes).kernels[0].reason ?? '', /several passes/);
});

test('a transposition in registers reaches every edge, at any pitch', () => {
  for (const dtype of ['float32', 'float64'] as const) {
    for (const [rows, columns] of [
      [19, 1024],
      [517, 35],
      [131, 259],
    ]) {
      const x = counting(rows, columns).astype(dtype);
      holdsEach(x.T.add(x.reshape([columns, rows])), (i, j) => j * columns + i + i * rows + j, 'a sum');
      holdsEach(x.flip(1).T.add(1), (i, j) => j * columns + columns - i, 'a flip');
    }
  }
  const odd = counting(131, 259).mod(2).eq(1);
  lf.evaluate(odd);
  holdsEach(odd.T.astype('int32'), (i, j) => (j * 259 + i) % 2, 'bool');
});

test('a search by blocks finds the first extreme, and the first NaN', () => {
  for (const dtype of ['float32', 'float64'] as const) {
    for (const [rows, length] of [
      [24, 301],
      [1, 2 ** 17 + 21],
    ]) {
      for (const rare of [[], [NaN, NaN], [Infinity, -Infinity]]) {
        const lines = Array.from({ length: rows }, (_, row) => ties(length, row, rare));
        lines[0][length - 1] = 500;
        const x = lf.tensor(lines, { dtype });
        const first = (pick: (a: number, b: number) => number) => (_: number, row: number) => {
          const best = lines[row].reduce((a, b) => pick(a, b));
          return lines[row].findIndex((value) => Object.is(value, best));
        };
        holdsEach(x.argmax(1), first(Math.max), `argmax with ${rare}`);
        holdsEach(x.argmin(1), first(Math.min), `argmin with ${rare}`);
      }
    }
  }
  assert.is(lf.tensor(new Float32Array(999).fill(-Infinity)).argmax().item(), 0);
});

test('rows that go abreast keep apart, whatever their number and length', () => {
  for (const [dtype, rows, length] of [
    ['float32', 19, 5],
    ['float64', 18, 301],
    ['int32', 17, 67],
  ] as const) {
    const lines = Array.from({ length: rows }, (_, row) =>
      ties(length, row, dtype !== 'int32' && row % 3 ? [NaN] : []),
    );
    const x = lf.tensor(lines.flat(), { shape: [rows, length], dtype });
    const weighted = (row: number): number => lines[row].reduce((sum, value, i) => sum + value * (i % 3), 0);
    holdsEach(x.matmul(lf.arange(length).mod(3).astype(dtype)), (_, row) => weighted(row), `${dtype} product`);
    const first = (row: number): number => lines[row].findIndex((value) => Object.is(value, Math.min(...lines[row])));
    holdsEach(x.argmin(1), (_, row) => first(row), `${dtype} argmin`);
  }
});

test('a reduction of reductions takes them abreast, and finds the first of the nearest', () => {
  // The last two are work enough for their features to be written out.
  for (const [rows, count, features] of [
    [211, 7, 5],
    [411, 64, 32],
    [3001, 13, 17],
  ]) {
    const [points, centres] = [rows, count].map((length) =>
      Array.from({ length }, (_, row) => ties(features, length + row, []).map((value) => value % 2)),
    );
    const distances = points.map((point) =>
      centres.map((centre) => centre.reduce((sum, value, i) => sum + (value - point[i]) ** 2, 0)),
    );
    const squares = (): lf.Tensor => lf.tensor(points).expandDims(1).sub(centres).square().sum(2);
    holdsEach(squares().argmin(1), (_, i) => distances[i].indexOf(Math.min(...distances[i])), 'argmin');
    holdsEach(squares().sum(1), (_, i) => distances[i].reduce((a, b) => a + b), 'sum');
  }
});

test('any and all see a lone element wherever it is', () => {
  const lone = lf.eye(301).gt(0);
  assert.ok(lone.any(1).all().item());
  assert.not(lone.not().all(1).any().item());
  const x = counting(2 ** 17 + 21);
  for (const place of [-1, 0, 70001, 2 ** 17 + 20]) assert.is(x.eq(place).any().item(), place >= 0);
});

test('reductions down many rows take each element once', () => {
  for (const [rows, columns] of [
    [131, 1031],
    [4003, 35],
  ]) {
    const values = ties(rows * columns, rows, [NaN]);
    const x = lf.tensor(values, { shape: [rows, columns] });
    const column = (j: number): number[] => Array.from({ length: rows }, (_, i) => values[i * columns + j]);
    holdsEach(x.max(0), (_, j) => Math.max(...column(j)), 'max');
    const weighted = (j: number): number => column(j).reduce((sum, value, i) => sum + value * (i % 3), 0);
    holdsEach(lf.arange(rows).mod(3).astype('float32').matmul(x).add(1), (_, j) => weighted(j) + 1, 'a product');
  }
});

test('a sum that only one branch reads runs wherever that is taken, in any layout', () => {
  for (const [rows, columns] of [
    [9, 5],
    [37, 300],
    [400, 401],
    [3, 70001],
    [70001, 3],
  ]) {
    const values = ties(rows * columns, rows, []);
    const x = lf.tensor(values, { shape: [rows, columns] });
    for (const axis of [0, 1]) {
      const line = (i: number): number[] =>
        Array.from({ length: x.shape[axis] }, (_, j) => values[axis ? i * columns + j : j * columns + i]);
      const expected = (_: number, i: number): number => {
        const sum = line(i).reduce((a, b) => a + b, 0);
        return sum % 3 === 0
          ? line(i).reduce((a, b) => a + Math.abs(b), 0)
          : sum > 0
            ? sum
            : line(i).filter((a) => a > sum / 1e6).length;
      };
      const sum = x.sum(axis);
      const count = x.gt(sum.div(1e6).expandDims(axis)).sum(axis);
      holdsEach(
        lf.where(sum.mod(3).eq(0), x.abs().sum(axis), lf.where(sum.gt(0), sum, count)),
        expected,
        `${x.shape} over ${axis}`,
      );
    }
  }
});

test('topK of many keeps the order of a stable sort', () => {
  const mostlyNaN = ties(4003, 3, []).map((value, i) => (i < 3950 ? NaN : value > 0 ? Infinity : value));
  for (const values of [ties(4003, 1, [NaN, Infinity, -Infinity, NaN]), mostlyNaN]) {
    const rank = (value: number): number => (Number.isNaN(value) ? 2e3 : Math.max(Math.min(value, 1e3), -1e3));
    for (const largest of [true, false]) {
      const order = [...values.keys()].sort((a, b) => (largest ? -1 : 1) * (rank(values[a]) - rank(values[b])));
      for (const k of [7, 60])
        assert.equal(lf.tensor([values, values]).topK(k, { largest }).indices.toArray(), [
          order.slice(0, k),
          order.slice(0, k),
        ]);
    }
  }
});

test.run();
