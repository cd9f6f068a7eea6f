// TensorFlow.js. Its wasm and cpu back ends compute each operation at once, so there is nothing to wait for.
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';
import { requirePeer } from './missing.js';

export async function prepare(workload, task, name) {
  const backend = name.replace('tfjs-', '');
  const tf = requirePeer('@tensorflow/tfjs-core');
  requirePeer(`@tensorflow/tfjs-backend-${backend}`);
  // The core package registers no gradients, and this one does.
  if (workload.name === 'training') requirePeer('@tensorflow/tfjs-layers');
  tf.enableProdMode();
  if (!(await tf.setBackend(backend))) throw new Error(`its ${backend} back end did not start`);
  const inputs = hostInputs(task).map((data, number) => tf.tensor(data, task.inputs[number].shape));
  const expression = workload.tfjs(tf);
  let result;
  return {
    batch(calls) {
      for (let i = 0; i < calls; i++) {
        result?.dispose();
        result = tf.tidy(() => expression(...inputs));
        if (task.reads) result.dataSync();
      }
    },
    digest: () => digestOf(result.dataSync(), task.positions),
    note: () => tf.version_core,
  };
}
