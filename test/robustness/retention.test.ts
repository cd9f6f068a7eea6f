// Cached plans and kernels keep none of the data that they were first made for.
import { test } from 'uvu';
import * as lf from '../support/float32.ts';
import { collectGarbage } from '../../src/runtime/memory/collector.ts';
import { Stored } from '../../src/runtime/memory/stored.ts';
import { assertNone } from '../support/expected.ts';
import { type Operation, operandsOf, operations } from './operations.ts';

/** Weak references to each value that an operation stores, and to the entries of its sparse matrix. */
async function valuesOf(operation: Operation, n: number): Promise<WeakRef<object>[]> {
  const { retain } = Stored.prototype;
  const values = new Set<object>();
  Stored.prototype.retain = function () {
    values.add(this);
    retain.call(this);
  };
  try {
    const operands = operandsOf(n);
    (await operation(operands)).data();
    return [...values, operands.S.csr.values].map((value) => new WeakRef(value));
  } finally {
    Stored.prototype.retain = retain;
  }
}

function holdsData(value: object | undefined): boolean {
  return value instanceof Stored ? value.holders > 0 : value !== undefined;
}

test('what an operation was given can be collected', async () => {
  await lf.useDevice('cpu');
  try {
    const stored = new Map<string, WeakRef<object>[]>();
    // No other test has this size, so the plans are made here.
    for (const [name, operation] of Object.entries(operations)) stored.set(name, await valuesOf(operation, 83));
    await new Promise((resolve) => setTimeout(resolve));
    collectGarbage();
    const keeping = [...stored].filter(([, values]) => values.some((value) => holdsData(value.deref())));
    assertNone(keeping.map(([name]) => `${name} keeps data alive`));
  } finally {
    await lf.useDevice('auto');
  }
});

test.run();
