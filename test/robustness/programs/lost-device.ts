// Loses the device that LINFUSE_DEVICE names in the middle of work on objects that have arrays there, and goes on with
// the same objects on the CPU. A loss lasts for the process.
import { pinnedDevice } from '../../../src/backends/choice.ts';
import type { Device } from '../../../src/backends/device.ts';
import * as lf from '../../support/float32.ts';

await lf.synchronize();
const S = lf.sparse.fromDense([[2, 0, 0], [1, 2, 0], [0, 1, 2]]); // prettier-ignore
const x = lf.tensor([2, 5, 8]);
const running = lf.jit((y: lf.Tensor) => y.cumsum().add(x));
const work = (): lf.Tensor[] => [S.matmul(x), lf.sparse.solveTriangular(S, x), running(x), x.neg().sort()];
await lf.toHost(work());

const device = pinnedDevice() as Device;
const launch = device.launch.bind(device);
const refuse = (): never => {
  throw new lf.DeviceError('the device is lost');
};
device.launch = (...args) => {
  launch(...args);
  Object.assign(device, { allocate: refuse, upload: refuse, download: refuse, launch: refuse, synchronize: refuse });
};
const pending = [x.flip().cumsum().sort(), S.matmul(S.matmul(x))];
const error = await lf.toHost(pending).then(String, (thrown: Error) => thrown.name);

await lf.useDevice('cpu');
const results = [...pending, ...work()];
await lf.toHost(results);
console.log(JSON.stringify({ error, values: results.map((result) => result.toArray()) }));
