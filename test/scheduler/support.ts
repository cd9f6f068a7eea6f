// What the scheduler's tests share: data, counts of cost, and fresh processes.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';

export const range = (count: number): number[] => Array.from({ length: count }, (_, i) => i);
export const total = (count: number, term: (i: number) => number): number =>
  range(count).reduce((sum, i) => sum + term(i), 0);

/** Whole numbers from -4 to 4, with which sums and products are exact in any order, and a tensor of them. */
export function sample(seed: number, ...shape: number[]): [number[], lf.Tensor] {
  const draw = seeded(seed);
  const values = range(shape.reduce((size, length) => size * length)).map(() => Math.floor(9 * draw()) - 4);
  return [values, lf.tensor(Float32Array.from(values), { shape })];
}

/** Checks each element, by its flat position. */
export async function holds(x: lf.Tensor, expected: (i: number) => number, tolerance = 0): Promise<void> {
  (await x.toHost()).data().forEach((actual: number, i: number) => {
    const wanted = expected(i);
    if (actual === wanted || Math.abs(actual - wanted) <= tolerance || Object.is(actual, wanted)) return;
    assert.unreachable(`element ${i} is ${actual}, not ${wanted}`);
  });
}

/** How much each count grew during some work. */
export async function costOf(work: () => unknown): Promise<lf.Stats> {
  const before = lf.stats();
  await work();
  const cost = lf.stats();
  for (const name of Object.keys(cost) as (keyof lf.Stats)[]) cost[name] -= before[name];
  return cost;
}

export function atMost(actual: number, bound: number, what: string): void {
  assert.ok(actual <= bound, `${actual} ${what}, for at most ${bound}`);
}

export async function failureOf(work: () => unknown): Promise<Error> {
  try {
    await work();
  } catch (error) {
    return error as Error;
  }
  throw new Error('nothing was thrown');
}

export async function withMemoryLimit(memoryLimit: number, work: () => unknown): Promise<void> {
  const before = lf.configure().memoryLimit;
  lf.configure({ memoryLimit });
  try {
    await work();
  } finally {
    lf.configure({ memoryLimit: before });
  }
}

/** Runs `work` while a method of an object is replaced. */
export async function withMethod<Target extends object, Name extends keyof Target>(
  target: Target,
  name: Name,
  replace: (original: Target[Name]) => Target[Name],
  work: () => unknown,
): Promise<void> {
  const original = target[name];
  target[name] = replace((original as () => unknown).bind(target) as Target[Name]);
  try {
    await work();
  } finally {
    target[name] = original;
  }
}

/** Runs a file of `programs`, which has to end by itself with code 0 and print one JSON value and nothing else. */
export function runProgram<Report>(name: string, device?: string, ...args: string[]): Report {
  const path = fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url));
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', 'tsx', path, ...args], {
    cwd: fileURLToPath(new URL('../..', import.meta.url)),
    env: { ...process.env, LINFUSE_DEVICE: device },
    encoding: 'utf8',
    timeout: 300_000,
  });
  assert.equal({ status, stderr }, { status: 0, stderr: '' });
  return JSON.parse(stdout) as Report;
}

/** Computes a value at first need, so that several tests can share a process. */
export function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return () => (made ??= [make()])[0];
}
