// Derives the methods of Tensor from the functions in src/tensor/functions. TypeScript has no type that drops the first
// parameter of a generic function and keeps its doc comment, so the declarations are generated.
// With --write it rewrites the generated file, and without it fails if that is stale.
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { root } from '../scripts/entries.js';

const folder = join(root, 'src/tensor/functions');
const target = 'methods.generated.ts';
/** Their functions do not read well as methods. */
const skipped = [target, 'complex.ts', 'making.ts', 'networks.ts', 'random.ts', 'running.ts', 'types.ts'];

const isExported = (node) => ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Export;

/** For each name that a signature may use, its module and whether it is a namespace. */
const origins = new Map([
  ['DType', { path: '../../core/dtype.ts' }],
  ['Meet', { path: '../operands/types.ts' }],
]);

function noteOrigins(file, statement) {
  if (ts.isInterfaceDeclaration(statement) || ts.isTypeAliasDeclaration(statement)) {
    origins.set(statement.name.text, { path: `./${file}` });
  }
  if (!ts.isImportDeclaration(statement)) return;
  const { text: path } = statement.moduleSpecifier;
  const { name, elements = [] } = statement.importClause.namedBindings;
  if (name) origins.set(name.text, { path, isNamespace: true });
  for (const element of elements) origins.set(element.name.text, { path });
}

/** The method for a function whose first parameter is a `TensorLike`, or one of a narrower kind. */
function methodOf({ name, jsDoc, typeParameters = [], parameters: [self, ...rest], type }) {
  const selfType = self?.type.getText();
  const variable = typeParameters.find((parameter) => parameter.name.text === selfType);
  const bound = variable?.constraint.getText() ?? selfType;
  if (!['TensorLike', 'Integral', 'ComplexValued'].includes(bound) || self.dotDotDotToken) return undefined;
  const texts = (nodes) => nodes.map((node) => node.getText());
  const others = texts(typeParameters.filter((parameter) => parameter !== variable));
  const list = [...(bound === 'TensorLike' ? [] : [`this: ${bound}`]), ...texts(rest)];
  let signature = `${others.length > 0 ? `<${others}>` : ''}(${list}): ${type.getText()};`;
  if (variable) {
    signature = signature
      .replaceAll(`Same<KindOf<${selfType}>>`, 'D')
      .replaceAll(`KindOf<${selfType}>`, 'D')
      .replaceAll(`Common<${selfType},`, 'Meet<D,')
      .replaceAll(new RegExp(`\\b${selfType}\\b`, 'g'), 'Tensor<D>');
  }
  const isVariadic = rest.some((parameter) => parameter.dotDotDotToken);
  return { name: name.text, comment: jsDoc.at(-1).getText(), signature, isVariadic };
}

function methodsOf(file) {
  const source = ts.createSourceFile(file, readFileSync(join(folder, file), 'utf8'), ts.ScriptTarget.Latest, true);
  for (const statement of source.statements) noteOrigins(file, statement);
  const functions = source.statements.filter((node) => ts.isFunctionDeclaration(node) && isExported(node));
  // An implementation behind overloads has no doc comment.
  return functions.flatMap((node) => (node.jsDoc && methodOf(node)) ?? []).map((method) => ({ ...method, file }));
}

/** Import statements for pairs of a name and a path. */
function importsOf(keyword, pairs) {
  return Array.from(new Set(pairs.map(([, path]) => path)).values())
    .sort()
    .map((path) => {
      const names = new Set(pairs.flatMap(([name, from]) => (from === path ? name : [])));
      return `${keyword} { ${[...names].sort()} } from '${path}';`;
    });
}

const methods = readdirSync(folder)
  .filter((file) => !skipped.includes(file))
  .sort()
  .flatMap(methodsOf);
const words = ['DType', ...methods.flatMap(({ signature }) => signature.match(/(?<!\.)\b(?:[A-Z]\w+|\w+(?=\.\w))/g))];
const used = [...new Set(words)].filter((word) => origins.has(word)).map((name) => ({ name, ...origins.get(name) }));
const namesOf = (some) => [...new Set(some.map(({ name }) => name))];

const path = join(folder, target);
const text = await format(
  [
    '// `npm run methods` writes this file from the functions beside it. Edit those.',
    ...importsOf(
      'import type',
      used.filter(({ isNamespace }) => !isNamespace).map(({ name, path }) => [name, path]),
    ),
    ...used
      .filter(({ isNamespace }) => isNamespace)
      .map(({ name, path }) => `import type * as ${name} from '${path}';`),
    ...importsOf(
      'import',
      methods.map(({ name, file }) => [name, `./${file}`]),
    ),
    '\n/** @internal */\n// prettier-ignore',
    `export const methods = {\n${namesOf(methods)
      .join(', ')
      .replaceAll(/(.{1,116})(?: |$)/g, '  $1\n')}};`,
    '\n/** @internal */',
    `export const variadicMethods = ${JSON.stringify(namesOf(methods.filter(({ isVariadic }) => isVariadic)))};`,
    '\n/** The functions that are methods too. The tensor is their first argument. */',
    'export interface Methods<out D extends DType> {',
    ...methods.map(({ name, comment, signature }) => `${comment}\n${name}${signature}`),
    '}',
  ].join('\n'),
  { ...(await resolveConfig(path)), filepath: path },
);

if (process.argv.includes('--write')) writeFileSync(path, text);
else if (readFileSync(path, 'utf8').replaceAll('\r\n', '\n') === text) console.log(`${target} is up to date.`);
else {
  console.error(`${target} differs from the functions: run "npm run methods" and commit the file.`);
  process.exitCode = 1;
}
