// 64-bit integers, and `float64` where a device has none, as pairs of 32-bit words.
import { type DType, type FloatType, isFloat, isLong, kindOf } from '../../core/dtype.ts';
import * as float64 from '../emulation/float64.ts';
import * as int64 from '../emulation/int64.ts';
import type { WordType, Words } from '../emulation/int64.ts';
import type { Expression, Instruction, MathsFunction, Register } from '../ir.ts';
import { mathsFunction } from '../maths/index.ts';
import type { Value } from '../value.ts';
import { called } from './functions.ts';
import type { Hardware } from './native.ts';
import { rolledFunction } from './rolling.ts';
import { type Parts, type Splitting, splitBody } from './pairs.ts';
import { needsWords, split } from './word-scalars.ts';

const wordTypeOf = (dtype: DType): WordType => (kindOf(dtype) === 'signed' ? 'int32' : 'uint32');
const wordsOf = ([low, high]: Parts): Words => ({ high, low });
const partsOf = (value: Words | Value): Parts => ('high' in value ? [value.low, value.high] : [value]);

export function wordSplitting(hardware: Hardware): Splitting {
  return {
    halvesOf: (dtype) => (needsWords(dtype, hardware) ? ['uint32', wordTypeOf(dtype)] : undefined),
    split,
    scalar: (k, dtype) => [k.scalar('uint32'), k.scalar(wordTypeOf(dtype))],
    compute: (result, expression, operands) => compute(result, expression, operands, hardware),
  };
}

function compute({ dtype }: Register, expression: Expression, operands: readonly Parts[], hardware: Hardware): Parts {
  const [first] = operands;
  const fromWords = (high: Value, low: Value): Parts =>
    needsWords(dtype, hardware)
      ? [low.bitcast('uint32'), high.bitcast(wordTypeOf(dtype))]
      : [high.builder.fromWords(high.bitcast('int32'), low.bitcast('int32'))];
  switch (expression.kind) {
    case 'instruction':
      if (isFloat(expression.operands[0].dtype)) return floatInstruction(expression.name, operands);
      return integerInstruction(expression.name, operands, hardware);
    case 'maths':
      return floatFunction(expression.name, operands, hardware);
    case 'word':
      return [wordsOf(first)[expression.half].bitcast('int32')];
    case 'fromWords':
      return fromWords(first[0], operands[1][0]);
    case 'bitcast':
      return first.length > 1 ? fromWords(first[1], first[0]) : fromWords(first[0].word('high'), first[0].word('low'));
    case 'convert': {
      const from = expression.operand.dtype;
      if (hardware.float64 || ![from, dtype].includes('float64')) return partsOf(convertInteger(first, from, dtype));
      const words = called(`${dtype}_of_${from}`, first, (parts) =>
        partsOf(convertFloat(parts, from, dtype)).map((word, _, all) =>
          all.length > 1 ? word.bitcast('uint32') : word,
        ),
      );
      return words.length > 1 ? fromWords(words[1], words[0]) : words;
    }
    default:
      throw new TypeError(`${expression.kind} does not take words`);
  }
}

/** To or from a 64-bit integer. */
function convertInteger(parts: Parts, from: DType, to: DType): Words | Value {
  if (!isLong(from)) return (isFloat(from) ? int64.fromFloat : int64.fromInteger)(parts[0], wordTypeOf(to));
  if (isLong(to)) return int64.bitcast(wordsOf(parts), wordTypeOf(to));
  return isFloat(to) ? int64.toFloat(wordsOf(parts), to as FloatType) : int64.toInteger(wordsOf(parts), wordTypeOf(to));
}

/** To or from an emulated `float64`. */
function convertFloat(parts: Parts, from: DType, to: DType): Words | Value {
  if (to === 'float64') {
    if (isLong(from)) return float64.fromInt64(wordsOf(parts));
    return (isFloat(from) ? float64.fromFloat32 : float64.fromInteger)(parts[0]);
  }
  if (isFloat(to)) return float64.toFloat32(wordsOf(parts));
  return (isLong(to) ? float64.toInt64 : float64.toInteger)(wordsOf(parts), wordTypeOf(to));
}

type Operations = Readonly<Partial<Record<Instruction, (a: Words, b: Words, c: Words) => Words | Value>>>;

const floatOperations: Operations = float64;
const integerOperations: Operations = {
  ...int64,
  select: undefined,
  shiftLeft: (a, b) => int64.shiftLeft(a, b.low),
  shiftRight: (a, b) => int64.shiftRight(a, b.low),
};

function applied(operations: Operations, name: Instruction, words: readonly Value[]): Parts {
  const [a, b, c] = [0, 2, 4].map((first) => wordsOf(words.slice(first)));
  return partsOf(operations[name]!(a, b, c));
}

function integerInstruction(name: Instruction, operands: readonly Parts[], hardware: Hardware): Parts {
  if (name !== 'quotient' && name !== 'remainder') return applied(integerOperations, name, operands.flat());
  const results = called(`divide_uint64_in_${hardware.float64 ? 'float64' : 'float32'}`, operands.flat(), (words) => {
    const { quotient, remainder } = int64.divide(wordsOf(words), wordsOf(words.slice(2)), hardware);
    return [quotient, remainder].flatMap(partsOf);
  });
  return name === 'quotient' ? results.slice(0, 2) : results.slice(2);
}

/** Each takes dozens of integer instructions, and so is a function of the kernel. */
function floatInstruction(name: Instruction, operands: readonly Parts[]): Parts {
  const [a, b, c] = operands;
  if (name === 'neg' || name === 'abs') return applied(floatOperations, name, a);
  if (name === 'sub') return floatInstruction('add', [a, floatInstruction('neg', [b])]);
  if (name === 'mad') return floatInstruction('add', [floatInstruction('mul', [a, b]), c]);
  return called(`${name}_float64`, operands.flat(), (words) => applied(floatOperations, name, words));
}

function floatFunction(name: MathsFunction, operands: readonly Parts[], hardware: Hardware): Parts {
  const callee = mathsFunction(name, 'float64', { float64: true });
  return called(callee.name, operands.flat(), (words) =>
    splitBody(words[0].builder, rolledFunction(callee), wordSplitting(hardware), [words.slice(0, 2), words.slice(2)]),
  );
}
