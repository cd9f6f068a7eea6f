// The webgpu back end: Dawn in Node, and the page's own WebGPU in a browser.
import { DeviceError } from '../../core/errors.ts';
import { inNode, requirePackage } from '../../core/platform.ts';
import type { Adapter, Backend } from '../device.ts';
import { resolvePackage, runTrial, unloadable } from '../shader/trial.ts';
import { type AdapterInfo, describeAdapter, pageAdapters } from './adapter.ts';
import { WebGpuDevice } from './device.ts';

export const webgpuBackend: Backend = {
  language: 'wgsl',
  adapters: () =>
    inNode ? dawnAdapters() : pageAdapters((description, adapter) => WebGpuDevice.open(description, adapter, false)),
};

interface DawnAdapter extends AdapterInfo {
  /** Dawn's name for the interface under it: `vulkan`, `metal`, `d3d12`. */
  readonly api: string;
  readonly name: string;
}

// Dawn has no call that lists adapters, but it names them all in its refusal of one that does not exist.
const trialBody = `
  const instances = [];
  const request = (...flags) => (instances[instances.length] = loaded.create(flags)).requestAdapter();
  const refusal = await request('adapter=no such adapter').then(() => '', (error) => error.message);
  const found = [];
  for (const [, api, name] of refusal.matchAll(/backend: '(.*?)', name: '(.*)'/g)) {
    if (api === 'null' || found.some((adapter) => adapter.name === name)) continue;
    const info = (await request('backend=' + api, 'adapter=' + name).catch(() => null))?.info;
    if (!info) continue;
    found.push({ api, name, vendor: info.vendor, architecture: info.architecture, isFallbackAdapter: info.isFallbackAdapter });
  }
  if (found.length === 0) throw new Error('Dawn found no adapter');
  return found;`;

// Kernels stay in range, divide by no zero and write memory before they read it, so these guards would only cost time.
// Local memory is still cleared, since WGSL promises that and users' programs count on it. Dawn's own loop does that:
// with Vulkan's extension for it, SwiftShader takes ten times as long to compile.
const toggles = [
  'enable-dawn-features=disable_robustness,disable_polyfills_on_integer_div_and_mod',
  'disable-dawn-features=lazy_clear_resource_on_first_use,use_vulkan_zero_initialize_workgroup_memory_extension',
];

/** Dawn shuts down under its devices when the object that `create` gave is collected. */
const instances: GPU[] = [];

function dawnAdapters(): Adapter[] {
  const path = resolvePackage('webgpu', 'webgpu', 'run "npm install webgpu@0.6"');
  const trial = runTrial<DawnAdapter[]>(path, trialBody);
  if ('failure' in trial) {
    if (trial.unloadable) throw unloadable('webgpu', 'webgpu', trial.failure);
    const driver =
      process.platform === 'linux'
        ? 'the Vulkan loader and a driver (apt install libvulkan1 mesa-vulkan-drivers)'
        : 'a GPU driver';
    throw new DeviceError(`webgpu: ${trial.failure}: install ${driver}`);
  }
  const adapters = trial.found.map(({ api, name, ...info }): Adapter => {
    const description = describeAdapter(name, info);
    const open = async (): Promise<WebGpuDevice> => {
      const dawn = requirePackage<{ create(flags: string[]): GPU }>(path);
      const gpu = dawn.create([`backend=${api}`, `adapter=${name}`, ...toggles]);
      instances.push(gpu);
      const adapter = await gpu.requestAdapter();
      if (!adapter) throw new DeviceError(`webgpu: ${name} is no longer there: check its driver`);
      return WebGpuDevice.open(description, adapter, api === 'vulkan');
    };
    return { description, open };
  });
  return adapters.toSorted((a, b) => Number(a.description.software) - Number(b.description.software));
}
