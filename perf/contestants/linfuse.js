// linfuse as a user writes it: every call builds its expression anew, and nothing is disposed.
import * as lf from 'linfuse';
import { samplePositions } from '../digest.js';
import { hash, sizeOf } from '../inputs.js';
import { Missing } from './missing.js';

export async function describe({ device, threads }) {
  await lf.useDevice(device);
  return { ...lf.currentDevice(), threads: lf.configure({ threads }).threads };
}

/** The 24 bits of `fraction` in inputs.js, on the device. */
export function hashedBits(size, number) {
  const positions = lf.arange(size, { dtype: 'uint32' });
  const mixed = positions.add((number + 1) * hash.stride).mul(hash.first);
  return mixed.bitXor(mixed.shiftRight(15)).mul(hash.second).shiftRight(8);
}

export function makeInput({ shape, low, span, ridge }, number, dtype) {
  const bits = hashedBits(sizeOf(shape), number);
  const values = bits.astype(dtype).mul(span / 2 ** 24);
  const flat = values.add(low);
  if (ridge) flat.at(`${ridge.start}:${ridge.stop}:${ridge.step}`).addAssign(ridge.height);
  const input = flat.reshape(shape);
  lf.evaluate(input);
  return input;
}

/** To ask for a vendor library that changes nothing in what runs is to ask for one that is missing. */
async function checkLibraryRuns(call) {
  // A factorisation runs when it is called, and leaves no plan to explain.
  const sources = async (libraries) => {
    lf.configure({ libraries });
    return (await lf.profile(() => lf.evaluate(call()))).kernels.map(({ source }) => source).join();
  };
  if ((await sources(false)) === (await sources(true))) throw new Missing('no vendor library takes this work');
}

/** What values hold between batches. Scratch that a plan frees by itself is not seen. */
function heldOnDevice() {
  const start = lf.stats().liveBytes;
  return { peak: () => lf.stats().liveBytes - start, atLeast: true };
}

async function digestOnDevice(result) {
  const values = result.dtype.startsWith('complex') ? lf.stack([result.re, result.im], -1) : result;
  const samples = values.flatten().take(lf.tensor(Int32Array.from(samplePositions(values.size))));
  const magnitude = values.abs().mean();
  await lf.toHost(samples, magnitude);
  return { size: values.size, samples: samples.toArray(), magnitude: magnitude.item() };
}

export async function prepare(workload, task) {
  await describe({ device: task.device.id, threads: task.device.threads });
  lf.configure({ libraries: workload.libraries });
  const hashed = task.inputs.map((input, number) => makeInput(input, number, task.dtype));
  const inputs = workload.setup?.(lf, task)(...hashed) ?? hashed;
  lf.evaluate(inputs);
  const expression = workload.linfuse(lf, task);
  const call = () => expression(...inputs);
  await lf.synchronize();
  const readsLater = task.device.backend === 'webgpu';
  const before = lf.stats();
  let first;
  let result;

  return {
    watchMemory: heldOnDevice,

    async batch(calls) {
      for (let i = 0; i < calls; i++) {
        result = task.iterations ? await call() : call();
        if (task.reads && readsLater) await result.toHost();
        if (task.reads) result.data();
        else if (!workload.compared) lf.evaluate(result);
      }
      await lf.synchronize();
      first ??= lf.stats();
    },

    async digest() {
      if (workload.libraries) await checkLibraryRuns(call);
      const compared = workload.compared?.(result) ?? result;
      return Array.isArray(compared) ? Promise.all(compared.map(digestOnDevice)) : digestOnDevice(compared);
    },

    note() {
      const launches = first.launches - before.launches;
      const fellBack = first.fallbacks > before.fallbacks ? ', FELL BACK to the CPU' : '';
      return `${launches} ${launches === 1 ? 'launch' : 'launches'}${fellBack}`;
    },
  };
}
