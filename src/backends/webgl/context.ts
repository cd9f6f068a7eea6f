// A WebGL2 context, and how a web page or a worker gets one.
import { DeviceError } from '../../core/errors.ts';
import { unwrapRenderer } from '../../database/angle.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import { isSoftwareRenderer } from '../shader/hardware.ts';

export interface Context {
  readonly gl: WebGL2RenderingContext;
  /** In a browser each `getError` waits for another process, which is too slow for every launch. */
  readonly remote: boolean;
  /** `gl.drawBuffers`, where there is one that works. */
  readonly drawBuffers: ((attachments: number[]) => void) | undefined;
}

/** A context that can be had, with the driver's `GL_RENDERER` and `GL_VENDOR`. */
export interface FoundContext {
  readonly renderer: string;
  readonly vendor: string;
  create(): Context;
}

export const attributes = { antialias: false, depth: false, stencil: false };

export function describeRenderer({ renderer, vendor }: Pick<FoundContext, 'renderer' | 'vendor'>): DeviceDescription {
  const { name, maker = vendor } = unwrapRenderer(renderer);
  return { backend: 'webgl', name, vendor: maker, type: 'gpu', software: isSoftwareRenderer(renderer) };
}

export function findPageContext(): FoundContext {
  const canvas = typeof OffscreenCanvas === 'function' ? new OffscreenCanvas(1, 1) : undefined;
  const settings: WebGLContextAttributes = { ...attributes, powerPreference: 'high-performance' };
  const gl =
    canvas?.getContext('webgl2', settings) ??
    globalThis.document?.createElement('canvas').getContext('webgl2', settings);
  if (!gl) throw new DeviceError('webgl: this page has no WebGL2: turn on hardware acceleration in the browser');
  const names = gl.getExtension('WEBGL_debug_renderer_info');
  return {
    renderer: gl.getParameter(names?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER),
    vendor: gl.getParameter(names?.UNMASKED_VENDOR_WEBGL ?? gl.VENDOR),
    create: () => ({ gl, remote: true, drawBuffers: (attachments) => gl.drawBuffers(attachments) }),
  };
}
