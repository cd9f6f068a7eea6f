import { spawnSync } from 'node:child_process';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { backends } from '../../src/backends/registry.ts';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { faulty, programIn } from './program-sources.ts';

const parameters = { n: 'int32', x: 'in float32', a: 'float32', y: 'inout float32', marks: 'out int32' } as const;
const five = { range: 5, shapes: { marks: [5] } };

const read = async (tensor: lf.Tensor): Promise<number[]> => (await tensor.toHost(), [...tensor.data()]);

async function assertFails(work: () => unknown, type: new () => Error, message: string | RegExp): Promise<void> {
  const error = await (async () => void (await work()))().catch((thrown: unknown) => thrown);
  assert.ok(error instanceof type, `${error} is no ${type.name}`);
  assert.match((error as Error).message, message);
}

onEachBackend('defineProgram', ({ backend, test }) => {
  const { language } = backends[backend];
  if (!language) return;
  const program = lf.defineProgram(programIn(language));
  const update = program.kernel('update', { parameters, groupSize: 8 });
  const args = { n: 5, x: [1, 2, 3, 4, 5], a: 0.5, y: [0, 0, 0, 0, 0] };

  test('results are lazy, an inout leaves its tensor alone, and an out starts as zeros', async () => {
    const y = lf.tensor([10, 20, 30, 40, 50]);
    lf.evaluate(y);
    const before = lf.stats().launches;
    const first = update({ n: 5, x: y, a: 0.5, y }, five);
    const second = update({ n: 5, x: lf.arange(5).astype('float32'), a: -1, y: first.y }, five);
    assert.is(lf.stats().launches, before);
    const marks: lf.Tensor<'int32'> = second.marks;
    assert.equal(await read(second.y.add(1)), [21, 39, 57, 75, 93]);
    assert.equal(
      [await read(first.y), await read(y), await read(marks)],
      [
        [20, 40, 60, 80, 100],
        [10, 20, 30, 40, 50],
        [0, 7, 0, 7, 0],
      ],
    );
  });

  test(
    'an array converts to its declared type as in an assignment',
    async () => {
      const x = lf.arange(1, 6, 1, { dtype: 'int64' });
      const { y } = update({ ...args, x, y: lf.full([5], 0.1, { dtype: 'float64' }) }, five);
      assert.is(y.dtype, 'float32');
      assert.equal(
        await read(y),
        args.x.map((value) => Math.fround(value + Math.fround(0.1))),
      );
    },
    'int64',
    'float64',
  );

  test('the same program is built once, whatever its scalars and ranges, and other options make another', async () => {
    await read(update(args, five).y);
    const before = lf.stats().compiles;
    const again = lf.defineProgram(programIn(language)).kernel('update', { parameters, groupSize: 8 });
    const longer = again(
      { n: 11, x: lf.tensor(new Float32Array(11).fill(1)), a: 3, y: new Float32Array(11) },
      { range: 11, shapes: { marks: 11 } },
    );
    assert.equal(
      await read(longer.y),
      Array.from({ length: 11 }, () => 6),
    );
    assert.is(lf.stats().compiles, before);
    const other = lf
      .defineProgram({ ...programIn(language), options: ['-DMARK=-2'] })
      .kernel('update', { parameters, groupSize: 8 });
    assert.equal(await read(other(args, five).marks), [0, -2, 0, -2, 0]);
  });

  test('ranges of three dimensions, and of none of the items', async () => {
    const places = program.kernel('places', { parameters: { cells: 'out uint32', width: 'uint32', height: 'uint32' } });
    const { cells } = places({ width: 3, height: 2 }, { range: [3, 2, 2], shapes: { cells: [2, 2, 3] } });
    assert.equal(await read(cells), [0, 1, 2, 10, 11, 12, 100, 101, 102, 110, 111, 112]);
    assert.equal(await read(update({ ...args, y: args.x }, { ...five, range: 0 }).y), args.x);
  });

  test('a local array has the length that each call gives', async () => {
    const reverse = program.kernel('reverse', {
      parameters: { x: 'in float32', tile: 'local float32', out: 'out float32' },
    });
    const run = (tile: number) =>
      reverse({ x: [1, 2, 3, 4], tile }, { range: 4, groupSize: tile, shapes: { out: [4] } }).out;
    assert.equal(
      [await read(run(2)), await read(run(4))],
      [
        [2, 1, 4, 3],
        [4, 3, 2, 1],
      ],
    );
    const huge = () => reverse({ x: [1], tile: 2 ** 28 }, { range: 1, groupSize: 1, shapes: { out: [1] } });
    await assertFails(huge, lf.DeviceError, 'bytes of local memory, not 1073741824');
  });

  test('it runs under jit, and beside work on another device', async () => {
    const step = lf.jit((y: lf.Tensor, a: lf.Tensor) => update({ n: 5, x: y, a, y }, five).y);
    const y = lf.tensor(args.x);
    assert.equal(
      [await read(step(y, 1)), await read(step(y, 2))],
      [
        [3, 6, 9, 12, 15],
        [5, 10, 15, 20, 25],
      ],
    );
    await lf.useDevice('cpu');
    const total = update({ ...args, x: y.add(1) }, five).y.sum();
    assert.equal(
      lf
        .explain(total)
        .kernels.map((kernel) => kernel.backend)
        .slice(-2),
      [backend, 'cpu'],
    );
    assert.equal(await read(total), [20]);
  });

  test("a build error has the compiler's log with the source and line, and the device works after it", async () => {
    const broken = lf.defineProgram({ language, sources: faulty[language] });
    const run = broken.kernel('run', { parameters: { out: 'out float32' } });
    await assertFails(
      () => read(run({}, { range: 1, shapes: { out: [1] } }).out),
      lf.DeviceError,
      /bad\.src:3\b.*missing/,
    );
    await assertFails(() => broken.build(), lf.DeviceError, /does not compile[^]*bad\.src:3\b/);
    await lf.synchronize();
    assert.equal(await read(update(args, five).y), args.x);
  });

  test('a declaration that the source contradicts is refused', async () => {
    const declared =
      (name: string, changed: Record<string, lf.ParameterType>, more = {}) =>
      () =>
        program.kernel(name, { parameters: { ...parameters, ...changed }, groupSize: 8 })(
          { ...args, ...more } as never,
          five as never,
        );
    await assertFails(declared('absent', {}), lf.LinfuseError, 'absent');
    await assertFails(declared('update', { n: 'in int32' }), lf.LinfuseError, "update: n is declared 'in int32', but");
    await assertFails(declared('update', { a: 'float64' }), lf.LinfuseError, "update: a is declared 'float64', but");
    await assertFails(
      declared('update', { extra: 'int32' }, { extra: 1 }),
      lf.LinfuseError,
      /5 parameters, but 6|extra is declared/,
    );
    if (language !== 'cuda')
      await assertFails(declared('update', { x: 'in int32' }), lf.LinfuseError, "x is declared 'in int32', but");
    await assertFails(() => update(args, { ...five, groupSize: [8, 2] }), lf.ShapeError, '[8, 2]');
  });

  if (language !== 'wgsl')
    test('scalars of 64 bits', async () => {
      const wide = program.kernel('wide', { parameters: { count: 'int64', scale: 'float64', out: 'out float64' } });
      assert.equal(await read(wide({ count: -(2 ** 40), scale: 0.1 }, { range: 1, shapes: { out: [] } }).out), [
        (1 - 2 ** 40) * 0.1,
      ]);
    });

  test('narrow and 64-bit elements have their own sizes, and a bigint keeps all its bits', async () => {
    const halves = [0.1, -3, 1000];
    const doubled = [0.199951171875, -6, 2000];
    if (language === 'wgsl') {
      const inWords = program.kernel('narrow', { parameters: { halves: 'inout float16' } });
      return assert.equal(await read(inWords({ halves }, { range: 2 }).halves), doubled);
    }
    const narrow = program.kernel('narrow', {
      parameters: {
        flags: 'in bool',
        x: 'inout int8',
        bits: 'in bfloat16',
        ids: 'out uint64',
        halves: 'inout float16',
        step: 'int16',
        first: 'uint64',
      },
    });
    const first = 2n ** 63n + 1n;
    const given = {
      flags: [true, false, true],
      x: Int8Array.of(1, 2, -128),
      bits: [0, 1, -2],
      halves,
      step: -3,
      first,
    };
    const result = narrow(given, { range: 3, shapes: { ids: 3 } });
    assert.equal([await read(result.x), await read(result.halves)], [[-2, 2, 125], doubled]);
    assert.equal(result.ids.toArray({ bigint: true }), [first, first + 0x3f80n, first + 0xc000n]);
    await assertFails(
      () => narrow({ ...given, first: -1n }, { range: 3, shapes: { ids: 3 } }),
      lf.DTypeError,
      'first: -1 does not fit in uint64',
    );
  });

  if (language === 'cuda')
    test('a template is a kernel too', async () => {
      const fill = program.kernel('fill<42>', { parameters: { out: 'out int32' } });
      assert.equal(await read(fill({}, { range: 1, shapes: { out: [1] } }).out), [42]);
    });

  if (language === 'wgsl')
    test("the source's group size, arrayLength and cleared local memory", async () => {
      const tally = program.kernel('tally', { parameters: { x: 'in float32', marks: 'out int32' } });
      assert.equal(await read(tally({ x: [0, 0, 0] }, { range: 10, shapes: { marks: [4] } }).marks), [12, 12, 12, 0]);
      await assertFails(
        () => update(args, { ...five, groupSize: 4 }),
        lf.ShapeError,
        'the source fixes it at [8, 1, 1]',
      );
    });
});

const test = suite('defineProgram, before any device');

test('a definition and a declaration are checked', async () => {
  const define = (changed: object) => () => lf.defineProgram({ ...programIn('opencl'), ...changed });
  await assertFails(define({ language: 'glsl' }), lf.LinfuseError, 'language is one of opencl, cuda, wgsl, not "glsl"');
  await assertFails(define({ sources: [] }), lf.LinfuseError, 'sources is empty');
  await assertFails(define({ sources: [new Uint8Array(1)] }), lf.LinfuseError, 'a source is a text or { name, text }');
  await assertFails(define({ sources: ['', { name: 'sources[0]', text: '' }] }), lf.LinfuseError, 'two sources');
  await assertFails(define({ options: '-w' }), lf.LinfuseError, 'options is an array');
  await assertFails(define({ flags: [] }), lf.LinfuseError, 'flags');
  const declare = (given: unknown) => () => define({})().kernel('run', { parameters: given as never });
  await assertFails(declare({ x: 'float' }), lf.LinfuseError, 'run: x is declared "float"');
  await assertFails(declare({ x: 'in float32' }), lf.LinfuseError, 'it has no result');
  await assertFails(declare(['out int32']), lf.LinfuseError, 'parameters is an object');
});

test('arguments are checked against the declaration', async () => {
  const update = lf.defineProgram(programIn('opencl')).kernel('update', { parameters });
  const call =
    (changed: object, options: object = {}) =>
    () =>
      update({ n: 1, x: [1], a: 1, y: [1], ...changed }, { ...five, ...options });
  const whole = lf.defineProgram(programIn('opencl')).kernel('run', { parameters: { x: 'inout int32' } });
  await assertFails(() => whole({ x: lf.ones([5]) }, { range: 5 }), lf.DTypeError, 'would be narrowed to int32');
  await assertFails(call({ y: undefined }), lf.LinfuseError, "y, declared 'inout float32', is missing");
  await assertFails(call({ marks: [0] }), lf.LinfuseError, 'it takes { n, x, a, y }, and no marks');
  await assertFails(call({ n: 1.5 }), lf.DTypeError, "n is declared 'int32', which does not hold 1.5");
  await assertFails(call({ n: 2 ** 31 }), lf.DTypeError, 'does not fit in int32');
  await assertFails(call({ a: lf.ones([2]) }), lf.DTypeError, 'a is a number');
  await assertFails(call({}, { shapes: {} }), lf.LinfuseError, 'is missing from shapes');
  await assertFails(call({}, { range: undefined }), lf.LinfuseError, 'it needs { range }');
  await assertFails(call({}, { range: [1, 1, 1, 1] }), lf.ShapeError, '1 to 3 dimensions');
  await assertFails(call({}, { range: -1 }), lf.ShapeError, 'from 0 up');
});

test('with no device for the language, the error gives the cause', () => {
  const script = `
    const lf = await import(${JSON.stringify(new URL('../../src/index.ts', import.meta.url))});
    await lf.defineProgram({ language: 'cuda', sources: '' }).build().catch((error) => console.log(String(error)));`;
  const flags = ['--import', 'tsx', '--input-type=module', '--eval', script];
  const env = { ...process.env, CUDA_VISIBLE_DEVICES: '' };
  const { stdout } = spawnSync(process.execPath, flags, { encoding: 'utf8', timeout: 60_000, env });
  assert.match(stdout, /^DeviceError: program.build: no device here takes a program in cuda \(cuda: .+\)/);
});

test.run();
