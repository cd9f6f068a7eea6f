// The example notebooks, on real kernels and against dist. A missing kernel is skipped, unless REQUIRE_KERNELS is set.
import { execFile, spawnSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';

interface Cell {
  cell_type: string;
  outputs: { output_type: string; text?: string; evalue?: string; data?: Record<string, string> }[];
}

const root = fileURLToPath(new URL('../..', import.meta.url));
const python = process.env.TEST_PYTHON ?? '/usr/bin/python3';
const kernels = ['deno', 'tslab'];

function whatIsMissing(): string | undefined {
  if (!kernels.every((kernel) => existsSync(join(root, 'tools/kernels/node_modules', kernel)))) {
    return 'the kernels are absent: run npm ci --ignore-scripts --prefix tools/kernels';
  }
  const { status } = spawnSync(python, ['-c', 'import importlib.util as u; assert u.find_spec("nbclient")']);
  return status === 0 ? undefined : `${python} has no nbclient: install it, or name another Python in TEST_PYTHON`;
}

/** A user's folder, with linfuse installed and the examples copied. */
function makeProject(): string {
  const project = mkdtempSync(join(tmpdir(), 'linfuse-notebooks-'));
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(root, join(project, 'node_modules/linfuse'));
  // tslab takes the type of `console` from here.
  symlinkSync(join(root, 'tools/kernels/node_modules/@types'), join(project, 'node_modules/@types'));
  writeFileSync(join(project, 'package.json'), '{}');
  for (const folder of ['notebooks', 'kmeans'])
    cpSync(join(root, 'examples', folder), join(project, folder), { recursive: true });
  return project;
}

/** What each code cell showed, with `extra` cells run after the notebook's own. */
async function execute(
  project: string,
  kernel: string,
  name: string,
  extra: readonly string[] = [],
): Promise<{ html: string; text: string }[]> {
  const notebook = JSON.parse(readFileSync(join(project, `notebooks/${name}.ipynb`), 'utf8'));
  const blank = { cell_type: 'code', execution_count: null, metadata: {}, outputs: [] };
  notebook.cells.push(...extra.map((source, i) => ({ ...blank, id: `extra-${i}`, source })));
  const path = join(project, `notebooks/${name}-${kernel}.ipynb`);
  writeFileSync(path, JSON.stringify(notebook));
  const env = { ...process.env, LINFUSE_DEVICE: 'cpu' };
  const command = [join(root, 'tools/kernels/execute.py'), kernel, path];
  const { stdout } = await promisify(execFile)(python, command, { env, maxBuffer: 2 ** 26 });
  const cells: Cell[] = JSON.parse(stdout).cells;
  return cells
    .filter(({ cell_type }) => cell_type === 'code')
    .map(({ outputs }) => ({
      html: outputs.map(({ data }) => data?.['text/html'] ?? '').join(''),
      text: outputs
        .map(({ text, evalue }) => text ?? evalue ?? '')
        .join('')
        .trim(),
    }));
}

/** For each cell, the kind of output and a part of it. The penguins' figures are NumPy's, and the error is SciPy's. */
const expected: Record<string, [kind: string, part: RegExp][]> = {
  tour: [
    ['tensor', />6<.*>12<.*>12<.*>26</],
    ['tensor', /\[20000, 20000\] int64.*>400000000</],
    ['plan', /1 kernel<.*sqrt.*sum over axis 1/],
    ['figure', /Distance from/],
    ['figure', />wave<.*>slope</],
    ['tensor', /10 \+ 0i.*-2 \+ 2i/],
  ],
  'data-analysis': [
    ['tensor', /\[342, 4\] float64/],
    ['figure', /Adelie.*Chinstrap|Chinstrap.*Adelie/],
    ['figure', />0\.871</],
    ['tensor', />0\.688439</],
    ['figure', /(<circle [^>]*r="3"[^>]*>){342}/],
    ['tensor', />49\.6856<.*>-5780\.83</],
  ],
  'sparse-pde': [
    ['sparse', /20,224 entries/],
    ['figure', /192 × 192, 826 nonzeros/],
    ['figure', />jacobi<.*>ichol<.*>amg</],
    ['figure', /data:image\/png/],
    ['tensor', />0\.0930\d*</],
    ['plan', /1 kernel</],
  ],
};

const repeats = 6;

/** Cells that log, then one that runs again and again, and then one that counts the arrays that are still held. */
function extraCells(kernel: string): string[] {
  // Deno's kernel never lets go of a cell's value, so there a large tensor is shown by a call.
  const show = kernel === 'deno' ? 'await Deno.jupyter.display(field); 0' : 'field';
  const repeated = `const field = lf.arange(2 ** 20).add(1);
    const figure = lf.plot.line(field.slice('::1000'));
    lf.evaluate(field);
    arrays.push(new WeakRef((field as any).node.value));
    figures.push(figure, lf.explain(field.add(1)));
    ${show}`;
  return [
    `const arrays: WeakRef<object>[] = [], figures: unknown[] = [];
    console.log('a is', a, [a]); console.log(a); ({ inside: a })`,
    ...Array<string>(repeats).fill(repeated),
    `(process as any).getBuiltinModule('v8').setFlagsFromString('--expose-gc');
    (process as any).getBuiltinModule('vm').runInNewContext('gc')();
    console.log(arrays.filter((array) => array.deref()).length, 'of', arrays.length); 0`,
  ];
}

const test = suite('notebooks on real kernels');
const missing = whatIsMissing();
if (missing && process.env.REQUIRE_KERNELS) test('the kernels are there', () => assert.unreachable(missing));
else if (missing) console.log(`skipped: notebooks on real kernels, since ${missing}`);
else {
  let project = '';
  test.before(() => void (project = makeProject()));
  test.after(() => rmSync(project, { recursive: true, force: true }));

  for (const [name, cells] of Object.entries(expected)) {
    const more = name === 'tour';
    test(`${name} shows every cell${more ? '; logging stays text, and running a cell again leaks nothing' : ''}`, async () => {
      const extra = (kernel: string): string[] => (more ? extraCells(kernel) : []);
      const runs = await Promise.all(kernels.map((kernel) => execute(project, kernel, name, extra(kernel))));
      runs.forEach((shown, k) => {
        assert.is(shown.length, cells.length + extra(kernels[k]).length);
        cells.forEach(([kind, part], i) => {
          const place = `${kernels[k]}, cell ${i + 1}`;
          assert.is(shown[i].text, '', `${place} printed ${shown[i].text}`);
          assert.ok(shown[i].html.startsWith(`<div class="linfuse-${kind} `), `${place} shows no ${kind}`);
          assert.match(shown[i].html, part, `${place} lacks ${part}`);
        });
        if (!more) return;
        const [logged, ...rest] = shown.slice(cells.length);
        assert.is(logged.html, '');
        assert.match(logged.text, /^a is tensor\(\[\[1, 2\],[^]*tensor\([^]*tensor\(/, logged.text);
        for (const { html, text } of rest.slice(0, repeats)) assert.match(html, />1048576</, text);
        assert.match(rest[repeats].text, new RegExp(`^1 of ${repeats}`), `${kernels[k]} holds ${rest[repeats].text}`);
      });
    });
  }
}
test.run();
