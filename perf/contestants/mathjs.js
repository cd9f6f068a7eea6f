// mathjs on dense matrices that are marked as holding numbers, which spares it a dispatch on each. It computes in float64.
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';
import { requirePeer } from './missing.js';

export function prepare(workload, task) {
  const math = requirePeer('mathjs');
  const inputs = hostInputs(task).map((data, number) =>
    math.matrix(math.reshape(Array.from(data), task.inputs[number].shape), 'dense', 'number'),
  );
  const expression = workload.mathjs(math, task);
  let result;
  return {
    batch(calls) {
      for (let i = 0; i < calls; i++) result = expression(...inputs);
    },
    digest: () => digestOf([result.valueOf()].flat(Infinity)),
    note: () => math.version,
  };
}
