// A plan as HTML: the statement tree, tinted by kernel, and then each kernel.
import { colorOf, counted, escapeText, faint, heading, monospace, outputBlock, rule } from '../core/display/markup.ts';
import { formatShape } from '../core/shape.ts';
import type { PlannedKernel } from './explain.ts';
import type { TreeRow } from './tree.ts';

const mostRows = 150;
const mostKernels = 30;
/** Deeper rows are indented no further, so that a long chain stays on the page. */
const mostDepth = 24;

function badge(kernel: number): string {
  const color = colorOf(kernel);
  const style = `border:1px solid ${color};background:${color}33;border-radius:9px;padding:0 7px;white-space:nowrap`;
  return `<span style="${style};font:600 11px system-ui,sans-serif">kernel ${kernel + 1}</span>`;
}

/** For each row, the lines that join it to its parent and pass it on the way to later rows. */
function branchesOf(tree: readonly TreeRow[]): string[] {
  const continues: boolean[] = [];
  const branches: string[] = [];
  for (let index = tree.length - 1; index >= 0; index--) {
    const { depth } = tree[index];
    if (index < mostRows) {
      const passing = Array.from({ length: Math.max(depth - 1, 0) }, (_, i) => (continues[i + 1] ? '│  ' : '   '));
      const indent = depth > mostDepth ? ['…  ', ...passing.slice(2 - mostDepth)] : passing;
      branches[index] = depth === 0 ? '' : `${indent.join('')}${continues[depth] ? '├─ ' : '└─ '}`;
    }
    continues.length = depth;
    continues[depth] = true;
  }
  return branches;
}

function treeHtml(tree: readonly TreeRow[]): string {
  const shown = tree.slice(0, mostRows);
  const shared = [...new Set(shown.flatMap(({ sameAs }) => sameAs ?? []))].sort((a, b) => a - b);
  const branches = branchesOf(tree);
  const lines = shown.map(({ operation, dtype, shape, kernel, stored, sameAs }, index) => {
    const tag = shared.indexOf(sameAs ?? index) + 1;
    const note = tag === 0 ? '' : ` <span style="${faint}">#${tag}${sameAs === undefined ? '' : ', as above'}</span>`;
    const color = kernel === undefined ? undefined : colorOf(kernel);
    const tint = `border-left:4px solid ${color ?? 'transparent'}${color ? `;background:${color}24` : ''}`;
    const name = color ? `<b>${escapeText(operation)}</b>` : escapeText(operation);
    return (
      `<div style="display:flex;gap:20px;padding:0 8px;white-space:pre;${tint}">` +
      `<span style="flex:1"><span style="opacity:.5">${branches[index]}</span>${name}${note}</span>` +
      `<span style="${faint}">${dtype} ${formatShape(shape)}</span>` +
      `<span style="width:72px;text-align:right">${stored && kernel !== undefined ? badge(kernel) : ''}</span></div>`
    );
  });
  return (
    `<div style="${monospace};font-size:12px;line-height:19px;width:max-content">${lines.join('')}</div>` +
    more(tree.length - shown.length, 'row', 'tree')
  );
}

function more(count: number, what: string, property: string): string {
  return count > 0 ? `<div style="${faint}">… and ${counted(count, `more ${what}`)}, in plan.${property}</div>` : '';
}

/** The kernels inside a loop or a branch, each list under its title. */
export function bodiesOf({ turns, bodies = [] }: PlannedKernel): [title: string, kernels: readonly PlannedKernel[]][] {
  const ofLoop = turns === Infinity ? 'each turn' : `each of ${counted(turns ?? 0, 'turn')}`;
  const titles = turns !== undefined ? [ofLoop] : bodies.length > 1 ? ['if true', 'if false'] : ['apart'];
  return bodies.map((kernels, i) => [titles[i], kernels]);
}

function kernelHtml(kernel: PlannedKernel, index: number): string {
  const { template, backend, reason, emulation, library, parameters, parametersFrom, launches, outputs, source } =
    kernel;
  const values = Object.entries(parameters).map(([name, value]) => `${name} ${value}`);
  const facts = [
    ...(library ? [`by ${library}`] : []),
    ...(values.length > 0 ? [values.join(', '), `from ${parametersFrom}`] : []),
    ...[reason, emulation].filter((text) => text !== undefined),
    ...bodiesOf(kernel).map(
      ([title, kernels]) => `${title}: ${kernels.map((inner) => inner.template).join(', ') || 'nothing'}`,
    ),
  ];
  const summary = `on ${backend} → ${outputs.join(', ')}${launches > 1 ? `, in ${launches} launches` : ''}`;
  const listing =
    `${monospace};font-size:12px;line-height:1.35;white-space:pre;max-height:360px;overflow:auto;margin:4px 0;` +
    `padding:8px;border:${rule};background:#88888814;color:inherit`;
  return (
    `<div style="border-left:4px solid ${colorOf(index)};margin-top:10px;padding-left:8px">` +
    `<div>${badge(index)} <b>${escapeText(template)}</b> ${escapeText(summary)}</div>` +
    facts.map((fact) => `<div style="${faint}">${escapeText(fact)}</div>`).join('') +
    `<details><summary style="cursor:pointer;display:list-item">source, ${counted(source.trimEnd().split('\n').length, 'line')}</summary>` +
    `<pre style="${listing}">${escapeText(source)}</pre></details></div>`
  );
}

export function planHtml(kernels: readonly PlannedKernel[], tree: readonly TreeRow[]): string {
  if (kernels.length === 0) return outputBlock('plan', heading('plan', '0 kernels: there is nothing to compute'));
  return outputBlock(
    'plan',
    heading('plan', counted(kernels.length, 'kernel')) +
      treeHtml(tree) +
      kernels.slice(0, mostKernels).map(kernelHtml).join('') +
      more(kernels.length - mostKernels, 'kernel', 'kernels'),
  );
}
