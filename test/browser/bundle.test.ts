// The built files, loaded in each way that docs/browser.md describes.
import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import * as assert from 'uvu/assert';
import { filesUnder, serve } from '../../playground/server.js';
import { buildBrowser } from '../../scripts/build-browser.js';
import * as lf from '../../src/index.ts';
import { type Visit, inChromium, isPresent, pageBackends, root, withPage } from './chromium.ts';

type Files = [address: string, path: string][];

const vite = join(root, 'tools/node_modules/vite/bin/vite.js');
/** Text that only a GPU part holds. */
const marks = { webgl: '#version 300 es', webgpu: ' did not open: ' };

function visiting<T>(
  files: Files,
  path: string,
  work: (visit: Visit, fetched: () => Buffer[]) => Promise<T>,
): Promise<T> {
  const paths = new Map(files);
  return withPage(async (visit) => {
    const server = await serve(files);
    const scripts = (): string[] =>
      visit.requests.map((url) => new URL(url).pathname).filter((name) => name.endsWith('.js'));
    try {
      await visit.page.goto(server.url + path);
      return await work(visit, () => [...new Set(scripts())].map((name) => fs.readFileSync(paths.get(name) as string)));
    } finally {
      server.close();
    }
  });
}

/** Holds a row of the manual's table to within a tenth, so that it is rewritten when a size has really changed. */
function checkSize(row: string, files: readonly Buffer[]): void {
  const line = fs
    .readFileSync(join(root, 'docs/browser.md'), 'utf8')
    .split('\n')
    .find((text) => text.startsWith(`| ${row}`));
  const stated = Array.from(line?.matchAll(/(\d+) kB/g) ?? [], ([, size]) => Number(size));
  const sizes = [files, files.map((file) => gzipSync(file))].map((list) => Buffer.concat(list).length / 1000);
  const near = sizes.every((size, i) => Math.abs(size - stated[i]) <= size / 10);
  assert.ok(near, `docs/browser.md has ${stated.join(' and ')} kB for ${row}: it is ${sizes.join(' and ')}`);
}

/** Runs the page's exercise on each back end, and sees that a GPU part comes only when its device opens. */
async function checkPage(files: Files, path: string, rowOf: Record<string, string> = {}): Promise<void> {
  await visiting(files, path, async ({ page, complaints }, fetched) => {
    const used = ['cpu', ...pageBackends.filter((backend) => backend !== 'cpu')];
    let before = 0;
    for (const [i, backend] of used.entries()) {
      assert.equal(await page.evaluate(`run('${backend}')`), { ranOn: [backend], sums: [18, 38] });
      const present = Object.entries(marks).filter(([, mark]) => fetched().some((file) => file.includes(mark)));
      assert.equal(
        present.map(([name]) => name),
        used.slice(1, i + 1),
      );
      // The size of a GPU part depends on whether the other has already brought what they share.
      if (rowOf[backend] && pageBackends.length === 3) checkSize(rowOf[backend], fetched().slice(before));
      before = fetched().length;
    }
    assert.equal(complaints, []);
  });
}

inChromium('the bundle', (test, project) => {
  const installed = join(project, 'node_modules/linfuse');
  const built = join(installed, 'dist/browser');
  const site = (): Files => [...filesUnder(join(root, 'test/browser/site')), ...filesUnder(built, '/linfuse/')];

  test.before(async () => {
    fs.cpSync(join(root, 'test/browser/site'), project, { recursive: true });
    await buildBrowser(built);
    fs.copyFileSync(join(root, 'package.json'), join(installed, 'package.json'));
  });

  test('runs from a module script, under a policy that forbids eval', () =>
    checkPage(site(), '/module.html', { cpu: '`linfuse.js`', webgl: '`webgl`', webgpu: '`webgpu`' }));
  test('runs from a classic script', () => checkPage(site(), '/classic.html', { cpu: '`linfuse.classic.js`' }));
  test('runs in a module worker', () => checkPage(site(), '/workers.html?module'));
  test('runs in a classic worker', () => checkPage(site(), '/workers.html?classic'));

  test('has the names that Node has, and fetches nothing to list devices or for large work with no real GPU', () =>
    visiting(site(), '/module.html', async ({ page }, fetched) => {
      const before = fetched().length;
      assert.equal(await page.evaluate('Object.keys(lf).sort()'), Object.keys(lf).sort());
      assert.equal(await page.evaluate('[crossOriginIsolated, typeof SharedArrayBuffer]'), [false, 'undefined']);
      const devices = await page.evaluate<lf.DeviceInfo[]>('lf.devices()');
      const available = devices.filter((device) => device.available).map(({ backend }) => backend);
      assert.equal(available.sort(), ['cpu', 'webgl', 'webgpu']);
      assert.match(devices.find(({ backend }) => backend === 'cuda')?.reason ?? '', 'it needs Node');
      assert.is(await page.evaluate('lf.arange(2 ** 24).mod(2).sum().item()'), 2 ** 23);
      assert.is(fetched().length, before);
    }));

  test('starts on the CPU while the code for a real GPU is on its way, and then prefers the GPU', () =>
    visiting(site(), '/module.html', async ({ page }) => {
      await page.evaluate(`{
        const { getParameter } = WebGL2RenderingContext.prototype;
        WebGL2RenderingContext.prototype.getParameter = function (name) {
          return name === 0x9246 ? 'Apple M2' : getParameter.call(this, name); // UNMASKED_RENDERER_WEBGL
        };
      }`);
      const first = await page.evaluate('[lf.arange(2 ** 24).mod(2).sum().item(), lf.currentDevice().backend]');
      assert.equal(first, [2 ** 23, 'cpu']);
      await page.waitForFunction(
        () => 'lf' in globalThis && (globalThis.lf as typeof lf).currentDevice().backend === 'webgl',
      );
    }));

  test('moves idle values off the device, but learns to keep a large set that is in use', () =>
    visiting(site(), '/module.html', async ({ page }) => {
      const outcome = await page.evaluate(`{
        const values = Array.from({ length: 120 }, (_, i) => lf.arange(2 ** 20).mod(2).add(i));
        for (const value of values) lf.evaluate(value);
        const fits = () => lf.stats().liveBytes >= 120 * 2 ** 22;
        const fittedAtFirst = fits();
        const total = () => values.reduce((sum, value) => sum + value.max().item(), 0);
        [fittedAtFirst, total(), total(), total(), fits()];
      }`);
      assert.equal(outcome, [false, 7260, 7260, 7260, true]);
    }));

  test('says so when a GPU part is not served, and goes on with the next device', async () => {
    const files = site().filter(([address]) => !address.includes('/webgl-'));
    for (const [path, name] of [
      ['/module.html', 'lf'],
      ['/classic.html', 'linfuse'],
    ]) {
      await visiting(files, path, async ({ page }) => {
        const failure = await page.evaluate(`${name}.useDevice('webgl').catch(String)`);
        assert.match(String(failure), /^DeviceError: [^]*webgl: its code did not load .*serve the files beside/);
        assert.is(
          await page.evaluate(`${name}.useDevice(['webgl', 'cpu']).then(() => ${name}.ones([3]).sum().item())`),
          3,
        );
      });
    }
  });

  test('runs from a file with no server, where a GPU part throws the classes of the main script', () =>
    withPage(async ({ page }) => {
      const path = join(project, 'file.html');
      fs.writeFileSync(
        path,
        '<!doctype html><script src="node_modules/linfuse/dist/browser/linfuse.classic.js"></script>',
      );
      await page.goto(pathToFileURL(path).href);
      const outcome = await page.evaluate(`(async () => {
        const { GPU } = globalThis;
        const { getContext } = OffscreenCanvas.prototype;
        let context;
        OffscreenCanvas.prototype.getContext = function (...given) {
          return (context = getContext.apply(this, given));
        };
        await linfuse.useDevice('webgl');
        const sum = linfuse.arange(5).sum().item();
        context.getExtension('WEBGL_lose_context').loseContext();
        const error = await linfuse.arange(7).square().sum().toHost().catch((thrown) => thrown);
        await linfuse.useDevice('cpu');
        return [sum, globalThis.GPU === GPU, error instanceof linfuse.DeviceError, linfuse.arange(7).sum().item()];
      })()`);
      assert.equal(outcome, [10, true, true, 21]);
    }));

  test('runs through esbuild, minified, which leaves out the libraries that are not used', async () => {
    const outdir = join(project, 'esbuild');
    const options = { bundle: true, minify: true, splitting: true, format: 'esm', logLevel: 'silent' } as const;
    const { warnings } = await build({ ...options, entryPoints: [join(project, 'app.js')], outdir });
    assert.equal(warnings, []);
    fs.copyFileSync(join(project, 'index.html'), join(outdir, 'index.html'));
    await checkPage(filesUnder(outdir), '/', { cpu: 'tensors alone' });
  });

  if (!isPresent(test, vite, 'run "npm ci --prefix tools"')) return;
  test('runs through Vite, minified, in a page and in a worker', async () => {
    fs.writeFileSync(join(project, 'vite.config.mjs'), "export default { worker: { format: 'es' } };");
    const { status, stderr } = spawnSync(process.execPath, [vite, 'build'], { cwd: project, encoding: 'utf8' });
    assert.is(status, 0, stderr);
    assert.not.match(stderr, /externalized|dynamic import(?!\(\) to code-split)|eval/i, stderr);
    await checkPage(filesUnder(join(project, 'dist')), '/');
    await checkPage(filesUnder(join(project, 'dist')), '/?worker');
  });
});
