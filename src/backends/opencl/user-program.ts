// A user's OpenCL C. It is always built from source, since only then must a driver describe a kernel's parameters.
import { type DType, bytesPerElement, nativeTypes } from '../../core/dtype.ts';
import { markedText, relocatedLog } from '../c/user-source.ts';
import { ArgumentBlock } from '../native/argument-block.ts';
import { type Pointer, textOf } from '../native/library.ts';
import {
  type BuiltProgram,
  type Parameter,
  type ProgramKernel,
  type ProgramSource,
  isArrayArgument,
  miscounted,
  misdeclared,
  noSuchKernel,
} from '../program.ts';
import { answerOf, constants } from './api.ts';
import { fromSource } from './build.ts';
import type { Queue } from './queue.ts';

interface Buffer {
  readonly handle: Pointer;
}

/** The types of a source that an element may be made of. */
const typeNames: Readonly<Record<DType, readonly string[]>> = {
  bool: ['uchar', 'char'],
  float16: ['half', 'ushort'],
  bfloat16: ['ushort'],
  float32: ['float'],
  float64: ['double'],
  complex64: ['float'],
  complex128: ['double'],
  int8: ['char'],
  uint8: ['uchar'],
  int16: ['short'],
  uint16: ['ushort'],
  int32: ['int'],
  uint32: ['uint'],
  int64: ['long'],
  uint64: ['ulong'],
};

/** Arrays of these types may hold any of the others, packed. */
const wordTypes: readonly DType[] = nativeTypes.filter((dtype) => bytesPerElement(dtype) >= 4);

const spaceNames: Readonly<Record<number, string>> = {
  [constants.KERNEL_ARG_ADDRESS_GLOBAL]: '__global ',
  [constants.KERNEL_ARG_ADDRESS_LOCAL]: '__local ',
  [constants.KERNEL_ARG_ADDRESS_CONSTANT]: '__constant ',
  [constants.KERNEL_ARG_ADDRESS_PRIVATE]: '',
};

const allowedSpaces: Readonly<Record<Parameter['kind'], readonly string[]>> = {
  scalar: [''],
  local: ['__local '],
  in: ['__global ', '__constant '],
  out: ['__global '],
  inout: ['__global '],
};

export class OpenclProgram implements BuiltProgram<Buffer> {
  private readonly queue: Queue;
  private readonly device: Pointer;
  private readonly handle: Pointer;
  private readonly kernels: Pointer[] = [];
  private readonly block = new ArgumentBlock(2);
  private readonly launched: () => void;

  /** `launched` is called after each launch. */
  constructor(queue: Queue, device: Pointer, source: ProgramSource, launched: () => void) {
    this.queue = queue;
    this.device = device;
    this.launched = launched;
    queue.enter();
    // Some compilers print their count of warnings.
    const options = ['-cl-kernel-arg-info', ...(source.options.includes('-Werror') ? [] : ['-w']), ...source.options];
    this.handle = fromSource(queue, device, markedText(source), options.join(' '), 'the program', (log) =>
      relocatedLog(log, source),
    );
  }

  kernel(name: string, parameters: readonly Parameter[]): ProgramKernel<Buffer> {
    const { queue, block } = this;
    const api = queue.enter();
    const listed = answerOf((...rest) => api.getProgramInfo(this.handle, constants.PROGRAM_KERNEL_NAMES, ...rest));
    const names = typeof listed === 'number' ? [name] : textOf(listed).split(';').filter(Boolean);
    if (!names.includes(name)) throw noSuchKernel(name, names);
    const kernel = queue.create('clCreateKernel', (status) => api.createKernel(this.handle, name, status));
    try {
      this.checkParameters(kernel, name, parameters);
    } catch (thrown) {
      api.releaseKernel(kernel);
      throw thrown;
    }
    this.kernels.push(kernel);
    const required = new BigUint64Array(3);
    const asked = constants.KERNEL_COMPILE_WORK_GROUP_SIZE;
    queue.check(
      'clGetKernelWorkGroupInfo',
      api.getKernelWorkGroupInfo(kernel, this.device, asked, required.byteLength, required, null),
    );

    const launch: ProgramKernel<Buffer>['launch'] = (args, items, groupSize) => {
      queue.enter();
      parameters.forEach(({ name: parameter, kind, type }, index) => {
        const given = args[index];
        if (isArrayArgument(given)) block.setPointer(0, given.buffer.handle);
        else if (typeof given !== 'number') block.setBytes(0, given);
        const bytes = isArrayArgument(given) ? 8 : bytesPerElement(type) * (typeof given === 'number' ? given : 1);
        const status = api.setKernelArg(kernel, index, bytes, kind === 'local' ? null : block.addresses[0]);
        if (status !== 0) queue.check(`clSetKernelArg for ${parameter} of ${name}`, status);
      });
      const [all, group] = [items, groupSize].map((sizes) => (sizes ? BigUint64Array.from(sizes, BigInt) : null));
      const status = api.enqueueNDRangeKernel(queue.handle, kernel, items.length, null, all, group, 0, null, null);
      if (status !== 0) queue.check(`clEnqueueNDRangeKernel of ${name}`, status);
      this.launched();
    };
    return { groupSize: required[0] > 0n ? Array.from(required, Number) : undefined, launch };
  }

  release(): void {
    const { queue } = this;
    if (queue.lost) return;
    for (const kernel of this.kernels) queue.check('clReleaseKernel', queue.api.releaseKernel(kernel));
    queue.check('clReleaseProgram', queue.api.releaseProgram(this.handle));
  }

  private checkParameters(kernel: Pointer, name: string, parameters: readonly Parameter[]): void {
    const { api } = this.queue;
    const count = new Uint32Array(1);
    this.queue.check(
      'clGetKernelInfo',
      api.getKernelInfo(kernel, constants.KERNEL_NUM_ARGS, count.byteLength, count, null),
    );
    if (count[0] !== parameters.length) throw miscounted(name, parameters.length, count[0]);
    parameters.forEach((parameter, index) => {
      const [qualifier, typeName, ownName] = [
        constants.KERNEL_ARG_ADDRESS_QUALIFIER,
        constants.KERNEL_ARG_TYPE_NAME,
        constants.KERNEL_ARG_NAME,
      ].map((what) => answerOf((...rest) => api.getKernelArgInfo(kernel, index, what, ...rest)));
      if (typeof qualifier === 'number' || typeof typeName === 'number' || typeof ownName === 'number') return;
      const [space, type] = [spaceNames[new Uint32Array(qualifier.buffer)[0]], textOf(typeName)];
      if (!fits(parameter, space, type))
        throw misdeclared(
          name,
          parameter,
          `parameter ${index + 1} in the source is ${space}${type} ${textOf(ownName)}`,
        );
    });
  }
}

/** A tensor may stand for vectors of its type, and for a type that is not a number's, such as a struct. */
function fits({ kind, type }: Parameter, space: string, found: string): boolean {
  if (!allowedSpaces[kind].includes(space) || found.endsWith('*') === (kind === 'scalar')) return false;
  const [, element] = /^(\w+?)\d*\W*$/.exec(found.replace('unsigned ', 'u')) ?? [];
  const rivals =
    kind !== 'scalar' && wordTypes.includes(type)
      ? wordTypes.map((dtype) => typeNames[dtype])
      : Object.values(typeNames);
  return typeNames[type].includes(element) || !rivals.flat().includes(element);
}
