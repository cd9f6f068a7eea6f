// Runs every test/**/*.test.ts. Arguments keep the files whose path holds one of them. TEST_JOBS is the number of processes.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { sep } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';

const filters = process.argv.slice(2);
const files = readdirSync(new URL('.', import.meta.url), { recursive: true })
  .map((path) => `test/${path.replaceAll(sep, '/')}`)
  .filter((path) => path.endsWith('.test.ts'))
  .filter((path) => filters.length === 0 || filters.some((filter) => path.includes(filter)))
  .sort();
const wanted = Number(process.env.TEST_JOBS) || (filters.length > 0 ? 1 : Math.min(availableParallelism(), 4));
const jobs = Math.min(wanted, files.length);
const failures = files.length === 0 ? [`failed: no test file has ${filters.join(' or ')} in its path`] : [];
const total = { passed: 0, failed: failures.length };

/** Prints each file's output in one piece, so that processes do not interleave. */
async function runShare(share) {
  const script = fileURLToPath(new URL('run-files.js', import.meta.url));
  const child = spawn(process.execPath, [script, ...share], { stdio: ['ignore', 'pipe', 'inherit'] });
  process.on('exit', () => child.kill());
  const ended = once(child, 'close');
  let lines = [];
  let counts;
  for await (const line of createInterface({ input: child.stdout })) {
    counts = /^(\d+) passed, (\d+) failed$/.exec(line);
    if (line.startsWith('failed: ')) failures.push(line);
    else if (!counts) lines.push(line);
    if (lines.length === 0 || (jobs > 1 && !/^ {2}[\d.]+ s$/.test(line))) continue;
    console.log(lines.join('\n'));
    lines = [];
  }
  const [code, signal] = await ended;
  console.log(lines.join('\n'));
  if (!counts) failures.push(`failed: a process ended with ${signal ?? code} before its tests did`);
  total.passed += Number(counts?.[1] ?? 0);
  total.failed += Number(counts?.[2] ?? 1);
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    console.log(`\nfailed: stopped from outside by ${signal}`);
    process.exit(1);
  });
}
// Each process has a fixed share, so that a test always follows the same others.
await Promise.all(Array.from({ length: jobs }, (_, job) => runShare(files.filter((__, i) => i % jobs === job))));
console.log([...failures, `${total.passed} passed, ${total.failed} failed`].join('\n'));
process.exitCode = total.failed > 0 ? 1 : 0;
