// A kernel in the device's own language, through defineProgram.
import { prepare as prepareLinfuse } from './linfuse.js';

export function prepare(workload, task) {
  return prepareLinfuse({ ...workload, linfuse: (lf) => workload.handWritten(lf, task.device.backend) }, task);
}
