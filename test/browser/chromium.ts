// One Chromium for all the browser's tests. Where there is none they are skipped, unless REQUIRE_BROWSER is set.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { type Test, suite } from 'uvu';
import * as assert from 'uvu/assert';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const pageBackends = ['cpu', 'webgl', 'webgpu'].filter(
  (backend) => !process.env.TEST_BACKENDS || process.env.TEST_BACKENDS.split(',').includes(backend),
);

const executablePath = process.env.TEST_CHROMIUM ?? '/usr/bin/chromium';
// Both GPU interfaces run on SwiftShader, so the tests are the same on every machine.
const args = [
  '--use-angle=swiftshader',
  '--enable-unsafe-swiftshader',
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
];

let launched: Promise<Browser> | undefined;

/** Whether something that the tests need is there. If not, this says so, or fails where it is required. */
export function isPresent(tests: Test, path: string, remedy: string): boolean {
  if (existsSync(path)) return true;
  const notice = `${path} is absent: ${remedy}`;
  if (process.env.REQUIRE_BROWSER) tests('what REQUIRE_BROWSER asks for is there', () => assert.unreachable(notice));
  else console.log(`skipped: tests in a browser, since ${notice}`);
  return false;
}

/** Runs a suite that needs Chromium. `scratch` is a folder that lasts as long as it does. */
export function inChromium(title: string, define: (test: Test, scratch: string) => void): void {
  const tests = suite(title);
  if (isPresent(tests, executablePath, 'install Chromium, or name it in TEST_CHROMIUM')) {
    const scratch = mkdtempSync(join(tmpdir(), 'linfuse-browser-'));
    define(tests, scratch);
    tests.after(async () => {
      const browser = launched;
      launched = undefined;
      rmSync(scratch, { recursive: true, force: true });
      await (await browser)?.close();
    });
  }
  tests.run();
}

export interface Visit {
  readonly page: Page;
  /** The address of each request so far, from workers too. */
  readonly requests: string[];
  /** Uncaught errors, and what the console showed as an error or a warning. */
  readonly complaints: string[];
}

/** Gives `work` a blank page with no history. */
export async function withPage<T>(work: (visit: Visit) => Promise<T>, options?: BrowserContextOptions): Promise<T> {
  // Playwright would keep this process alive through a SIGTERM. Chromium ends by itself when its pipe closes.
  const settings = { executablePath, args, handleSIGTERM: false };
  launched ??= import('playwright-core').then(({ chromium }) => chromium.launch(settings));
  const context = await (await launched).newContext(options);
  try {
    context.setDefaultTimeout(120_000);
    const visit: Visit = { page: await context.newPage(), requests: [], complaints: [] };
    context.on('request', (request) => visit.requests.push(request.url()));
    visit.page.on('pageerror', (error) => visit.complaints.push(error.stack ?? error.message));
    visit.page.on('console', (message) => {
      // Chromium remarks on every read from a WebGL texture, and asks for an icon that no test page has.
      if (/GPU stall due to ReadPixels/.test(message.text()) || message.location().url.endsWith('/favicon.ico')) return;
      if (['error', 'warning'].includes(message.type())) visit.complaints.push(message.text());
    });
    return await work(visit);
  } finally {
    await context.close();
  }
}
