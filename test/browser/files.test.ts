// A page decodes and unpacks with other libraries than Node does.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { constants, gzipSync } from 'node:zlib';
import { build } from 'esbuild';
import * as assert from 'uvu/assert';
import { filesUnder, serve } from '../../playground/server.js';
import { browserSources } from '../../scripts/build-browser.js';
import { npy, zip } from '../io/support.ts';
import { mutations } from '../support/fuzz.ts';
import { inChromium, root, withPage } from './chromium.ts';

/** What each reader makes of `bytes` in the page, as text. */
const readers = {
  csv: 'io.parseCsv(bytes).columns.join()',
  utf8: "io.parseCsv(bytes, { encoding: 'utf-8' }).columns.join()",
  npz: "io.parseNpz(bytes, { names: ['a'] }).a.data().join()",
  mtx: "io.parseMatrixMarket(bytes, { as: 'dense', maxBytes: 2 ** 16 }).data().join()",
};
type Case = readonly [reader: keyof typeof readers, bytes: Uint8Array];

const values = Array.from({ length: 3000 }, (_, i) => (i * i) % 97);
const array = npy('|u1', `(${values.length},)`, Buffer.from(values).toString('hex'));
const matrix = `%%MatrixMarket matrix array real general\n${values.length} 1\n${values.join('\n')}\n`;

inChromium('files in a page', (test, scratch) => {
  test.before(async () => {
    const entryPoints = { io: 'src/io/index.ts' };
    const options = { bundle: true, splitting: true, format: 'esm', logLevel: 'error' } as const;
    await build({ ...options, absWorkingDir: root, entryPoints, outdir: scratch, plugins: [browserSources] });
    writeFileSync(join(scratch, 'index.html'), '<!doctype html>');
  });

  async function outcomesOf(cases: readonly Case[]): Promise<string[]> {
    const server = await serve(filesUnder(scratch));
    const given = JSON.stringify(cases.map(([reader, bytes]) => [reader, Buffer.from(bytes).toString('base64')]));
    const functions = Object.entries(readers).map(([name, code]) => `${name}: (bytes) => ${code}`);
    return withPage(async ({ page }) => {
      await page.goto(server.url);
      return page.evaluate<string[]>(`import('/io.js').then((io) => ${given}.map(([reader, text]) => {
        try {
          return { ${functions.join()} }[reader](Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)));
        } catch (thrown) {
          return String(thrown);
        }
      }))`);
    }).finally(server.close);
  }

  test('text is read in each encoding, and packed files are unpacked and checked', async () => {
    const text = 'long name €,größe\n1,2\n';
    const windows = Buffer.from(text.replace('€', '\x80'), 'latin1');
    const encoded = [Buffer.from(text), Buffer.from(text, 'utf16le'), Buffer.from(`\ufeff${text}`, 'utf16le').swap16()];
    const packings = [{}, { level: 0 }, { strategy: constants.Z_FIXED }].map((options) => gzipSync(matrix, options));
    const cases: [Case, string][] = [
      ...[...encoded, windows].map((bytes): [Case, string] => [['csv', bytes], 'long name €,größe']),
      ...packings.map((bytes): [Case, string] => [['mtx', bytes], values.join()]),
      [['utf8', windows], 'not valid utf-8'],
      [['npz', zip([{ name: 'a.npy', content: array }])], values.join()],
      [['npz', zip([{ name: 'a.npy', content: array, size: 200 }])], 'more than the size that it declares'],
      [['npz', zip([{ name: 'a.npy', content: array, crc: 1 }])], 'CRC-32'],
      [['mtx', gzipSync(matrix + '\n'.repeat(2 ** 16))], 'raise { maxBytes }'],
      [['mtx', packings[0].with(-5, packings[0].at(-5) === 0 ? 1 : 0)], 'damaged'],
    ];
    const outcomes = await outcomesOf(cases.map(([given]) => given));
    cases.forEach(([, expected], i) => assert.ok(outcomes[i].includes(expected), `${i}: ${outcomes[i]}`));
  });

  test('a damaged stream gives the right values or a ParseError', async () => {
    const cases = [
      ...Array.from(mutations(5, [gzipSync(matrix)]), (bytes): Case => ['mtx', bytes]),
      ...Array.from(mutations(6, [zip([{ name: 'a.npy', content: array }])]), (bytes): Case => ['npz', bytes]),
    ];
    for (const outcome of await outcomesOf(cases)) {
      assert.ok(outcome === values.join() || outcome.startsWith('ParseError: '), outcome.slice(0, 200));
    }
  });
});
