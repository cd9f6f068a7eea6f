// Lists the public API from dist's declarations. With --write it rewrites docs/api.txt, and without it fails if that is stale.
// It also fails where an entry exports what it does not declare, or a public name or method has no doc comment.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import ts from 'typescript';
import { entries, root } from '../scripts/entries.js';

const listPath = join(root, 'docs/api.txt');
const typesOf = (entry) => join(root, 'dist', entry.types);
const program = ts.createProgram(entries.map(typesOf), { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
const faults = [];
const listed = new Set();
const mentioned = new Set();

const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const byName = (a, b) => (a.name < b.name ? -1 : Number(a.name > b.name));
const isDocumented = (symbol) => symbol.getDocumentationComment(checker).length > 0;
const isHidden = (node) => ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier;
const isTopLevel = (node) => ts.isSourceFile((ts.isVariableDeclaration(node) ? node.parent.parent : node).parent);

/** Notes the types that a declaration names, since a change to one of them changes the API too. */
function noteMentions(node) {
  if (ts.isClassElement(node) && isHidden(node)) return;
  const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
  const first = symbol && resolved(symbol).declarations?.[0];
  if (first && !ts.isSourceFile(first) && isTopLevel(first)) mentioned.add(resolved(symbol));
  ts.forEachChild(node, noteMentions);
}

/** Without comments, paths or private members, so that only a change that users can see shows. */
function textOf(symbol) {
  listed.add(symbol);
  return symbol.declarations.map((node) => {
    noteMentions(node);
    const text = printer
      .printNode(ts.EmitHint.Unspecified, node, node.getSourceFile())
      .replace(/^(export )?(declare )?/, ts.isVariableDeclaration(node) ? 'const ' : '')
      .replaceAll(/import\(['"][^'"]*['"]\)\./g, '')
      .replaceAll(/^ *(private |protected |#private).*\n/gm, '');
    return text.replaceAll(/^ +/gm, (indent) => indent.slice(indent.length / 2));
  });
}

function checkComments(path, symbol) {
  if (!isDocumented(symbol)) faults.push(`${path} has no doc comment`);
  if (!(symbol.flags & ts.SymbolFlags.Class)) return;
  for (const member of checker.getDeclaredTypeOfSymbol(symbol).getProperties()) {
    const isOwn = member.name === 'name' || member.name.startsWith('#') || member.declarations.some(isHidden);
    if (!isOwn && !isDocumented(member)) faults.push(`${path}#${member.name} has no doc comment`);
  }
}

/** `values` is the same module or namespace at run time. */
function linesOf(path, module, values) {
  const exported = checker.getExportsOfModule(module).toSorted(byName);
  const declared = new Set(exported.map(({ name }) => name));
  for (const name of Object.keys(values)) {
    if (!declared.has(name)) faults.push(`${path}.${name} is exported, but is internal or has no declaration`);
  }
  const lines = [`// ${path}`];
  const namespaces = [];
  for (const alias of exported) {
    const { name } = alias;
    const symbol = resolved(alias);
    if (!symbol.declarations) faults.push(`${path}.${name} is exported, but is internal`);
    else if (symbol.declarations.some(ts.isSourceFile)) {
      const statement = alias.declarations[0].parent;
      const before = statement.getFullText().slice(0, statement.getLeadingTriviaWidth());
      if (!before.includes('/**')) faults.push(`${path}.${name} has no doc comment`);
      namespaces.push('', ...linesOf(`${path}.${name}`, symbol, values[name]));
    } else {
      checkComments(`${path}.${name}`, symbol);
      const note = symbol.flags & ts.SymbolFlags.Value && !(name in values) ? ['// as a type only:'] : [];
      lines.push(...note, ...(name === symbol.name ? [] : [`// as ${name}:`]), ...textOf(symbol));
    }
  }
  return [...lines, ...namespaces];
}

const lines = ['// The public API. `npm run api` writes this file.'];
for (const entry of entries) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(typesOf(entry)));
  const values = await import(pathToFileURL(join(root, `dist/${entry.name}.js`)).href);
  lines.push('', ...linesOf(entry.specifier, module, values));
}
// A set also visits what is added to it on the way.
const unexported = [];
for (const symbol of mentioned) if (!listed.has(symbol)) unexported.push({ name: symbol.name, text: textOf(symbol) });
lines.push('', '// Named by the above, and not exported', ...unexported.sort(byName).flatMap(({ text }) => text));

const list = `${lines.join('\n')}\n`;
const old = existsSync(listPath) ? readFileSync(listPath, 'utf8').replaceAll('\r\n', '\n') : '';
if (process.argv.includes('--write')) writeFileSync(listPath, list);
else if (old !== list) {
  const only = (text, other, mark) => {
    const known = new Set(other.split('\n'));
    return text.split('\n').flatMap((line) => (known.has(line) ? [] : `${mark} ${line}`));
  };
  faults.push(...only(old, list, '-'), ...only(list, old, '+'));
  faults.push('The public API differs from docs/api.txt. If that is meant, run "npm run api" and commit the file.');
}
for (const fault of faults) console.error(fault);
if (faults.length > 0) process.exitCode = 1;
else console.log(`docs/api.txt lists the ${listed.size} declarations of the public API.`);
