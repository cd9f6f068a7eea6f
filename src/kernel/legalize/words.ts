// 64-bit integers as pairs of 32-bit words.
import { type DType, type FloatType, isFloat, isLong, kindOf } from '../../core/dtype.ts';
import * as int64 from '../emulation/int64.ts';
import type { WordType, Words } from '../emulation/int64.ts';
import type { Expression, Instruction, Register } from '../ir.ts';
import type { Value } from '../value.ts';
import { called } from './functions.ts';
import type { Hardware } from './native.ts';
import type { Parts, Splitting } from './pairs.ts';

export function needsWords(dtype: DType, _hardware: Hardware): boolean {
  return isLong(dtype);
}

const highTypeOf = (dtype: DType): WordType => (kindOf(dtype) === 'signed' ? 'int32' : 'uint32');
const wordsOf = ([low, high]: Parts): Words => ({ high, low });
const partsOf = (value: Words | Value): Parts => ('high' in value ? [value.low, value.high] : [value]);

/** The low word and the high one. A number beyond the type's range is clamped. */
function split(dtype: DType, value: number): [number, number] {
  const top = kindOf(dtype) === 'signed' ? 2 ** 31 : 2 ** 32;
  const high = Math.floor(Math.trunc(value) / 2 ** 32);
  if (high >= top) return [2 ** 32 - 1, top - 1];
  return high < top - 2 ** 32 ? [0, top - 2 ** 32] : [value >>> 0, high || 0];
}

/** What makes the values of the scalars of a kernel, once these are split. */
export function scalarsInWords(
  types: readonly DType[],
  hardware: Hardware,
): (given: readonly number[]) => readonly number[] {
  if (!types.some((dtype) => needsWords(dtype, hardware))) return (given) => given;
  return (given) => {
    const values: number[] = [];
    for (let i = 0; i < types.length; i++) {
      if (needsWords(types[i], hardware)) values.push(...split(types[i], given[i]));
      else values.push(given[i]);
    }
    return values;
  };
}

export function wordSplitting(hardware: Hardware): Splitting {
  return {
    halvesOf: (dtype) => (needsWords(dtype, hardware) ? ['uint32', highTypeOf(dtype)] : undefined),
    split,
    scalar: (k, dtype) => [k.scalar('uint32'), k.scalar(highTypeOf(dtype))],
    compute: (result, expression, operands) => partsOf(compute(result, expression, operands, hardware)),
  };
}

function compute(
  { dtype }: Register,
  expression: Expression,
  operands: readonly Parts[],
  hardware: Hardware,
): Words | Value {
  const [first] = operands;
  switch (expression.kind) {
    case 'instruction':
      return integerInstruction(expression.name, operands.map(wordsOf), hardware);
    case 'word':
      return wordsOf(first)[expression.half].bitcast('int32');
    case 'fromWords':
      return { high: first[0].bitcast(highTypeOf(dtype)), low: operands[1][0].bitcast('uint32') };
    case 'bitcast': {
      const { high, low } =
        first.length > 1 ? wordsOf(first) : { high: first[0].word('high'), low: first[0].word('low') };
      if (needsWords(dtype, hardware)) return { high: high.bitcast(highTypeOf(dtype)), low: low.bitcast('uint32') };
      return high.builder.fromWords(high.bitcast('int32'), low.bitcast('int32'));
    }
    case 'convert':
      return converted(first, expression.operand.dtype, dtype);
    default:
      throw new TypeError(`${expression.kind} does not take 64-bit integers`);
  }
}

function converted(parts: Parts, from: DType, to: DType): Words | Value {
  if (!isLong(from)) return (isFloat(from) ? int64.fromFloat : int64.fromInteger)(parts[0], highTypeOf(to));
  if (isLong(to)) return int64.bitcast(wordsOf(parts), highTypeOf(to));
  return isFloat(to) ? int64.toFloat(wordsOf(parts), to as FloatType) : int64.toInteger(wordsOf(parts), highTypeOf(to));
}

type Operation = (a: Words, b: Words, c: Words) => Words | Value;

const integerOperations: Readonly<Partial<Record<Instruction, Operation>>> = {
  ...int64,
  select: undefined,
  shiftLeft: (a, b) => int64.shiftLeft(a, b.low),
  shiftRight: (a, b) => int64.shiftRight(a, b.low),
};

function integerInstruction(name: Instruction, [a, b, c]: readonly Words[], hardware: Hardware): Words | Value {
  if (name !== 'quotient' && name !== 'remainder') return integerOperations[name]!(a, b, c);
  const results = called(
    `divide_uint64_in_${hardware.float64 ? 'float64' : 'float32'}`,
    [a, b].flatMap(partsOf),
    (words) => {
      const { quotient, remainder } = int64.divide(wordsOf(words), wordsOf(words.slice(2)), hardware);
      return [quotient, remainder].flatMap(partsOf);
    },
  );
  return wordsOf(results.slice(name === 'quotient' ? 0 : 2));
}
