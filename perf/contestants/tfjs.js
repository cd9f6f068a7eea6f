// TensorFlow.js. Its wasm and cpu back ends compute each operation at once, so there only WebGPU has to be waited for.
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';
import { countBuffers, provideWebGpu, waiterFor } from './dawn.js';
import { requirePeer } from './missing.js';

/** Uploads the inputs, which it would otherwise do in the first call. */
function onWebGpu(backend, inputs) {
  const wait = waiterFor(backend.device);
  const watchMemory = countBuffers(backend.device);
  for (const { dataId } of inputs) backend.uploadToGPU(dataId);
  const finish = () => {
    backend.endComputePassEncoder();
    if (backend.commandEncoder) backend.submitQueue();
    return wait();
  };
  return { finish, watchMemory };
}

export async function prepare(workload, task, name) {
  const backend = name.replace('tfjs-', '');
  const tf = requirePeer('@tensorflow/tfjs-core');
  if (backend === 'webgpu') provideWebGpu(task.device);
  requirePeer(`@tensorflow/tfjs-backend-${backend}`);
  // The core package registers no gradients, and this one does.
  if (workload.gradients) requirePeer('@tensorflow/tfjs-layers');
  tf.enableProdMode();
  if (!(await tf.setBackend(backend))) throw new Error(`its ${backend} back end did not start`);
  const inputs = hostInputs(task).map((data, number) => tf.tensor(data, task.inputs[number].shape));
  const gpu = backend === 'webgpu' ? onWebGpu(tf.backend(), inputs) : undefined;
  await gpu?.finish();
  const expression = workload.tfjs(tf, task);
  let result;
  return {
    watchMemory: gpu?.watchMemory,
    async batch(calls) {
      for (let i = 0; i < calls; i++) {
        result?.dispose();
        result = tf.tidy(() => expression(...inputs));
        if (task.reads && gpu) await result.data();
        else if (task.reads) result.dataSync();
      }
      await gpu?.finish();
    },
    digest: async () => digestOf(await result.data()),
    note: () => tf.version_core,
  };
}
