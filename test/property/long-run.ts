// Many random programs, shared among processes:
//
//   npm run graphs -- --backend cpu --count 100000 [--exact | --style complex] [--from 1] [--jobs 16] [--seconds 550] [--log FILE]
//
// The log gets a line for each seed, and a run with the same log skips the seeds that passed. A process that dies or
// hangs fails its seed, and another takes its place. It runs as a bundle, which is twice as fast as under tsx.
import { type ChildProcess, fork } from 'node:child_process';
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import type { BackendName } from '../../src/database/identity.ts';
import { useDevice } from '../../src/index.ts';
import { checkSeed } from './check.ts';
import { checkExactSeed } from './exact.ts';
import { type Style, styles } from './generate.ts';

interface Outcome {
  readonly seed: number;
  readonly fault?: string;
}

const text = { type: 'string' } as const;
const { values } = parseArgs({
  options: {
    backend: text,
    count: text,
    from: text,
    jobs: text,
    seconds: text,
    log: text,
    style: text,
    exact: { type: 'boolean' },
  },
});
const backend = (values.backend ?? 'cpu') as BackendName;
if (values.style && !Object.hasOwn(styles, values.style))
  throw new Error(`--style is one of ${Object.keys(styles).join(', ')}`);
const mostMillisecondsOfASeed = 600_000;

function wholeOption(name: Exclude<keyof typeof values, 'exact'>, usual: number): number {
  const value = Number(values[name] ?? usual);
  if (Number.isInteger(value) && value >= 1) return value;
  throw new Error(`--${name} is a whole number from 1 up, not ${values[name]}`);
}

function styleOf(seed: number): Style | 'exact' {
  if (values.exact) return 'exact';
  if (values.style) return values.style as Style;
  if (seed % 200 === 0) return 'long';
  if (seed % 8 === 7) return 'bodies';
  if (seed % 2 === 1) return 'primitives';
  return seed % 16 === 2 ? 'updating' : seed % 16 === 6 ? 'complex' : seed % 8 === 4 ? 'integers' : 'mixed';
}

async function serve(send: (message: Outcome | 'ready') => void): Promise<void> {
  await useDevice(backend);
  process.on('disconnect', () => process.exit());
  process.on('message', async (seed: number) => {
    const style = styleOf(seed);
    const check = style === 'exact' ? checkExactSeed(seed, backend) : checkSeed(seed, style, backend);
    send({ seed, fault: await check.catch((error: Error) => error.stack) });
  });
  send('ready');
}

/** A process's next message, or how it ended. */
function answerOf(child: ChildProcess): Promise<{ message?: unknown; ending?: string }> {
  return new Promise((resolve) => {
    const timer = setTimeout(() => child.kill('SIGKILL'), mostMillisecondsOfASeed);
    const finish = (answer: { message?: unknown; ending?: string }): void => {
      clearTimeout(timer);
      child.removeAllListeners('message').removeAllListeners('exit');
      resolve(answer);
    };
    child.on('message', (message) => finish({ message }));
    child.on('exit', (code, signal) => finish({ ending: `the process ended with ${signal ?? code}` }));
  });
}

async function runShare(next: () => number | undefined, report: (outcome: Outcome) => void): Promise<void> {
  let child: ChildProcess | undefined;
  for (let seed = next(); seed !== undefined; seed = next()) {
    if (!child) {
      child = fork(fileURLToPath(import.meta.url), process.argv.slice(2));
      if ((await answerOf(child)).ending) throw new Error(`${backend} could not be opened`);
    }
    child.send(seed);
    const { message, ending } = await answerOf(child);
    report(ending ? { seed, fault: ending } : (message as Outcome));
    if (ending) child = undefined;
  }
  child?.disconnect();
}

function passedBefore(log: string | undefined): Set<number> {
  const lines = log && existsSync(log) ? readFileSync(log, 'utf8') : '';
  return new Set(
    Array.from(lines.matchAll(new RegExp(`^${backend} (\\d+) passed$`, 'gm')), ([, seed]) => Number(seed)),
  );
}

async function lead(): Promise<void> {
  const [first, count, passed] = [wholeOption('from', 1), wholeOption('count', 1000), passedBefore(values.log)];
  const seeds = Array.from({ length: count }, (_, i) => first + count - 1 - i).filter((seed) => !passed.has(seed));
  const [start, skipped] = [performance.now(), count - seeds.length];
  const deadline = start + 1000 * wholeOption('seconds', 1e9);
  let [ran, failed] = [0, 0];
  const summary = (): string => {
    const rate = ((1000 * ran) / (performance.now() - start)).toFixed(1);
    return `${backend}: ${skipped + ran - failed} of ${count} passed, ${failed} failed, ${rate} a second`;
  };
  const report = ({ seed, fault }: Outcome): void => {
    if (values.log) appendFileSync(values.log, `${backend} ${seed} ${fault ? `failed: ${fault}` : 'passed'}\n`);
    if (fault) console.log(`${backend} ${seed} (${styleOf(seed)}) failed: ${fault}\n`);
    failed += fault ? 1 : 0;
    if (++ran % 5000 === 0) console.log(summary());
  };
  // Kernels that will never be met again stay out of the user's cache, and the user's tuning stays out of the run.
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-graphs-'));
  Object.assign(process.env, { LINFUSE_CACHE_DIR: folder, LINFUSE_CONFIG_DIR: join(folder, 'config') });
  process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 }));
  const next = (): number | undefined => (performance.now() < deadline ? seeds.pop() : undefined);
  await Promise.all(Array.from({ length: wholeOption('jobs', 1) }, () => runShare(next, report)));
  console.log(summary());
  process.exitCode = failed > 0 ? 1 : 0;
}

await (process.send ? serve((message) => process.send?.(message)) : lead());
