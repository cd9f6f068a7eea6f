// Evaluates what the form holds, and answers with all that the page shows.
import * as lf from './linfuse/linfuse.js';

/** A page's clock is coarse, so a formula is repeated for about this many milliseconds. */
const timingSpan = 100;
const mostRepeats = 200;

/** The variables, computed and stored, so that the formula's kernels hold the formula alone. */
async function valuesOf(text) {
  const values = Object.create(null);
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    try {
      const [, name, definition] = /^\s*([^\s=]+)\s*=(?!=)\s*(.*)$/s.exec(line) ?? [];
      if (!name) throw new lf.ParseError('a variable is written as name = formula');
      if (lf.formula(name).variables[0] !== name) throw new lf.ParseError(`${name} cannot be a variable's name`);
      values[name] = lf.formula(definition)(values);
      await values[name].toHost();
    } catch (error) {
      throw Object.assign(error, { field: 'variables', message: `line ${index + 1}: ${error.message}` });
    }
  }
  return values;
}

/** A vector is drawn against the first variable of its length, and a matrix as colours. */
async function plotOf(result, values, title) {
  if (result.size < 2) return 'A plot needs two values or more.';
  const shown = result.squeeze();
  const [xLabel, x] = Object.entries(values).find(([, one]) => one.ndim === 1 && one.size === shown.size) ?? [];
  const options = { title, height: 340 };
  const figure =
    shown.ndim > 2
      ? lf.plot.histogram(shown, options)
      : shown.ndim === 2
        ? lf.plot.heatmap(shown, options)
        : lf.plot.line(x ?? lf.arange(shown.size), shown, { ...options, xLabel });
  return (await figure.toHost()).toHtml();
}

async function timesOf(compute) {
  let repeats = 0;
  const { kernels } = await lf.profile(async () => {
    const end = performance.now() + timingSpan;
    do {
      lf.scope(() => void lf.evaluate(compute()));
      await lf.synchronize();
    } while (++repeats < mostRepeats && performance.now() < end);
  });
  return kernels.map(({ template, backend, milliseconds }) => ({
    label: `${template} kernel on ${backend}, ${repeats > 1 ? `mean of ${repeats} runs` : 'one run'}`,
    milliseconds: milliseconds / repeats,
  }));
}

async function reportOf({ formula, variables, device }) {
  await lf.useDevice(device);
  const values = await valuesOf(variables);
  try {
    const start = performance.now();
    const parsed = lf.formula(formula);
    const result = parsed(values);
    const plan = lf.explain(result);
    await result.toHost();
    const first = { label: 'first run, with any compiling and reading back', milliseconds: performance.now() - start };
    return {
      times: [...(await timesOf(() => parsed(values))), first],
      ranOn: [...new Set(plan.kernels.map(({ backend }) => backend))].join(' and ') || device,
      html: { result: result.toHtml(), plan: plan.toHtml(), plot: await plotOf(result, values, formula) },
    };
  } catch (error) {
    throw Object.assign(error, { field: 'formula' });
  }
}

onmessage = ({ data }) =>
  reportOf(data).then(
    (report) => postMessage({ report }),
    ({ name, message, field }) => postMessage({ error: { message: `${name}: ${message}`, field } }),
  );

void lf.devices().then((all) => {
  postMessage({ devices: ['cpu', 'webgl', 'webgpu'].map((name) => all.find(({ backend }) => backend === name)) });
});
