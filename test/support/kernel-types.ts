// Which 64-bit types the kernels of some work have, before a back end rewrites them into what it can run.
import type { Device } from '../../src/backends/device.ts';
import { openDevices } from '../../src/backends/catalogue.ts';
import { profile } from '../../src/index.ts';
import { kernelKey } from '../../src/kernel/key.ts';

/** Each is listed once, in alphabetical order. A profile shows each kernel as its device renders it, so that is replaced. */
export async function wideTypesIn(work: () => unknown): Promise<string[]> {
  const renderers = Array.from(openDevices(), (device): [Device, Device['render']] => [device, device.render]);
  for (const [device] of renderers) device.render = kernelKey;
  try {
    const { kernels } = await profile(work);
    if (kernels.length === 0) throw new Error('no kernel ran');
    return [...new Set(kernels.flatMap(({ source }) => source.match(/u?int64|float64|complex128/g) ?? []))].sort();
  } finally {
    for (const [device, render] of renderers) device.render = render;
  }
}
