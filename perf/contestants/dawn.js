// A browser's `navigator.gpu` for the peers, on the adapter that linfuse uses and with the switches that it sets.
import { createRequire } from 'node:module';

const switches = [
  'enable-dawn-features=disable_robustness,disable_polyfills_on_integer_div_and_mod',
  'disable-dawn-features=lazy_clear_resource_on_first_use',
];

export function provideWebGpu({ name }) {
  const { create, globals } = createRequire(import.meta.url)('webgpu');
  Object.assign(globalThis, globals);
  const gpu = create([`adapter=${name}`, ...switches]);
  Object.defineProperty(globalThis, 'navigator', { value: { gpu, userAgent: 'Node.js' }, configurable: true });
}

/** Counts a device's buffers as they are made and destroyed. Gives a `watchMemory` for serve.js. */
export function countBuffers(device) {
  const createBuffer = device.createBuffer.bind(device);
  let held = 0;
  let most = 0;
  device.createBuffer = (descriptor) => {
    const buffer = createBuffer(descriptor);
    const { destroy } = buffer;
    most = Math.max(most, (held += descriptor.size));
    buffer.destroy = () => {
      held -= descriptor.size;
      buffer.destroy = destroy;
      buffer.destroy();
    };
    return buffer;
  };
  return () => {
    const start = (most = held);
    return { peak: () => most - start, forgetPeak: () => (most = held) };
  };
}

/** Gives a function that waits for a device, and throws what it refused: the peers would go on with a wrong result. */
export function waiterFor(device) {
  let refusal;
  device.onuncapturederror = ({ error }) => (refusal ??= error.message);
  return async () => {
    await device.queue.onSubmittedWorkDone();
    if (refusal) throw new Error(refusal);
  };
}
