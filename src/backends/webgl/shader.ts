// A compiled shader: a gpu.js kernel of one line, which calls the rendered GLSL as a native function.
import { DeviceError, messageOf } from '../../core/errors.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { LegalKernel } from '../../kernel/legalize/native.ts';
import { Uniforms } from '../shader/uniforms.ts';
import { firstThreadWord, readBuffers, renderGlsl, rowShiftWord, uniformVectors } from './glsl.ts';
import type { GpuJsKernel, GpuJsKernelClass } from './gpu-js.ts';
import type { Plane } from './planes.ts';
import type { Texture } from './texture.ts';

/** What the programs of a device share. */
export interface ShaderHost {
  readonly description: DeviceDescription;
  readonly gl: WebGL2RenderingContext;
  readonly WebGL2Kernel: GpuJsKernelClass;
  /** Programs draw into whatever the device attached to this, and not into a texture of their own. */
  readonly framebuffer: WebGLFramebuffer;
  /** Stands in for each argument while gpu.js builds. */
  readonly placeholder: Texture;
  /** gpu.js sizes its canvas and keeps a note for each one, but nothing here draws on it. */
  readonly canvas: object;
}

export class Shader {
  /** What it writes to each colour attachment. */
  readonly planes: readonly Plane[];
  /** Places among the kernel's buffers. */
  private readonly read: readonly number[];
  private readonly kernel: LegalKernel;
  private readonly gl: WebGL2RenderingContext;
  private readonly shader: GpuJsKernel;
  /** gpu.js points the context's attributes at its newest kernel's quad, and deletes that with the kernel. */
  private readonly vertexArray: WebGLVertexArrayObject;
  private readonly uniforms: Uniforms;
  private readonly location: WebGLUniformLocation | null;

  constructor(host: ShaderHost, kernel: LegalKernel, planes: readonly Plane[], inBands: boolean) {
    const { gl } = host;
    this.gl = gl;
    this.kernel = kernel;
    this.read = readBuffers(kernel);
    this.planes = planes;
    this.uniforms = new Uniforms(4 * uniformVectors(kernel));
    this.shader = createShader(host, this.read, renderGlsl(kernel, planes, inBands, host.description));
    this.vertexArray = gl.createVertexArray();
    gl.bindVertexArray(this.vertexArray);
    try {
      this.shader.build(...this.read.map(() => host.placeholder));
      const { program } = this.shader;
      if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program) ?? '');
    } catch (cause) {
      this.shader.destroy();
      gl.deleteVertexArray(this.vertexArray);
      throw new DeviceError(`webgl: a kernel did not compile: ${messageOf(cause)}`, { cause });
    } finally {
      gl.bindFramebuffer(gl.FRAMEBUFFER, host.framebuffer);
    }
    gl.deleteFramebuffer(this.shader.framebuffer);
    this.shader.framebuffer = host.framebuffer;
    this.location = gl.getUniformLocation(this.shader.program, 'words[0]');
  }

  /**
   * Runs the threads from `first` to `end`. The targets' first texel stands for the thread `origin`, and `first` starts a
   * row of theirs.
   */
  run(buffers: readonly Texture[], scalars: readonly number[], first: number, end: number, origin: number): void {
    const { gl, kernel, shader, uniforms } = this;
    uniforms.write(0, end, kernel.scalars, kernel.scalarsOf(scalars));
    uniforms.words[firstThreadWord(kernel)] = origin;
    buffers.forEach((buffer, index) => (uniforms.words[rowShiftWord(kernel, index)] = buffer.rowShift));
    const rowLength = buffers[this.planes[0].buffer].size[0];
    const row = (first - origin) / rowLength;
    const [width, height] = [Math.min(end - first, rowLength), Math.ceil((end - first) / rowLength)];
    shader.texSize = shader.maxTexSize = [width, row + height];
    gl.viewport(0, row, width, height);
    gl.bindVertexArray(this.vertexArray);
    gl.useProgram(shader.program);
    gl.uniform4iv(this.location, uniforms.words);
    shader.run(...this.read.map((index) => buffers[index]));
  }

  destroy(): void {
    this.shader.framebuffer = null;
    this.shader.destroy();
    this.gl.deleteVertexArray(this.vertexArray);
  }
}

function createShader({ gl, canvas, WebGL2Kernel }: ShaderHost, read: readonly number[], glsl: string): GpuJsKernel {
  const shader = new WebGL2Kernel(`function kernel(${read.map((index) => `buffer${index}`)}) { return item(); }`, {
    context: gl,
    canvas,
    nativeFunctions: [{ name: 'item', source: glsl, argumentTypes: {}, returnType: 'Array(4)' }],
    argumentTypes: read.map(() => 'ArrayTexture(4)'),
    returnType: 'Array(4)',
    output: [1],
    pipeline: true,
    precision: 'single',
    // With these two, gpu.js never runs its feature test, which needs globals that Node lacks.
    tactic: 'precision',
    validate: false,
  });
  // As gpu.js writes it, but with a location, which GLSL demands once the native function declares further outputs.
  shader.getKernelString = () => `vec4 kernelResult;\nlayout(location = 0) out vec4 data0;\n${shader.translatedSource}`;
  return shader;
}
