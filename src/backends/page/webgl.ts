// What a page fetches when webgl opens.
export { WebGlDevice } from '../webgl/device.ts';
export { WebGL2Kernel } from '../webgl/gpu-js.ts';
