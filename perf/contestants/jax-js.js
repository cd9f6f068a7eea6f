// jax-js on its wasm or its WebGPU back end, under its own jit.
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';
import { countBuffers, provideWebGpu, waiterFor } from './dawn.js';
import { requirePeer } from './missing.js';
import { provideWebWorkers } from './web-workers.js';

/** Enough to keep a GPU busy while an earlier call is waited for. */
const callsInFlight = 4;

export async function prepare(workload, task, name) {
  const backend = name.endsWith('webgpu') ? 'webgpu' : 'wasm';
  // It asks whether float64 data is one of these, which Node 20 lacks.
  globalThis.Float16Array ??= class {};
  if (backend === 'webgpu') provideWebGpu(task.device);
  // Handing small work to threads would only slow it.
  else if (task.device.threads > 1 && !workload.small && !workload.cold) provideWebWorkers(task.device.threads);
  const jax = requirePeer('@jax-js/jax');
  if (!(await jax.init(backend)).includes(backend)) throw new Error(`its ${backend} back end did not start`);
  jax.defaultDevice(backend);
  const device = backend === 'webgpu' ? jax.getWebGPUDevice() : undefined;
  const [wait, watchMemory] = device ? [waiterFor(device), countBuffers(device)] : [];
  const inputs = hostInputs(task).map((data, number) =>
    jax.numpy.array(data, { shape: task.inputs[number].shape, dtype: task.dtype }),
  );
  await wait?.();
  const expression = workload.jax(jax, task);
  let result;
  return {
    watchMemory,
    async batch(calls) {
      const pending = [];
      for (let i = 0; i < calls; i++) {
        result?.dispose();
        result = expression(...inputs.map((input) => input.ref));
        // It never runs work whose result is dropped unread, so each call is waited for; on a GPU, a few calls later.
        if (task.reads && !device) result.ref.dataSync();
        else if (task.reads) await result.ref.data();
        else if (device) pending.push(result.ref.blockUntilReady().then((ready) => ready.dispose()));
        else await result.blockUntilReady();
        if (pending.length > callsInFlight) await pending.shift();
      }
      await Promise.all(pending);
      await wait?.();
    },
    digest: async () => digestOf(await result.ref.data()),
  };
}
