// gpu.js as its manual has it, with inputs and results kept in textures.
import { createRequire } from 'node:module';
import { digestOf } from '../digest.js';
import { hostInputs, sizeOf } from '../inputs.js';
import { Missing } from './missing.js';

/** Width and height. gpu.js counts in floats, so a long vector has to be folded. */
function outputFor(shape) {
  if (shape.length === 2) return shape.toReversed();
  const width = 2 ** Math.ceil(Math.log2(sizeOf(shape)) / 2);
  return [width, sizeOf(shape) / width];
}

export function prepare(workload, task, name) {
  const { GPU, input } = createRequire(import.meta.url)('gpu.js');
  if (!GPU.isHeadlessGLSupported) throw new Missing('gpu.js got no context from headless-gl');
  const gpu = new GPU({ mode: 'headlessgl' });
  const kernel = (body, output, settings) =>
    gpu.createKernel(body, { output, pipeline: true, precision: 'single', tactic: 'precision', ...settings });

  const outputs = task.inputs.map(({ shape }) => outputFor(shape));
  const inputs = hostInputs(task).map((data, number) => {
    const upload = kernel(function (x) {
      return x[this.thread.y][this.thread.x];
    }, outputs[number]);
    return upload(input(data, outputs[number]));
  });
  const expression = workload[name === 'gpu.js' ? 'gpujs' : 'gpujsUnfused'](kernel, outputs[0]);
  let result;
  return {
    batch(calls) {
      for (let i = 0; i < calls; i++) {
        result = expression(...inputs);
        // llvmpipe would skip every draw that the next one covers, and gpu.js draws into the same texture each time.
        if (task.device.software) gpu.context.flush();
      }
      gpu.context.finish();
    },
    digest() {
      const rows = result.toArray();
      const data = new Float32Array(rows.length * rows[0].length);
      rows.forEach((row, y) => data.set(row, y * row.length));
      return digestOf(data);
    },
  };
}
