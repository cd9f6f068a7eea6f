// One suite, run with each back end pinned in turn.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { DType } from '../../src/core/dtype.ts';
import type { BackendName } from '../../src/database/identity.ts';
import * as lf from '../../src/index.ts';
import { testDevices } from './backends.ts';

/** What a test asks of a device. Only these may send work to the CPU, and only where they are lacking. */
export type Need = DType | 'scatter' | 'serial';

export interface BackendSuite {
  readonly backend: BackendName;
  /** Shading languages divide and take roots inexactly, and may flush subnormals. */
  readonly shader: boolean;
  /** A GPU interface that runs on the CPU, where each kernel takes long to compile. */
  readonly software: boolean;
  /** PoCL, which takes a third of a second for the smallest kernel. */
  readonly slowest: boolean;
  lacks(need: Need): boolean;
  /** Adds a test, which also fails if work leaves the device without need. */
  test(name: string, body: () => void | Promise<void>, ...needs: Need[]): void;
}

export function onEachBackend(title: string, define: (backendSuite: BackendSuite) => void): void {
  for (const { backend, device } of testDevices) {
    const tests = suite(`${title} on ${backend}`);
    const lacks = (need: Need): boolean =>
      need === 'serial'
        ? backend !== 'cpu'
        : need === 'scatter'
          ? backend === 'webgl'
          : !device.limits.dtypes.includes(need);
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
    define({ backend, shader, software, slowest: software && backend === 'opencl', lacks, test });
    tests.run();
  }
}
