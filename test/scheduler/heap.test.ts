import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { Heap } from '../../src/runtime/memory/heap.ts';
import { Stored } from '../../src/runtime/memory/stored.ts';
import { holdWeakly, nurseryIsDue } from '../../src/runtime/memory/weak-holds.ts';

/** A heap on a large GPU whose buffers take no memory, with counts of what is dear. */
function watchedHeap() {
  const counts = { sweeps: 0, allocations: 0 };
  const heap = new Heap({
    description: { backend: 'cuda', type: 'gpu', software: false },
    limits: { memoryBytes: 2 ** 36, maxBufferBytes: 2 ** 36 },
    allocate: () => ++counts.allocations,
    free: () => {},
  } as never);
  const { sweep } = heap as never;
  Object.assign(heap, { sweep: () => (counts.sweeps++, Reflect.apply(sweep, heap, [])) });
  const place = (size: number) => {
    const value = new Stored('float32', size);
    value.retain();
    heap.place(value);
    return value;
  };
  /** Only allocations move its clock, which lies before every time that has been noted. */
  const placeAndDrop = (count: number, size: number) => {
    performance.now = () => -1e9 + 1000 * counts.allocations;
    try {
      for (let turn = 0; turn < count; turn++) holdWeakly(place(size));
    } finally {
      Reflect.deleteProperty(performance, 'now');
    }
  };
  return { counts, place, placeAndDrop };
}

test('small scratch beside large results causes no full collection', () => {
  const { counts, place } = watchedHeap();
  const values = Array.from({ length: 10 }, () => [place(2 ** 26), place(16)]).flat();
  for (const value of values) value.release();
  assert.is(counts.sweeps, 0);
});

test('a small request does not empty the pool of large buffers', () => {
  const { counts, place } = watchedHeap();
  for (let turn = 1; turn <= 10; turn++) for (const size of [2 ** 26, 64 * turn]) place(size).release();
  assert.is(counts.allocations, 11);
});

test('where buffers are dear, dead ones are swept up and the pool stays small', () => {
  const { counts, placeAndDrop } = watchedHeap();
  placeAndDrop(200, 2 ** 26);
  assert.ok(counts.allocations <= 20, `${counts.allocations} allocations`);
});

test('after large work, a loop of small results is still swept', () => {
  const { counts, place, placeAndDrop } = watchedHeap();
  place(2 ** 28).release();
  placeAndDrop(1000, 2 ** 16);
  assert.ok(counts.allocations <= 200, `${counts.allocations} allocations`);
});

test("young values on one device do not make another's sweep due", () => {
  const value = watchedHeap().place(2 ** 26);
  holdWeakly(value);
  const isDue = (device) => nurseryIsDue(device, 2 ** 27, () => true);
  assert.equal([isDue(value.copies[0].device), isDue({})], [true, false]);
  value.release();
});

test.run();
