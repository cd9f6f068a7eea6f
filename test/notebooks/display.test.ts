import { inspect } from 'node:util';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { MimeBundle } from '../../src/core/display/hosts.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';

const display = async (value: object): Promise<MimeBundle> =>
  Reflect.get(value, Symbol.for('Jupyter.display')).call(value);

/** Each row of the table, with its cells joined by bars. */
function rowsOf(html: string): string[] {
  return Array.from(html.matchAll(/<tr.*?<\/tr>/g), ([row]) =>
    Array.from(row.matchAll(/<t[hd] [^>]*>([^<]*)/g), ([, cell]) => cell.trim()).join('|'),
  );
}

const test = suite('values as HTML');

test('a small tensor is whole, under its shape and type', () => {
  const html = lf
    .tensor([
      [1, 2.5],
      [NaN, -1 / 3],
    ])
    .toHtml();
  assert.match(html, '[2, 2] float32');
  assert.equal(rowsOf(html), ['|0|1', '0|1|2.5', '1|NaN|-0.333333']);
  assert.equal(rowsOf(lf.tensor([true, false]).toHtml()), ['|0|1', '|true|false']);
  assert.equal(rowsOf(lf.complex([1, 2], [0.5, -3]).toHtml())[1], '|1 + 0.5i|2 - 3i');
  assert.equal(rowsOf(lf.arange(4).reshape([2, 1, 2]).toHtml()), ['|0|1', '0, 0|0|1', '1, 0|2|3']);
  assert.match(lf.tensor(7).toHtml(), '>7<');
});

test('an empty tensor says so, however long its other axes', async () => {
  assert.match(lf.zeros([0, 1e9]).toHtml(), 'no elements');
  assert.match((await display(lf.complex(lf.zeros([3, 0]))))['text/html'], 'no elements');
});

test('a tensor of many axes stays short', () => {
  assert.ok(rowsOf(lf.ones([9, 9, 9, 9, 9, 9, 9, 9]).toHtml()).length < 300);
});

test('a notebook shows why there is no value, and toHtml throws it', async () => {
  const x = lf.tensor([1]);
  x.dispose();
  assert.match((await display(x))['text/html'], 'was disposed');
  assert.throws(() => x.toHtml(), /toHtml: the tensor was disposed/);
  assert.throws(() => lf.tensor([1]).toElement(), /no document here.*toHtml/);
});

test('a sparse matrix shows its pattern and its first and last entries', async () => {
  const A = lf.sparse.diags([-1, 2], [-1, 0], { shape: [100_000, 100_000] });
  const html = (await display(A))['text/html'];
  assert.match(html, '[100000, 100000] float32, 199,999 entries');
  const rows = rowsOf(html);
  assert.equal([rows[1], rows[2], rows[5], rows[9]], ['0, 0|2', '1, 0|-1', '⋮|⋮', '99999, 99999|2']);
  assert.ok(html.length < 8000);
  assert.match(lf.sparse.fromDense([[0, 0]]).toHtml(), '0 entries');
});

test('a plan marks the kernel of each operation, and lists a shared one once', () => {
  const [x, w] = [lf.ones([32, 32]).cumsum(0), lf.ones([32, 32]).cumsum(1)];
  lf.evaluate(x, w);
  const hidden = x.matmul(w);
  const plan = lf.explain(hidden.matmul(hidden).sub(0.1).tanh());
  assert.equal(
    plan.tree.map(({ depth, operation, kernel, stored, sameAs }) => [depth, operation, kernel, stored, sameAs]),
    [
      [0, 'tanh', 1, true, undefined],
      [1, 'sub', 1, false, undefined],
      [2, 'matmul', 1, false, undefined],
      [3, 'matmul', 0, true, undefined],
      [4, 'input 1', undefined, false, undefined],
      [4, 'input 2', undefined, false, undefined],
      [3, 'matmul', 0, true, 3],
      [2, '0.1', undefined, false, undefined],
    ],
  );
  const html = plan.toHtml();
  const text = html.replace(/<[^>]*>/g, '').replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));
  for (const { source, parameters } of plan.kernels) {
    assert.ok(text.includes(source));
    for (const [name, value] of Object.entries(parameters)) assert.ok(text.includes(`${name} ${value}`));
  }
  assert.match(text, '   │  │  ├─ input 1');
  assert.match(inspect(plan), /^2 kernels/);
  assert.match(lf.explain(x).toHtml(), 'nothing to compute');
});

test('every kernel of a plan is in its tree, which is linear in the graph', () => {
  const x = lf.tensor([
    [4, 1],
    [1, 3],
  ]);
  let doubled = x;
  for (let i = 0; i < 7; i++) doubled = doubled.add(doubled).sin();
  assert.is(lf.explain(doubled).tree.length, 22);
  for (const result of [lf.linalg.solve(x, x.add(1), { check: false }), x.sort().cumsum(0).flatten(), lf.fft.fft(x)]) {
    const { tree, kernels } = lf.explain(result);
    assert.is(new Set(tree.flatMap(({ kernel }) => kernel ?? [])).size, kernels.length);
  }
});

test.run();

onEachBackend('values in a notebook', ({ test: onDevice, backend }) => {
  onDevice('only what is shown is fetched, whether the tensor is pending or stored', async () => {
    for (const stored of [false, true]) {
      const x = lf.arange(1e6).reshape([1000, 1000]).add(1);
      if (stored) lf.evaluate(x);
      const before = lf.stats();
      const bundle = await display(x);
      const rows = rowsOf(bundle['text/html']);
      assert.is(rows.length, 10);
      assert.equal([rows[0], rows[1]], ['|0|1|2|3|…|996|997|998|999', '0|1|2|3|4|…|997|998|999|1000']);
      assert.is(rows[9], '999|999001|999002|999003|999004|…|999997|999998|999999|1000000');
      assert.match(bundle['text/plain'].replace(/\s+/g, ''), 'tensor([[1,2,3,...,998,999,1000],[1001,');
      assert.ok(lf.stats().bytesDownloaded - before.bytesDownloaded <= 64 * BigInt64Array.BYTES_PER_ELEMENT);
      assert.ok(lf.stats().liveBytes <= before.liveBytes, 'showing it kept memory');
    }
  });

  onDevice('a figure is a snapshot that waits for its data, and then lets go of it', async () => {
    const y = lf.arange(1000).add(1);
    const expected = lf.plot.line(Array.from({ length: 1000 }, (_, i) => i + 1));
    const before = lf.stats().liveBytes;
    const figure = lf.scope(() => lf.plot.line(y));
    y.assign(0);
    if (backend === 'webgpu') assert.throws(() => figure.toSvg(), /await figure.toHost/);
    assert.is((await display(figure))['image/svg+xml'], expected.toSvg());
    assert.ok(lf.stats().liveBytes <= before, 'the figure kept its data');
  });
});
