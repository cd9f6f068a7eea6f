// ml-matrix, which computes in float64 whatever it is given.
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';
import { requirePeer } from './missing.js';

export function prepare(workload, task) {
  const library = requirePeer('ml-matrix');
  const { Matrix } = library;
  const inputs = hostInputs(task).map((data, number) => {
    const columns = task.inputs[number].shape.at(-1);
    return Matrix.from1DArray(data.length / columns, columns, data);
  });
  let result;
  return {
    batch(calls) {
      for (let i = 0; i < calls; i++) result = workload.mlMatrix(...inputs, library);
    },
    digest: () => digestOf(typeof result === 'number' ? [result] : result.to1DArray()),
  };
}
