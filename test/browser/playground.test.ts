// The playground, started by its command and used as a person would.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import * as assert from 'uvu/assert';
import { examples } from '../../playground/page/examples.js';
import { inChromium, pageBackends, root, withPage } from './chromium.ts';

const start = join(root, 'playground/start.js');
const settled = (page: Page): Promise<unknown> => page.waitForSelector('#output[aria-busy=false]');
const textOf = (page: Page, selector: string): Promise<string> => page.locator(selector).innerText();

async function enter(page: Page, formula: string, variables = ''): Promise<void> {
  await page.fill('#variables', variables);
  await page.fill('#formula', formula);
  await settled(page);
}

inChromium('the playground', (test, scratch) => {
  let server: ChildProcess;
  let url: URL;

  test.before(async () => {
    server = spawn(process.execPath, [start, '--port', '0'], { cwd: scratch, stdio: ['ignore', 'pipe', 'inherit'] });
    process.once('exit', () => server.kill());
    const [line] = await Promise.race([once(server.stdout as NodeJS.ReadableStream, 'data'), once(server, 'exit')]);
    url = new URL(/http:\S+/.exec(String(line))?.[0] ?? '');
  });
  test.after(() => void server.kill());

  const using = (work: (page: Page) => Promise<void>): Promise<void> =>
    withPage(async ({ page, complaints, requests }) => {
      await page.goto(url.href);
      await settled(page);
      await work(page);
      assert.equal(complaints, []);
      assert.ok(requests.every((address) => address.startsWith(url.href)));
    });

  test('shows the result, a plot, the tree, the kernel and its time on each device', () =>
    using(async (page) => {
      const sources: Record<string, RegExp> = { cpu: /wasm kernel/, webgl: /texelFetch/, webgpu: /@compute/ };
      await enter(page, 'a * x^2 + 1', 'x = [1, 2, 3]\n\na = sum(x)');
      for (const backend of pageBackends) {
        await page.selectOption('#device', backend);
        await settled(page);
        assert.is(await page.textContent('#error'), '');
        assert.is(await textOf(page, '#status'), `Ran on ${backend}`);
        assert.match((await page.locator('#result td').allInnerTexts()).join(' '), /\b7\.? 25\.? 55\b/);
        assert.match((await page.textContent('#plot svg')) ?? '', 'a * x^2 + 1');
        assert.match(await textOf(page, '#plan'), /1 kernel[^]*└─/);
        assert.match(await textOf(page, '#plan pre'), sources[backend]);
        assert.match(await textOf(page, '#times'), new RegExp(`kernel on ${backend}.*\\d [µm]s`));
      }
    }));

  test('runs each example, and follows the theme', () =>
    using(async (page) => {
      for (const { name } of examples) {
        await page.getByRole('button', { name }).click();
        await settled(page);
        assert.is(await page.textContent('#error'), '', name);
      }
      assert.match(await textOf(page, '#result'), '3.141');
      const isDark = async (): Promise<boolean> =>
        Number(/\d+/.exec(await page.evaluate('getComputedStyle(document.body).backgroundColor'))) < 128;
      assert.not(await isDark());
      await page.emulateMedia({ colorScheme: 'dark' });
      assert.ok(await isDark());
      await page.selectOption('#theme', 'light');
      assert.not(await isDark());
    }));

  test('shows an error with its caret, keeps text as text, and recovers', () =>
    using(async (page) => {
      await enter(page, '1 + sqr(x)', 'x = 2');
      assert.match(await textOf(page, '#error span'), /^ParseError: .*did you mean sqrt/);
      assert.is(await page.textContent('#error code'), '  1 + sqr(x)\n      ^');
      await enter(page, 'x', 'x = 2\npi = 3');
      assert.match(await textOf(page, '#error'), "line 2: pi cannot be a variable's name");
      assert.is(await page.getAttribute('#variables', 'aria-invalid'), 'true');
      await enter(page, '<b id="made">1</b>');
      assert.match(await textOf(page, '#error'), '<b id="made">');
      assert.is(await page.locator('#made').count(), 0);
      await enter(page, 'i<b&&b>i', 'i = arange(3)\nb = 1');
      assert.ok(await page.isHidden('#error'));
      assert.match((await page.textContent('#plot svg')) ?? '', 'i<b&&b>i');
      for (const formula of ['2 + 2', 'zeros([0])', 'ones([2, 3, 4])', '[1, NaN, Infinity]']) {
        await enter(page, formula);
        assert.is(await page.textContent('#error'), '', formula);
      }
    }));

  test('gives up on a formula that takes too long once another is typed', () =>
    using(async (page) => {
      await page.fill('#variables', 'A = sin(reshape(arange(8192 * 1024), [8192, 1024]))');
      await page.fill('#formula', "sum(sin(A @ A') @ cos(A @ A'))");
      await page.getByRole('button', { name: 'Run' }).click();
      await enter(page, '6 * 7');
      assert.match(await textOf(page, '#result'), '42');
    }));

  test('serves its own files alone, and only under a name of this machine', async () => {
    const statusOf = async (path: string, options = {}): Promise<number> => {
      const [response] = await once(request(url, { path, agent: false, ...options }).end(), 'response');
      return response.resume().statusCode;
    };
    assert.is(url.hostname, '127.0.0.1');
    assert.is(await statusOf('/linfuse/linfuse.js?v=1'), 200);
    for (const path of [
      '/../start.js',
      '/%2e%2e/start.js',
      '/linfuse/../index.js',
      '/package.json',
      '/%',
      '/linfuse/',
    ]) {
      assert.is(await statusOf(path), 404, path);
    }
    assert.is(await statusOf('/', { method: 'POST' }), 405);
    assert.is(await statusOf('/', { headers: { host: 'other.test' } }), 403);
  });

  test('refuses a port that is no number, or is in use', () => {
    for (const [port, message] of [
      ['http', /--port is a number/],
      [url.port, /is in use/],
    ] as const) {
      const { status, stderr } = spawnSync(process.execPath, [start, '--port', port], { encoding: 'utf8' });
      assert.is(status, 1);
      assert.match(stderr, message);
    }
  });
});
