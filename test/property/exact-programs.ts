// Random programs for the exact property. Operations whose rounding is open (sums, products, functions) are followed by
// exact ones that witness them: each is computed in another kernel or evaluation, and claims a value.
import { pinnedDevice } from '../../src/backends/choice.ts';
import type { Device } from '../../src/backends/device.ts';
import type { DType } from '../../src/core/dtype.ts';
import { type Shape, sizeOf } from '../../src/core/shape.ts';
import type { BackendName } from '../../src/database/identity.ts';
import * as lf from '../../src/index.ts';
import { randomParameters } from '../support/random-parameters.ts';
import {
  complexTypes,
  floatTypes,
  integerTypes,
  isComplexType,
  partTypeOf,
  widthOf,
} from '../support/reference-types.ts';
import { Chooser } from '../support/seeded.ts';

export interface ExactLine {
  /** A definition's code gives a tensor for each name. An effect is awaited, and may give a function that undoes it. */
  readonly kind: 'define' | 'effect' | 'read';
  readonly code: string;
  readonly names: readonly string[];
  /** For each name, one exact operation on other tensors that it must equal, if there is one. */
  readonly claims?: readonly (string | undefined)[];
}

/** A float or complex tensor of the program. It prints as its name. */
interface Float {
  readonly shape: Shape;
  toString(): string;
}

/** Code, and the shape that it gives. */
type Formula = readonly [code: string, shape: Shape];

// prettier-ignore
const shapes: Shape[] = [
  [64, 32], [33, 7], [5, 300], [150, 16], [9, 8, 20], [4, 3, 50], [2000], [131], [40, 40], [12, 1031], [700, 3], [6, 5, 4, 9],
];
/** Long enough for split sums, and for the CPU's streaming of columns. */
const largeShapes: Shape[] = [[70001], [300, 450], [3, 20000], [9000, 6], [30, 40, 50]];
const functions = 'sin cos tanh atan asinh'.split(' ');
const ownFunctions = {
  real: 'erf sigmoid softplus gelu cbrt'.split(' '),
  complex: 'sqrt log sign abs angle'.split(' '),
};

class Writer extends Chooser {
  readonly lines: ExactLine[] = [];
  readonly floats: Float[] = [];
  readonly names: string[] = [];
  readonly backend: BackendName;
  readonly dtype: DType;

  constructor(seed: number, backend: BackendName) {
    super(seed);
    this.backend = backend;
    this.dtype = this.chance(0.3) ? 'float32' : this.pick([...floatTypes, ...complexTypes]);
  }

  get complex(): boolean {
    return isComplexType(this.dtype);
  }

  /** Code for a real tensor: the one given, or a part of it. */
  real(x: Float | string): string {
    return this.complex ? `${x}.${this.pick(['re', 'im'])}` : `${x}`;
  }

  get shader(): boolean {
    return this.backend.startsWith('webg');
  }

  define(code: string, claim?: string): string {
    const name = `t${this.names.length}`;
    this.names.push(name);
    this.lines.push({ kind: 'define', code, names: [name], claims: [claim] });
    return name;
  }

  /** Defines a float tensor that later lines may build on. */
  float([code, shape]: Formula, exact = false): Float {
    const name = this.define(code, exact ? code : undefined);
    const float = { shape, toString: () => name };
    this.floats.push(float);
    return float;
  }

  data(shape: Shape): Float {
    const seed = this.integer(0, 999);
    const wave = (rate: number): string => `Math.sin(i * i * ${rate} + ${seed}) * 1.7`;
    const element = this.complex ? `({ re: ${wave(0.37)}, im: ${wave(0.61)} })` : wave(0.37);
    const values = `Array.from({ length: ${sizeOf(shape)} }, (_, i) => ${element})`;
    const draws = (start: number): string =>
      `lf.random.normal([${shape}], { seed: ${start}, dtype: '${partTypeOf(this.dtype)}' })`;
    const drawn = this.complex ? `lf.complex(${draws(seed)}, ${draws(seed + 1)})` : draws(seed);
    return this.float([
      this.chance(0.85) ? `lf.tensor(${values}, { shape: [${shape}], dtype: '${this.dtype}' })` : drawn,
      shape,
    ]);
  }

  recent(): Float {
    return this.chance(0.7) ? this.floats[this.floats.length - 1] : this.pick(this.floats);
  }

  /** A tensor of a shape: an old one if there is any, mostly. */
  like(shape: Shape): Float {
    const fitting = this.floats.filter((float) => `${float.shape}` === `${shape}`);
    return fitting.length > 0 && this.chance(0.7) ? this.pick(fitting) : this.data(shape);
  }

  axes({ shape }: Float): number[] {
    return this.shuffle([...shape.keys()]).slice(0, this.chance(0.7) ? 1 : this.integer(1, 3));
  }

  effect(code: string): void {
    this.lines.push({ kind: 'effect', code, names: [] });
  }

  read(names: readonly string[]): void {
    this.lines.push({ kind: 'read', code: '', names });
  }
}

const keeping = (shape: Shape, axes: readonly number[]): Shape => shape.map((n, i) => (axes.includes(i) ? 1 : n));
const over = (axes: readonly number[]): string => `([${axes}], { keepDims: true })`;

function statistic(w: Writer, x: Float): Formula {
  const axes = w.axes(x);
  const name = w.pick('sum sum sum mean variance std norm logSumExp prod'.split(' '));
  const source = name === 'prod' ? `${x}.sin().mul(0.01).add(1)` : x;
  return [
    `${source}.${name}${over(name === 'norm' ? axes.slice(0, 1) : axes)}`,
    keeping(x.shape, name === 'norm' ? axes.slice(0, 1) : axes),
  ];
}

function product(w: Writer, x: Float): Formula {
  const depth = x.shape[x.shape.length - 1];
  if (x.shape.length === 1 || depth > 1500)
    return [`${x}.matmul(${w.like([depth])}).expandDims(-1)`, x.shape.with(-1, 1)];
  const columns = w.pick([1, 3, 8, 17, 40].filter((count) => count === 1 || count * sizeOf(x.shape) < 60_000 * depth));
  return [`${x}.matmul(${w.like([depth, columns])})`, x.shape.with(-1, columns)];
}

/** Operations whose rounding is open. Each may define other tensors first. */
const inexact: ((w: Writer, x: Float) => Formula | undefined)[] = [
  statistic,
  statistic,
  statistic,
  product,
  product,
  (w, x) => [`${x}.${w.pick([...functions, ...ownFunctions[w.complex ? 'complex' : 'real']])}()`, x.shape],
  (w, x) => [`${w.real(x)}.${w.pick(['softmax', 'logSoftmax'])}(${w.axes(x)[0]})`, x.shape],
  (w, x) => [`${x}.sub(${w.float(statistic(w, x))})`, x.shape],
  (w, x) => [
    w.chance(0.5) ? `lf.mad(${x}, ${w.like(x.shape)}, 0.3)` : `${x}.div(${w.like(x.shape)}.abs().add(0.7).sqrt())`,
    x.shape,
  ],
  (w, x) => {
    const terms = w.float([w.chance(0.5) ? `${x}.square()` : `${x}.mul(${w.like(x.shape)})`, x.shape], true);
    const axes = w.axes(x);
    return [`${terms}.sum${over(axes)}`, keeping(x.shape, axes)];
  },
  (w, x) => {
    if (x.shape.length !== 2 || sizeOf(x.shape) > 5000) return undefined;
    const count = w.integer(2, 20);
    return [`${x}.expandDims(1).sub(${w.like([count, x.shape[1]])}).square().sum(2)`, [x.shape[0], count]];
  },
  (w, x) => {
    if (x.shape.length !== 2 || Math.max(...x.shape) > 200) return undefined;
    const gram = w.float([`${x}.matmul(${x}.T)`, [x.shape[0], x.shape[0]]]);
    return w.chance(0.5) ? product(w, gram) : [`${gram}.mul(0.1).tanh()`, gram.shape];
  },
  (w, x) => {
    const axis = w.axes(x)[0];
    if (w.chance(0.6) || sizeOf(x.shape) > 5000) return [`${x}.cumsum(${axis})`, x.shape];
    return [`lf.fft.fft(${x}, { axis: ${axis} })${w.complex ? '' : '.re'}.astype('${w.dtype}')`, x.shape];
  },
  (w, x) => {
    const [n] = x.shape;
    if (x.shape.length > 2 || n < 3) return undefined;
    const matrix = `lf.sparse.diags([0.3, -1.1, 0.7], [-1, 0, 2], { shape: [${n}, ${n}], dtype: '${partTypeOf(w.dtype) === 'float64' ? 'float64' : 'float32'}' })`;
    return [`${matrix}.toFormat('${w.pick(['csr', 'ell', 'coo'])}').matmul(${x}).astype('${w.dtype}')`, x.shape];
  },
];

/** Operations that round one by one, or not at all. */
const exact: ((w: Writer, x: Float) => Formula)[] = [
  (w, x) => [
    `${x}.${w.pick(['add', 'sub', 'mul'])}(${w.chance(0.3) ? w.pick([0.1, -1.7, 3.3]) : w.like(x.shape)})`,
    x.shape,
  ],
  (w, x) => {
    const [a, b] = [x, w.like(x.shape)].map((factor) => w.float([`${factor}.mul(${w.like(x.shape)})`, x.shape], true));
    return [`${a}.${w.pick(['add', 'sub'])}(${b})`, x.shape];
  },
  (w, x) => {
    if (w.complex)
      return [w.pick([`${x}.conj()`, `${x}.mul({ re: 0.3, im: -1.1 })`, `lf.complex(${x}.im, ${x}.re)`]), x.shape];
    if (w.shader) return [`${x}.neg()`, x.shape];
    return [w.chance(0.5) ? `${x}.div(${w.like(x.shape)})` : `${x}.abs().sqrt()`, x.shape];
  },
  (w, x) => {
    const order = w.shuffle([...x.shape.keys()]);
    return [`${x}.transpose([${order}])`, order.map((axis) => x.shape[axis])];
  },
  (w, x) => {
    const steps = x.shape.map((length) => (length > 3 ? w.pick([1, 1, 2, -1]) : 1));
    const skips = x.shape.map((length, axis) => (length > 3 && steps[axis] > 0 ? w.integer(0, 1) : 0));
    const text = steps.map((step, axis) => `${skips[axis] || ''}::${step}`);
    return [
      `${x}.slice('${text}')`,
      x.shape.map((length, axis) => Math.ceil((length - skips[axis]) / Math.abs(steps[axis]))),
    ];
  },
  (w, x) => {
    const axes = w.axes(x);
    return [`${x}.${w.pick(['max', 'min'])}${over(axes)}`, keeping(x.shape, axes)];
  },
];

/** The same elements along another path: through other views, and so other loops. */
function detour(w: Writer, x: Float | string, shape: Shape): string {
  return w.pick([
    `${x}.T.flatten().reshape([${shape.toReversed()}]).T`,
    `${x}.flip().roll(1, 0).roll(-1, 0).flip()`,
    `lf.stack([${x}, ${x}.sub(1)], -1).max(-1)`,
    `${x}.broadcastTo([3, ${shape}]).min(0)`,
  ]);
}

/** Code that must give what its claim gives. */
const witnesses: ((w: Writer, x: Float) => readonly [code: string, claim?: string] | undefined)[] = [
  (w, x) => [`${x}.eq(${x}.${w.pick(['max', 'min'])}${over(w.axes(x))})`],
  (w, x) => [`${x}.eq(${x}.max${over(w.axes(x))}).sum(${w.axes(x)[0]})`],
  (w, x) => [`${x}.sub(${detour(w, x, x.shape)})`],
  (w, x) => [`${x}.${w.pick(['max', 'min', 'argmax', 'argmin'])}(${w.axes(x)[0]})`],
  (w, x) => [`${x}.sub(${w.like(x.shape)})`],
  (w, x) => [`${x}.slice(${x.shape.map((length) => (w.chance(0.5) ? "':'" : w.integer(0, length - 1)))})`],
  (w, x) => [`${x}.take([${[0, -1, w.integer(0, x.shape[0] - 1)]}])`],
  (_, x) => (x.shape.length === 2 ? [`${x}.diagonal()`] : undefined),
  (w, x) => [`${x}.astype('${w.pick(w.complex ? complexTypes : floatTypes)}').mul(0.5)`],
  // Integers see the last bit too: as a fixed point that may saturate, and as the bits themselves.
  (w, x) => {
    const dtype = w.pick(integerTypes);
    const scaled = w.define(`${x}.mul(${2 ** (widthOf(dtype) - 3)})`, `${x}.mul(${2 ** (widthOf(dtype) - 3)})`);
    return [`${w.real(scaled)}.astype('${dtype}').sum(${w.axes(x)[0]}, { dtype: '${w.pick(integerTypes)}' })`];
  },
  (w, x) => {
    const part = partTypeOf(w.dtype);
    const bits = w.pick(integerTypes.filter((dtype) => widthOf(dtype) === widthOf(part)));
    return [`${x}.isNaN().where(0, ${w.real(x)}.astype('${part}').bitcast('${bits}')).max(${w.axes(x)[0]})`];
  },
  (w, x) => {
    const axes = w.axes(x);
    const zeros = `lf.zeros([${x.shape}], { dtype: '${w.dtype}' })`;
    const gradient = `lf.grad((z) => ${x}.add(z).max([${axes}]).sum().re)(${zeros})`;
    return [`${gradient}.gt(0)`, `${x}.eq(${x}.max${over(axes)}).or(${x}.isNaN())`];
  },
];

function addStep(w: Writer): void {
  const x = w.recent();
  if (w.chance(0.35)) return void w.float(w.pick(exact)(w, x), true);
  const formula = w.pick(inexact)(w, x);
  if (formula) w.float(formula);
}

function addWitness(w: Writer): void {
  const [code, claim = code] = w.pick(witnesses)(w, w.recent()) ?? [];
  if (code) w.define(code, claim);
}

/** Turns the definitions from a line on into the body of a traced function. Some come out, and the rest stay inside. */
function trace(w: Writer, from: number): void {
  const body = w.lines.splice(from);
  const own = body.map(({ names }) => names[0]);
  const returned = body.filter((_, i) => i === body.length - 1 || w.chance(0.7));
  const names = returned.map((line) => line.names[0]);
  const text = `${body.map((line) => `const ${line.names[0]} = ${line.code}; `).join('')}return [${names}];`;
  const code = `lf.jit(() => { ${text.replaceAll(/\bt(\d+)\b/g, (name, n) => (own.includes(name) ? `u${n}` : name))} })()`;
  w.lines.push({
    kind: 'define',
    code: names.length > 1 ? code : `${code}[0]`,
    names,
    claims: returned.map((line) => line.claims?.[0]),
  });
  const hidden = own.filter((name) => !names.includes(name));
  w.floats.splice(0, Infinity, ...w.floats.filter((float) => !hidden.includes(`${float}`)));
}

/** A statement that needs no reference: inside `grad`, the greatest elements of a result are found again. */
function addGradient(w: Writer): void {
  const x = w.recent();
  const inner = w.pick([
    `softmax(${w.axes(x)[0]})`,
    `sub(v.mean${over(w.axes(x))})`,
    `mul(v.norm${over(w.axes(x).slice(0, 1))}).sin()`,
  ]);
  const axes = w.axes(x);
  const loss = `({ v, z }) => v.${inner}.add(z).max([${axes}]).sum()`;
  const gradient = `lf.grad(${loss})({ v: ${w.real(x)}, z: lf.zeros([${x.shape}], { dtype: '${partTypeOf(w.dtype)}' }) }).z`;
  const found = `${gradient}.gt(0).any([${axes}]).all()`;
  w.define(w.chance(0.5) ? found : `lf.jit(() => ${found})()`, 'lf.tensor(true)');
}

/** Changes what later plans would choose: the device, the launch parameters, or the use of a vendor's library. */
function addChange(w: Writer): void {
  const choice = w.random();
  if (choice < 0.3 && w.backend !== 'cpu') return w.effect(`lf.useDevice('${w.pick(['cpu', w.backend])}')`);
  if (choice < 0.4) return w.effect(`lf.configure({ libraries: ${w.chance(0.5)} })`);
  const { backend } = w;
  const small = { minimumWork: 0, workPerByte: 0, libraryWork: 64, librarySide: 2 };
  const templates =
    choice < 0.55
      ? (['placement'] as const)
      : w.shuffle(['reduce', 'columns', 'rows', 'matmul'] as const).slice(w.integer(0, 2));
  for (const template of templates) {
    const parameters =
      template === 'placement' ? small : randomParameters(template, 'float64', pinnedDevice() as Device, w.random);
    const row: lf.DatabaseRow = { template, backend, parameters };
    w.effect(`lf.database.add(${JSON.stringify(row)})`);
  }
}

/** The back end must be the pinned one. */
export function generateExact(seed: number, backend: BackendName): ExactLine[] {
  const w = new Writer(seed, backend);
  if (w.chance(0.35)) addChange(w);
  w.data(w.pick(w.chance(0.08) ? largeShapes : shapes));
  for (let rounds = w.integer(1, 3); rounds > 0; rounds--) {
    const from = w.lines.length;
    for (let steps = w.integer(1, 3); steps > 0; steps--) addStep(w);
    for (let count = w.integer(1, 2); count > 0; count--) addWitness(w);
    if (w.chance(0.15) && w.lines.length > from) trace(w, from);
    if (w.chance(0.15)) addGradient(w);
    if (w.chance(0.6)) w.read(w.lines[w.lines.length - 1].names.slice(-1));
    if (w.chance(0.2)) addChange(w);
  }
  // The newest first, mostly, so that what is read later has been computed in passing.
  const unread = w.lines.flatMap(({ kind, names }) => (kind === 'define' ? names : []));
  while (unread.length > 0) {
    const next = (): string[] => unread.splice(w.chance(0.7) ? -1 : w.integer(0, unread.length - 1), 1);
    w.read(w.chance(0.2) ? [...next(), ...next()] : next());
  }
  return w.lines;
}
