import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';

/** The result in the `ConvergenceError` that some work must raise. */
export async function failureOf<Result>(
  work: () => Result | Promise<Result>,
  operation: string,
  message: RegExp,
): Promise<Result> {
  const error = await (async () => void (await work()))().catch((thrown: unknown) => thrown);
  assert.ok(error instanceof lf.ConvergenceError && error instanceof lf.LinAlgError, `${operation} gave ${error}`);
  const failure = error as lf.ConvergenceError<Result>;
  assert.ok(failure.message.startsWith(`${operation}: no convergence`), failure.message);
  assert.match(failure.message, message);
  return failure.result;
}
