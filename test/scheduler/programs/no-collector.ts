// A synchronous loop where, as in a web page, the library can neither collect garbage nor end a WeakRef's hold.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as lf from '../../support/float32.ts';

setFlagsFromString('--expose-gc');
setFlagsFromString('--no-concurrent-array-buffer-sweeping');
const collect: () => void = runInNewContext('gc');
const { getBuiltinModule } = process;
process.getBuiltinModule = (name: string) => (name === 'vm' || name === 'v8' ? undefined : getBuiltinModule(name));

const limit = 2 ** 24;
lf.configure({ memoryLimit: limit, threads: 1 });
let x = lf.tensor(new Float32Array(2 ** 16));
const early = x.add(1);
lf.evaluate(early);
let peak = 0;
for (let step = 0; step < 2000; step++) {
  x = x.add(1);
  lf.evaluate(x);
  peak = Math.max(peak, lf.stats().liveBytes);
}
collect();
const { arrayBuffers } = process.memoryUsage();

const report = { limit, peak, arrayBuffers, early: [...new Set(early.data())], last: [...new Set(x.data())] };
export type NoCollectorReport = typeof report;
console.log(JSON.stringify(report));
