import { countUpTo, powerOfTwoBelow } from '../../core/counts.ts';
import type { StorageArray } from '../../core/dtype.ts';
import { DeviceError, OutOfMemoryError } from '../../core/errors.ts';
import { identify } from '../../database/architectures.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { Kernel } from '../../kernel/ir.ts';
import { legalize } from '../../kernel/legalize/index.ts';
import { type LegalKernel, shaderHardware } from '../../kernel/legalize/native.ts';
import { bufferGranularity, type Device, type DeviceLimits, doubles } from '../device.ts';
import { cutsLoops, estimateMemory, mesaLoops } from '../shader/hardware.ts';
import { faithfulTypes } from '../shader/probe.ts';
import type { Context } from './context.ts';
import { renderGlsl } from './glsl.ts';
import type { GpuJsKernelClass } from './gpu-js.ts';
import { type Output, type Plane, bandThreads, outputsOf, packingKernel, planesOf } from './planes.ts';
import { type ShaderHost, Shader } from './shader.ts';
import { bytesPerTexel, Texture } from './texture.ts';

/** OpenGL's `GL_CONTEXT_LOST`, which headless-gl passes on in place of WebGL's own code. */
const nativeContextLost = 0x0507;
/** Drivers refuse a larger texture whatever their longest side. */
const maxTextureBytes = 2 ** 30;

interface Program {
  /** More than one if the planes outnumber the colour attachments. */
  readonly shaders: readonly Shader[];
  /** The written buffers, if they are drawn by way of planes. */
  readonly staged: readonly Output[] | undefined;
}

/** How a kernel is drawn. */
interface Draws extends Pick<Program, 'staged'> {
  readonly legal: LegalKernel;
  readonly draws: readonly (readonly Plane[])[];
}

export class WebGlDevice implements Device<Texture, Program> {
  readonly description: DeviceDescription;
  readonly limits: DeviceLimits;
  readonly asynchronous = false;
  private readonly gl: WebGL2RenderingContext;
  private readonly host: ShaderHost;
  private readonly remote: boolean;
  private readonly maxSide: number;
  private readonly attachments: number;
  /** The shaders that pack planes, by the words of a thread. */
  private readonly packers = new Map<number, Shader>();
  /** Scratch textures, by their texels, their channels and their place among a kernel's planes. */
  private readonly planes = new Map<string, Texture>();
  /** What the one framebuffer, which is always bound, has at each colour attachment. */
  private readonly attached: (Texture | undefined)[] = [];
  /** Whether launches were made since errors were last asked for. */
  private unchecked = false;
  private lost: DeviceError | undefined;

  constructor(description: DeviceDescription, { gl, remote, drawBuffers }: Context, WebGL2Kernel: GpuJsKernelClass) {
    if (!gl.getExtension('EXT_color_buffer_float')) {
      throw new DeviceError(`webgl: ${description.name} cannot render to float textures: use another device`);
    }
    this.description = description;
    this.gl = gl;
    this.remote = remote;
    const longestSide = Math.min(gl.getParameter(gl.MAX_TEXTURE_SIZE), ...gl.getParameter(gl.MAX_VIEWPORT_DIMS));
    this.maxSide = powerOfTwoBelow(longestSide);
    const placeholder = new Texture(gl, bufferGranularity / bytesPerTexel, this.maxSide);
    this.host = { description, gl, WebGL2Kernel, placeholder, framebuffer: gl.createFramebuffer(), canvas: {} };
    gl.bindFramebuffer(gl.FRAMEBUFFER, this.host.framebuffer);

    // Every attachment stays enabled: one that holds no texture takes no output. Some GPUs hold only 32 or 64 bytes a
    // pixel whatever they claim, so the count is the largest for which the framebuffer is complete.
    const maxWrittenBuffers = drawBuffers ? this.usableAttachments(gl.getParameter(gl.MAX_DRAW_BUFFERS)) : 1;
    drawBuffers?.(Array.from({ length: maxWrittenBuffers }, (_, index) => gl.COLOR_ATTACHMENT0 + index));
    this.attachments = maxWrittenBuffers;
    this.limits = {
      dtypes: faithfulTypes(this) as DeviceLimits['dtypes'],
      emulated: doubles,
      model: 'map',
      maxBuffers: Math.min(gl.getParameter(gl.MAX_TEXTURE_IMAGE_UNITS), 32),
      maxWrittenBuffers,
      // A scalar takes up to two words of the uniforms, of which WebGL2 promises 224 vectors.
      maxScalars: Math.min(2 * gl.getParameter(gl.MAX_FRAGMENT_UNIFORM_VECTORS) - 32, 512),
      maxGroupSize: 1,
      localBytes: 0,
      // A draw that runs for seconds resets a GPU. A page may hide the renderer's name, which could then be Mesa's.
      maxIterations: 2 ** 14,
      loopCutoff: identify(description).vendor ? undefined : mesaLoops.loopCutoff,
      ...(cutsLoops(description.name) && mesaLoops),
      maxBufferBytes: this.maxBufferBytes,
      memoryBytes: estimateMemory(description),
    };
  }

  allocate(bytes: number): Texture {
    if (this.lost) throw this.lost;
    if (bytes > this.maxBufferBytes) {
      throw new OutOfMemoryError(`webgl: ${bytes} bytes do not fit the largest texture, of ${this.maxBufferBytes}`);
    }
    return this.createTexture(bytes / bytesPerTexel, 4);
  }

  free(buffer: Texture): void {
    if (this.lost) return;
    if (this.attached.includes(buffer)) this.attach([]);
    this.gl.deleteTexture(buffer.texture);
  }

  upload(buffer: Texture, data: StorageArray): void {
    this.checked('an upload', () => buffer.write(data));
  }

  download(buffer: Texture, target: StorageArray, byteOffset: number): void {
    this.checked('a download', () => {
      this.attach([buffer]);
      buffer.read(target, byteOffset);
    });
  }

  render(kernel: Kernel): string {
    const { legal, draws, staged } = this.drawsOf(kernel);
    return draws.map((planes) => renderGlsl(legal, planes, staged !== undefined, this.description)).join('\n');
  }

  compile(kernel: Kernel): Program {
    const { legal, draws, staged } = this.drawsOf(kernel);
    const shaders: Shader[] = [];
    try {
      for (const { words } of staged ?? []) {
        if (!this.packers.has(words)) this.packers.set(words, this.compile(packingKernel(words)).shaders[0]);
      }
      for (const planes of draws) shaders.push(this.createShader(legal, planes, staged !== undefined));
    } catch (thrown) {
      this.release({ shaders });
      throw thrown;
    }
    return { shaders, staged };
  }

  release({ shaders }: Pick<Program, 'shaders'>): void {
    if (!this.lost) for (const shader of shaders) shader.destroy();
  }

  launch({ shaders, staged }: Program, buffers: readonly Texture[], scalars: readonly number[], groups: number): void {
    if (this.remote && this.gl.isContextLost()) this.takeError();
    if (this.lost) throw this.lost;
    if (staged) this.drawInBands(shaders, staged, buffers, scalars, groups);
    else {
      for (const shader of shaders) {
        this.attach(shader.planes.map(({ buffer }) => buffers[buffer]));
        shader.run(buffers, scalars, 0, groups, 0);
      }
    }
    if (this.remote) this.unchecked = true;
    else this.raise('a launch');
  }

  synchronize(): void {
    this.checked('waiting for the device', () => {
      this.gl.finish();
      // A browser's `finish` returns at once, but a read cannot.
      if (this.remote) this.download(this.attached[0] ?? this.host.placeholder, new Uint32Array(1), 0);
    });
  }

  private get maxBufferBytes(): number {
    return Math.min(this.maxSide ** 2 * bytesPerTexel, maxTextureBytes);
  }

  private drawsOf(kernel: Kernel): Draws {
    const legal = legalize(kernel, shaderHardware);
    const outputs = outputsOf(legal);
    const planes = outputs.flatMap(planesOf);
    const { attachments } = this;
    return {
      legal,
      draws: countUpTo(Math.ceil(planes.length / attachments)).map((i) =>
        planes.slice(i * attachments, (i + 1) * attachments),
      ),
      staged: outputs.every(({ words }) => words === 4) ? undefined : outputs,
    };
  }

  private drawInBands(
    shaders: readonly Shader[],
    outputs: readonly Output[],
    buffers: readonly Texture[],
    scalars: readonly number[],
    threads: number,
  ): void {
    // All attachments of a draw must have one size.
    let texels = bandThreads;
    while (texels > 128 && texels / 16 >= threads) texels /= 16;
    let place = 0;
    const planes: Texture[][] = [];
    const standIns = [...buffers];
    for (const output of outputs) {
      planes[output.buffer] = planesOf(output).map(() => this.plane(texels, Math.min(output.words, 4), place++));
      standIns[output.buffer] = planes[output.buffer][0];
    }
    for (let first = 0; first < threads; first += bandThreads) {
      const end = Math.min(first + bandThreads, threads);
      for (const shader of shaders) {
        this.attach(shader.planes.map(({ buffer, part }) => planes[buffer][part]));
        shader.run(standIns, scalars, first, end, first);
      }
      for (const { buffer, words } of outputs) {
        const [from, to] = [first, end].map((thread) => Math.ceil((thread * words) / 4));
        this.attach([buffers[buffer]]);
        this.packers.get(words)!.run([...planes[buffer], buffers[buffer]], [from], from, to, 0);
      }
    }
  }

  private plane(texels: number, channels: number, place: number): Texture {
    const key = `${texels} ${channels} ${place}`;
    if (!this.planes.has(key)) this.planes.set(key, this.createTexture(texels, channels));
    return this.planes.get(key)!;
  }

  private createTexture(texels: number, channels: number): Texture {
    let texture: Texture | undefined;
    try {
      return this.checked(
        `allocating ${4 * channels * texels} bytes`,
        () => (texture = new Texture(this.gl, texels, this.maxSide, channels)),
      );
    } catch (thrown) {
      if (texture) this.free(texture);
      throw thrown;
    }
  }

  private createShader(kernel: LegalKernel, planes: readonly Plane[], inBands: boolean): Shader {
    return this.checked('compiling a kernel', () => {
      try {
        return new Shader(this.host, kernel, planes, inBands);
      } catch (thrown) {
        // The log says more than the GL errors that followed from it, unless the context is gone.
        this.takeError();
        throw this.lost ?? thrown;
      }
    });
  }

  private usableAttachments(claimed: number): number {
    const { gl } = this;
    const textures = Array.from({ length: claimed }, () => this.allocate(bufferGranularity));
    let count = claimed;
    for (; count > 1; count--) {
      this.attach(textures.slice(0, count));
      if (gl.checkFramebufferStatus(gl.FRAMEBUFFER) === gl.FRAMEBUFFER_COMPLETE) break;
    }
    for (const texture of textures) this.free(texture);
    return count;
  }

  /** Leaves nothing else attached, since the next kernel may read what the last one wrote. */
  private attach(targets: readonly Texture[]): void {
    const { gl, attached } = this;
    for (let index = 0; index < Math.max(targets.length, attached.length); index++) {
      if (attached[index] === targets[index]) continue;
      attached[index] = targets[index];
      const texture = attached[index]?.texture ?? null;
      gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0 + index, gl.TEXTURE_2D, texture, 0);
    }
  }

  private checked<T>(operation: string, run: () => T): T {
    // An error from some earlier launch cannot be traced to its buffers, so no value can be trusted after it.
    if (this.unchecked && this.takeError() !== this.gl.NO_ERROR) this.lose('a launch failed');
    if (this.lost) throw this.lost;
    const result = run();
    this.raise(operation);
    return result;
  }

  private raise(operation: string): void {
    const code = this.takeError();
    if (this.lost) throw this.lost;
    if (code === this.gl.NO_ERROR) return;
    if (code === this.gl.OUT_OF_MEMORY) throw new OutOfMemoryError(`webgl: ${operation}: the device is full`);
    throw new DeviceError(`webgl: ${operation} failed with GL error 0x${code.toString(16)}`);
  }

  /** Clears all of GL's error flags, notes a lost context, and returns the most telling of them. */
  private takeError(): number {
    const { gl } = this;
    let worst: number = gl.NO_ERROR;
    this.unchecked = false;
    while (!this.lost) {
      const code = gl.getError();
      if (code === nativeContextLost || gl.isContextLost()) this.lose('the context was lost');
      if (code === gl.NO_ERROR) break;
      if (worst !== gl.OUT_OF_MEMORY) worst = code;
    }
    return worst;
  }

  private lose(cause: string): void {
    this.lost ??= new DeviceError(
      `webgl: ${cause}, and with it every value on the device: restart, or use another device`,
    );
  }
}
