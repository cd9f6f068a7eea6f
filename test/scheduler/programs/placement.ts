// With no device pinned, and one back end's device presented as the only GPU in hardware: where does work go?
import { adaptersOf, openDevices } from '../../../src/backends/catalogue.ts';
import { preferredDevice } from '../../../src/backends/choice.ts';
import type { Adapter } from '../../../src/backends/device.ts';
import { backends } from '../../../src/backends/registry.ts';
import type { BackendName } from '../../../src/database/identity.ts';
import * as lf from '../../support/float32.ts';

const backend = process.argv[2] as BackendName;
const absent = {
  adapters: (): never => {
    throw new lf.DeviceError('hidden');
  },
};
for (const other of ['cuda', 'opencl', 'webgl', 'webgpu'])
  if (other !== backend) Object.assign(backends, { [other]: absent });
const [adapter] = adaptersOf(backend) as Adapter[];
Object.assign(adapter.description, { type: 'gpu', software: false });
lf.database.add({
  template: 'placement',
  parameters: { minimumWork: 2 ** 18, workPerByte: 8, libraryWork: 2 ** 30, librarySide: 32 },
});

const large = (): lf.Tensor => lf.tensor(new Float32Array(2 ** 17).fill(1));
/** Evaluates, and gives where. */
function place(x: lf.Tensor): string {
  const [kernel] = lf.explain(x).kernels;
  lf.evaluate(x);
  return kernel.backend;
}
function errorOf(work: () => unknown): string | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    return (error as Error).name;
  }
}

const small = place(lf.tensor([1, 2]).neg());
const openAfterSmall = openDevices().map(({ description }) => description.backend);
const fresh = Array.from({ length: 20 }, () => place(large().neg()));
const table = large();
for (let look = 0; look < 20; look++) lf.explain(table.neg());
const reused = Array.from({ length: 20 }, () => place(table.neg()));
let state = large();
const iterated = Array.from({ length: 20 }, () => place((state = state.add(1))));
const resident = place(state.slice(':4').neg());
const values = [...new Set(state.data())];
const current = lf.currentDevice().backend;

const gpu = preferredDevice();
const refuse = (): never => {
  throw new lf.DeviceError('the device is lost');
};
Object.assign(gpu, { allocate: refuse, upload: refuse, download: refuse, launch: refuse, synchronize: refuse });
const loss = {
  first: errorOf(() => table.neg().data()),
  gone: [errorOf(() => state.data()), errorOf(() => state.neg().data())],
  later: Array.from({ length: 5 }, () => place(table.neg())),
  values: [...new Set(table.neg().data())],
  current: lf.currentDevice().backend,
  listed: (await lf.devices()).find(({ id }) => id === `${backend}:0`)?.reason,
  pinning: await lf.useDevice(backend).catch((error: Error) => error.message),
};
await lf.synchronize();

const report = { small, openAfterSmall, fresh, reused, iterated, resident, values, current, loss };
export type PlacementReport = typeof report;
console.log(JSON.stringify(report));
