// Every back end gives loops, early exits, private arrays, atomics and barriers the meaning that src/kernel/ir.ts states.
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Builder } from '../../src/kernel/builder.ts';
import { KernelArray, localArray, privateArray } from '../../src/kernel/named.ts';
import type { Value } from '../../src/kernel/value.ts';
import { testDevices } from '../support/backends.ts';
import { runKernel } from '../support/run-kernel.ts';

const range = (length: number) => Array.from({ length }, (_, i) => i);
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

function buffer(k: Builder, written: boolean, dtype: 'int32' | 'uint32' = 'int32'): KernelArray {
  return new KernelArray(k, k.buffer(dtype, written), dtype);
}

function collatzSteps(start: number): number {
  let steps = 0;
  for (let n = start; n !== 1; n = n % 2 ? 3 * n + 1 : n / 2) steps++;
  return steps;
}

for (const { backend, device } of testDevices) {
  test(`${backend}: loops end at a break, and each item has its own private array`, async () => {
    const k = new Builder();
    const output = buffer(k, true);
    const item = k.id('global');
    const [n, steps, root] = [item.add(1), k.literal('int32', 0), k.literal('int32', -1)].map((v) => k.variable(v));
    k.while(
      () => n.get().ne(1),
      () => {
        const now = n.get();
        n.set(now.bitAnd(1).eq(1).select(now.mad(3, 1), now.shiftRight(1)));
        steps.set(steps.get().add(1));
      },
    );
    k.for(0, 100, 1, (i) => {
      k.for(0, 5, 1, () => k.break());
      k.if(i.mul(i).gt(item), () => k.break());
      root.set(i);
    });
    const own = privateArray(k, 'int32', 8);
    k.for(0, 8, 1, (i) => own.set(i, i.mul(item)));
    own.set(4, own.get(0, 4, true).add(1), true);
    output.set(item.mul(4), k.pack([steps.get(), root.get(), own.get(item.bitAnd(7)), own.get(1)]), true);
    const [found] = await runKernel(device, k.finish(1), { buffers: [160], groups: 40 });
    const expected = (i: number) => [collatzSteps(i + 1), Math.floor(Math.sqrt(i)), (i & 3) * i + ((i >> 2) & 1), i];
    assert.equal([...found], range(40).flatMap(expected));
  });

  test(`${backend}: rsqrt is within 2 ulp, and any looks at every lane`, async () => {
    const values = Float32Array.of(0, Infinity, -1, 4, 2, 3, 1e-30, 1e30, 0.7, 12345, 5, -7);
    const k = new Builder();
    const [input, roots, negative] = [k.buffer('float32', false), k.buffer('float32', true), k.buffer('bool', true)];
    const first = k.id('global').mul(4);
    const four = k.load(input, first, 4, true);
    k.store(roots, first, k.instruction('rsqrt', four), true);
    k.store(negative, first, four.lt(0).any().splat(4), true);
    const [found, flags] = await runKernel(device, k.finish(1), { buffers: [values, 12, 12], groups: 3 });
    values.forEach((x, i) => {
      const exact = 1 / Math.sqrt(x);
      assert.ok(Object.is(found[i], exact) || Math.abs(found[i] / exact - 1) <= 2 ** -22, `${x}: ${found[i]}`);
    });
    assert.equal([flags[0], flags[4], flags[8]], [1, 0, 1]);
  });

  if (device.limits.model === 'map') continue;

  test(`${backend}: an item returns early, and reads what a written buffer holds`, async () => {
    const k = new Builder();
    const data = buffer(k, true);
    const item = k.id('global');
    const zero = k.scalar('uint32');
    const slot = localArray(k, 'int32', 1);
    k.if(item.ge(50), () => k.return());
    slot.set(0, data.get(item));
    k.barrier('both');
    k.for(0, 9, 1, (i) => {
      k.if(i.eq(item.bitAnd(7)), () => k.return());
      data.set(item, data.get(item).add(slot.get(0)));
    });
    data.set(0, k.literal('uint32', 1).quotient(zero).convert('int32'));
    const [found] = await runKernel(device, k.finish(1), {
      buffers: [Int32Array.from(range(64))],
      scalars: [0],
      groups: 64,
    });
    assert.equal(
      [...found],
      range(64).map((i) => (i < 50 ? i * (1 + (i & 7)) : i)),
    );
  });

  test(`${backend}: atomics change an element in one step, and give what it held`, async () => {
    const k = new Builder();
    const [signed, unsigned, tickets] = [buffer(k, true), buffer(k, true, 'uint32'), buffer(k, true)];
    const counts = localArray(k, 'int32', 2);
    const item = k.id('global');
    k.if(k.id('local').lt(2), () => counts.set(k.id('local'), 0));
    k.barrier();
    counts.atomic('add', item.bitAnd(1), item);
    tickets.set(signed.atomic('add', 0, 1), 1);
    signed.atomic('sub', 1, item);
    signed.atomic('min', 2, item.sub(100));
    signed.atomic('and', 3, item.bitOr(0x300));
    signed.atomic('or', 4, item);
    signed.atomic('xor', 5, item.mul(item));
    signed.atomic('add', 7, signed.atomic('exchange', 6, item));
    const won = k.atomic('compareExchange', signed.memory, k.literal('int32', 8), item, k.literal('int32', -1));
    k.if(won.eq(-1), () => signed.atomic('add', 9, 1));
    unsigned.atomic('max', 0, item.convert('uint32').shiftLeft(24));
    unsigned.atomic('min', 1, item.convert('uint32').shiftLeft(24).add(5));
    k.barrier();
    k.if(k.id('local').eq(0), () => signed.atomic('add', 10, counts.get(1)));
    const buffers = [
      Int32Array.of(0, 0, 0, -1, 0, 0, 0, 0, -1, 0, 0),
      Uint32Array.of(0, 2 ** 32 - 1),
      new Int32Array(256),
    ];
    const [a, b, seen] = await runKernel(device, k.finish(32), { buffers, groups: 8 });
    const items = range(256);
    assert.equal([...a.subarray(0, 6)], [256, -sum(items), -100, 0x300, 255, items.reduce((x, i) => x ^ (i * i), 0)]);
    assert.is(a[6] + a[7], sum(items));
    assert.equal([a[9], a[10]], [1, 128 ** 2]);
    assert.equal([...b], [255 * 2 ** 24, 5]);
    assert.is(sum([...seen]), 256);
  });

  test(`${backend}: barriers stand in loops and branches whose conditions come from memory`, async () => {
    const size = 16;
    const k = new Builder();
    const [turns, ring] = [buffer(k, true), buffer(k, true)];
    const shared = localArray(k, 'int32', size);
    const own = privateArray(k, 'int32', 2);
    const [item, place, group] = [k.id('global'), k.id('local'), k.id('group')];
    const start = ring.get(item);
    const held = k.variable(start);
    const pass = (): void => {
      shared.set(place, held.get());
      k.barrier();
      held.set(shared.get(place.add(1).bitAnd(size - 1)));
      k.barrier();
    };
    const count: Value = turns.get(group);
    own.set(place.bitAnd(1), start.mul(1000));
    k.if(count.eq(0), () => k.return());
    k.for(0, count, 1, (turn) => {
      k.if(turn.eq(3), () => k.break());
      pass();
    });
    // On until the first item holds a multiple of 4.
    k.loop(() => {
      pass();
      const last = shared.get(1).bitAnd(3).eq(0);
      k.barrier();
      k.if(last, () => k.break());
    });
    k.if(count.gt(3), pass);
    ring.set(item, held.get());
    k.barrier('global');
    const mirrored = ring.get(group.mad(size, size - 1).sub(place));
    k.barrier('global');
    k.for(0, 2, 1, () => k.if(place.eq(5), () => k.return()));
    ring.set(item, mirrored.add(own.get(place.bitAnd(1))));
    const buffers = [Int32Array.of(0, 1, 3, 7), Int32Array.from(range(4 * size))];
    const [, found] = await runKernel(device, k.finish(size), { buffers, groups: 4 });
    const expected = [0, 4, 4, 5].flatMap((shift, g) => {
      const rotated = (i: number) => g * size + ((i + shift) % size);
      return range(size).map((i) => (g === 0 || i === 5 ? rotated(i) : rotated(size - 1 - i) + 1000 * (g * size + i)));
    });
    assert.equal([...found], expected);
  });
}

test.run();
