// Runs the test files that are its arguments, in this process.
import { mkdtempSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import 'tsx';

const folder = fileURLToPath(new URL('.', import.meta.url));
const cacheFolder = mkdtempSync(join(tmpdir(), 'linfuse-test-'));
const failures = [];
let passed = 0;
let failed = 0;
let current = 'the start';
let finished = false;

function fail(place, cause) {
  failed++;
  failures.push(place);
  console.log(`\n  FAIL  ${place}\n    ${cause instanceof Error ? cause.stack : cause}\n`);
}

/** uvu queues a function for each suite, which gives what failed as text, and its counts. */
async function runFile(path) {
  const suites = [];
  globalThis.UVU_QUEUE = [suites];
  await import(pathToFileURL(join(folder, '..', path)).href);
  for (const suite of suites) {
    const [errors, succeeded, , total] = await suite();
    passed += succeeded;
    failed += total - succeeded;
    if (succeeded === total) continue;
    failures.push(path);
    console.log(`\n${errors === true ? '  FAIL  a hook of this suite threw' : errors}`);
  }
}

async function reportBackends() {
  const { absentBackends, testDevices } = await import('./support/backends.ts');
  for (const { backend, device } of testDevices) console.log(`${backend}: ${device.description.name}`);
  for (const { backend, reason } of absentBackends) console.log(`${backend} could not be opened: ${reason}`);
  for (const required of process.env.REQUIRE_BACKENDS?.split(',').filter(Boolean) ?? []) {
    if (testDevices.some(({ backend }) => backend === required)) continue;
    fail(`back end ${required}`, 'REQUIRE_BACKENDS lists it, and it is not open');
  }
}

process.env.LINFUSE_CACHE_DIR = cacheFolder;
process.env.LINFUSE_CONFIG_DIR = join(cacheFolder, 'config');
globalThis.UVU_DEFER = 1;

process.on('uncaughtException', (error) => fail(`${current}, outside any test`, error));
// The count is printed here, so that it is the last line even if a test exits or waits for ever.
process.on('exit', () => {
  if (!finished) fail(current, 'the process ended before the tests did');
  rmSync(cacheFolder, { recursive: true, force: true, maxRetries: 3 });
  const places = [...new Set(failures)].map((place) => `failed: ${place}\n`);
  writeSync(1, `${places.join('')}${passed} passed, ${failed} failed\n`);
  process.exitCode = failed > 0 ? 1 : 0;
});

for (const path of process.argv.slice(2)) {
  current = path;
  console.log(path);
  const start = performance.now();
  await runFile(path).catch((error) => fail(path, error));
  console.log(`  ${((performance.now() - start) / 1000).toFixed(1)} s\n`);
}
await reportBackends().catch((error) => fail('opening the back ends', error));
finished = true;
process.stdout.write('\n', () => process.exit());
