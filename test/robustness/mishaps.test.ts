// A lost device, a dead worker and a full disk.
import fs from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { inTemporaryFolder, refuses } from '../io/support.ts';
import { runProgram } from '../scheduler/support.ts';
import { testDevices } from '../support/backends.ts';

const program = (name: string): string => `../../robustness/programs/${name}`;

for (const { backend, device } of testDevices) {
  // PoCL would take long to compile what the other back ends show as well.
  if (backend === 'cpu' || (backend === 'opencl' && device.description.software)) continue;
  test(`matrices, jitted functions and pending work outlive a lost ${backend} device`, () => {
    assert.equal(runProgram(program('lost-device'), backend), {
      error: 'DeviceError',
      values: [[8, 13, 15], [8, 28, 54], [4, 12, 21], [1, 2, 3], [4, 12, 23], [-8, -5, -2]], // prettier-ignore
    });
  });
}

test('a worker that dies halfway through a chunk changes no value, in kernels with atomics too', () => {
  assert.equal(runProgram(program('dead-workers'), 'cpu'), { faults: [], deaths: 6 });
});

test('a full disk is a FileError that leaves the old file, and saving works once there is room', () => {
  const [x, S] = [lf.tensor([[1, 2, 3]]), lf.sparse.eye(3)];
  const mesh = { vertices: lf.eye(3), faces: [[0, 1, 2]] };
  const savers: Record<string, (path: string) => void> = {
    'a.csv': (path) => lf.saveCsv(path, x),
    'a.npy': (path) => lf.saveNpy(path, x),
    'a.npz': (path) => lf.saveNpz(path, { x }),
    'sparse.npz': (path) => lf.saveSparseNpz(path, S),
    'a.mtx': (path) => lf.saveMatrixMarket(path, S),
    'a.mtx.gz': (path) => lf.saveMatrixMarket(path, S),
    'a.obj': (path) => lf.saveObj(path, mesh),
  };
  const full = (): never => {
    throw Object.assign(new Error('no space left on device'), { code: 'ENOSPC' });
  };
  for (const [name, save] of Object.entries(savers)) {
    for (const call of ['openSync', 'writeSync', 'fsyncSync', 'renameSync'] as const) {
      inTemporaryFolder((folder) => {
        const [path, original] = [join(folder, name), fs[call]];
        fs.writeFileSync(path, 'old');
        Object.assign(fs, { [call]: full });
        try {
          refuses(() => save(path), 'FileError', name, 'the disk is full');
        } finally {
          Object.assign(fs, { [call]: original });
        }
        assert.equal([fs.readdirSync(folder), fs.readFileSync(path, 'utf8')], [[name], 'old']);
        save(path);
        assert.is.not(fs.readFileSync(path, 'utf8'), 'old');
      });
    }
  }
});

test.run();
