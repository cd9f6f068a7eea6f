// The build makes this a file of its own in dist, with gpu.js inside, so that nothing loads it until webgl opens.
// Only the WebGL2 kernel is taken: the package's entry brings its other back ends, and takes the global name GPU.
// @ts-expect-error This file has no declarations.
import kernelModule from 'gpu.js/src/backend/web-gl2/kernel.js';

/** What gpu.js reads of an `ArrayTexture(4)` argument. */
export interface TextureArgument {
  readonly context: WebGL2RenderingContext;
  readonly texture: WebGLTexture;
  readonly size: readonly number[];
  readonly dimensions: readonly number[];
}

/** The members of gpu.js's `WebGL2Kernel` that this back end uses. Its version is pinned. */
export interface GpuJsKernel {
  readonly program: WebGLProgram;
  readonly translatedSource: string;
  framebuffer: WebGLFramebuffer | null;
  /** The rectangle that `run` shades, and the viewport that it takes it to lie in. */
  texSize: readonly number[];
  maxTexSize: readonly number[];
  /** The fragment shader's outputs, native functions and translated kernel. */
  getKernelString(): string;
  build(...textures: readonly TextureArgument[]): void;
  run(...textures: readonly TextureArgument[]): void;
  destroy(): void;
}

export type GpuJsKernelClass = new (source: string, settings: Readonly<Record<string, unknown>>) => GpuJsKernel;

export const WebGL2Kernel: GpuJsKernelClass = kernelModule.WebGL2Kernel;
