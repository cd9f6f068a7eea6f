// Parameters change how a kernel is written, and never what it gives.
import * as assert from 'uvu/assert';
import type { Device } from '../../src/backends/device.ts';
import type { FloatType } from '../../src/core/dtype.ts';
import * as lf from '../../src/index.ts';
import { type Parameters, type TunedTemplate, tunedTemplates } from '../../src/tuner/case.ts';
import { testDevices } from '../support/backends.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { randomParameters } from '../support/random-parameters.ts';
import { seeded } from '../support/seeded.ts';

type Matrix = number[][];
interface Example {
  /** Awkward sizes to draw from, as rows and columns, and for a product the columns of the result. */
  readonly sizes: readonly (readonly number[])[];
  build(x: lf.Tensor, y: lf.Tensor): lf.Tensor;
  expected(x: Matrix, y: Matrix): number[];
}

const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0);
const columnsOf = (x: Matrix): Matrix => x[0].map((_, j) => x.map((row) => row[j]));

// prettier-ignore
const examples: Record<TunedTemplate, Example> = {
  elementwise: {
    sizes: [[67, 36], [1, 24657], [143, 5], [3, 1], [129, 127]],
    build: (x) => x.mul(x.slice(0)).add(1),
    expected: (x) => x.flatMap((row) => row.map((value, j) => value * x[0][j] + 1)),
  },
  reduce: {
    sizes: [[5, 4100], [1, 70001], [143, 124], [1031, 19], [7, 4097]],
    build: (x) => x.sum(1).add(x.max(1)),
    expected: (x) => x.map((row) => sum(row) + row.reduce((a, b) => Math.max(a, b))),
  },
  columns: {
    sizes: [[1031, 36], [4097, 17], [143, 124], [19, 1031]],
    build: (x) => x.sum(0),
    expected: (x) => columnsOf(x).map(sum),
  },
  rows: {
    sizes: [[37, 1028], [143, 19], [5, 4097], [300, 124]],
    build: (x) => x.sub(x.sum(1).expandDims(1)),
    expected: (x) => x.flatMap((row) => { const total = sum(row); return row.map((value) => value - total); }),
  },
  transpose: {
    sizes: [[143, 124], [33, 1031], [257, 129], [260, 132]],
    build: (x) => x.T.add(1),
    expected: (x) => columnsOf(x).flatMap((row) => row.map((value) => value + 1)),
  },
  sparse: {
    sizes: [[143, 5], [1031, 7], [4097, 3], [333, 19]],
    build: (x) => {
      const [rows, width] = x.shape;
      const places = [...Array(x.size).keys()];
      const columns = places.map((at) => Math.floor(at / width) + (at % width));
      const band = lf.sparse.fromTriplets(places.map((at) => Math.floor(at / width)), columns, x.data(), { format: 'ell' });
      return band.matmul([...Array(rows + width - 1).keys()]);
    },
    expected: (x) => x.map((row, i) => sum(row.map((value, j) => value * (i + j)))),
  },
  matmul: {
    sizes: [[143, 124, 184], [33, 1031, 17], [65, 7, 129], [16, 4097, 20], [131, 67, 35]],
    build: (x, y) => x.matmul(y).add(1),
    expected: (x, y) => { const columns = columnsOf(y); return x.flatMap((row) => columns.map((column) => sum(row.map((value, k) => value * column[k])) + 1)); },
  },
};

/** Runs an example on small integers, which add up exactly in any order, and gives its plan. */
async function run(
  template: TunedTemplate,
  size: readonly number[],
  dtype: FloatType,
  seed: number,
  row?: Parameters,
): Promise<lf.Plan> {
  const random = seeded(seed);
  const matrix = (rows: number, columns: number): Matrix =>
    Array.from({ length: rows }, () => Array.from({ length: columns }, () => Math.floor(random() * 19) - 9));
  const [x, y] = [matrix(size[0], size[1]), size[2] ? matrix(size[1], size[2]) : [[0]]];
  const forget = row && lf.database.add({ template, parameters: row });
  const { libraries } = lf.configure();
  lf.configure({ libraries: false });
  try {
    const result = examples[template].build(lf.tensor(x, { dtype }), lf.tensor(y, { dtype }));
    const plan = lf.explain(result);
    const values = (await result.toHost()).data();
    const expected = examples[template].expected(x, y);
    const i = expected.findIndex((value, j) => value !== values[j]);
    assert.is(values.length, expected.length);
    assert.ok(
      i < 0,
      `${template} ${dtype} ${size.join('×')} with ${JSON.stringify(row)}: element ${i} is ${values[i]}, not ${expected[i]}`,
    );
    return plan;
  } finally {
    forget?.();
    lf.configure({ libraries });
  }
}

onEachBackend('parameters', ({ backend, software, slowest, lacks, test }) => {
  const { device } = testDevices.find((open) => open.backend === backend) as { device: Device };
  const draws = Number(process.env.PARAMETER_DRAWS ?? (slowest ? 1 : software ? 3 : 8));
  // On webgl a texel is the only layout, so only the templates with loops have a choice.
  const templates = backend === 'webgl' ? (['reduce', 'columns', 'matmul'] as const) : tunedTemplates;

  for (const template of templates) {
    const { sizes } = examples[template];

    test(`a row for ${template} changes the kernel, and the result stays`, async () => {
      const [before] = (await run(template, sizes[0], 'float32', 1)).kernels;
      const inUse = before.parameters;
      const changes: Parameters =
        template === 'transpose'
          ? { tile: inUse.tile === 8 ? 16 : 8, groupSize: backend === 'cpu' ? 1 : 32 }
          : backend !== 'webgl'
            ? { vectorWidth: inUse.vectorWidth === 2 ? 1 : 2 }
            : template === 'matmul'
              ? { depth: inUse.depth === 8 ? 4 : 8 }
              : { unroll: inUse.unroll === 2 ? 4 : 2 };
      const [after] = (await run(template, sizes[0], 'float32', 1, { ...inUse, ...changes })).kernels;
      assert.equal([before.template, after.template], [template, template]);
      assert.is(after.parametersFrom, "user's row for any device");
      for (const [name, value] of Object.entries(changes)) assert.is(after.parameters[name], value);
      assert.is.not(after.source, before.source);
    });

    test(`random valid parameters of ${template} give right answers on awkward shapes`, async () => {
      for (let seed = 1; seed <= draws; seed++) {
        const random = seeded(seed * 131 + template.length);
        const dtype = random() < 0.3 && !lacks('float64') ? 'float64' : 'float32';
        await run(template, sizes[seed % sizes.length], dtype, seed, randomParameters(template, dtype, device, random));
      }
    });
  }
});
