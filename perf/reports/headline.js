// The README's chart: the fused workloads and the product, with a panel for each back end and a bar for each peer.
// Bars start at 1× on a logarithmic axis, so that a loss points left and is as long as the same win.
import { bestJsPeer, counts } from '../targets.js';
import { escapeMarkup, rounded, threadsText } from './figures.js';
import { sectionsOf } from './tables.js';

const candidates = ['mad', 'black-scholes', 'distance', 'softmax', 'stencil', 'nearest', 'gemm'];
const labels = { mad: 'a*b + c', 'black-scholes': 'Black-Scholes', nearest: 'nearest centre', gemm: 'matrix product' };
const rivals = {
  cuda: { torch: 'PyTorch', 'torch-compile': 'torch.compile' },
  webgpu: { 'tfjs-webgpu': 'tfjs', 'jax-js-webgpu': 'jax-js' },
  cpu: { numpy: 'NumPy', [bestJsPeer]: 'best JS peer' },
};
const colours = ['#3b82d6', '#e07b18'];
const layout = { left: 108, panel: 264, top: 92, row: 34, bar: 12, beforeBars: 44, afterBars: 48 };

const text = (x, y, content, more = '') => `<text x="${x.toFixed(1)}" y="${y}"${more}>${escapeMarkup(content)}</text>`;

function ratioTo(over, row) {
  const medians = (row?.entries ?? [])
    .filter(({ name, ratio }) => ratio && counts(name, { over }))
    .map(({ ratio }) => ratio.median);
  return medians.length > 0 ? Math.min(...medians) : undefined;
}

/** `ratios` has a list over the workloads for each rival. */
function panelsOf(report, workloads) {
  const sections = sectionsOf(report);
  return Object.entries(rivals).flatMap(([backend, names]) => {
    const own = sections.filter(({ device }) => device.backend === backend && !device.software);
    const [section] = own.sort((a, b) => b.device.threads - a.device.threads);
    const rowOf = (name) => section?.chief.find(({ workload, usual }) => usual && workload === name);
    const ratios = Object.keys(names).map((over) => workloads.map((name) => ratioTo(over, rowOf(name))));
    return ratios.flat().some(Boolean) ? [{ device: section.device, names: Object.values(names), ratios }] : [];
  });
}

function drawPanel({ device, names, ratios }, left, [least, most], bottom) {
  const { panel, top, row, bar, beforeBars, afterBars } = layout;
  const xOf = (ratio) =>
    left + beforeBars + ((panel - beforeBars - afterBars) * Math.log(ratio / least)) / Math.log(most / least);
  const ticks = [0.01, 0.1, 1, 10, 100, 1000].filter((tick) => tick >= least && tick <= most);
  const grid = ticks.map(
    (tick) =>
      `<path d="M${xOf(tick).toFixed(1)} ${top - 6}V${bottom}" stroke="currentColor" opacity="${tick === 1 ? 0.8 : 0.15}"/>` +
      text(xOf(tick), bottom + 15, `${tick}×`, ' text-anchor="middle" opacity=".72"'),
  );
  const bars = ratios.flatMap((list, rival) =>
    list.map((ratio, i) => {
      if (!ratio) return '';
      const [start, end] = [xOf(1), xOf(ratio)].sort((a, b) => a - b);
      const y = top + i * row + rival * (bar + 1);
      const figure = `${ratio >= 10 ? ratio.toFixed(0) : rounded(ratio).slice(0, 4)}×`;
      return (
        `<rect x="${start.toFixed(1)}" y="${y}" width="${Math.max(1, end - start).toFixed(1)}" height="${bar}" fill="${colours[rival]}"/>` +
        (ratio < 1
          ? text(start - 4, y + 10, figure, ' font-size="11" text-anchor="end"')
          : text(end + 4, y + 10, figure, ' font-size="11"'))
      );
    }),
  );
  const keys = names.map((name, rival) => {
    const x = left + 12 + 90 * rival;
    return `<rect x="${x}" y="62" width="10" height="10" fill="${colours[rival]}"/>${text(x + 15, 71, name)}`;
  });
  const hardware =
    device.backend === 'cpu' ? `${device.name.slice(0, 16)}, ${threadsText(device)}` : device.name.slice(0, 26);
  return [text(left + 12, 52, `${device.backend}: ${hardware}`, ' font-weight="600"'), ...keys, ...grid, ...bars].join(
    '',
  );
}

/** Undefined if the report has none of these rows. It takes the viewer's colours, light or dark. */
export function headlineSvg(report) {
  const workloads = candidates.filter((name) => panelsOf(report, [name]).length > 0);
  const panels = panelsOf(report, workloads);
  if (panels.length === 0) return undefined;
  const all = panels.flatMap(({ ratios }) => ratios.flat()).filter(Boolean);
  const range = [Math.min(1, ...all), Math.max(10, ...all)];
  const { left, panel, top, row } = layout;
  const bottom = top + row * workloads.length - 4;
  const [width, height] = [left + panel * panels.length, bottom + 26];
  const title = 'How many times as fast linfuse is';
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" role="img"`,
    ` aria-label="${title}" font-family="system-ui,sans-serif" font-size="12" fill="currentColor">`,
    '<style>svg:root{color-scheme:light dark;background:Canvas}</style>',
    text(8, 22, title, ' font-size="15" font-weight="600"'),
    ...workloads.map((name, i) => text(8, top + i * row + 17, labels[name] ?? name)),
    ...panels.map((one, i) => drawPanel(one, left + i * panel, range, bottom)),
    '</svg>\n',
  ].join('');
}
