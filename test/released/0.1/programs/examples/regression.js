// node examples/regression.js [FILE.dat]: fits a linear regression of NIST's Statistical Reference Datasets, and prints
// the coefficients beside the certified ones.
import * as lf from 'linfuse';
import { readProblem, wampler1 } from './regression/nist.js';

const { name, design, y, certified } = process.argv[2] ? readProblem(process.argv[2]) : wampler1();
const { x, residuals, rank } = lf.linalg.lstsq(lf.tensor(design, { dtype: 'float64' }), y);

await lf.toHost(x, residuals, rank);
console.log(`${name}: ${y.length} observations, rank ${rank.item()}, residual sum of squares ${residuals.item()}`);
certified.forEach(({ label, value }, i) =>
  console.log(`${label} = ${x.get(i).toExponential(14)}, certified ${value.toExponential(14)}`),
);
