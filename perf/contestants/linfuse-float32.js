// linfuse itself, on the `float32` version of a workload that is about another type.
import * as linfuse from './linfuse.js';

export const prepare = (workload, task) => linfuse.prepare({ ...workload, linfuse: workload.inFloat32 }, task);
