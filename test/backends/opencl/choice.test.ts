// OpenCL devices and kernels with other traits than PoCL's: the real driver, with some of its answers changed.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type Api, constants, statuses } from '../../../src/backends/opencl/api.ts';
import * as lf from '../../../src/index.ts';
import { holds, sample, total, withMethod } from '../../scheduler/support.ts';
import { testDevices } from '../../support/backends.ts';
import { runScript } from '../shader-kernels.ts';

const device = testDevices.find(({ backend }) => backend === 'opencl')?.device;

/** What is chosen by default and for `opencl`, where the driver's devices say that they are of these types. */
function choiceAmong(...types: number[]): unknown {
  const script = `
    import { constants, openApi } from './src/backends/opencl/api.ts';
    import { OpenclDevice } from './src/backends/opencl/device.ts';
    import { surveyDevices } from './src/backends/opencl/survey.ts';
    import { backends } from './src/backends/registry.ts';
    import * as lf from './src/index.ts';
    const [real, types] = [openApi(), [${types}]];
    const getDeviceInfo = (...given) => {
      const status = real.getDeviceInfo(...given);
      if (given[1] === constants.DEVICE_TYPE && given[3]) given[3][0] = types.shift();
      return status;
    };
    backends.opencl.adapters = () => surveyDevices({ ...real, getDeviceInfo }).map((traits) => (
      { description: traits.description, open: () => new OpenclDevice(real, traits) }));
    const chosen = [lf.currentDevice().backend];
    for (const name of ['opencl', 'opencl:${types.length - 1}']) chosen.push((await lf.useDevice(name), lf.currentDevice().type));
    console.log(JSON.stringify(chosen));`;
  const POCL_DEVICES = types.map(() => 'pthread').join(' ');
  const { stdout, stderr } = runScript(script, { POCL_DEVICES, DISPLAY: undefined, LINFUSE_DEVICE: undefined });
  assert.is(stderr, '');
  return JSON.parse(stdout);
}

/** Runs `work` on the device, while its compiler holds every new kernel to groups of `limit`. */
async function withKernelLimit(limit: number, work: () => Promise<void>): Promise<void> {
  const { api } = Reflect.get(device as object, 'queue') as { api: Api };
  const answer: Api['getKernelWorkGroupInfo'] = (...given) => {
    assert.is(given[2], constants.KERNEL_WORK_GROUP_SIZE);
    (given[4] as BigUint64Array)[0] = BigInt(limit);
    return statuses.SUCCESS;
  };
  await lf.useDevice('opencl');
  try {
    await withMethod(api, 'getKernelWorkGroupInfo', () => answer, work);
  } finally {
    await lf.useDevice('auto');
  }
}

if (device?.description.name.startsWith('pthread')) {
  test('an accelerator is used only when it is named', () => {
    // CL_DEVICE_TYPE_CPU, _GPU and _ACCELERATOR.
    const [cpu, gpu, accelerator] = [2, 4, 8];
    assert.equal(choiceAmong(accelerator, cpu), ['cpu', 'cpu', 'accelerator']);
    assert.equal(choiceAmong(accelerator, gpu), ['opencl', 'gpu', 'accelerator']);
  });
}

if (device?.limits.kernelsLimitGroups) {
  const n = 43;
  for (const [limit, rounded] of [
    [12, lf.floor],
    [1, lf.round],
  ] as const) {
    test(`kernels that the compiler holds to groups of ${limit} run in smaller groups`, () =>
      withKernelLimit(limit, async () => {
        const [a, A] = sample(1, n, n);
        const { fallbacks } = lf.stats();
        const { maxGroupSize } = device.limits;
        // No other test has these operators together, so the kernels are new.
        const squared = rounded(A.abs().neg()).matmul(A);
        await holds(squared, (i) => total(n, (k) => -Math.abs(a[i - (i % n) + k]) * a[k * n + (i % n)]));
        const { kernels } = lf.explain(rounded(A.abs().neg()).matmul(A));
        const groups = kernels.flatMap(({ source }) => [...source.matchAll(/reqd_work_group_size\((\d+)/g)]);
        assert.ok(groups.length > 0 && groups.every(([, size]) => Number(size) <= limit), String(groups));
        const sums = lf.jit((x: lf.Tensor) => rounded(x.ceil().abs()).neg().sum(1));
        await holds(sums(A), (row) => total(n, (k) => -Math.abs(a[row * n + k])));
        assert.equal([lf.stats().fallbacks, device.limits.maxGroupSize], [fallbacks, maxGroupSize]);
      }));
  }
}

test.run();
