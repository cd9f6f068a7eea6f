// Loading a file of about 100 MB that is in the system's cache.
// Values have all their digits. The matrix comes column by column, as in the public collections.
import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fraction } from '../inputs.js';
import { isCpu } from '../peers.js';
import { target } from '../targets.js';

const linesPerWrite = 2 ** 14;
const perLine = 10;
const valueAt = (position) => (fraction(position, 0) - 0.5) * Math.PI;

/** Gives the path of a file that lasts as long as this process. */
function writeLines(name, header, count, lineAt) {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-perf-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  const file = openSync(join(folder, name), 'w');
  writeSync(file, header);
  for (let first = 0; first < count; first += linesPerWrite) {
    const length = Math.min(linesPerWrite, count - first);
    writeSync(file, Array.from({ length }, (_, i) => `${lineAt(first + i)}\n`).join(''));
  }
  closeSync(file);
  return join(folder, name);
}

const common = { dtype: 'float64', inputs: () => [], runsOn: isCpu };

const matrixMarket = {
  ...common,
  name: 'load-mtx',
  targets: target('cpu', 1, 'scipy'),
  scipy: `
    def prepare(task):
        mmread = scipy("io").mmread
        return lambda: mmread(task["file"])

    def compared(matrix):
        return xp.asarray(matrix.sum(1))`,
  sizes: { cpu: 305_000, tiny: 500 },
  file(side) {
    const header = `%%MatrixMarket matrix coordinate real general\n${side} ${side} ${side * perLine}\n`;
    return writeLines('matrix.mtx', header, side * perLine, (entry) => {
      const row = Math.floor((((entry % perLine) + fraction(entry, 1)) * side) / perLine);
      return `${row + 1} ${Math.floor(entry / perLine) + 1} ${valueAt(entry)}`;
    });
  },
  linfuse: (lf, task) => () => lf.loadMatrixMarket(task.file),
  compared: (matrix) => matrix.sum(1),
};

const csv = {
  ...common,
  name: 'load-csv',
  targets: target('cpu', 1, 'numpy'),
  numpy: `
    def prepare(task):
        return lambda: xp.loadtxt(task["file"], delimiter=",")`,
  sizes: { cpu: 510_000, tiny: 500 },
  file: (rows) =>
    writeLines('table.csv', '', rows, (row) => Array.from({ length: perLine }, (_, i) => valueAt(row * perLine + i))),
  linfuse: (lf, task) => () => lf.loadCsv(task.file).data,
};

export const files = [matrixMarket, csv];
