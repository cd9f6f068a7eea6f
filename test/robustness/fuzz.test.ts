// Damaged text for the parsers that are no file format's. `test/io/fuzz.test.ts` has the others.
import { writeFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuDevice } from '../../src/backends/choice.ts';
import { FileError } from '../../src/core/errors.ts';
import { currentUserRows, setUserRows } from '../../src/database/lookup.ts';
import { readTunedRows } from '../../src/database/tuned-file.ts';
import * as lf from '../support/float32.ts';
import { objectionTo, tuningFor } from '../../src/scheduler/templates/parameters.ts';
import { withTunedFile } from '../database/configuration.ts';
import { mutations, survives } from '../support/fuzz.ts';

function survivesAsText(seed: number, samples: string[], telling: string, read: (text: string) => unknown): void {
  const damaged = mutations(
    seed,
    samples.map((sample) => Buffer.from(sample)),
    telling,
  );
  survives(damaged, (bytes) => read(Buffer.from(bytes).toString()));
}

/** Each new expression compiles, so only some are run. */
function sometimesRead(): (result: lf.Tensor) => void {
  let results = 0;
  return (result) => {
    assert.ok(result.shape.every((length) => Number.isInteger(length) && length >= 0));
    if (results++ % 8 === 0 && result.size < 1000) assert.is(result.data().length, result.size);
  };
}

test('a damaged formula gives a value and derivatives, or a LinfuseError', () => {
  const samples = [
    "A' @ x + 2 * sin(x) ^ -2 % 3",
    'x > 0.5 ? exp(-x / 1e3) : sum(A, axis = 1) - pi',
    'einsum("ij,j->i", A, x) * [1, 2] + slice(A, "::-1, 0")',
    'cumsum(sort(tile(x, 3))) + mean(pad(reshape(A, [4, 1]), 2))',
  ];
  const values = { x: lf.tensor([1, 2]), A: lf.eye(2) };
  const read = sometimesRead();
  survivesAsText(1, samples, '+-*/%^@\'?:()[],=<>!"xA019.e ', (text) => {
    const formula = lf.formula(text);
    read(formula(values));
    for (const name of formula.variables) formula.derivative(name)(values);
  });
});

test('damaged index text selects elements of the tensor, or gives a LinfuseError', () => {
  const x = lf.arange(60).reshape([3, 4, 5]);
  let results = 0;
  survivesAsText(2, ['1:-1, ::2', '..., -1', ':, None, 3:0:-2', '0, 1, 2', '::-1,...,:4'], ':,.-+ 0129N', (text) => {
    const part = x.slice(text);
    assert.ok(part.size <= x.size);
    if (results++ % 8 > 0) return;
    const elements = [...part.data()];
    assert.ok(new Set(elements).size === part.size && elements.every((element) => element >= 0 && element < 60));
    assert.is(x.clone().at(text).assign(-1).lt(0).sum().item(), part.size);
  });
});

test('damaged subscripts give a result or a LinfuseError', () => {
  const operands = [lf.ones([2, 3, 3]), lf.ones([3, 1])];
  const read = sometimesRead();
  const samples = ['bij,jk->bik', '...ii,i...->...', 'abc, cd', '...j,jK -> K...'];
  survivesAsText(3, samples, 'abijkK,.-> ', (text) => read(lf.einsum(text, ...operands)));
});

test('a damaged tuning file gives a warning, or rows of which only sound ones are used', () =>
  withTunedFile((path) => {
    const device = cpuDevice();
    const samples = (['elementwise', 'rows', 'matmul', 'transpose'] as const).map((template) => {
      const { parameters } = tuningFor(template, device, 'float32', 'small');
      const row = { template, backend: 'cpu', dtype: 'float32', size: 'small', parameters };
      return JSON.stringify({ version: 1, rows: [row] });
    });
    const [{ emitWarning }, before] = [process, currentUserRows()];
    let warning: string | undefined;
    process.emitWarning = (message) => void (warning = String(message));
    try {
      survivesAsText(4, samples, '0123456789012468",:{}[]-.e', (text) => {
        writeFileSync(path, text);
        warning = undefined;
        const rows = readTunedRows();
        if (warning) throw new FileError(warning, path);
        setUserRows(rows);
        for (const { template } of rows) {
          const { parameters } = tuningFor(template, device, 'float32', 'small');
          assert.is(objectionTo(template, parameters, 'float32', device.limits), undefined);
        }
        const ones = lf.tensor(new Float32Array(35 * 35).fill(1), { shape: [35, 35] });
        assert.is(ones.matmul(ones).T.add(ones).softmax().sum(1).round().sum().item(), 35);
      });
    } finally {
      process.emitWarning = emitWarning;
      setUserRows(before);
    }
  }));

test.run();
