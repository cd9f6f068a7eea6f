// The linear regressions of NIST's Statistical Reference Datasets, as a design matrix and certified coefficients.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

/** Rows are `y` and the predictors. With one predictor `Bk` multiplies its power `k`; with more, predictor `k`. */
function problem(name, rows, coefficients) {
  const term = (predictors, k) => (predictors.length === 1 ? predictors[0] ** k : [1, ...predictors][k]);
  return {
    name,
    design: rows.map(([, ...predictors]) => coefficients.map(([k]) => term(predictors, k))),
    y: rows.map(([y]) => y),
    certified: coefficients.map(([k, value]) => ({ label: `B${k}`, value })),
  };
}

/** y = 1 + x + … + x⁵ at x = 0 to 20, so every coefficient is 1. */
export function wampler1() {
  const powers = [0, 1, 2, 3, 4, 5];
  const rows = Array.from({ length: 21 }, (_, x) => [powers.reduce((sum, k) => sum + x ** k, 0), x]);
  return problem(
    'Wampler1',
    rows,
    powers.map((k) => [k, 1]),
  );
}

export function readProblem(path) {
  const text = readFileSync(path, 'utf8');
  const range = /^\s*Data\s+\(lines (\d+) to (\d+)\)/m.exec(text);
  const coefficients = [...text.matchAll(/^\s*B(\d+)\s+([-+.\d]\S*)/gm)].map(([, k, value]) => [
    Number(k),
    Number(value),
  ]);
  if (!range || coefficients.length === 0) {
    throw new Error(`${path} is not one of NIST's linear regressions: it lacks "Data (lines …)" or certified values`);
  }
  const lines = text.split('\n').slice(range[1] - 1, Number(range[2]));
  return problem(
    basename(path, '.dat'),
    lines.map((line) => line.trim().split(/\s+/).map(Number)),
    coefficients,
  );
}
