// A WebGPU adapter, and how a web page or a worker gets one.
import { DeviceError } from '../../core/errors.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { Adapter, Device } from '../device.ts';
import { isSoftwareRenderer } from '../shader/hardware.ts';

export type AdapterInfo = Pick<GPUAdapterInfo, 'vendor' | 'architecture' | 'isFallbackAdapter'>;

export function describeAdapter(
  name: string,
  { vendor, architecture, isFallbackAdapter }: AdapterInfo,
): DeviceDescription {
  const software = isFallbackAdapter || isSoftwareRenderer(`${name} ${architecture}`);
  return { backend: 'webgpu', name, vendor, ...(architecture ? { architecture } : {}), type: 'gpu', software };
}

export async function pageAdapters(
  open: (description: DeviceDescription, adapter: GPUAdapter) => Promise<Device>,
): Promise<Adapter[]> {
  const gpu: GPU | undefined = globalThis.navigator?.gpu;
  if (!gpu)
    throw new DeviceError('webgpu: this page has no navigator.gpu: serve it over HTTPS to a browser with WebGPU');
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new DeviceError('webgpu: the browser offers no adapter: turn on its hardware acceleration');
  const { info } = adapter;
  const description = describeAdapter(info.description || `${info.vendor} ${info.architecture}`.trim() || 'GPU', info);
  return [{ description, open: () => open(description, adapter) }];
}
