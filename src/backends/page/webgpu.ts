// What a page fetches when webgpu opens.
export { WebGpuDevice } from '../webgpu/device.ts';
