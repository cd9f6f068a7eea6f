// Every public function and method, called with whatever is at hand: a LinfuseError, or a value that is the same
// in `scope` and `jit`, and the arguments stay as they were. CARELESS_CALLS sets the calls of each, and
// CARELESS_SEED the seed.
import { test } from 'uvu';
import * as lf from '../support/float32.ts';
import { assertNone } from '../support/expected.ts';
import { seeded } from '../support/seeded.ts';

type Callable = (...args: unknown[]) => unknown;
type Values = Record<string, () => unknown>;

const calls = Number(process.env.CARELESS_CALLS ?? 5);
const seed = Number(process.env.CARELESS_SEED ?? 1);

const square = [[4, 1, 0], [1, 3, 1], [0, 1, 5]]; // prettier-ignore
const mesh = { vertices: square, faces: [[0, 1, 2]] };
const disposed = (x: lf.Tensor): lf.Tensor => (x.dispose(), x);

const tensors: Values = {
  square: () => lf.tensor(square),
  vector: () => lf.tensor([1, -2, 3]),
  pending: () => lf.tensor(square, { dtype: 'float64' }).add(1).T,
  wide: () => lf.tensor([[1, 2, 3], [4, 5, 6]]), // prettier-ignore
  batch: () => lf.tensor([square, square]),
  four: () => lf.tensor([0.5, 0.5, 0.5, 0.5]),
  scalar: () => lf.tensor(2),
  one: () => lf.ones([1, 1]),
  zeros: () => lf.zeros([3, 3]),
  integers: () => lf.tensor(Int32Array.of(2, 0, 1)),
  unsigned: () => lf.tensor(square, { dtype: 'uint32' }),
  mask: () => lf.tensor([true, false, true]),
  notFinite: () => lf.tensor(square).mul([NaN, 1, Infinity]),
  '[0]': () => lf.zeros([0]),
  '[0, 0]': () => lf.zeros([0, 0]),
  '[0, 3]': () => lf.zeros([0, 3]),
  '[3, 0]': () => lf.zeros([3, 0]),
  '[0, 3, 3]': () => lf.zeros([0, 3, 3]),
  complex: () => lf.complex(lf.tensor(square), 1),
  complexVector: () => lf.complex([1, -2, 3], [0, 1, 2]),
  emptyComplex: () => lf.complex([], []),
  disposed: () => disposed(lf.tensor(square)),
};

const objects: Record<string, Values> = {
  Tensor: tensors,
  SparseMatrix: {
    sparse: () => lf.sparse.fromDense(square),
    wideSparse: () => lf.sparse.fromDense([[1, 0, 2]]),
    noEntries: () => lf.sparse.fromDense(lf.zeros([3, 3])),
    emptySparse: () => lf.sparse.fromDense(lf.zeros([0, 0])),
  },
  structured: { toeplitz: () => lf.linalg.toeplitz([3, 1, 0]), vandermonde: () => lf.linalg.vandermonde([1, 2, 3]) },
  Octree: { octree: () => new lf.geometry.Octree(mesh) },
  optimizer: { adam: () => lf.optimize.adam(lf.tensor([1, 2, 3])) },
  preconditioner: { ilu0: () => lf.sparse.preconditioner(lf.sparse.fromDense(square), 'ilu0') },
  formula: { formula: () => lf.formula('a * 2') },
};

const functions: Values = {
  identity: () => (x: unknown) => x,
  total: () => (x: lf.TensorLike) => lf.sum(x),
  nothing: () => () => undefined,
  text: () => () => 'a',
  promise: () => async () => 1,
};

const plainValues = [undefined, null, true, 0, 1, 2, 3, -1, 0.5, NaN, Infinity, 2 ** 40, 1n, '', 'a', 'float64', 'jacobi', Symbol('s')]; // prettier-ignore
const lists = [[], [[]], [3], [3, 3], [0, 1, 2], [1, null], [[1], [2, 3]], ['1'], square, mesh, {}, Object.create(null)]; // prettier-ignore
const optionNames =
  'axis axes n s k norm dtype shape full lower check ord tolerance maxIterations x0 preconditioner which weights ' +
  'length bins range method rate argnums seed offsets format keepDims restart radius count stride padding';

const others: Values = {
  ...Object.fromEntries(plainValues.map((value) => [`${typeof value} ${String(value)}`, () => value])),
  ...Object.fromEntries(lists.map((value) => [JSON.stringify(value), () => structuredClone(value)])),
  Float64Array: () => Float64Array.of(1, 2, 3),
  Uint8Array: () => new Uint8Array(0),
  Map: () => new Map(),
  tensorList: () => [lf.tensor([1, 2, 3]), lf.tensor([4, 5, 6])],
  ...functions,
  ...Object.assign({}, ...Object.values(objects).slice(1)),
};

/** These touch files, devices or the settings of the process, or need a back end's own language. */
const leftOut = /^(load|save|useDevice|devices|configure|tune|database|defineProgram|random\.seed|[A-Z])/;

function functionsIn(space: object, prefix = ''): [string, Callable][] {
  return Object.entries(space).flatMap(([name, value]): [string, Callable][] => {
    if (leftOut.test(prefix + name) || leftOut.test(name)) return [];
    return typeof value === 'function' ? [[prefix + name, value]] : functionsIn(value, `${prefix}${name}.`);
  });
}

/** Methods that the types hide, and that plain JS therefore has no reason to call. */
const internal = /^(constructor|like|dense|vector|checkInnerLength|merged|scaled|product|multiply|map)$/;

function methodsOf(object: object | null): string[] {
  if (!object || object === Object.prototype || object === Function.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(object));
  const names = own.filter(([name, { value }]) => typeof value === 'function' && !internal.test(name));
  return [...names.map(([name]) => name), ...methodsOf(Object.getPrototypeOf(object))];
}

/** The shapes and elements of all the arrays in a result. */
function readAll(result: unknown): number[] {
  if (result instanceof lf.Tensor) return [...result.shape, ...result.data()];
  if (result instanceof lf.sparse.SparseMatrix) return readAll(result.matmul(lf.ones([result.shape[1]])));
  return Array.isArray(result) || result?.constructor === Object ? Object.values(result).flatMap(readAll) : [];
}

/** Kernels that are fused differently may round differently. */
function agree(first: readonly number[], second: readonly number[]): boolean {
  const near = (a: number, b: number): boolean => Object.is(a, b) || Math.abs(a - b) <= 1e-5 * (1 + Math.abs(a));
  return first.length === second.length && first.every((value, i) => near(value, second[i]));
}

function contentsOf(value: unknown): string {
  try {
    return value instanceof lf.Tensor ? value.data().join() : JSON.stringify(value);
  } catch {
    return 'unreadable';
  }
}

/** Ways to make a call. The last two trace the first argument, where that is a tensor. */
const settings: Record<string, (call: Callable, args: unknown[]) => unknown> = {
  plainly: (call, args) => call(...args),
  'in scope': (call, args) => lf.scope(() => call(...args)),
  'in jit': (call, [first, ...rest]) => lf.jit((x: unknown) => call(x, ...rest))(first as never),
  'in grad': (call, [first, ...rest]) =>
    lf.grad((x: unknown) => {
      const result = call(x, ...rest);
      const found = [result, ...Object.values(result ?? {})].find((part) => part instanceof lf.Tensor);
      return found?.sum() ?? 0;
    })(first as never),
};

async function faultsOf(name: string, call: Callable, receivers?: Values): Promise<string[]> {
  const random = seeded([...name].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), seed));
  const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)];
  const from = (values: Values): [string, () => unknown] => pick(Object.entries(values));
  const option = (): [string, () => unknown] => {
    const [key, [label, make]] = [pick(optionNames.split(' ')), from(pick([tensors, others, others]))];
    return [`{ ${key}: ${label} }`, () => ({ [key]: make() })];
  };
  const usual = /^sparse/.test(name)
    ? objects.SparseMatrix
    : /grad|jit|vp|jacob|hess|least/i.test(name)
      ? functions
      : tensors;
  const faults = new Map<string, string>();
  for (let round = 0; round < calls; round++) {
    const chosen = [from(receivers ?? pick([usual, usual, tensors, others]))];
    for (let more = pick([0, 1, 1, 1, 2, 2, 3]); more > 0; more--) {
      chosen.push(more === 1 && random() < 0.4 ? option() : pick([chosen[0], from(tensors), from(tensors), from(others), from(others)])); // prettier-ignore
    }
    const made = new Map(chosen.map(([label, make]) => [label, make()]));
    const args = chosen.map(([label]) => made.get(label));
    const waits = /toHost|cg|bicg|gmres|eigsh|powerIter|leastSq|poisson|profile|synchronize/.test(name);
    const setting = waits || random() < 0.5 ? 'plainly' : pick(Object.keys(settings));
    const changes = /ssign|dispose|step|optimize/.test(name);
    const description = `${name}(${chosen.map(([label]) => label).join(', ')}) ${setting}`;
    try {
      const found = readAll(await settings[setting](call, args));
      // Under jit, a number or a list arrives as something else.
      const comparable = setting === 'in scope' || (setting === 'in jit' && args[0] instanceof lf.Tensor);
      if (comparable && !changes && !name.startsWith('random')) {
        const plain = readAll(await call(...args));
        if (!agree(found, plain)) faults.set('differs', `${description} gives ${found}, and plainly ${plain}`);
      }
    } catch (thrown) {
      const { message, stack } = thrown as Error;
      if (!(thrown instanceof lf.LinfuseError))
        faults.set(message, `${description}: ${stack?.split('\n', 3).join(' ')}`);
    }
    const changed = chosen.find(([label, make]) => contentsOf(made.get(label)) !== contentsOf(make()));
    if (changed && !changes) faults.set('changed', `${description} changed ${changed[0]}`);
  }
  return [...faults.values()];
}

test.before(() => lf.useDevice('cpu').then(() => undefined));
test.after(() => lf.useDevice('auto').then(() => undefined));

test('functions', async () => {
  const faults: string[] = [];
  const octree: Callable = (...args) => Reflect.construct(lf.geometry.Octree, args);
  for (const [name, call] of [...functionsIn(lf), ['new Octree', octree] as const]) {
    faults.push(...(await faultsOf(name, call)));
  }
  assertNone(faults);
});

test('methods', async () => {
  const faults: string[] = [];
  for (const [kind, receivers] of Object.entries(objects)) {
    for (const name of new Set(methodsOf(Object.values(receivers)[0]() as object))) {
      const call: Callable = (receiver, ...args) => (receiver as Record<string, Callable>)[name](...args);
      faults.push(...(await faultsOf(`${kind}.${name}`, call, receivers)));
    }
  }
  assertNone(faults);
});

test.run();
