// One suite, run with each back end pinned in turn.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { DType } from '../../src/core/dtype.ts';
import type { BackendName } from '../../src/database/identity.ts';
import * as lf from '../../src/index.ts';
import { testDevices } from './backends.ts';
import { withoutRegisters } from './registers.ts';

/**
 * What a test asks of a device. Only these may send work to the CPU, and only where they are lacking. `doubles` is
 * `float64` without emulation, and `waiting` a read without an `await`.
 */
export type Need = DType | 'scatter' | 'serial' | 'doubles' | 'waiting';

export interface BackendSuite {
  readonly backend: BackendName;
  /** Shading languages divide and take roots inexactly, and may flush subnormals. */
  readonly shader: boolean;
  /** A GPU interface that runs on the CPU, where each kernel takes long to compile. */
  readonly software: boolean;
  /** PoCL, which takes a third of a second for the smallest kernel. */
  readonly slowest: boolean;
  /** A software GPU that emulates `float64`, where a kernel of that type takes five times as long to compile. */
  readonly slowDoubles: boolean;
  lacks(need: Need): boolean;
  /** Adds a test, which also fails if work leaves the device without need. */
  test(name: string, body: () => void | Promise<void>, ...needs: Need[]): void;
}

/** As `onEachBackend`, and once more on `cpu` with the kernels of large matrices for small ones too. */
export function onEachBackendAndPath(title: string, define: (backendSuite: BackendSuite) => void): void {
  onEachBackend(title, (usual) => {
    const test: BackendSuite['test'] = (name, body, ...needs) => {
      usual.test(name, body, ...needs);
      if (usual.backend === 'cpu') usual.test(`${name}, without registers`, () => withoutRegisters(body), ...needs);
    };
    define({ ...usual, test });
  });
}

export function onEachBackend(title: string, define: (backendSuite: BackendSuite) => void): void {
  for (const { backend, device } of testDevices) {
    const tests = suite(`${title} on ${backend}`);
    const lacking: Partial<Record<Need, boolean>> = {
      serial: backend !== 'cpu',
      scatter: backend === 'webgl',
      doubles: device.limits.emulated !== undefined,
      waiting: backend === 'webgpu',
    };
    const lacks = (need: Need): boolean => lacking[need] ?? !device.limits.dtypes.includes(need as DType);
    const test: BackendSuite['test'] = (name, body, ...needs) =>
      tests(name, async () => {
        await lf.useDevice(backend);
        try {
          const before = lf.stats().fallbacks;
          await body();
          if (!needs.some(lacks)) assert.is(lf.stats().fallbacks - before, 0, 'work fell back to the CPU');
        } finally {
          await lf.useDevice('auto');
        }
      });
    const shader = backend === 'webgl' || backend === 'webgpu';
    const software = backend !== 'cpu' && device.description.software;
    const [slowest, slowDoubles] = [software && backend === 'opencl', software && lacks('doubles')];
    define({ backend, shader, software, slowest, slowDoubles, lacks, test });
    tests.run();
  }
}
