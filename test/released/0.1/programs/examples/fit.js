// Fits a formula in t to noisy data made from it: node examples/fit.js ["a * exp(-b * t) + c" a=2.5 b=1.3 c=0.5]
import * as lf from 'linfuse';

const given = process.argv.slice(2);
const [text, ...settings] = given.length > 0 ? given : ['a * exp(-b * t) + c', 'a=2.5', 'b=1.3', 'c=0.5'];
const model = lf.formula(text);
const truth = Object.fromEntries(
  settings.map((setting) => setting.split('=')).map(([name, value]) => [name, Number(value)]),
);

const t = lf.linspace(0, 4, 200, { dtype: 'float64' });
const y = model({ ...truth, t }).add(lf.random.normal([200], { std: 0.02, seed: 1, dtype: 'float64' }));

const start = Object.fromEntries(Object.keys(truth).map((name) => [name, 1]));
const { x, converged, iterations } = await lf.optimize.leastSquares((p) => model({ ...p, t }).sub(y), start);

console.log(`${converged ? 'converged' : 'did not converge'} in ${iterations} steps`);
for (const [name, value] of Object.entries(x)) {
  console.log(`${name} = ${value.item().toFixed(3)} (made with ${truth[name]}), slope ${model.derivative(name)}`);
}
