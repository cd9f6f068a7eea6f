// A float32 program stays float32: no library brings in a 64-bit type through a default.
import * as assert from 'uvu/assert';
import { wideTypesIn } from '../support/kernel-types.ts';
import { suiteOnCpu } from '../tensor/on-cpu.ts';
import { operandsOf, operations } from './operations.ts';

const test = suiteOnCpu('float32 programs');

/** The CPU runs its scans and `eig` in float64, and measures a solver's residual so. A total of counts must not wrap. */
const wideByDesign = [
  'cumsum',
  'complex solve',
  'repeat by a tensor',
  'gradient of scans',
  'a new jit',
  'eig',
  'cg',
  'bicgstab',
];

test('no kernel has a 64-bit type but by design', async () => {
  const found: string[] = [];
  for (const [name, operation] of Object.entries(operations)) {
    const types = await wideTypesIn(async () => (await operation(operandsOf(5))).toHost());
    if (types.length > 0 && !wideByDesign.includes(name)) found.push(`${name}: ${types}`);
  }
  assert.equal(found, []);
});

test.run();
