// Seeded damage to samples, and what every parser owes it. FUZZ_ROUNDS sets the inputs of each test, and FUZZ_SEED
// picks others.
import { getHeapStatistics } from 'node:v8';
import { Script, createContext } from 'node:vm';
import * as assert from 'uvu/assert';
import { LinfuseError } from '../../src/core/errors.ts';
import { seeded } from './seeded.ts';

export const rounds = Number(process.env.FUZZ_ROUNDS ?? 1000);
const firstSeed = 1000 * Number(process.env.FUZZ_SEED ?? 0);

/** For one input of a few hundred bytes. Only a loop without end comes near the first. */
const mostMilliseconds = 30_000;
const mostBytes = 2 ** 27;
/** Watching the time starts a thread, so inputs share a watch. */
const inputsPerWatch = 50;

const extremes = [
  '0',
  '-1',
  '65536',
  '2147483647',
  '4294967296',
  '9007199254740993',
  '1e999',
  '\xff\xff\xff\xff',
  '\xff\xff\xff\x7f',
];

export function chooser(seed: number): <T>(items: ArrayLike<T>) => T {
  const random = seeded(firstSeed + seed);
  return (items) => items[Math.floor(random() * items.length)];
}

/** Samples with a few bytes changed, dropped or added. `telling` are the bytes that mean most to the format. */
export function* mutations(
  seed: number,
  samples: readonly Uint8Array[],
  telling = ',;\t| \n\r"\'#.-e019()\0\xff\x80',
): Generator<Uint8Array> {
  const random = seeded(firstSeed + seed);
  const choose = chooser(-seed);
  for (let round = 0; round < rounds; round++) {
    const bytes = [...choose(samples)];
    for (let edits = choose([1, 1, 2, 4, 12]); edits > 0; edits--) {
      const position = Math.floor(random() * bytes.length);
      const byte = random() < 0.7 ? choose(telling).charCodeAt(0) : Math.floor(random() * 256);
      const borrowed = [...choose(samples).subarray(position, position + 8)];
      const inserted = choose([[byte], [byte], [byte], [], borrowed, [...Buffer.from(choose(extremes), 'latin1')]]);
      bytes.splice(position, choose([1, 1, 1, 0, inserted.length, 8, random() < 0.2 ? Infinity : 1]), ...inserted);
    }
    yield Uint8Array.from(bytes);
  }
}

function bytesInUse(): number {
  const { used_heap_size: heap, external_memory: external } = getHeapStatistics();
  return heap + external;
}

/** Each input is read or gets one of our errors, within the caps on time and memory, and both outcomes occur. */
export function survives(inputs: Iterable<Uint8Array>, read: (bytes: Uint8Array) => unknown): void {
  const outcomes = new Set<string>();
  const rest = inputs[Symbol.iterator]();
  let current: Uint8Array | undefined;
  const readSome = (): boolean => {
    for (let i = 0; i < inputsPerWatch; i++) {
      current = rest.next().value;
      if (!current) return false;
      const before = bytesInUse();
      try {
        read(current);
        outcomes.add('read');
      } catch (thrown) {
        if (!(thrown instanceof LinfuseError)) throw thrown;
        outcomes.add('refused');
      }
      const taken = bytesInUse() - before;
      if (taken > mostBytes) throw new Error(`it took ${taken} bytes`);
    }
    return true;
  };
  const [script, context] = [new Script('readSome()'), createContext({ readSome })];
  try {
    while (script.runInContext(context, { timeout: mostMilliseconds }));
  } catch (thrown) {
    assert.unreachable(`${JSON.stringify(Buffer.from(current ?? []).toString('latin1'))}: ${(thrown as Error).stack}`);
  }
  assert.is(outcomes.size, 2);
}
