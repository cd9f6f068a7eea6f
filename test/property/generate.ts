// Random programs. Every statement is valid by construction, so anything that one throws is a fault.
import type { DType } from '../../src/core/dtype.ts';
import { type Shape, sizeOf } from '../../src/core/shape.ts';
import {
  complexTypes,
  endsOf,
  integerTypes,
  isComplexType,
  isFloatType,
  isInexactType,
} from '../support/reference-types.ts';
import { isIntegerType, isSignedType, partTypeOf, widthOf } from '../support/reference-types.ts';
import { Draft, type Operand, allTypes, converted, numeric } from './draft.ts';
import { addBody, addPrimitive, addTraced } from './primitives.ts';

/** Code for an expression of `x`, or undefined where it does not apply. */
type Recipe = (draft: Draft, x: Operand) => string | undefined;

const words = (text: string): string[] => text.split(' ');
const axesOf = (x: Operand): number[] => [...x.shape.keys()];

const plainUnary = words('neg abs sign square round isNaN isFinite isInf not conj');
const realUnary = words('floor ceil trunc relu');
const functions = words(
  'sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh',
);
const realFunctions = words('cbrt erf erfc sigmoid softplus gelu silu');
const arithmetic = words('add add sub sub mul mul minimum maximum');
const otherBinary = words('eq ne lt le gt ge and or xor');
const floatBinary = words('atan2 hypot copySign nextAfter');
const bitwise = words('bitAnd bitOr bitXor shiftLeft shiftRight');

function partner(draft: Draft, x: Operand, dtype = draft.companion(x.dtype)): Operand | string {
  return draft.chance(0.25) ? draft.number(x.dtype) : draft.operand(dtype, draft.narrowed(x.shape));
}

const realPartner = (draft: Draft, x: Operand): Operand | string => partner(draft, x, draft.realCompanion(x.dtype));

/** NumPy's text for a part of a shape, and that part's shape. */
function randomIndex(draft: Draft, shape: Shape): { text: string; shape: Shape } {
  const parts = shape.map((length): [string, ...number[]] => {
    if (length === 0 || draft.chance(0.3)) return [':', length];
    if (draft.chance(0.2)) return [`${draft.integer(-length, length - 1)}`];
    if (draft.chance(0.2)) return ['::-1', length];
    const margin = (): number => draft.integer(0, draft.chance(0.7) ? Math.min(2, length >> 1) : length >> 1);
    const [start, stop, step] = [margin(), length - margin(), draft.pick([1, 1, 1, 2, 3, -1, -2])];
    const count = Math.ceil((stop - start) / Math.abs(step));
    return [step > 0 ? `${start}:${stop}:${step}` : `${stop - 1}:${start - 1 - length}:${step}`, count];
  });
  return { text: `'${parts.map(([text]) => text).join(', ')}'`, shape: parts.flatMap(([, ...count]) => count) };
}

/** Another shape of the same size. */
function refactored(draft: Draft, size: number): Shape {
  if (size === 0) return draft.shuffle([0, draft.integer(1, 4)]);
  const shape = Array.from({ length: draft.integer(1, 4) }, () => 1);
  for (let rest = size, factor = 2; rest > 1; factor++) {
    for (; rest % factor === 0; rest /= factor) shape[draft.integer(0, shape.length - 1)] *= factor;
  }
  return shape;
}

/** Most patterns of bits are floats out of range, and a zero's sign is open: so a few bits change in a float that is not 0. */
const bitcast: Recipe = (draft, given) => {
  const x = draft.real(given);
  if (x.dtype === 'bool') return undefined;
  const integer = draft.pick(integerTypes.filter((dtype) => widthOf(dtype) === widthOf(x.dtype)));
  const floats = allTypes.filter((dtype) => isFloatType(dtype) && widthOf(dtype) === widthOf(x.dtype));
  if (isFloatType(x.dtype)) {
    const bits = `${x}.add(0.125).bitcast('${integer}')`;
    return draft.chance(0.5) ? bits : `${bits}.bitXor(${draft.integer(1, 99)}).bitcast('${draft.pick(floats)}')`;
  }
  if (floats.length === 0 || draft.chance(0.4)) return `${x}.bitcast('${integer}')`;
  const top = 1n << BigInt(widthOf(x.dtype) - 2);
  return `${x}.bitAnd(${top / 32n - 1n}n).bitOr(${top}n).bitcast('${draft.pick(floats)}')`;
};

const bits: Recipe = (draft, x) => {
  if (isInexactType(x.dtype)) return undefined;
  if (draft.chance(0.15)) return `${x}.bitwiseInvert()`;
  // A signed type and `uint64` meet in a float.
  const meets = (dtype: DType): boolean =>
    !isInexactType(dtype) && !([dtype, x.dtype].includes('uint64') && [dtype, x.dtype].some(isSignedType));
  const [name, dtype] = [draft.pick(bitwise), draft.chance(0.6) ? x.dtype : draft.dtype(meets)];
  const counts = name.startsWith('shift') && draft.chance(0.5);
  return `${x}.${name}(${counts ? `${numeric(draft.operand(dtype, x.shape))}.mul(9).mod(70)` : partner(draft, x, dtype)})`;
};

function unaryCall(draft: Draft, x: Operand): string {
  const isReal = !isComplexType(x.dtype);
  return draft.chance(isReal ? 0.6 : 0.3)
    ? `${numeric(x)}.${draft.pick(isReal ? [...plainUnary, ...realUnary] : plainUnary)}()`
    : `${draft.inexact(x)}.${draft.pick(isReal ? [...functions, ...realFunctions] : functions)}()`;
}

const elementwise: Recipe[] = [
  unaryCall,
  (draft, x) => {
    const y = draft.floating(x);
    return draft.dtypes.some(isComplexType) ? `lf.complex(${draft.shuffle([y, realPartner(draft, y)])})` : undefined;
  },
  (draft, x) => {
    const dtype = draft.pick(draft.dtypes);
    return `${isComplexType(dtype) || dtype === 'bool' ? x : draft.real(x)}.astype('${dtype}')`;
  },
  (draft, given) => {
    const x = draft.real(given);
    // Far enough out to saturate a narrow integer, or to round in a half float.
    const scaled = isFloatType(x.dtype) ? `${x}.mul(${draft.pick([1, 129, 33_333, 2 ** 31, 2 ** 62])})` : x;
    return `${scaled}.astype('${draft.pick(allTypes)}')`;
  },
  bitcast,
  bits,
  (draft, x) => {
    const divides = draft.chance(isComplexType(x.dtype) ? 0.7 : 0.33);
    const y = divides ? draft.inexact(x) : draft.floating(x);
    return divides ? `${y}.div(${partner(draft, y)})` : `${y}.${draft.pick(floatBinary)}(${realPartner(draft, y)})`;
  },
  (draft, x) => `${numeric(x)}.${draft.pick(arithmetic)}(${partner(draft, numeric(x))})`,
  (draft, x) => `lf.${draft.pick(arithmetic)}(${partner(draft, numeric(x))}, ${numeric(x)})`,
  (draft, x) =>
    isComplexType(x.dtype) || draft.chance(0.7)
      ? `${x}.${draft.pick(otherBinary)}(${partner(draft, x)})`
      : `${x}.${draft.pick(['floorDiv', 'mod'])}(${realPartner(draft, x)})`,
  (draft, x) =>
    `${x}.pow(${isInexactType(x.dtype) ? partner(draft, x) : `${numeric(draft.operand(x.dtype, x.shape))}.mod(${draft.pick([5, 101])})`})`,
  (draft, x) => `${x}.mul(${partner(draft, x, x.dtype)}).add(${partner(draft, x, x.dtype)})`,
  (draft, x) =>
    `lf.${draft.pick(words('mad clamp lerp'))}(${x}, ${partner(draft, x, x.dtype)}, ${partner(draft, x, x.dtype)})`,
  (draft, x) => `lf.where(${draft.operand('bool', draft.narrowed(x.shape))}, ${x}, ${partner(draft, x)})`,
  (draft, x) =>
    x.shape.length < 4 ? `${x}.expandDims(-1).add(${draft.operand(x.dtype, [draft.integer(2, 5)])})` : undefined,
];

const views: Recipe[] = [
  (draft, x) => `${x}.reshape([${refactored(draft, sizeOf(x.shape))}])`,
  (draft, x) => `${x}.transpose([${draft.shuffle(axesOf(x))}])`,
  (draft, x) => `${x}.T.reshape([${refactored(draft, sizeOf(x.shape))}])`,
  (draft, x) => (x.shape.length > 0 ? `${x}.slice(${randomIndex(draft, x.shape).text})` : undefined),
  (draft, x) => (x.shape.length > 0 ? `${x}.slice(${randomIndex(draft, x.shape).text})` : undefined),
  (draft, x) => {
    const wider = x.shape.map((length) => (length === 1 ? draft.integer(1, 5) : length));
    return `${x}.broadcastTo([${x.shape.length < 4 ? [draft.integer(1, 3), ...wider] : wider}])`;
  },
  (draft, x) =>
    x.shape.length === 2 ? `${x}.${draft.pick(words('diagonal tril triu'))}(${draft.integer(-1, 1)})` : undefined,
  (_, x) => (x.shape[0] > 2 ? `${numeric(x)}.slice('2:').add(${x}.slice(':-2')).sub(${x}.slice('1:-1'))` : undefined),
  (draft, x) => {
    if (x.shape.length !== 2 || Math.min(...x.shape) < 3) return undefined;
    const neighbour = (): string => `${numeric(x)}.slice('${x.shape.map(() => draft.pick([':-2', '1:-1', '2:']))}')`;
    return `${neighbour()}.add(${neighbour()}).sub(${neighbour()})${draft.pick(['', '.pad(1)'])}`;
  },
];

const alongAnAxis: ((draft: Draft, x: Operand, axis: number) => string | undefined)[] = [
  (draft, x, axis) => {
    const other = (): Operand => draft.operand(x.dtype, x.shape.with(axis, draft.pick([0, 1, 3, 4, x.shape[axis]])));
    return `lf.concat([${draft.shuffle(draft.chance(0.5) ? [x, other()] : [x, other(), other()])}], ${axis})`;
  },
  (draft, x, axis) =>
    x.shape.length < 4 ? `lf.stack([${x}, ${draft.operand(x.dtype, x.shape)}], ${axis})` : undefined,
  (draft, x) => {
    const widths = x.shape.map(() => `[${draft.integer(0, 2)}, ${draft.integer(0, 3)}]`);
    const constant = sizeOf(x.shape) === 0 || draft.chance(0.5);
    const mode = `mode: '${draft.pick(words('edge reflect symmetric wrap'))}'`;
    return `${x}.pad([${widths}], { ${constant ? `value: ${draft.number(x.dtype)}` : mode} })`;
  },
  (draft, x, axis) => `${x}.roll(${draft.integer(-7, 7)}, ${axis})`,
  (_, x, axis) => `${x}.flip(${axis})`,
  (draft, x) => `${x}.tile([${x.shape.map(() => draft.integer(1, 2))}])`,
  (draft, x, axis) => {
    const length = x.shape[axis];
    return length > 0
      ? `${x}.take(${draft.indices([draft.pick([1, 4, 7, length])], length)}, ${axis}, ${draft.mode()})`
      : undefined;
  },
  (draft, x, axis) => {
    const dtype = draft.dtype(isIntegerType);
    const length = Math.min(x.shape[axis], Number(endsOf(dtype)[1]));
    return length > 0 ? `${x}.take(${draft.operand(dtype, [draft.integer(1, 9)])}.mod(${length}), ${axis})` : undefined;
  },
  (draft, x, axis) => {
    const shape = x.shape.with(axis, draft.pick([1, Math.min(3, x.shape[axis]), x.shape[axis]]));
    return x.shape[axis] > 0
      ? `${x}.takeAlongAxis(${draft.indices(shape, x.shape[axis])}, ${axis}, ${draft.mode()})`
      : undefined;
  },
];

const rearranging: Recipe = (draft, x) =>
  x.shape.length > 0 ? draft.pick(alongAnAxis)(draft, x, draft.pick(axesOf(x))) : undefined;

function reduction(draft: Draft, x: Operand, keepDims: boolean): string {
  const axes = draft.shuffle(axesOf(x)).slice(0, draft.chance(0.6) ? 1 : draft.integer(1, 4));
  const ofAnything = words('sum sum sum prod any all');
  const ofSomething = words('max min max min argmax argmin mean variance logSumExp');
  const name = draft.pick(axes.some((axis) => x.shape[axis] === 0) || draft.chance(0.4) ? ofAnything : ofSomething);
  const source = words('mean variance logSumExp').includes(name) ? draft.inexact(x) : x;
  const total = name === 'sum' || name === 'prod' ? draft.totalType(x) : '';
  return `${source}.${name}([${axes}], { keepDims: ${keepDims}, ${total} })`;
}

const reductions: Recipe[] = [
  (draft, x) => reduction(draft, x, draft.chance(0.4)),
  (draft, x) => reduction(draft, x, draft.chance(0.4)),
  (draft, x) =>
    `${numeric(x)}.${draft.pick(arithmetic)}(${reduction(draft, x, true)}${isComplexType(x.dtype) ? '' : '.re'}.astype('${numeric(x).dtype}'))`,
  // Siblings, of which one reads in another order or holds a reduction of its own.
  (draft, x) => {
    const value = numeric(x);
    const spread = `${value}.expandDims(-1).sub(${draft.operand(value.dtype, [draft.integer(2, 9)])})`;
    const other = draft.pick([`${spread}.max(-1)`, `${spread}.abs().sum(-1)`, `${value}.flip()`]);
    const axes = draft.chance(0.5) ? axesOf(x) : axesOf(x).slice(-1);
    return sizeOf(x.shape) > 0 && x.shape.length < 4
      ? `${value}.sum([${axes}]).add(${other}.${draft.pick(['sum', 'max'])}([${axes}]))`
      : undefined;
  },
  (draft, x) => {
    if (x.shape.length !== 2 || sizeOf(x.shape) === 0 || sizeOf(x.shape) > 3000) return undefined;
    const centres = draft.operand(numeric(x).dtype, [draft.integer(1, 13), x.shape[1]]);
    return `${numeric(x)}.expandDims(1).sub(${centres}).square().sum(2).${draft.pick(words('argmin min sum'))}(1)`;
  },
  (draft, x) =>
    sizeOf(x.shape) > 1
      ? `${draft.floating(x)}.${draft.pick(words('softmax logSoftmax'))}(${draft.pick(axesOf(x))})`
      : undefined,
];

const products: Recipe[] = [
  (draft, x) => {
    if (x.shape.length === 0 || sizeOf(x.shape) > 25_000) return undefined;
    const side = draft.pick(sizeOf(x.shape) > 2000 ? [1, 2, 3] : [1, 2, 3, 4, 8, 17, 33]);
    const [depth, batch] = [x.shape[x.shape.length - 1], draft.narrowed(x.shape.slice(0, -2))];
    const shape = draft.chance(0.2) ? [depth] : [...batch, depth, side];
    return `${x}.matmul(${draft.operand(draft.companion(x.dtype), shape)})`;
  },
  (draft, x) => {
    const depth = x.shape.at(-2) ?? x.shape[0];
    return depth === undefined || depth > 12_500
      ? undefined
      : `${draft.operand(x.dtype, [draft.integer(1, 6), depth])}.matmul(${x})`;
  },
  (draft, x) => {
    if (x.shape.length !== 2 || sizeOf(x.shape) * x.shape[1] > 200_000 || x.shape[1] > 200) return undefined;
    return `${x}.T.matmul(${x})${draft.pick(['', '', '.trace()', '.diagonal()'])}`;
  },
];

/** An assignment to `x` or to a part of it. */
function assignment(draft: Draft, x: Operand): string {
  const forms =
    x.dtype === 'bool' ? [] : words(`addAssign subAssign mulAssign${isInexactType(x.dtype) ? ' divAssign' : ''}`);
  const assign = (target: string, shape: Shape): string => {
    const number = x.dtype !== 'bool' && draft.chance(0.3);
    const value = number ? draft.number(x.dtype) : draft.storable(x.dtype, draft.narrowed(shape));
    return `${target}.${draft.pick(['assign', 'assign', ...forms])}(${value})`;
  };
  const choice = x.shape.length === 0 ? 0 : draft.random();
  if (choice < 0.15) return assign(`${x}`, x.shape);
  if (choice < 0.25) return assign(`${x}.at(${draft.operand('bool', x.shape)})`, []);
  if (choice < 0.45 && x.shape[0] > 0) {
    const count = draft.integer(1, 6);
    return assign(`${x}.at(${draft.indices([count], x.shape[0])}, ${draft.mode()})`, x.shape.with(0, count));
  }
  if (choice < 0.55) return `${x}.at('1:').assign(${x}.slice(${draft.pick(["':-1'", "':0:-1'"])}))`;
  const { text, shape } = randomIndex(draft, x.shape);
  return assign(`${x}.at(${text})`, shape);
}

/** `choice`, from 0 to 1, picks the kind of statement: evaluations first, then assignments, and from 0.26 expressions. */
function step(draft: Draft, choice: number): void {
  const x = draft.recent();
  const some = (): string[] => [...new Set([x, draft.pick(draft.tensors)].map(String))];
  if (choice < 0.05) draft.add({ kind: 'evaluate', names: some() });
  else if (choice < 0.08) draft.add({ kind: 'read', names: some() });
  else if (choice < 0.1) {
    const used = draft.tensors.map(String).filter((name) => !draft.unused().includes(name));
    if (used.length > 0 && draft.tensors.length > 1) draft.add({ kind: 'dispose', names: [draft.pick(used)] });
  } else if (choice < 0.12) {
    // One kernel stores both, in elements of different sizes.
    const [a, b] = [0, 1].map(
      () => `${numeric(converted(x, draft.pick(allTypes)))}.${draft.pick(['abs()', 'add(1)'])}`,
    );
    if (draft.definePair({ code: `[${a}, ${b}]` }))
      draft.add({ kind: 'evaluate', names: draft.tensors.slice(-2).map(String) });
  } else if (choice < 0.26) {
    // A view cannot be assigned to, and its clone can. A second clone is a snapshot that must keep the old values.
    const { program } = draft;
    const assignable = program.some((line) => line.kind === 'change' && line.name === String(x));
    if (!assignable) draft.define(`${x}.clone()`);
    const target = assignable ? x : draft.tensors[draft.tensors.length - 1];
    if (draft.chance(0.3)) draft.add({ kind: 'evaluate', names: [String(target)] });
    if (draft.chance(0.3)) draft.define(`${target}.${draft.pick(['clone()', 'T', 'abs()'])}`);
    for (let count = draft.integer(1, 3); count > 0; count--) {
      draft.add({ kind: 'change', name: String(target), code: assignment(draft, target) });
    }
  } else {
    const kinds = [
      elementwise,
      elementwise,
      elementwise,
      elementwise,
      views,
      views,
      [rearranging],
      reductions,
      reductions,
      products,
    ];
    const code = draft.pick(draft.pick(kinds))(draft, x);
    if (code) draft.define(code);
  }
}

// prettier-ignore
const awkwardShapes: Shape[] = [[], [0], [0, 3], [3, 0, 2], [1], [1, 1], [142], [142, 3], [2, 71], [64, 8], [70, 12], [1031]];
const largeShapes: Shape[] = [[24656], [184, 134], [23, 16, 67], [6164, 4], [2, 12328]];

const smallShape = (draft: Draft): Shape =>
  Array.from({ length: draft.integer(1, 4) }, () => draft.pick([1, 2, 3, 4, 4, 5, 7, 8]));
/** Large enough to be updated in place. */
const updatedShapes: Shape[] = [[8200], [91, 93], [2, 4100], [9, 28, 33]];
/** The same for elements of one or two bytes, whose rows start anywhere in a word. */
const narrowUpdatedShapes: Shape[] = [[32771], [181, 183], [3, 10925]];

interface Outline {
  /** Of the first tensor. */
  readonly dtype?: DType;
  readonly shape: Shape;
  readonly steps: number;
  /** The range of the steps' choices. */
  readonly from: number;
  readonly to: number;
  /** The share of steps that are primitives. */
  readonly primitives?: number;
  /** The share of steps that are functions of one operand. */
  readonly unary?: number;
  /** The share of steps that are followed by the last few again, as the body of a transform. */
  readonly bodies?: number;
}

export type Style = 'mixed' | 'updating' | 'primitives' | 'integers' | 'complex' | 'bodies' | 'long';

export const styles: Record<Style, (draft: Draft) => Outline> = {
  mixed: (draft: Draft) => {
    const usual = draft.chance(0.6) ? smallShape(draft) : draft.pick(awkwardShapes);
    return { shape: draft.chance(0.06) ? draft.pick(largeShapes) : usual, steps: draft.integer(3, 12), from: 0, to: 1 };
  },
  updating: (draft: Draft) => {
    const shapes = widthOf(draft.dtypes[0]) < 32 && draft.chance(0.5) ? narrowUpdatedShapes : updatedShapes;
    return { dtype: draft.dtypes[0], shape: draft.pick(shapes), steps: draft.integer(3, 9), from: 0, to: 0.35 };
  },
  /** Constants, which are folded, and narrower integers in 64-bit arithmetic, which is done in one word where it fits. */
  integers: (draft: Draft) => {
    const [dtype, long] = [draft.pick(integerTypes), draft.pick(['int64', 'int64', 'uint64'] as const)];
    draft.dtypes = [dtype, long, long];
    draft.constants = draft.pick([0.2, 0.6, 1]);
    const shape = smallShape(draft);
    draft.define(`${draft.source(dtype, shape)}.astype('${long}')`);
    return { dtype: long, shape, steps: draft.integer(5, 14), from: 0.26, to: 1 };
  },
  /** Few elements, so that mostly none lies on a branch cut, and many functions. */
  complex: (draft: Draft) => {
    const dtype = draft.pick(complexTypes);
    draft.dtypes = [dtype, dtype, dtype, draft.pick(complexTypes), partTypeOf(dtype), draft.pick(allTypes)];
    const shape = draft.chance(0.8) ? smallShape(draft).slice(0, 2) : [draft.pick([9, 33, 40]), draft.pick([17, 36])];
    return { shape, steps: draft.integer(4, 12), from: 0.05, to: 1, primitives: 0.15, unary: 0.3 };
  },
  /** A third of the steps are primitives, and some are earlier steps again, under `jit` or `grad`. */
  primitives: (draft: Draft) => ({ ...styles.mixed(draft), primitives: 0.35 }),
  /** Steps are taken again under `vmap`, `scan`, `cond` and `whileLoop`. */
  bodies: (draft: Draft) => ({
    ...styles.mixed(draft),
    steps: draft.integer(3, 7),
    from: 0.2,
    primitives: 0.25,
    bodies: 0.5,
  }),
  /** Nothing is evaluated by hand, so the pending graph grows until it is flushed. */
  long: (draft: Draft) => ({ shape: smallShape(draft), steps: 300, from: 0.19, to: 1, primitives: 0.05 }),
};

export function generate(seed: number, style: Style): Draft {
  const draft = new Draft(seed);
  const { dtype, shape, steps, from, to, primitives, unary, bodies } = styles[style](draft);
  draft.operand(dtype ?? draft.dtypes[0], shape);
  for (let i = 0; i < steps; i++) {
    if (unary && draft.chance(unary)) draft.define(unaryCall(draft, draft.recent()));
    else if (primitives && draft.chance(primitives)) addPrimitive(draft);
    else step(draft, from + (to - from) * draft.random());
    if (primitives && draft.chance(primitives / 2)) addTraced(draft);
    if (bodies && draft.chance(bodies)) addBody(draft);
  }
  const any = (): string => String(draft.pick(draft.tensors));
  const others = draft.chance(0.3) ? [any()] : [];
  if (primitives && draft.chance(0.5)) draft.add({ kind: 'read', names: [any()] });
  draft.add({ kind: 'read', names: [...new Set([...draft.unused(), String(draft.tensors.at(-1)), ...others])] });
  while (draft.chance(0.4)) draft.add({ kind: 'read', names: [any()] });
  return draft;
}
