// Every back end gives the kernel IR the meaning that src/kernel/ir.ts states.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { type DType, createStorage, isLong, isNarrow, rangeOf, roundTo } from '../../src/core/dtype.ts';
import { Builder } from '../../src/kernel/builder.ts';
import type { Value } from '../../src/kernel/value.ts';
import { testDevices } from '../support/backends.ts';
import { paddedBytes, runKernel } from '../support/run-kernel.ts';
import { type Case, casesOf, edgeValues, numberTypes } from './kernel-ir-cases.ts';
import {
  type Element,
  type Section,
  assertSame,
  elementsOf,
  range,
  runSections,
  sample,
  storageOf,
  widths,
} from './kernel-ir-sections.ts';

const isSubnormal = (x: number) => x !== 0 && Math.abs(x) < 2 ** -126;
const flushed = (x: number) => (isSubnormal(x) ? Math.trunc(x) : x);

/** Shading languages may flush subnormals to zero, and divide through an approximate reciprocal. */
function isRight(rule: Case, dtype: DType, operands: number[], actual: number, shader: boolean): boolean {
  const allowed = ([a, b, c]: number[]) => {
    const expected = rule.expected(a, b, c);
    return [expected ?? actual].flat().map((value) => roundTo(rule.result, Number(value)));
  };
  if (allowed(operands).some((value) => Object.is(value, actual))) return true;
  if (!shader) return false;
  if (rule.name === 'div' && Number.isFinite(operands[1]) && Math.abs(operands[1]) > 2 ** 126) return true;
  const variants = range(8).map((bits) =>
    operands.map((x, i) => (dtype === 'float32' && (bits >> i) & 1 ? flushed(x) : x)),
  );
  const hasSubnormal = operands.some(isSubnormal);
  return variants.flatMap(allowed).some((value) => {
    if (Object.is(value, actual) || (actual === 0 && (isSubnormal(value) || (value === 0 && hasSubnormal))))
      return true;
    // A device may compare a subnormal as zero, and then hand it on unchanged.
    if (value === 0 && isSubnormal(actual) && operands.includes(actual)) return true;
    return rule.inexactInShaders && Number.isFinite(value) && Math.abs(actual - value) < Math.abs(value) * 2 ** -21;
  });
}

/** Numbers that the type holds. */
function numbersOf(dtype: DType): number[] {
  const [low, high] = rangeOf(dtype);
  const candidates = [0, -0, 1, -1, -7.75, 2 ** 32, -(2 ** 32) - 1, 2 ** 53 - 1, NaN].map((x) => roundTo(dtype, x));
  return edgeValues[dtype] ?? [...new Set([low, ...candidates, high])];
}

for (const { backend, device } of testDevices) {
  const { dtypes, model } = device.limits;
  const shader = backend === 'webgl' || backend === 'webgpu';
  const laneCounts = widths[model];
  const indices = (k: Builder, index: Value, lanes: number) => k.pack(range(lanes).map((lane) => index.add(lane)));

  const plain = dtypes.filter((dtype) => numberTypes.includes(dtype));

  for (const dtype of plain) {
    test(`${backend}: instructions and conversions of ${dtype}`, async () => {
      const edges = edgeValues[dtype]!;
      const count = edges.length;
      const length = 32 * Math.ceil(count ** 2 / 32);
      const positions = [(i: number) => i, (i: number) => i / count, (i: number) => (7 * i + 3) / 4];
      const inputs = positions.map((at) => storageOf(dtype, length, (i) => edges[Math.floor(at(i)) % count]));
      const faults: string[] = [];
      for (const result of plain) {
        const k = new Builder();
        const buffers = inputs.map(() => k.buffer(dtype, false));
        const rules = casesOf(dtype, plain).filter((rule) => rule.result === result);
        const sections = rules.flatMap((rule) =>
          laneCounts.map((lanes) => ({
            rule,
            lanes,
            build(index: Value) {
              const [a, b, c] = buffers.map((buffer) => k.load(buffer, index, lanes, true));
              return rule.build(a, b, c);
            },
          })),
        );
        const outputs = (await runSections(device, k, { dtype: result, length, inputs }, sections)) as number[][];
        sections.forEach(({ rule, lanes }, n) => {
          const operands = (i: number) => inputs.map((input) => input[i]);
          const wrong = range(length).find((i) => !isRight(rule, dtype, operands(i), outputs[n][i], shader));
          if (wrong === undefined) return;
          const [a, b, c, got] = [...operands(wrong), outputs[n][wrong]].map((x) => (Object.is(x, -0) ? '-0' : x));
          faults.push(`${rule.name} on ${lanes} lanes of (${a}, ${b}, ${c}) gave ${got}`);
        });
      }
      assert.ok(faults.length === 0, faults.join('\n'));
    });
  }

  for (const dtype of dtypes) {
    test(`${backend}: literals, scalars, lanes and loads of ${dtype}`, async () => {
      const length = 32;
      const stored = sample(dtype, 128);
      const data = elementsOf(dtype, stored);
      const k = new Builder();
      const input = k.buffer(dtype, false);
      const edges = numbersOf(dtype).filter((x) => !(shader && isSubnormal(x) && !dtype.endsWith('float64')));
      // No number spells the greatest 64-bit integers.
      const held = (x: number) =>
        elementsOf(
          dtype,
          storageOf(dtype, 1, () => (isLong(dtype) && x === rangeOf(dtype)[1] ? BigInt(x) - 1n : x)),
        )[0];
      const row = (i: number) => roundTo(dtype, dtype === 'bool' ? Number(data[i + 9]) : 3 * i + 28);
      const scalars = edges.slice(-Math.min(device.limits.maxScalars, 12));
      const sections: (Section & { name: string; expected: (i: number) => Element })[] = [];
      const add = (name: string, lanes: number, build: Section['build'], expected: (i: number) => Element) =>
        sections.push({ name: `${name} on ${lanes} lanes`, lanes, build, expected });
      const scalarValues = scalars.map(() => k.scalar(dtype));
      // prettier-ignore
      for (const lanes of laneCounts) {
        const start = (i: number) => i - (i % lanes);
        for (const x of edges) add(`literal ${x}`, lanes, () => k.literal(dtype, x, lanes), () => held(x));
        scalars.forEach((x, n) => add(`scalar ${x}`, lanes, () => scalarValues[n].splat(lanes), () => held(x)));
        add('aligned load', lanes, (i) => k.load(input, i.add(48), lanes, true), (i) => data[i + 48]);
        for (const by of [1, 2, 3]) add(`load at +${by}`, lanes, (i) => k.load(input, i.add(by), lanes), (i) => data[i + by]);
        add('load from a negative term', lanes, (i) => k.load(input, i.sub(5000).add(5001), lanes), (i) => data[i + 1]);
        add('gather', lanes, (i) => k.load(input, indices(k, i, lanes).mul(37).bitAnd(63).add(5)), (i) => data[((37 * i) & 63) + 5]);
        add('gather of one element', lanes, (i) => k.load(input, i.splat(lanes)), (i) => data[start(i)]);
        add('splat of a load', lanes, (i) => k.load(input, i.add(7)).splat(lanes), (i) => data[start(i) + 7]);
        add('reversed lanes', lanes, (i) => {
          const vector = k.load(input, i, lanes, true);
          return k.pack(range(lanes).map((lane) => vector.lane(lanes - 1 - lane)));
        }, (i) => data[start(i) + lanes - 1 - (i % lanes)]);
        add('long table', lanes, (i) => k.table(dtype, range(32).map(row), indices(k, i, lanes)), (i) => held(row(i)));
      }
      const outputs = await runSections(device, k, { dtype, length, inputs: [stored], scalars }, sections);
      sections.forEach(({ name, expected }, n) => assertSame(outputs[n], range(length).map(expected), name));
    });

    test(`${backend}: upload, and download at an offset, of ${dtype}`, async () => {
      const data = sample(dtype, 5003).subarray(0, 5003);
      data.set(edgeValues[dtype] ?? [], 100);
      const buffer = device.allocate(paddedBytes(data.byteLength));
      const given = data.slice();
      device.upload(buffer, given);
      given.fill(0);
      for (const [first, count] of [
        [0, 5003],
        [1, 1],
        [99, 30],
        [4095, 6],
        [5002, 1],
      ]) {
        const around = createStorage(dtype, count + 2).subarray(0, count + 2);
        await device.download(buffer, around.subarray(1, count + 1), first * data.BYTES_PER_ELEMENT);
        assertSame(around, [0, ...data.subarray(first, first + count), 0], `${count} from ${first}`);
      }
      device.upload(buffer, data.subarray(7, 10));
      const start = createStorage(dtype, 3).subarray(0, 3);
      await device.download(buffer, start, 0);
      assertSame(start, data.subarray(7, 10), 'a short upload from a view');
      device.free(buffer);
    });
  }

  test(`${backend}: loops, variables and branches, into several buffers`, async () => {
    const [items, bound] = [40, 9];
    const data = sample('float32', 4 * items);
    const k = new Builder();
    const input = k.buffer('float32', false);
    const outputs = (['float32', 'int32', 'uint32', 'bool'] as const).map((dtype) => k.buffer(dtype, true));
    const [item, end, count] = [k.id('global'), k.scalar('int32'), k.scalar('uint32')];
    const [sum, visits] = [k.variable(k.literal('float32', 0, 4)), k.variable(k.literal('int32', 0))];
    const [older, newer] = [k.variable(k.literal('uint32', 0)), k.variable(k.literal('uint32', 1))];
    const odd = k.variable(k.literal('bool', 0));
    k.for(0, item, 1, (row) => {
      sum.set(sum.get().add(k.load(input, row.mul(4), 4, true)));
      const [a, b] = [older.get(), newer.get()];
      older.set(b);
      newer.set(a.add(b));
      odd.set(odd.get().not());
    });
    k.for(item.sub(20), end, 3, (i) => {
      const inner = k.variable(k.literal('int32', 0));
      k.for(0, 4, 1, (j) => k.if(j.lt(i), () => k.if(j.ne(1), () => inner.set(inner.get().add(j).add(1)))));
      visits.set(visits.get().add(inner.get()).add(100));
    });
    const results = [sum.get(), visits.get(), older.get().splat(4).shiftLeft(count), odd.get()];
    outputs.forEach((output, n) => k.store(output, item.mul(4), results[n].splat(4), true));
    const buffers = [data, ...outputs.map(() => 4 * items)];
    const actual = await runKernel(device, k.finish(1), { buffers, scalars: [bound, 6], groups: items });

    const expectedVisits = (start: number): number =>
      start >= bound
        ? 0
        : [0, 2, 3].reduce((total, j) => total + (j < start ? j + 1 : 0), 100) + expectedVisits(start + 3);
    const fibonacci = (n: number) => Math.round(((1 + Math.sqrt(5)) / 2) ** n / Math.sqrt(5));
    const expected = [
      (i: number) => range(i >> 2).reduce((total, row) => total + data[4 * row + (i % 4)], 0),
      (i: number) => expectedVisits((i >> 2) - 20),
      (i: number) => (fibonacci(i >> 2) << 6) >>> 0,
      (i: number) => (i >> 2) % 2,
    ];
    expected.forEach((element, n) => assertSame(actual[n], range(4 * items).map(element), `output ${n}`));
  });

  test(`${backend}: one program serves launches of any size, and each sees the last one's result`, async () => {
    const k = new Builder();
    const [input, output, step] = [k.buffer('int32', false), k.buffer('int32', true), k.scalar('int32')];
    const first = k.id('global').mul(4);
    k.store(
      output,
      first,
      k
        .load(input, first, 4, true)
        .add(indices(k, first, 4))
        .add(step),
      true,
    );
    const kernel = k.finish(1);
    assert.ok(device.render(kernel).includes('\n'));
    const program = device.compile(kernel);
    for (const items of [1, 33, 70_001]) {
      const [a, b] = [device.allocate(paddedBytes(16 * items)), device.allocate(paddedBytes(16 * items))];
      const data = sample('int32', 4 * items);
      device.upload(a, data);
      device.launch(program, [a, b], [5], items, 16 * items);
      device.launch(program, [b, a], [-2], items, 16 * items);
      await device.synchronize();
      const actual = new Int32Array(4 * items);
      await device.download(a, actual, 0);
      assertSame(
        actual,
        data.map((x, i) => x + 2 * i + 3),
        `${items} items`,
      );
      for (const buffer of [a, b]) device.free(buffer);
    }
    device.release(program);
  });

  if (model === 'map') continue;

  for (const dtype of dtypes) {
    test(`${backend}: scattered and unaligned stores of ${dtype} leave the other elements alone`, async () => {
      const data = sample(dtype, 16);
      const k = new Builder();
      const [input, output] = [k.buffer(dtype, false), k.buffer(dtype, true)];
      const expected = elementsOf(dtype, sample(dtype, 128 * laneCounts.length)).reverse();
      const before = storageOf(dtype, expected.length, (i) => expected[i]);
      laneCounts.forEach((lanes, n) => {
        const index = k.id('global').mul(lanes);
        k.if(index.lt(16), () => {
          const value = k.load(input, index, lanes, true);
          k.store(output, index.add(128 * n + 1), value);
          k.store(
            output,
            indices(k, index, lanes)
              .mul(-5)
              .add(128 * n + 120),
            value,
          );
        });
        elementsOf(dtype, data).forEach((x, i) => (expected[128 * n + 1 + i] = expected[128 * n + 120 - 5 * i] = x));
      });
      const [actual] = await runKernel(device, k.finish(1), { buffers: [data, before], groups: 16 });
      assertSame(elementsOf(dtype, actual), expected, 'stores');
    });
  }

  test(`${backend}: an atomic maximum keeps the greatest of all that items offer`, async () => {
    const offers = storageOf('int32', 4096, (i) => Math.imul(i + 1, 0x9e3779b1) | (i % 8 === 3 ? 1 << 31 : 0));
    const before = storageOf('int32', 8, (i) => (i === 5 ? 2 ** 31 - 1 : -(2 ** 31)));
    const k = new Builder();
    const [input, output, item] = [k.buffer('int32', false), k.buffer('int32', true), k.id('global')];
    k.atomic('max', output, item.bitAnd(7), k.load(input, item));
    const groupSize = Math.min(64, device.limits.maxGroupSize);
    const [actual] = await runKernel(device, k.finish(groupSize), {
      buffers: [offers, before],
      groups: 4096 / groupSize,
    });
    assertSame(
      actual,
      before.map((x, bin) => Math.max(x, ...offers.filter((_, i) => i % 8 === bin))),
      'maxima',
    );
  });

  for (const dtype of dtypes.filter((type) => !isNarrow(type))) {
    test(`${backend}: a group shares local memory of ${dtype} across barriers`, async () => {
      const [size, groups] = [64, 3];
      const data = sample(dtype, 4 * size * groups);
      const k = new Builder();
      const [input, output, ids] = [k.buffer(dtype, false), k.buffer(dtype, true), k.buffer('int32', true)];
      const [tile, reversed] = [k.local(dtype, 4 * size), k.local(dtype, 4 * size + 4)];
      const [item, local] = [k.id('global'), k.id('local')];
      k.store(tile, local.mul(4), k.load(input, item.mul(4), 4, true), true);
      k.barrier();
      k.for(local, 4 * size, size, (i) => k.store(reversed, i.add(1), k.load(tile, i.neg().add(4 * size - 1))));
      k.barrier();
      k.store(output, item.mul(4), k.load(reversed, local.mul(4).add(1), 4), true);
      k.store(ids, item, k.id('group').mad(1000, local));
      const buffers = [data, 4 * size * groups, size * groups];
      const [actual, actualIds] = await runKernel(device, k.finish(size), { buffers, groups });
      assertSame(
        elementsOf(dtype, actual),
        elementsOf(dtype, data).map((_, i, all) => all[i ^ (4 * size - 1)]),
        'each tile reversed',
      );
      assertSame(
        actualIds,
        range(size * groups).map((i) => 1000 * Math.floor(i / size) + (i % size)),
        'ids',
      );
    });
  }
}

test.run();
