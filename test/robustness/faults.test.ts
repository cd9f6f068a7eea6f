// A device that fails in the middle of each library's work: a typed error or the right value, and then all is well.
// FAULT_POINTS sets at how many of an operation's calls each kind of failure is tried, and FAULT_ALL=1 takes every
// operation on every back end.
import * as assert from 'uvu/assert';
import type { Device } from '../../src/backends/device.ts';
import * as lf from '../support/float32.ts';
import { withMethod } from '../scheduler/support.ts';
import { testDevices } from '../support/backends.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { assertNone } from '../support/expected.ts';
import { type Operands, type Operation, lightOperations, operandsOf, operations } from './operations.ts';

const points = Number(process.env.FAULT_POINTS ?? 2);
const methods = ['compile', 'allocate', 'upload', 'launch', 'download'] as const;
type Method = (typeof methods)[number];

async function valuesOf(result: lf.Tensor | Promise<lf.Tensor>): Promise<string> {
  return (await (await result).toHost()).data().join();
}

/** Runs `work` while a method fails from its call number `from` on, and gives the number of calls. */
async function failing(device: Device, method: Method, from: number, work: () => unknown): Promise<number> {
  let calls = 0;
  const replace =
    (original: (...args: never[]) => unknown) =>
    (...args: never[]) => {
      if (calls++ < from) return original(...args);
      throw method === 'allocate' ? new lf.OutOfMemoryError('injected') : new lf.DeviceError('injected');
    };
  await withMethod(device, method, replace as never, work);
  return calls;
}

/** The values that are seen when it fails at one point. A result that was made before the failure is read again after it. */
async function valuesAround(
  device: Device,
  method: Method,
  from: number,
  operation: Operation,
  operands: Operands,
): Promise<string[]> {
  const seen: string[] = [];
  let result: lf.Tensor | undefined;
  await failing(device, method, from, async () => {
    try {
      result = await operation(operands);
      seen.push(await valuesOf(result));
    } catch (thrown) {
      if (!(thrown instanceof lf.DeviceError || thrown instanceof lf.OutOfMemoryError)) throw thrown;
    }
  });
  if (result) seen.push(await valuesOf(result));
  return [...seen, await valuesOf(operation(operands))];
}

onEachBackend('injected faults', ({ test, backend, software, slowest }) => {
  const { device } = testDevices.find((open) => open.backend === backend)!;
  const few = slowest ? ['cumsum'] : ['cumsum', 'sort', 'fft', 'sparse product', 'jit'];
  const names = process.env.FAULT_ALL
    ? Object.keys(operations)
    : software
      ? few
      : [...Object.keys(lightOperations), 'svd', 'cg'];

  const check = async (): Promise<void> => {
    const faults: string[] = [];
    for (const name of names) {
      const operation = operations[name];
      const outcomes: [place: string, values: string[]][] = [];
      // The first trials meet kernels that are not yet compiled.
      for (const method of methods) {
        const count =
          method === 'compile'
            ? points
            : await failing(device, method, Infinity, () => valuesOf(operation(operandsOf(19))));
        const spread = Array.from({ length: points }, (_, i) =>
          Math.floor((i * (count - 1)) / Math.max(points - 1, 1)),
        );
        for (const from of count > 0 ? new Set(spread) : []) {
          const place = `${name}, with ${method} ${from} failing`;
          const values = await valuesAround(device, method, from, operation, operandsOf(19)).catch((error: Error) => [
            `${error.stack}`,
          ]);
          outcomes.push([place, values]);
        }
      }
      const right = await valuesOf(operation(operandsOf(19)));
      for (const [place, values] of outcomes) {
        const wrong = values.find((found) => found !== right);
        if (wrong !== undefined) faults.push(`${place}: ${wrong.slice(0, 400)}, for ${right.slice(0, 60)}`);
      }
    }
    assertNone(faults);
    assert.is(lf.currentDevice().backend, backend);
  };
  test('each operation gives its value after a failure at any point', check, 'serial');
});
