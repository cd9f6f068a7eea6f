// Finds the workloads: whatever a file under this folder exports that has a `linfuse` version, alone or in an array.
// perf/README.md lists what a workload may have.
import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { UsageError } from '../command.js';
import { input } from '../inputs.js';

const defaultSizes = { gpu: 2 ** 26, cpu: 2 ** 22, tiny: 2 ** 12 };

function complete(workload, path) {
  const stem = basename(path).replace(/\.\w+$/, '');
  const { name = stem, dtype = 'float32', sizes, inputs, targets = [], groups = [] } = workload;
  if (typeof inputs !== 'function')
    throw new UsageError(`${path}: ${name} needs inputs, a function from a size to shapes`);
  return {
    ...workload,
    name,
    dtype,
    path,
    targets,
    groups: [stem, ...groups],
    sizes: { ...defaultSizes, ...sizes },
    inputs: (size) => inputs(size).map((one) => (Array.isArray(one) ? input(one) : one)),
  };
}

export async function workloadsOf(path) {
  const exported = await import(pathToFileURL(path)).catch((error) => {
    throw new UsageError(`${path} did not load: ${error.message}`);
  });
  return Object.values(exported)
    .flat()
    .filter((value) => value?.linfuse)
    .map((workload) => complete(workload, path));
}

/** The fused ones come first, then the others that have targets. Whole programs come last. */
export async function findWorkloads() {
  const folder = fileURLToPath(new URL('.', import.meta.url));
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.js') && name !== 'index.js');
  const found = await Promise.all(names.sort().map((name) => workloadsOf(join(folder, name))));
  const rank = ({ groups, targets, program }) =>
    groups.includes('fused') ? 0 : targets.length > 0 ? 1 : program ? 3 : 2;
  return found.flat().sort((a, b) => rank(a) - rank(b));
}
