// Writes the API reference to docs/reference. It reads dist's declarations, which TypeDoc's older TypeScript understands.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Application, Converter, ReflectionKind, TSConfigReader } from 'typedoc';
import { entries, root } from '../scripts/entries.js';

const entryPoints = entries.map(({ types }) => join(root, 'dist', types).replaceAll('\\', '/'));
const out = join(root, 'docs/reference');
const scratch = mkdtempSync(join(tmpdir(), 'linfuse-reference-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));
const tsconfig = join(scratch, 'tsconfig.json');
const compilerOptions = { module: 'nodenext', target: 'es2022', types: [], skipDefaultLibCheck: true };
writeFileSync(tsconfig, JSON.stringify({ compilerOptions, files: entryPoints }));

const app = await Application.bootstrap(
  {
    name: 'linfuse',
    entryPoints,
    tsconfig,
    readme: 'none',
    disableSources: true,
    excludeExternals: true,
    excludeProtected: true,
    // Types such as the rules of promotion appear in signatures, and are no names for users.
    validation: { notExported: false, invalidLink: true },
    logLevel: 'Warn',
  },
  [new TSConfigReader()],
);
app.converter.on(Converter.EVENT_RESOLVE_BEGIN, ({ project }) => {
  for (const module of project.getReflectionsByKind(ReflectionKind.Module)) {
    module.name = entries.find(({ name }) => name === module.name)?.specifier ?? module.name;
  }
});
const project = await app.convert();
if (project) {
  app.validate(project);
  await app.generateDocs(project, out);
}
if (!project || app.logger.hasErrors() || app.logger.hasWarnings()) process.exitCode = 1;
else console.log(`The reference is ${join(out, 'index.html')}`);
