// Booleans and half floats in memory become integers, and `roundToHalf` becomes arithmetic.
import { type DType, type HalfType, bytesPerElement, integerOf, isBool, isFloat, isNarrow } from '../../core/dtype.ts';
import { Builder } from '../builder.ts';
import { decode, encode, encodeFloat64, round } from '../emulation/half.ts';
import { type Expression, type Kernel, type Memory, type Register, type Statement, someStatement } from '../ir.ts';
import { Copier } from '../passes/copy.ts';
import type { Value } from '../value.ts';
import type { Hardware } from './native.ts';
import { loadPacked, storePacked } from './packed.ts';

export function hasNarrowWork({ buffers, locals, privates, body }: Kernel): boolean {
  const isNarrowWork = (statement: Statement): boolean =>
    statement.kind === 'define' &&
    (statement.expression.kind === 'roundToHalf' ||
      (statement.expression.kind === 'table' && isBool(statement.result.dtype)));
  return (
    [...buffers, ...locals, ...privates].some(({ dtype }) => isBool(dtype) || isNarrow(dtype)) ||
    someStatement(body, isNarrowWork)
  );
}

export function withoutNarrowTypes(kernel: Kernel, hardware: Hardware): Kernel {
  const k = new Builder();
  const wide = (dtype: DType): DType => (isBool(dtype) ? 'uint32' : dtype);
  const buffers = kernel.buffers.map((buffer) => {
    const dtype = isPacked(buffer.dtype, hardware) ? 'uint32' : cellOf(buffer.dtype, hardware);
    k.buffer(dtype, buffer.written);
    return { ...buffer, dtype };
  });
  for (const { dtype, length } of kernel.locals) k.local(wide(dtype), length);
  for (const { dtype, length } of kernel.privates) k.private(wide(dtype), length);
  new Widener(k, kernel, hardware).block(kernel.body);
  return { ...kernel, ...k.finish(kernel.groupSize), buffers };
}

function needsCoding(dtype: DType, hardware: Hardware): dtype is HalfType {
  return isFloat(dtype) && isNarrow(dtype) && !(dtype === 'float16' && hardware.float16);
}

/** The type that an element of a buffer is moved as. */
function cellOf(dtype: DType, hardware: Hardware): DType {
  return isBool(dtype) || needsCoding(dtype, hardware) ? integerOf('unsigned', bytesPerElement(dtype))! : dtype;
}

function isPacked(dtype: DType, hardware: Hardware): boolean {
  return !hardware.bytes && bytesPerElement(dtype) < 4;
}

class Widener extends Copier {
  private readonly kernel: Kernel;
  private readonly hardware: Hardware;
  private readonly scalars: readonly Value[];
  /** For floats that were loaded as a half or rounded to one, a shorter way to its bits than to encode them. */
  private readonly halves = new Map<Register, { half: HalfType; bits: () => Value }>();

  constructor(k: Builder, kernel: Kernel, hardware: Hardware) {
    super(k);
    this.kernel = kernel;
    this.hardware = hardware;
    this.scalars = kernel.scalars.map((dtype) => k.scalar(dtype));
  }

  protected override scalar(index: number): Value {
    return this.scalars[index];
  }

  protected override expression(result: Register, expression: Expression): Value {
    if (expression.kind === 'load') return this.load(result, expression);
    if (expression.kind === 'roundToHalf') return this.rounded(result, expression);
    if (expression.kind !== 'table' || !isBool(result.dtype)) return super.expression(result, expression);
    return this.k.table('uint32', expression.values, this.value(expression.index)).ne(0);
  }

  protected override statement(statement: Statement): void {
    if (statement.kind !== 'store') return super.statement(statement);
    const { memory, index, value, aligned } = statement;
    const cells = this.cellsOf(value, this.typeOf(memory));
    const packed = this.packedAs(memory);
    if (packed) storePacked(memory, packed, this.value(index), cells, aligned);
    else this.k.store(memory, this.value(index), cells, aligned);
  }

  private load(result: Register, { memory, index, aligned }: Expression & { kind: 'load' }): Value {
    const dtype = this.typeOf(memory);
    const packed = this.packedAs(memory);
    const cells = packed
      ? loadPacked(memory, packed, this.value(index), result.lanes, aligned)
      : this.k.load(memory, this.value(index), result.lanes, aligned);
    if (!needsCoding(dtype, this.hardware)) return isBool(dtype) ? cells.ne(0) : cells;
    this.halves.set(result, { half: dtype, bits: () => cells });
    return decode(cells, dtype);
  }

  private rounded(result: Register, expression: Expression & { kind: 'roundToHalf' }): Value {
    const { half, operand } = expression;
    const x = this.value(operand);
    if (x.dtype === 'float64') {
      const bits = encodeFloat64({ high: x.word('high'), low: x.word('low').bitcast('uint32') }, half);
      this.halves.set(result, { half, bits: () => bits });
      return decode(bits, half);
    }
    if (!needsCoding(half, this.hardware)) return super.expression(result, expression);
    this.halves.set(result, { half, bits: () => encode(x, half) });
    return round(x, half);
  }

  private cellsOf(register: Register, dtype: DType): Value {
    const value = this.value(register);
    if (!needsCoding(dtype, this.hardware)) return isBool(dtype) ? value.convert('uint32') : value;
    const known = this.halves.get(register);
    return known?.half === dtype ? known.bits() : encode(value, dtype);
  }

  private typeOf({ space, index }: Memory): DType {
    return this.kernel[`${space}s`][index].dtype;
  }

  /** The type of the cells, if several share each word of an array. */
  private packedAs(memory: Memory): DType | undefined {
    const dtype = this.typeOf(memory);
    return memory.space === 'buffer' && isPacked(dtype, this.hardware) ? cellOf(dtype, this.hardware) : undefined;
  }
}
