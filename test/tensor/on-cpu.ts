// What the tests of the fluent API share: they run on cpu, and compare types, values and errors.
import { type Test, suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';

export function suiteOnCpu(title: string): Test {
  const test = suite(title);
  test.before(() => lf.useDevice('cpu'));
  test.after(() => lf.useDevice('auto'));
  return test;
}

/** Checks a tensor's values, and its type if one is given. */
export function holds(actual: lf.Tensor, values: unknown, dtype?: lf.DType): void {
  assert.equal(actual.toArray(), values);
  if (dtype) assert.is(actual.dtype, dtype);
}

/** Checks the exact class and the message of what an action throws. */
export function refuses(action: () => unknown, type: typeof lf.LinfuseError, message: RegExp): void {
  try {
    action();
  } catch (thrown) {
    assert.is((thrown as Error).constructor, type, `${action} threw ${thrown}`);
    assert.match((thrown as Error).message, message, `${action} threw ${thrown}`);
    return;
  }
  assert.unreachable(`${action} did not throw`);
}

/** A value that the types forbid, as a caller in JavaScript may pass it. */
export const wrong = (value: unknown): never => value as never;

export const int32 = (data: lf.TensorLike): lf.Tensor<'int32'> => lf.tensor(data, { dtype: 'int32' });
export const uint32 = (data: lf.TensorLike): lf.Tensor<'uint32'> => lf.tensor(data, { dtype: 'uint32' });
export const float64 = (data: lf.TensorLike): lf.Tensor<'float64'> => lf.tensor(data, { dtype: 'float64' });

/** 0, 1, 2 ... in a shape, as a tensor that can be assigned to. */
export function counting(...shape: number[]): lf.Tensor {
  return lf.tensor(lf.arange(shape.reduce((size, length) => size * length, 1)), { shape, dtype: 'int32' });
}
