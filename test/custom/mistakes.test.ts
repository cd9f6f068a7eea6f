import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';

const test = suite('mistakes in kernels');
const definition = {
  name: 'mine',
  inputs: { x: 'float32' },
  outputs: { y: 'float32', counts: 'int32' },
  scalars: { n: 'int32' },
  groupSize: [8],
} as const;

/** The bodies are wrong on purpose, so they are text, which the compiler does not check. */
function define(code: string, changes: object = {}) {
  const body = new Function('k', '{ x, y, counts, n }', 'lf', `const i = k.globalId(); ${code}`);
  return lf.defineKernel({ ...definition, ...changes }, (k, parameters) => body(k, parameters, lf));
}

function assertRefused(run: () => unknown, kind: typeof lf.LinfuseError, message: RegExp): void {
  let error: unknown;
  try {
    run();
  } catch (thrown) {
    error = thrown;
  }
  assert.instance(error, kind, `${message}: got ${String(error)}`);
  assert.match((error as Error).message, message);
}

const { DTypeError, LinfuseError, ShapeError } = lf;
// prettier-ignore
const mistakes: [string, typeof LinfuseError, RegExp][] = [
  ['x.get(i).add(i)', DTypeError, /^mine: add needs float32 and got int32: convert with astype\('float32'\)/],
  ['y.set(i, i)', DTypeError, /y.set needs float32 and got int32/],
  ['x.get(i.div(2))', DTypeError, /an index of x is float32, not an integer: use floorDiv/],
  ['i.mul(0.5)', DTypeError, /int32, which cannot hold 0.5/],
  ['x.get(i).bitAnd(1)', DTypeError, /bitAnd takes integers/],
  ['k.if(i, () => {})', DTypeError, /k.if needs bool and got int32/],
  ["k.local('int8', 2).atomicAdd(0, 1)", DTypeError, /atomics work on int32 and uint32, not int8/],
  ["k.constant('uint8', 1).add(256)", DTypeError, /needs uint8, which cannot hold 256/],
  ["k.constant('int64', 2n ** 63n)", DTypeError, /cannot hold 9223372036854775808/],
  ["i.bitcast('float16')", DTypeError, /of one size, not from int32 to float16/],
  ["i.astype('complex64')", DTypeError, /use k.complex/],
  ["k.private('complex64', 4).vector(0, 2)", DTypeError, /one number at a time/],
  ['y.atomicAdd(i, 1)', DTypeError, /atomics work on int32 and uint32, not float32/],
  ['y.set(i, k.variable(0))', DTypeError, /a variable: read it with get/],
  ['y.set(i, lf.tensor(1))', DTypeError, /a tensor: pass it as one of the inputs/],
  ['k.variable(0).set(i)', DTypeError, /needs float32 and got int32/],
  ['k.vector(1, 2).dot(k.vector(1, 2, 3))', DTypeError, /needs a vector of 2 and got a vector of 3/],
  ['k.matrix([[1, 2]]).inverse()', ShapeError, /needs a square matrix/],
  ['x.set(i, 1)', LinfuseError, /x is an input, and cannot be written/],
  ["k.constant('int32', [1]).set(0, 1)", LinfuseError, /constant array 1 cannot be written/],
  ['k.if(i.lt(n), () => k.barrier())', LinfuseError, /not every item of a group reaches barrier number 1/],
  ['k.barrier(); k.if(i.ge(n), () => k.return()); k.barrier()', LinfuseError, /barrier number 2/],
  ['k.for(k.localId(), () => k.barrier())', LinfuseError, /barrier number 1/],
  ['k.for(n, () => { k.barrier(); k.if(x.get(i).lt(0), () => k.break()); })', LinfuseError, /barrier number 1/],
  ['const v = k.variable(n); k.while(() => v.get().gt(0), () => { k.barrier(); k.if(i.eq(0), () => v.set(0)); })', LinfuseError, /barrier/],
  ['k.if(counts.atomicAdd(0, 1).eq(0), () => k.barrier())', LinfuseError, /barrier number 1/],
  ['let v; k.if(i.lt(n), () => { v = x.get(i); }); y.set(i, v)', LinfuseError, /y.set uses a value outside the block that made it/],
  ['let last; k.for(n, (j) => { last = j; }); x.get(last)', LinfuseError, /outside the block/],
  ["let own; k.for(n, () => { own = k.private('int32', 2); }); own.get(0)", LinfuseError, /outside the block/],
  ['if (i.lt(n)) y.set(i, 1)', LinfuseError, /the condition from lt is never used: JavaScript's if/],
  ['k.if(i.gt(0) && i.lt(n), () => y.set(i, 1))', LinfuseError, /the condition from gt is never used/],
  ['if (i < n) y.set(i, 1)', DTypeError, /no JavaScript number/],
  ['y.set(i, x[i])', DTypeError, /x.get\(i\)/],
  ['k.if(i === 0, () => {})', DTypeError, /compare with eq and lt/],
  ['for (let j = i; ; ) j = j.neg()', LinfuseError, /use k.for or k.while/],
  ['k.while(i.lt(n), () => {})', LinfuseError, /takes its condition as a function/],
  ['k.break()', LinfuseError, /outside any k.for/],
  ['k.for(n, () => k.function(() => k.break())())', LinfuseError, /outside any k.for/],
  ['const f = k.function(() => f()); f()', LinfuseError, /calls itself/],
  ['k.function(() => { k.if(i.lt(n), () => k.return(i)); })()', LinfuseError, /a value in one place and none in another/],
  ["k.local('float32', 8192); k.local('float64', 4096)", ShapeError, /too much local memory.*65536 bytes.*49152/],
  ["k.private('float32', 1e6)", ShapeError, /too much private memory/],
  ["k.local('float32', n)", ShapeError, /plain numbers/],
  ["k.local('float32', 8).get(8)", ShapeError, /local array 1 has no index 8/],
  ['k.localId(1)', ShapeError, /no axis 1: groupSize is \[8\]/],
  ["k.barrier('all')", LinfuseError, /'local', 'global' or 'both'/],
];

for (const [code, kind, message] of mistakes) test(code, () => assertRefused(() => define(code), kind, message));

test('barriers under conditions that a whole group shares are sound', () => {
  const sound = [
    'k.if(k.groupId().ge(n), () => k.return()); k.barrier()',
    'k.for(counts.get(k.groupId()), () => { k.for(i, () => k.break()); k.barrier(); })',
    'k.function(() => { k.if(i.lt(n), () => k.return()); })(); k.barrier(); k.if(i.ge(n), () => k.return())',
    'k.unused(i.lt(n))',
  ];
  for (const code of sound) assert.type(define(code), 'function');
});

test('the error for a barrier or a condition points at the line that made it', () => {
  const misplaced = (k: lf.KernelScope) => k.barrier();
  assert.throws(
    () => lf.defineKernel(definition, (k) => k.if(k.localId().eq(0), () => misplaced(k))),
    (error: Error) => error.stack!.includes('misplaced'),
  );
});

test('a value belongs to one kernel, while that is being defined', () => {
  let kept: lf.KernelValue<'int32'>;
  lf.defineKernel(definition, (k) => void (kept = k.globalId()));
  assertRefused(() => kept.add(1), LinfuseError, /after the kernel was defined/);
  assertRefused(
    () => lf.defineKernel(definition, (_, { counts }) => counts.set(0, kept)),
    LinfuseError,
    /another kernel/,
  );
});

test('a definition is checked', () => {
  assertRefused(() => define('', { input: {} }), LinfuseError, /no option "input"/);
  assertRefused(() => define('', { inputs: { x: 'float' } }), DTypeError, /inputs.x: "float" is not a type/);
  assertRefused(() => define('', { scalars: { x: 'int32' } }), LinfuseError, /"x" is declared twice/);
  assertRefused(() => define('', { outputs: {} }), LinfuseError, /no outputs/);
  assertRefused(() => define('', { groupSize: [64, 64] }), ShapeError, /1 to 1024 items/);
  assertRefused(() => define('k.barrier()', { groupSize: undefined }), LinfuseError, /give the definition a groupSize/);
  assertRefused(() => lf.defineKernel(definition, async () => {}), LinfuseError, /must not be async/);
});

test('a call is checked', () => {
  const kernel = define('y.set(i, x.get(i, 0)); counts.set(i, k.vector(n, n))') as (
    args: object,
    options?: object,
  ) => unknown;
  const [args, options] = [{ x: [[1]], n: 1 }, { range: 2 }];
  kernel(args, options);
  assertRefused(() => kernel({ n: 1 }, options), LinfuseError, /^mine: x is missing/);
  assertRefused(() => kernel({ ...args, m: 1 }, options), LinfuseError, /have no "m"/);
  assertRefused(
    () => kernel({ ...args, n: lf.tensor(2, { dtype: 'float32' }) }, options),
    DTypeError,
    /n: .*float32 would be narrowed to int32/,
  );
  assertRefused(() => kernel({ ...args, n: 0.5 }, options), DTypeError, /not whole/);
  assertRefused(() => kernel({ ...args, n: 2 ** 31 }, options), DTypeError, /does not fit in int32/);
  assertRefused(() => kernel({ ...args, n: [1] }, options), ShapeError, /the scalar n has shape \[1\]/);
  assertRefused(
    () => kernel({ ...args, x: [1] }, options),
    ShapeError,
    /x has shape \[1\], and the kernel gives it 2 indices/,
  );
  assertRefused(() => kernel(args), ShapeError, /range has 1 to 3 lengths/);
  assertRefused(() => kernel(args, { range: [2, 2] }), ShapeError, /same number of axes/);
  assertRefused(() => kernel(args, { range: 3 }), ShapeError, /counts has shape \[3\].*2 at a time/);
  assertRefused(() => kernel(args, { range: 2, shapes: { z: 1 } }), LinfuseError, /have no "z"/);
});

test.run();
