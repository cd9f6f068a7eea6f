// Small work runs in registers, so a test on small arrays reaches the templates only if it turns those off.
import { setUsesRegisters } from '../../src/scheduler/settings.ts';

export async function withoutRegisters<Result>(work: () => Result | Promise<Result>): Promise<Result> {
  setUsesRegisters(false);
  try {
    return await work();
  } finally {
    setUsesRegisters(true);
  }
}

/** What a random program's check finds with the templates alone, or else as a user runs it. A GPU does that for one seed in three. */
export async function faultEitherWay(
  seed: number,
  backend: string,
  check: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const fault = await withoutRegisters(check);
  if (fault) return `with setUsesRegisters(false): ${fault}`;
  return backend === 'cpu' || seed % 3 === 1 ? check() : undefined;
}
