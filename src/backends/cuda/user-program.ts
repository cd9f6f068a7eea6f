// A user's CUDA C++.
import { bytesPerElement } from '../../core/dtype.ts';
import { DeviceError } from '../../core/errors.ts';
import { markedText, relocatedLog } from '../c/user-source.ts';
import { ArgumentBlock } from '../native/argument-block.ts';
import { CacheEntry } from '../native/disk-cache.ts';
import { type Pointer, textOf } from '../native/library.ts';
import {
  type BuiltProgram,
  type Parameter,
  type ProgramKernel,
  type ProgramSource,
  miscounted,
  misdeclared,
  isArrayArgument,
} from '../program.ts';
import type { Context } from './context.ts';
import { results } from './driver.ts';
import type { Compiler } from './nvrtc.ts';

const largestGrid = [2 ** 31 - 1, 65_535, 65_535];
/** The most threads of a block whose size is left to us, in all and along its third dimension. */
const [usualThreads, deepestBlock] = [256, 64];

export class CudaProgram implements BuiltProgram<Pointer> {
  private readonly context: Context;
  private readonly compiler: Compiler;
  private readonly source: ProgramSource;
  private readonly identity: readonly string[];
  private readonly modules: Pointer[] = [];

  /** `identity` is what a binary depends on, besides the program. */
  constructor(context: Context, compiler: Compiler, identity: readonly string[], source: ProgramSource) {
    this.context = context;
    this.compiler = compiler;
    this.identity = identity;
    this.source = source;
    this.load();
  }

  kernel(name: string, parameters: readonly Parameter[]): ProgramKernel<Pointer> {
    const { context } = this;
    const entry = this.entry(name);
    // A local array is no parameter here: the kernel finds it as its `extern __shared__` array.
    const passed = parameters.filter(({ kind }) => kind !== 'local');
    this.checkParameters(entry, name, passed);
    // Each has two slots, which a `double2` fills.
    const block = new ArgumentBlock(2 * (passed.length + 1));
    const addresses = BigUint64Array.from(block.addresses.filter((_, slot) => slot % 2 === 0));
    const launch: ProgramKernel<Pointer>['launch'] = (args, items, groupSize = dividingBlock(items)) => {
      let [place, sharedBytes] = [0, 0];
      args.forEach((given, index) => {
        if (typeof given === 'number') sharedBytes += given * bytesPerElement(parameters[index].type);
        else if (isArrayArgument(given)) block.setPointer(2 * place++, given.buffer);
        else block.setBytes(2 * place++, given);
      });
      const threads = largestGrid.map((_, axis) => groupSize[axis] ?? 1);
      const grid = threads.map((size, axis) => (items[axis] ?? 1) / size);
      if (grid.some((blocks, axis) => blocks > largestGrid[axis]))
        throw new DeviceError(
          `${name}: a grid of [${grid.join(', ')}] blocks is past CUDA's [${largestGrid.join(', ')}]: use larger groups`,
        );
      const result = context.enter().launchKernel(entry, ...grid, ...threads, sharedBytes, null, addresses, null);
      if (result !== results.success) context.check(`cuLaunchKernel of ${name}`, result);
    };
    return { launch };
  }

  release(): void {
    const { context } = this;
    if (context.lost) return;
    context.synchronize();
    for (const module of this.modules) context.check('cuModuleUnload', context.driver.moduleUnload(module));
  }

  /** A kernel that is not `extern "C"` has a mangled name, which NVRTC tells only if it is asked before it compiles. */
  private entry(name: string): Pointer {
    const { context } = this;
    const handle = new BigUint64Array(1);
    const plain = context.enter().moduleGetFunction(handle, this.modules[0], name);
    if (plain === results.notFound)
      context.check('cuModuleGetFunction', context.driver.moduleGetFunction(handle, ...this.load(name)));
    else context.check('cuModuleGetFunction', plain);
    return handle[0];
  }

  /** Gives the module, and the symbol in it of the kernel, if one is named. */
  private load(kernel?: string): [module: Pointer, symbol: string] {
    const { context, compiler, source } = this;
    const handle = new BigUint64Array(1);
    const loaded = (symbol: string): [Pointer, string] => (this.modules.push(handle[0]), [handle[0], symbol]);
    // Files that it includes may change while its own text does not.
    const selfContained =
      !/#\s*include/.test(source.text) && !source.options.some((option) => option.includes('-include'));
    const key = [...this.identity, ...source.options, source.text, kernel ?? ''];
    const entries = selfContained ? ['image', 'symbol'].map((part) => new CacheEntry([part, ...key])) : [];
    const [cached, named] = entries.map((entry) => entry.read());
    if (cached && named && context.enter().moduleLoadData(handle, cached) === results.success)
      return loaded(textOf(named));
    const what = kernel === undefined ? 'the program' : `the program, asked for its kernel ${kernel},`;
    const options = [compiler.architectureOption, ...source.options];
    const { image, symbol } = compiler.build(
      markedText(source),
      options,
      what,
      (log) => relocatedLog(log, source),
      kernel,
    );
    context.check('cuModuleLoadData', context.enter().moduleLoadData(handle, image));
    entries.forEach((entry, i) => entry.write(i === 0 ? image : new TextEncoder().encode(`${symbol}\0`)));
    return loaded(symbol);
  }

  /** The driver knows only their sizes, and only since CUDA 12.4. */
  private checkParameters(entry: Pointer, name: string, passed: readonly Parameter[]): void {
    const { funcGetParamInfo } = this.context.driver;
    if (!funcGetParamInfo) return;
    const [offset, size] = [new BigUint64Array(1), new BigUint64Array(1)];
    const sizes: number[] = [];
    let result: number;
    while ((result = funcGetParamInfo(entry, sizes.length, offset, size)) === results.success)
      sizes.push(Number(size[0]));
    if (result !== results.invalidValue) return;
    if (sizes.length !== passed.length) throw miscounted(name, passed.length, sizes.length);
    passed.forEach((parameter, index) => {
      if (sizes[index] !== (parameter.kind === 'scalar' ? bytesPerElement(parameter.type) : 8))
        throw misdeclared(name, parameter, `parameter ${index + 1} in the source has ${sizes[index]} bytes`);
    });
  }
}

/** The largest block of the usual size that divides the range, so that no thread falls outside it. */
function dividingBlock(items: readonly number[]): number[] {
  let room = usualThreads;
  return items.map((count, axis) => {
    let size = Math.min(count, room, axis === 2 ? deepestBlock : room);
    while (count % size !== 0) size--;
    room = Math.floor(room / size);
    return size;
  });
}
