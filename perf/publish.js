// Makes the chart, the tables and the page from saved runs.
import { existsSync, readFileSync } from 'node:fs';
import { UsageError, readFlags, runCommand, saveWhole } from './command.js';
import { headlineSvg } from './reports/headline.js';
import { markdownReport } from './reports/markdown.js';
import { merge } from './reports/merge.js';
import { programLines, verdictLines } from './reports/text.js';

const usage = `npm run perf:publish -- RUN.json... [options]

  --svg FILE        the headline chart
  --markdown FILE   the tables, in a new file or between the lines <!-- figures --> and <!-- /figures --> of an old one
  --html FILE       the whole page

It prints the whole programs, and every target with its outcome. Where several runs measured the same, the one named last holds.`;

function readReport(path) {
  let report;
  try {
    report = JSON.parse(readFileSync(path, 'utf8'));
  } catch (error) {
    throw new UsageError(`cannot read ${path}: ${error.message}`);
  }
  if (['devices', 'goals', 'rows'].every((member) => Array.isArray(report?.[member]))) return report;
  throw new UsageError(`${path} was not written by "npm run perf -- --json"`);
}

function withTables(path, tables) {
  const page = existsSync(path) ? readFileSync(path, 'utf8') : '<!-- figures -->\n<!-- /figures -->\n';
  const between = /(?<=<!-- figures -->\n)[^]*?(?=<!-- \/figures -->)/;
  if (between.test(page)) return page.replace(between, () => `\n${tables}\n`);
  throw new UsageError(
    `--markdown: ${path} has no place for the tables: add the lines <!-- figures --> and <!-- /figures -->`,
  );
}

await runCommand(async (args) => {
  const flags = readFlags(args, usage, { texts: ['svg', 'markdown', 'html'], files: true });
  if (flags.help) return console.log(usage);
  if (flags.files.length === 0) throw new UsageError(`give at least one saved run\n\n${usage}`);
  const report = merge(flags.files.map(readReport));
  saveWhole('svg', flags.svg, () => {
    const chart = headlineSvg(report);
    if (chart) return chart;
    throw new UsageError(
      '--svg: no run has a fused workload or gemm at its usual size, beside a peer on cuda, webgpu or cpu',
    );
  });
  saveWhole('markdown', flags.markdown, () => withTables(flags.markdown, markdownReport(report)));
  const page = flags.html && (await (await import('./reports/html.js')).htmlReport(report));
  saveWhole('html', flags.html, () => page);
  return console.log([...programLines(report), ...verdictLines(report)].join('\n').trimStart());
});
