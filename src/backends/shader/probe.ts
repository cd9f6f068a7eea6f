// Finds which types a shader device carries faithfully. Some keep integers in floats, flush the patterns that read as
// subnormal floats, or lose NaN. And a shading language lets its compiler assume that no value is NaN or infinite.
import { type DType, dtypes, leastNormalOf } from '../../core/dtype.ts';
import { DeviceError } from '../../core/errors.ts';
import { Builder } from '../../kernel/builder.ts';
import type { Kernel } from '../../kernel/ir.ts';
import type { Device } from '../device.ts';
import { arithmeticKernel, arithmeticOperands, isRightArithmetic, resultsPerCase } from './arithmetic-probe.ts';

// prettier-ignore
const patterns = [
  0, 1, 2, 0x007fffff, 0x80000000, 0x80000001, // zeros and subnormals
  0x00800000, 0x01000001, 0x3f800001, 0xc0490fdb, 0x7f7fffff, // normal floats
  0x7f800000, 0xff800000, 0x7fc00000, 0x7f800001, 0x7fffffff, 0xffc12345, 0xffffffff, // infinities and NaN
];

/** Room for the operands and the results of any probe. */
const probeBytes = 4096;

/** What came back for `patterns` from the kernel of each type, and from the kernel of arithmetic. */
type Results = Record<'float32' | 'uint32' | 'arithmetic', Uint32Array>;

/** The types that survive an upload, a kernel and a download; for floats, arithmetic too. Throws where none does. */
export function faithfulTypes(device: Device): DType[] | Promise<DType[]> {
  const sent = Uint32Array.from(patterns);
  const results: Results = {
    float32: new Uint32Array(sent.length),
    uint32: new Uint32Array(sent.length),
    arithmetic: new Uint32Array((arithmeticOperands.length / 4) * resultsPerCase),
  };
  const downloads = [
    run(device, copyKernel('float32'), sent, results.float32),
    run(device, copyKernel('uint32'), sent, results.uint32),
    run(device, arithmeticKernel(), new Uint32Array(arithmeticOperands.buffer), results.arithmetic),
  ];
  return device.asynchronous ? Promise.all(downloads).then(() => judge(device, results)) : judge(device, results);
}

function copyKernel(dtype: DType): Kernel {
  const k = new Builder();
  const [input, output] = [k.buffer(dtype, false), k.buffer(dtype, true)];
  const index = k.id('global').mul(4);
  // Multiplying the bits by a 1 that the compiler cannot see takes them through the integer unit.
  const bits = k.load(input, index, 4, true).bitcast('uint32').mul(k.scalar('uint32'));
  k.store(output, index, bits.bitcast(dtype), true);
  return k.finish(1);
}

/** Each thread of the kernel gives four elements, and each of its scalars is 1. */
function run(device: Device, kernel: Kernel, input: Uint32Array, target: Uint32Array): void | Promise<void> {
  const program = device.compile(kernel);
  const buffers = [device.allocate(probeBytes), device.allocate(probeBytes)];
  device.upload(buffers[0], input);
  device.launch(
    program,
    buffers,
    kernel.scalars.map(() => 1),
    Math.ceil(target.length / 4),
    target.length,
  );
  const download = device.download(buffers[1], target, 0);
  for (const buffer of buffers) device.free(buffer);
  device.release(program);
  return download;
}

function judge({ description }: Device, results: Results): DType[] {
  const integersSurvive = (count: number): boolean =>
    patterns.slice(0, count).every((pattern, index) => results.uint32[index] === pattern);
  const returned = new Float32Array(results.float32.buffer);
  // A float may lose the payload of a NaN or be flushed to zero, as it may in any arithmetic on the device.
  const floatsSurvive = new Float32Array(Uint32Array.from(patterns).buffer).every(
    (sent, index) =>
      Object.is(returned[index], sent) ||
      (sent !== 0 && Math.abs(sent) < leastNormalOf('float32') && returned[index] === 0),
  );
  const faithful: DType[] = [];
  if (floatsSurvive && isRightArithmetic(new Float32Array(results.arithmetic.buffer))) faithful.push('float32');
  if (integersSurvive(patterns.length)) faithful.push('int32', 'uint32');
  // The other types are emulated with these three.
  if (faithful.length === 3) return [...dtypes];
  if (integersSurvive(2)) faithful.push('bool');
  if (faithful.length > 0) return faithful;
  throw new DeviceError(
    `${description.backend}: ${description.name} changes values that a kernel only copies: update its driver`,
  );
}
