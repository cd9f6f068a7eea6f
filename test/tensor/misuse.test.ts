// Slips that JavaScript lets pass: brackets, assignment to a getter, and an argument too many.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { holds, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('misuse');
const { DTypeError, LinfuseError } = lf;

/** Code from `Function` is sloppy, as a CommonJS script and the REPL are. */
const sloppy = (code: string): ((x: unknown, key?: unknown) => unknown) => wrong(new Function('x', 'key', code));

const arrays = (): object[] => [
  lf.tensor([1, 2]),
  lf.complex([1, 2]),
  lf.sparse.eye(2),
  lf.linalg.circulant([1, 2]),
  lf.tensor([1, 2]).at(0),
];

test('brackets throw for every kind of index, in sloppy and in strict code', () => {
  const mask = lf.tensor([true, false]);
  const keys = [0, -1, 2 ** 40, 0.5, NaN, 1n, '1:', ':, 0', '..., 0', 'None', [0, 1], [true, false], { stop: 1 }, mask];
  for (const x of arrays()) {
    for (const key of keys) {
      for (const code of ['x[key] = 5', '"use strict"; x[key] = 5', 'x[key] += 5', 'return x[key]']) {
        refuses(() => sloppy(code)(x, key), DTypeError, /^brackets do not index .*: .*\w\(/);
      }
    }
  }
});

test('assignment to a getter throws, and a program may still add properties of its own', () => {
  for (const x of arrays().slice(0, 4)) {
    for (const name of ['shape', 'dtype'])
      refuses(() => sloppy('x[key] = [2, 1]')(x, name), DTypeError, /cannot be set/);
    assert.is(sloppy('x.label = "weights"; return x.label')(x), 'weights');
    assert.equal(sloppy('return [x.then, Number.isInteger(x.length), x["@@iterable@@"], x instanceof Object]')(x), [
      undefined,
      false,
      undefined,
      true,
    ]);
  }
});

test('brackets throw in a kernel too', () => {
  const define = (body: (k: lf.KernelScope, y: unknown) => unknown): unknown =>
    lf.defineKernel({ outputs: { y: 'float32' } }, (k, { y }) => void body(k, y));
  refuses(() => define((_, y) => sloppy('x[0] = 5')(y)), DTypeError, /set\(i, value\)/);
  refuses(() => define((k) => sloppy('x[0] = 5')(k.vector(1, 2))), DTypeError, /k\.variable/);
  refuses(() => define((k) => sloppy('x.y = 5')(k.vector(1, 2))), DTypeError, /^y of .* cannot be set/);
  refuses(() => define((k) => sloppy('x.sum(0)')(k.vector(1, 2))), LinfuseError, /^sum: 0 is an argument too many/);
});

test('an array to fill is refused, with the way to fill it', () => {
  const [x, out] = [lf.tensor([1, 2]), new Float32Array(2)];
  refuses(() => sloppy('x.data(key)')(x, out), LinfuseError, /^data: .*data\(\{ out \}\)/);
  refuses(() => sloppy('x.sqrt(x, undefined, key)')(lf, out), LinfuseError, /^sqrt: .* too many: it takes at most 1/);
});

/** The names among these whose function does not refuse a ninth argument as one too many. */
async function takingAnyNumber(owner: object, names: readonly string[]): Promise<string[]> {
  const outcomes = names.map(async (name) => {
    try {
      await Reflect.get(owner, name).call(owner, ...Array(8).fill(undefined), 'surplus');
    } catch (error) {
      if (/"surplus" is an argument too many/.test((error as Error).message)) return [];
    }
    return [name];
  });
  return (await Promise.all(outcomes)).flat();
}

function functionsOf(owner: object): string[] {
  const entries = Object.entries(owner);
  return entries.filter(([name, value]) => typeof value === 'function' && /^[a-z]/.test(name)).map(([name]) => name);
}

function methodsOf(instance: object): string[] {
  const prototype: object | null = Object.getPrototypeOf(instance);
  if (prototype === null || prototype === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype))
    .filter(([name, { value }]) => typeof value === 'function' && name !== 'constructor' && name !== 'toJSON')
    .map(([name]) => name);
  return [...own, ...methodsOf(prototype)];
}

test('every public function refuses an argument too many, but for those that take any number', async () => {
  const variadic = [
    'arange',
    'broadcastArrays',
    'broadcastShapes',
    'cond',
    'einsum',
    'evaluate',
    'explain',
    'gradient',
    'index',
    'math',
    'meshgrid',
    'resultType',
    'slice',
    'toHost',
    'vjp',
  ];
  assert.equal((await takingAnyNumber(lf, functionsOf(lf))).sort(), variadic);
  const { random, linalg, sparse, fft, plot, geometry, optimize, database } = lf;
  const made = {
    formula: lf.formula('x'),
    derivative: lf.formula('x').derivative,
    column: lf.parseCsv('a\n1').column,
    pullback: lf.vjp((x) => x, 1)[1],
    kernel: lf.defineKernel({ outputs: { y: 'float32' } }, (_, { y }) => y.set(0, 1)),
  };
  const program = lf.defineProgram({ language: 'opencl', sources: 'kernel void f() {}' });
  for (const owner of [
    random,
    linalg,
    sparse,
    fft,
    plot,
    geometry,
    geometry.quaternion,
    optimize,
    database,
    made,
    program,
  ]) {
    assert.ok(functionsOf(owner).length > 0);
    assert.equal(await takingAnyNumber(owner, functionsOf(owner)), []);
  }
});

test('so does every method', async () => {
  const x = lf.tensor([1, 2]);
  const protectedMethods = ['multiply', 'dense'];
  const triangle = { vertices: lf.eye(3), faces: [[0, 1, 2]] };
  const others = [
    lf.optimize.sgd(x),
    lf.explain(x.neg()),
    lf.plot.line(x),
    lf.sparse.preconditioner(lf.sparse.eye(2), 'jacobi'),
    new lf.geometry.Octree(triangle),
  ];
  for (const instance of [...arrays(), ...others]) {
    const variadic = instance instanceof lf.sparse.SparseMatrix ? [] : ['get', 'at', 'slice', 'index', 'gradient'];
    const names = methodsOf(instance).filter((name) => ![...variadic, ...protectedMethods].includes(name));
    assert.ok(names.length > 0);
    assert.equal(await takingAnyNumber(instance, names), []);
  }
});

test("the index and the array that an array's methods pass are no surplus, unless the index would be used", () => {
  const rows = [lf.tensor([1, 4]), lf.tensor([9, 16])];
  holds(rows.map(lf.sqrt).reduce(lf.sub), [-2, -2]);
  refuses(() => rows.map(wrong(lf.softmax)), LinfuseError, /^softmax: .* too many/);
  assert.is(JSON.stringify({ row: rows[0] }), '{"row":[1,4]}');
});

test.run();
