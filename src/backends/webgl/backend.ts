// The webgl back end: gpu.js, on headless-gl in Node and on the page's WebGL2 in a browser.
import { inNode, nodeModule } from '../../core/platform.ts';
import type { Backend, Device } from '../device.ts';
import { describeRenderer, findPageContext } from './context.ts';
import { WebGlDevice } from './device.ts';
import { findHeadlessContext } from './headless.ts';

type GpuJs = typeof import('./gpu-js.ts');

export const webglBackend: Backend = {
  adapters() {
    const found = inNode ? findHeadlessContext() : findPageContext();
    const description = describeRenderer(found);
    const open = ({ WebGL2Kernel }: GpuJs): Device => new WebGlDevice(description, found.create(), WebGL2Kernel);
    // The name is that of the file in dist, which the build leaves out of the main bundle.
    const requireGpuJs = (): GpuJs => nodeModule('module').createRequire(import.meta.url)('./gpu-js.js');
    return [{ description, open: () => (inNode ? open(requireGpuJs()) : import('./gpu-js.js').then(open)) }];
  },
};
