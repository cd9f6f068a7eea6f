// The registry of the browser's build, in place of ../registry.ts. It finds GPUs, and fetches their code when one opens.
import { DeviceError, messageOf } from '../../core/errors.ts';
import type { BackendName } from '../../database/identity.ts';
import { cpuBackend } from '../cpu/backend.ts';
import type { Backend } from '../device.ts';
import { describeRenderer, findPageContext } from '../webgl/context.ts';
import { pageAdapters } from '../webgpu/adapter.ts';

function nativeOnly(name: 'cuda' | 'opencl'): Backend {
  return {
    language: name,
    adapters() {
      throw new DeviceError(`${name}: it needs Node: in a browser, use webgpu or webgl`);
    },
  };
}

function fetched<Part>(name: BackendName, part: Promise<Part>): Promise<Part> {
  return part.catch((cause: unknown) => {
    const remedy = 'serve the files beside the bundle too, and reload';
    throw new DeviceError(`${name}: its code did not load (${messageOf(cause)}): ${remedy}`, { cause });
  });
}

export const backends: Readonly<Record<BackendName, Backend>> = {
  cuda: nativeOnly('cuda'),
  opencl: nativeOnly('opencl'),
  webgpu: {
    language: 'wgsl',
    adapters: () =>
      pageAdapters((description, adapter) =>
        fetched('webgpu', import('./webgpu.ts')).then(({ WebGpuDevice }) =>
          WebGpuDevice.open(description, adapter, false),
        ),
      ),
  },
  webgl: {
    adapters() {
      const found = findPageContext();
      const description = describeRenderer(found);
      return [
        {
          description,
          open: () =>
            fetched('webgl', import('./webgl.ts')).then(
              ({ WebGlDevice, WebGL2Kernel }) => new WebGlDevice(description, found.create(), WebGL2Kernel),
            ),
        },
      ];
    },
  },
  cpu: cpuBackend,
};
