// Cells on Observable's own runtime and inspector, in Chromium.
import { join } from 'node:path';
import { build } from 'esbuild';
import * as assert from 'uvu/assert';
import { inChromium, isPresent, root, withPage } from '../browser/chromium.ts';

const packages = join(root, 'tools/kernels');
const title = '<img src=x> & $a$';
const notebook = `
  import { Inspector } from '@observablehq/inspector';
  import { Runtime } from '@observablehq/runtime';
  import * as lf from '../../dist/index.js';

  const main = new Runtime().module();
  const observer = Inspector.into(document.body);
  main.variable().define('x', () => lf.tensor([[1, 2], [3, 4]]));
  for (const cell of [
    (x) => x.matmul(x).toElement(),
    (x) => lf.sparse.fromDense(x).toElement(),
    (x) => lf.explain(x.exp().sum()).toElement(),
    (x) => lf.plot.line(x, { title: ${JSON.stringify(title)} }).toElement(),
  ]) main.variable(observer()).define(['x'], cell);
  globalThis.redefine = () => main.redefine('x', () => lf.tensor([[5, 6], [7, 8]]));
  globalThis.svg = lf.plot.heatmap(lf.eye(30), { title: ${JSON.stringify(`${title}\u0001`)} }).toSvg();`;

inChromium('Observable', (test) => {
  const remedy = 'run npm ci --ignore-scripts --prefix tools/kernels';
  if (!isPresent(test, join(packages, 'node_modules/@observablehq/runtime'), remedy)) return;

  test("cells show in the page's colour, follow their inputs, and keep titles as text", async () => {
    const stdin = { contents: notebook, resolveDir: packages };
    const { outputFiles } = await build({
      stdin,
      bundle: true,
      write: false,
      format: 'esm',
      external: ['./gpu-js.js'],
    });
    await withPage(async ({ page, complaints }) => {
      await page.setContent('<body style="background:#111;color:rgb(238, 238, 238)">');
      await page.addScriptTag({ content: outputFiles[0].text, type: 'module' });
      await page.waitForSelector('.linfuse-figure');
      assert.equal(await page.locator('.linfuse-tensor td').allTextContents(), ['7', '10', '15', '22']);
      assert.match(await page.innerText('.linfuse-sparse'), '4 entries');
      assert.match(await page.innerText('.linfuse-plan'), 'sum over axes 0, 1');
      const heading = page.locator('.linfuse-figure text').first();
      assert.is(await heading.textContent(), title);
      assert.is(await heading.evaluate((text) => getComputedStyle(text).fill), 'rgb(238, 238, 238)');

      await page.evaluate('redefine()');
      await page.waitForSelector('.linfuse-tensor td:text-is("106")');
      assert.is(await page.locator('.linfuse-tensor').count(), 1);
      const faults =
        "new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('parsererror, img').length";
      assert.is(await page.evaluate(faults), 0);
      assert.equal(complaints, []);
    });
  });
});
