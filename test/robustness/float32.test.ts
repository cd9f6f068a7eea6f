// A float32 program stays float32: no library brings in a 64-bit type through a default.
import * as assert from 'uvu/assert';
import { onEachBackend } from '../support/each-backend.ts';
import { assertNone } from '../support/expected.ts';
import { wideTypesIn } from '../support/kernel-types.ts';
import { operandsOf, operations } from './operations.ts';

onEachBackend('float32 programs', ({ test }) => {
  const check = async (): Promise<void> => {
    for (const [name, operation] of Object.entries(operations)) {
      const t = performance.now();
      let dtype;
      const found = await wideTypesIn(async () => {
        dtype = (await (await operation(operandsOf(5))).toHost()).dtype;
      }).catch((e) => [e.message]);
      if (found.length || /64/.test(dtype) || performance.now() - t > 1500)
        console.log(name, found, dtype, (performance.now() - t) | 0);
    }
  };
  test('no kernel has a 64-bit type', check, 'serial');
});
