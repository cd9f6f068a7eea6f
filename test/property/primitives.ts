// Random statements whose operations are primitives, and earlier statements again under `jit` or `grad`.
import { sizeOf } from '../../src/core/shape.ts';
import { isComplexType, isFloatType, isInexactType, isIntegerType, partTypeOf } from '../support/reference-types.ts';
import { type Draft, type Operand, converted, realTypes, numeric } from './draft.ts';
import { type Expression, type Statement, namesIn } from './program.ts';

/** Adds a statement that uses `x`, which has the axis, if it applies. */
type Recipe = (draft: Draft, x: Operand, axis: number) => unknown;

const flag = (draft: Draft, name: string): string => `{ ${name}: ${draft.chance(0.4)} }`;

const scan: Recipe = (draft, x, axis) => {
  const name = draft.pick(['cumsum', 'cumsum', 'cumprod']);
  draft.define(
    `${x}.${name}(${draft.chance(0.8) ? `${axis}, ` : ''}{ exclusive: ${draft.chance(0.4)}, ${draft.totalType(x)} })`,
  );
};

const sort: Recipe = (draft, x, axis) => {
  const list = `${draft.chance(0.85) ? axis : null}, ${flag(draft, 'descending')}`;
  if (draft.chance(0.8)) draft.define(`${x}.${draft.pick(['sort', 'argsort'])}(${list})`);
  else draft.definePair({ code: `[${x}.sort(${list}), ${x}.argsort(${list})]` });
};

const topK: Recipe = (draft, x, axis) => {
  const count = draft.integer(0, Math.min(x.shape[axis], draft.pick([3, 10, 200, Infinity])));
  const call = `${x}.topK(${count}, { axis: ${axis}, largest: ${draft.chance(0.6)} })`;
  if (draft.chance(0.5)) draft.define(`${call}.${draft.pick(['values', 'indices'])}`);
  else draft.definePair({ code: `Object.values(${call})` });
};

const statistic: Recipe = (draft, x, axis) => {
  if (x.shape[axis] === 0) return;
  const method = draft.pick(['linear', 'lower', 'higher', 'nearest', 'midpoint']);
  const quantile = `quantile(${draft.pick(['0.25', '1', '[0, 0.5]'])}, ${axis}, { method: '${method}' })`;
  draft.define(draft.chance(0.5) ? `${draft.inexact(x)}.median(${axis})` : `${draft.floating(x)}.${quantile}`);
};

const search: Recipe = (draft, x) => {
  const sorted = `${draft.operand(x.dtype, [draft.pick([1, 2, 7, 33])])}.sort()`;
  draft.define(`lf.searchSorted(${sorted}, ${x}, { side: '${draft.pick(['left', 'right'])}' })`);
};

const scatterAdd: Recipe = (draft, x, axis) => {
  const [base, length] = [numeric(x), x.shape[axis]];
  if (length === 0) return;
  const shape = x.shape.with(axis, draft.pick([1, 4, 7, length, sizeOf(x.shape) < 50 * length ? 300 : 2]));
  const alongAxis = draft.chance(0.4);
  const indices = draft.indices(alongAxis ? shape : [shape[axis]], length);
  const values = draft.chance(0.2) ? draft.number(base.dtype) : draft.storable(base.dtype, draft.narrowed(shape));
  draft.define(
    `${base}.scatterAdd(${indices}, ${values}, { axis: ${axis}, alongAxis: ${alongAxis}, ...${draft.mode()} })`,
  );
};

const bincount: Recipe = (draft, x) => {
  const weights = draft.chance(0.5) ? `, weights: ${numeric(x)}.flatten()` : '';
  const bins = `${draft.operand(draft.dtype(isIntegerType), x.shape)}.flatten().mod(9)`;
  draft.define(`${bins}.bincount({ length: ${draft.pick([9, 40])}${weights} })`);
};

/** Its plain form takes the rows of `x` that the entries name, scales them, and adds them up by row. */
const sparseProduct: Recipe = (draft, x) => {
  const axis = Math.max(x.shape.length - 2, 0);
  const columns = x.shape[axis];
  const rows = draft.pick(sizeOf(x.shape) > 100 * columns ? [1, 3] : [1, 3, 8, 33, 70, columns]);
  if (sizeOf(x.shape) === 0) return;
  const count = Math.min(
    draft.pick([1, rows, 3 * rows, 40 * rows]),
    rows * columns,
    Math.ceil((40_000 * columns) / sizeOf(x.shape)),
  );
  // The stride is a prime above every length, so the places differ; with a stride of 1 a few rows hold all the entries.
  const place = `(i * ${draft.pick([1, 100_003, 100_003])} + ${draft.integer(0, 999)}) % ${rows * columns}`;
  const list = (item: string): string => `Array.from({ length: ${count} }, (_, i) => ${item})`;
  const [down, across, values] = [
    list(`Math.floor(${place} / ${columns})`),
    list(`${place} % ${columns}`),
    list('(i * i % 7 - 2.5) / 2'),
  ];
  const dtype =
    partTypeOf(x.dtype) === 'float64' || (draft.dtypes.includes('float64') && draft.chance(0.3))
      ? 'float64'
      : 'float32';
  const made = draft.chance(0.3)
    ? `lf.sparse.fromTriplets(${across}, ${down}, ${values}, { shape: [${columns}, ${rows}], dtype: '${dtype}' }).T`
    : `lf.sparse.fromTriplets(${down}, ${across}, ${values}, { shape: [${rows}, ${columns}], dtype: '${dtype}' })`;
  const matrix = draft.chance(0.2) ? made : `${made}.toFormat('${draft.pick(['csr', 'coo', 'ell', 'sell', 'hyb'])}')`;
  const entries = `lf.tensor(${values}, { dtype: '${dtype}', shape: [${x.shape.length > 1 ? [count, 1] : count}] })`;
  const working = isComplexType(x.dtype) ? (dtype === 'float64' ? 'complex128' : 'complex64') : dtype;
  const terms = `${converted(x, working)}.take(${across}, ${axis}).mul(${entries})`;
  draft.define({
    code: draft.chance(0.2) ? `((A) => [A.matmul(${x}), A.dispose()][0])(${matrix})` : `${matrix}.matmul(${x})`,
    plain: `lf.zeros([${x.shape.with(axis, rows)}], { dtype: '${working}' }).scatterAdd(${down}, ${terms}, { axis: ${axis} })`,
  });
};

/** One call with two outputs of any sizes, which later statements read, change and dispose of apart. */
const kernel: Recipe = (draft, given) => {
  const x = numeric(given);
  const [y, size, other] = [draft.storable(x.dtype, x.shape), sizeOf(x.shape), draft.pick(realTypes)];
  if (size === 0) return;
  const arrays = `inputs: { x: '${x.dtype}', y: '${x.dtype}' }, outputs: { a: '${x.dtype}', b: '${other}' }`;
  const definition = `{ ${arrays}, scalars: { n: 'int32' } }`;
  const realNames = ['maximum', 'floorDiv', 'mod', isFloatType(x.dtype) ? 'nextAfter' : 'shiftLeft'];
  const names = ['add', 'sub', 'mul', ...(isComplexType(x.dtype) ? ['div'] : realNames)];
  const [first, second] = [draft.pick(names), `${draft.pick(names)}(${draft.number(partTypeOf(x.dtype))})`];
  const last = `${isComplexType(x.dtype) ? '.im' : ''}.astype('${other}')`;
  const writes = `a.set(i, x.get(i).${first}(y.get(i)).${second}); b.set(i, x.get(n.sub(i).sub(1))${last});`;
  const body = `(k, { x, y, a, b, n }) => { const i = k.globalId(0); k.if(i.lt(n), () => { ${writes} }); }`;
  const inputs = `{ x: ${x}.flatten(), y: ${y}.flatten(), n: ${size} }`;
  const launch = `{ range: [${size}], shapes: { a: [${size}], b: [${size}] } }`;
  draft.definePair({
    code: `Object.values(lf.defineKernel(${definition}, ${body})(${inputs}, ${launch}))`,
    plain: `[${x}.${first}(${y}.astype('${x.dtype}')).${second}.flatten(), ${x}.flatten().flip(0)${last}]`,
  });
};

const recipes = [
  scan,
  scan,
  sort,
  sort,
  topK,
  statistic,
  search,
  scatterAdd,
  scatterAdd,
  bincount,
  sparseProduct,
  sparseProduct,
  kernel,
  kernel,
];

export function addPrimitive(draft: Draft): void {
  const recent = draft.recent();
  const x = recent.shape.length > 0 ? recent : { ...recent, shape: [1], toString: () => `${recent}.reshape([1])` };
  draft.pick(recipes)(draft, x, draft.integer(0, x.shape.length - 1));
}

type Definition = Statement & { kind: 'define' };

/** The last few statements, as far as they are definitions. */
function lastDefinitions({ program }: Draft, most: number): Definition[] {
  const tail = program.slice(-most);
  return tail.slice(tail.findLastIndex(({ kind }) => kind !== 'define') + 1) as Definition[];
}

/** The earlier tensors that the statements read. */
function readBy({ tensors }: Draft, lines: readonly Definition[]): Operand[] {
  const own = lines.flatMap(({ name, sibling }) => [name, sibling]);
  const read = lines.flatMap(namesIn).filter((name) => !own.includes(name));
  return tensors.filter((tensor) => read.includes(String(tensor)));
}

/** The statements as a function of one tensor that they read. Their own tensors become u0, u1 and so on. */
function asFunction(
  lines: readonly Definition[],
  parameter: string,
  finish: (last: string) => string,
): Required<Expression> {
  const own = new Set(lines.flatMap(({ name, sibling }) => [name, sibling]));
  const text = (form: (line: Definition) => string): string => {
    const body = lines.map(
      (line) => `const ${line.sibling ? `[${line.name}, ${line.sibling}]` : line.name} = ${form(line)}; `,
    );
    const whole = `(${parameter}) => { ${body.join('')}return ${finish(lines[lines.length - 1].name)}; }`;
    return whole.replaceAll(/\bt(\d+)\b/g, (name, number) => (own.has(name) ? `u${number}` : name));
  };
  return { code: text(({ code }) => code), plain: text(({ code, plain = code }) => plain) };
}

/** The derivatives are the library's own, so under `grad` this checks how their graphs run, and not the rules. */
export function addTraced(draft: Draft): void {
  const lines = lastDefinitions(draft, draft.integer(1, 4));
  const x = draft.pick(readBy(draft, lines));
  if (!x) return;
  const last = draft.tensors.find((tensor) => String(tensor) === lines[lines.length - 1].name) as Operand;
  const hasGradient =
    isInexactType(x.dtype) && isInexactType(last.dtype) && !lines.some(({ code }) => code.includes('defineKernel'));
  const differentiates = hasGradient && draft.chance(0.75);
  const weights = differentiates ? draft.source(last.dtype, last.shape) : undefined;
  const { code, plain } = asFunction(lines, String(x), (name) =>
    weights ? `${name}.mul(${weights}).sum()${isComplexType(last.dtype) ? '.re' : ''}` : name,
  );
  const wrapped = (fn: string): string => (differentiates ? `lf.grad(${fn})` : `(${fn})`);
  // The first call traces, on other values, and the second replays.
  const jitted = `((f) => (f(${x}.flatten().flip(0).reshape([${x.shape}])), f))(lf.jit(${wrapped(code)}))`;
  const fn = differentiates && draft.chance(0.6) ? wrapped(code) : jitted;
  draft.define({ code: `${fn}(${x})`, plain: `${wrapped(plain)}(${x})` });
}

/** Code that takes two lanes `xs` through the function `f`, and gives the two results stacked. `flags` is true, false. */
const bodies: readonly ((f: string, xs: string, flags: string) => string)[] = [
  (f, xs) => `lf.vmap(${f})(${xs})`,
  (f, xs) => `lf.vmap(lf.vmap(${f}), { inAxes: 1 })(lf.stack([${xs}.flip(0), ${xs}], 1)).slice(1)`,
  (f, xs) => `lf.scan((none, row) => [none, (${f})(row)], null, ${xs}, { reverse: true })[1]`,
  (f, xs, flags) => `lf.vmap((row, flag) => lf.cond(flag, ${f}, lf.checkpoint(${f}), row))(${xs}, ${flags})`,
  (f, xs, flags) =>
    `lf.vmap((row, flag) => lf.whileLoop(([i]) => i.lt(2), ([i]) => [i.add(1), (${f})(row)], ` +
    `[flag.astype('int32'), (${f})(${xs}.slice(0))], { maxIterations: 3 })[1])(${xs}, ${flags})`,
];

/** The last definitions as a body, on two values of a tensor that they read. The reference calls them once for each. */
export function addBody(draft: Draft): void {
  const lines = lastDefinitions(draft, draft.integer(1, 4));
  const x = draft.pick(readBy(draft, lines));
  if (!x || draft.tensors.some(({ shape }) => shape.length > 6)) return;
  const { code, plain } = asFunction(lines, String(x), (name) => name);
  const xs = `lf.stack([${x}, ${x}.flatten().flip(0).reshape([${x.shape}])])`;
  const looped = [0, 1].map((lane) => `(${plain})(${xs}.slice(${lane}))`);
  draft.define({ code: draft.pick(bodies)(code, xs, 'lf.tensor([true, false])'), plain: `lf.stack([${looped}])` });
}
