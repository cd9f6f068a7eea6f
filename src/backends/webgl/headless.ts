// Gets a WebGL2 context in Node, from headless-gl.
import { DeviceError, messageOf } from '../../core/errors.ts';
import { environment, nodeModule, requirePackage } from '../../core/platform.ts';
import { resolvePackage, runTrial, unloadable } from '../shader/trial.ts';
import { type Context, type FoundContext, attributes } from './context.ts';

const headlessAttributes = { ...attributes, createWebGL2Context: true };

// headless-gl answers "ANGLE" for every renderer, but its native class, under the wrapper, gives the driver's answer.
const trialBody = `
  const gl = loaded(1, 1, ${JSON.stringify(headlessAttributes)});
  if (!gl) throw new Error('the driver gave no WebGL2 context');
  const { gl: native } = require(require('node:path').join(path, '../src/javascript/native-gl.js'));
  const ask = (name) => native.getParameter.call(gl.createTexture()._ctx, name);
  return { renderer: ask(gl.RENDERER), vendor: ask(gl.VENDOR) };`;

export function findHeadlessContext(): FoundContext {
  const path = resolvePackage(
    'webgl',
    'gl',
    'install a C++ compiler and the X11 and Mesa headers, then "npm install gl@9.0.0-rc.10"',
  );
  const display = environment('DISPLAY');
  const platform = environment('ANGLE_DEFAULT_PLATFORM');
  const needsDisplay = process.platform === 'linux' && platform === undefined;
  const withoutDisplay = 'run under xvfb-run, or on a GPU set ANGLE_DEFAULT_PLATFORM=vulkan';
  if (needsDisplay && display === undefined) throw new DeviceError(`webgl: there is no display: ${withoutDisplay}`);

  const trial = runTrial<{ renderer: string; vendor: string }>(path, trialBody);
  if ('found' in trial) return { ...trial.found, create: () => createHeadless(path) };
  if (trial.unloadable) throw unloadable('webgl', 'gl', trial.failure);
  const remedy = needsDisplay
    ? `check that an X server with OpenGL answers at DISPLAY=${display}, or ${withoutDisplay}`
    : platform === 'vulkan'
      ? `install a Vulkan driver, and link libvulkan.so.1 into ${nativeFolder(path)}`
      : 'install or update the graphics driver';
  throw new DeviceError(`webgl: ${trial.failure}: ${remedy}`);
}

function nativeFolder(entry: string): string {
  return nodeModule('path').join(entry, '../build/Release');
}

type CreateContext = (width: number, height: number, attributes: object) => WebGL2RenderingContext | null;

function loadHeadless(path: string): CreateContext {
  try {
    return requirePackage<CreateContext>(path);
  } catch (cause) {
    // It loaded in the trial, so this is Node's refusal of an addon that is not context-aware.
    if (!/did not self-register/.test(messageOf(cause))) throw unloadable('webgl', 'gl', messageOf(cause));
    throw new DeviceError(
      'webgl: the package "gl" serves one thread of a process, and another has it: use another device on this thread',
      { cause },
    );
  }
}

function createHeadless(path: string): Context {
  const gl = loadHeadless(path)(1, 1, headlessAttributes);
  if (!gl) throw new DeviceError('webgl: the driver gave no WebGL2 context, though it did a moment ago: try again');
  return { gl, remote: false, drawBuffers: nativeDrawBuffers(path) };
}

/** headless-gl's own `drawBuffers` garbles its argument. With koffi, ANGLE's is called on the current context. */
function nativeDrawBuffers(entry: string): Context['drawBuffers'] {
  type Koffi = { load(path: string): { func(signature: string): (count: number, buffers: Uint32Array) => void } };
  const extension = process.platform === 'win32' ? 'dll' : process.platform === 'darwin' ? 'dylib' : 'so';
  try {
    const library = requirePackage<Koffi>('koffi').load(`${nativeFolder(entry)}/libGLESv2.${extension}`);
    const drawBuffers = library.func('void glDrawBuffers(int count, const uint32_t *buffers)');
    return (attachments) => drawBuffers(attachments.length, Uint32Array.from(attachments));
  } catch {
    return undefined;
  }
}
