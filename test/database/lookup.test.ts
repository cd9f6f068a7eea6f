import { readdirSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import type { DeviceLimits } from '../../src/backends/device.ts';
import { type DType, dtypes } from '../../src/core/dtype.ts';
import { identify } from '../../src/database/architectures.ts';
import * as tables from '../../src/database/built-in.ts';
import type { DeviceDescription } from '../../src/database/identity.ts';
import { builtInRows, lookup } from '../../src/database/lookup.ts';
import { type DatabaseRow, checkRow, parameterNames, sameCase } from '../../src/database/row.ts';
import * as lf from '../../src/index.ts';
import { objectionToRow } from '../../src/scheduler/database.ts';
import { tuningFor } from '../../src/scheduler/templates/parameters.ts';

const gpu = (name: string, vendor: string, architecture?: string): DeviceDescription => {
  return { backend: 'opencl', name, vendor, architecture, type: 'gpu', software: false };
};
const h100 = gpu('NVIDIA H100 80GB HBM3', 'NVIDIA Corporation', 'sm_90');
const limitsOf = (maxGroupSize: number, localBytes: number) =>
  ({ model: 'group', maxGroupSize, localBytes }) as DeviceLimits;
const marked = (mark: number, fields: Partial<DatabaseRow>): DatabaseRow => {
  return {
    template: 'placement',
    parameters: { ...Object.fromEntries(parameterNames.placement.map((name) => [name, 1])), minimumWork: mark },
    ...fields,
  };
};

/** The marks and sources of a look-up's candidates in order, seen by objecting to one more each time. */
function chain(rows: readonly DatabaseRow[], device: DeviceDescription, dtype: DType = 'float32'): [number, string][] {
  const table = tables.vendors as unknown as DatabaseRow[];
  table.push(...rows);
  const forget = lf.database.add(marked(0, { device: 'the user has this one' }));
  try {
    const found: [number, string][] = [];
    for (;;) {
      const { parameters, from } = lookup({ template: 'placement', device, dtype, size: 'large' }, ({ minimumWork }) =>
        found.some(([mark]) => mark === minimumWork) ? 'seen' : undefined,
      );
      if (from === 'any device (default)') return found;
      found.push([parameters.minimumWork, from]);
    }
  } finally {
    table.length -= rows.length;
    forget();
  }
}

test("the chain runs from the user's row to the device's type, and each gives way to the next", () => {
  const forget = lf.database.add(marked(1, {}));
  const rows = [
    marked(8, { type: 'gpu' }),
    marked(7, { vendor: 'nvidia' }),
    marked(6, { architecture: 'pascal' }),
    marked(5, { architecture: 'ada' }),
    marked(4, { device: 'NVIDIA H200', architecture: 'hopper', measuredOn: 'NVIDIA H200' }),
    marked(3, { device: 'nvidia h100 80gb hbm3' }),
    marked(2, { device: h100.name, dtype: 'float32', size: 'large', measuredOn: h100.name }),
    ...[{ vendor: 'amd' }, { architecture: 'rdna3' }, { device: 'Tesla T4' }].map((fields) => marked(99, fields)),
    ...([{ backend: 'cuda' }, { type: 'cpu' }, { dtype: 'float64' }, { size: 'small' }] as const).map((fields) =>
      marked(99, fields),
    ),
  ];
  try {
    assert.equal(chain(rows, h100), [
      [1, "user's row for any device"],
      [2, 'device nvidia h100 80gb hbm3 (measured on NVIDIA H100 80GB HBM3)'],
      [3, 'device nvidia h100 80gb hbm3 (default)'],
      [4, 'architecture hopper (measured on NVIDIA H200)'],
      [5, 'nearest architecture ada (default)'],
      [6, 'nearest architecture pascal (default)'],
      [7, 'vendor nvidia (default)'],
      [8, 'type gpu (default)'],
    ]);
  } finally {
    forget();
  }
});

test('a name that several architectures share is not taken for the same device', () => {
  const row = marked(1, { device: 'AMD Radeon Graphics', architecture: 'gcn' });
  const raphael = gpu('AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 20.1.2)', 'AMD');
  assert.equal(chain([row], raphael), [[1, 'nearest architecture gcn (default)']]);
});

test('what was measured for float32 serves integers, and not float64', () => {
  const rows = [marked(1, { dtype: 'float32', measuredOn: 'it' }), marked(2, { dtype: 'float32', vendor: 'nvidia' })];
  assert.equal(chain(rows, h100, 'int32'), [[1, 'any device (measured on it)']]);
  assert.equal(chain(rows, h100, 'float64'), []);
});

test("a row that breaks a device's limits gives way, and with none left the error says why", () => {
  const forget = lf.database.add({ template: 'transpose', parameters: { tile: 32, groupSize: 1024 } });
  const on = (limits: DeviceLimits) =>
    tuningFor('transpose', { description: gpu('?', '?'), limits }, 'float32', 'large');
  try {
    assert.is(on(limitsOf(1024, 2 ** 15)).from, "user's row for any device");
    assert.is(on(limitsOf(256, 2 ** 15)).from, 'type gpu (default)');
    assert.is(on(limitsOf(64, 2 ** 15)).from, 'any device (default)');
    assert.is(on(limitsOf(16, 2 ** 15)).from, 'small groups (default)');
    assert.throws(() => on(limitsOf(1, 0)), /no parameters of transpose suit \?: the local bytes of a tile must be/);
  } finally {
    forget();
  }
});

test("every built-in row is well formed, passes its template's check, and is the only one for its case", () => {
  const rows = builtInRows();
  rows.forEach((row, i) => {
    const text = JSON.stringify(row);
    assert.equal(checkRow('built-in', row), row);
    assert.is(objectionToRow(row), undefined, text);
    // A row for no back end in particular is for those with groups.
    if (!row.backend) assert.is(objectionToRow({ ...row, backend: 'cuda' }), undefined, text);
    assert.is(row.measuredOn !== undefined, row.device !== undefined, `only a measured row names a device: ${text}`);
    assert.is(
      rows.findIndex((other) => sameCase(row, other)),
      i,
      text,
    );
    if (!row.architecture) return;
    assert.is(identify(gpu('', row.vendor as string, row.architecture)).architecture, row.architecture, text);
  });
  assert.is(Object.keys(tables).length, readdirSync(new URL('../../src/database/rows', import.meta.url)).length);
});

test("each vendor's GPUs get a row of their own for products, and every template has one within the least limits", () => {
  const devices = [
    ...['sm_52', 'sm_61', 'sm_70', 'sm_75', 'sm_86', 'sm_89', 'sm_120'].map((name) => gpu('a GPU', 'NVIDIA', name)),
    ...['gfx803', 'gfx90a', 'gfx1030', 'gfx1201'].map((name) => gpu(name, 'Advanced Micro Devices, Inc.', name)),
    ...['AMD', 'Intel', 'Apple', 'ARM', 'QUALCOMM'].map((vendor) => gpu('a GPU', vendor)),
  ];
  for (const description of devices) {
    const { from } = tuningFor('matmul', { description, limits: limitsOf(256, 2 ** 15) }, 'float32', 'large');
    assert.match(from, /^(vendor|(nearest )?architecture) \w+ \((default|measured on .*)\)$/);
    for (const template of ['elementwise', 'reduce', 'columns', 'rows', 'transpose', 'matmul', 'sparse'] as const) {
      // These are what WebGPU promises, at the least.
      const limits = limitsOf(128, 2 ** 14 - 256);
      for (const dtype of dtypes) assert.not.throws(() => tuningFor(template, { description, limits }, dtype, 'large'));
    }
  }
});

test('database.add refuses a bad row with its cause, and changes nothing', () => {
  const parameters = { vectorWidth: 4, groupSize: 1, itemsPerThread: 1 };
  const before = lf.database.lookup({ template: 'elementwise', device: 'cpu' });
  const refusals: [object, RegExp][] = [
    [{ template: 'gemm' }, /template is one of elementwise/],
    [{ backend: 'metal' }, /backend is one of/],
    [{ size: 3 }, /size is one of small/],
    [{ devise: 'x' }, /no option "devise"/],
    [{ device: 7 }, /device is text/],
    [{ parameters: undefined }, /needs vectorWidth/],
    [{ parameters: { ...parameters, tile: 4 } }, /no option "tile"/],
    [{ parameters: { ...parameters, itemsPerThread: 1.5 } }, /itemsPerThread, a whole number, not 1.5/],
    [{ parameters: { ...parameters, vectorWidth: 3 } }, /vectorWidth must be a power of two/],
    [{ backend: 'cpu', parameters: { ...parameters, groupSize: 64 } }, /on cpu: groupSize must be 1, not 64/],
    [{ backend: 'webgl', parameters: { ...parameters, vectorWidth: 2 } }, /on webgl: vectorWidth must be 4, not 2/],
    [{ backend: 'cuda', parameters: { ...parameters, vectorWidth: 16 } }, /on cuda: vectorWidth must be .* to 4/],
  ];
  for (const [fields, cause] of refusals) {
    assert.throws(
      () => lf.database.add({ template: 'elementwise', parameters, ...fields }),
      (error: Error) => error instanceof lf.LinfuseError && cause.test(error.message),
      String(cause),
    );
  }
  assert.equal(lf.database.lookup({ template: 'elementwise', device: 'cpu' }), before);
});

test.run();
