// How the driver's results become errors, with a scripted driver: a real fault would cost the process its GPU.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Context } from '../../../src/backends/cuda/context.ts';
import type { Driver } from '../../../src/backends/cuda/driver.ts';
import { DeviceError, OutOfMemoryError } from '../../../src/core/errors.ts';

const [invalidValue, outOfMemory, illegalAddress] = [1, 2, 700];

function scripted() {
  const state = { current: 0n, faulted: 0n };
  const driver = {
    devicePrimaryCtxRetain: (handle: BigUint64Array, device: number) => ((handle[0] = BigInt(100 + device)), 0),
    ctxSetCurrent: (handle: bigint) => ((state.current = handle), 0),
    ctxSynchronize: () => (state.current === state.faulted ? illegalAddress : 0),
    drain: () => 0,
    getErrorName: () => invalidValue,
  } as unknown as Driver;
  return { state, contexts: [0, 1].map((device) => new Context(driver, device, `gpu ${device}`)) };
}

test('a refused call leaves the device working', () => {
  const [context] = scripted().contexts;
  context.enter();
  assert.throws(
    () => context.check('cuMemAlloc', outOfMemory),
    (error: Error) => error instanceof OutOfMemoryError,
  );
  assert.throws(() => context.check('cuLaunchKernel', invalidValue), /gpu 0: cuLaunchKernel gave error 1/);
  assert.is(context.lost, false);
});

test('a sticky error is reported by every later call, on that device alone', () => {
  const { state, contexts } = scripted();
  const isLoss = (error: Error) => error instanceof DeviceError && /lost, since cuMemcpyDtoH/.test(error.message);
  state.faulted = 100n;
  contexts[0].enter();
  assert.throws(() => contexts[0].check('cuMemcpyDtoH', illegalAddress), isLoss);
  assert.throws(() => contexts[0].enter(), isLoss);
  assert.throws(() => contexts[0].synchronize(), isLoss);
  contexts[1].synchronize();
  assert.is(state.current, 101n);
});

test.run();
