// A hand-written loop over typed arrays, on one thread, into a result that is allocated once.
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';

export function prepare(workload, task) {
  const inputs = hostInputs(task);
  const result = new inputs[0].constructor(task.resultSize);
  const [a, b, c] = inputs;
  return {
    batch(calls) {
      for (let i = 0; i < calls; i++) workload.loop(result, a, b, c);
    },
    digest: () => digestOf(result),
  };
}
