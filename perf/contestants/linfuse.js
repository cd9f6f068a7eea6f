// linfuse as a user writes it: every call builds its expression anew, and nothing is disposed.
import * as lf from 'linfuse';
import { hash, sizeOf } from '../inputs.js';
import { Missing } from './missing.js';

export async function describe({ device, threads }) {
  await lf.useDevice(device);
  return { ...lf.currentDevice(), threads: lf.configure({ threads }).threads };
}

/** The 24 bits of `fraction` in inputs.js, on the device. */
export function hashedBits(size, number) {
  const positions = lf.arange(size).astype('uint32');
  const mixed = positions.add((number + 1) * hash.stride).mul(hash.first);
  return mixed.bitXor(mixed.shiftRight(15)).mul(hash.second).shiftRight(8);
}

function makeInput({ shape, low, span, ridge }, number, dtype) {
  const bits = hashedBits(sizeOf(shape), number);
  const values = bits.astype(dtype).mul(span / 2 ** 24);
  const flat = values.add(low);
  if (ridge) flat.at(`${ridge.start}:${ridge.stop}:${ridge.step}`).addAssign(ridge.height);
  const input = flat.reshape(shape);
  lf.evaluate(input);
  return input;
}

/** Turns vendor libraries on or off. To ask for one that changes nothing in what runs is to ask for one that is missing. */
async function chooseLibraries(libraries, call) {
  lf.configure({ libraries: false });
  if (!libraries) return;
  // A factorisation runs when it is called, and leaves no plan to explain.
  const sources = async () => (await lf.profile(() => lf.evaluate(call()))).kernels.map(({ source }) => source).join();
  const generated = await sources();
  lf.configure({ libraries: true });
  if ((await sources()) === generated) throw new Missing('no vendor library takes this work');
}

export async function prepare(workload, task) {
  await describe({ device: task.device.id, threads: task.device.threads });
  const inputs = task.inputs.map((input, number) => makeInput(input, number, task.dtype));
  const expression = workload.linfuse(lf, task);
  const call = () => expression(...inputs);
  if (workload.libraries !== undefined) await chooseLibraries(workload.libraries, call);
  const readsLater = task.device.backend === 'webgpu';
  const before = lf.stats();
  let first;
  let result;

  return {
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
      const values =
        result instanceof lf.Complex ? lf.stack([result.re, result.im], -1) : (workload.compared?.(result) ?? result);
      const samples = values.flatten().take(lf.tensor(Int32Array.from(task.positions)));
      const magnitude = values.abs().mean();
      await lf.toHost(samples, magnitude);
      return { size: values.size, samples: samples.toArray(), magnitude: magnitude.item() };
    },

    note() {
      const launches = first.launches - before.launches;
      const fellBack = first.fallbacks > before.fallbacks ? ', FELL BACK to the CPU' : '';
      return `${launches} ${launches === 1 ? 'launch' : 'launches'}${fellBack}`;
    },
  };
}
