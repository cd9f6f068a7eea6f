// The fused multiply-add of relaxed SIMD, where the engine has it. It makes a matrix product a third faster.
import type { FloatType } from '../../core/dtype.ts';
import { allowRelaxedSimd } from '../../core/platform.ts';
import { Assembler, type Code, encodeModule, f32, get } from './assembler.ts';
import { elementOpcodes, simd } from './opcodes.ts';

const opcodes = { float32: 0x105, float64: 0x107 };

export function fusedVector(dtype: FloatType, operands: readonly Code[]): Code {
  return [operands, simd(opcodes[dtype])];
}

/** Through a vector, since there is no scalar form, and an element must round alike at every width. */
export function fusedScalar(dtype: FloatType, operands: readonly Code[]): Code {
  const { splat, extractLane } = elementOpcodes[dtype];
  return [
    fusedVector(
      dtype,
      operands.map((operand) => [operand, simd(splat)]),
    ),
    simd(extractLane),
    0,
  ];
}

/** An engine may also round twice, or follow an early draft that takes the operands in another order. */
function fuses(): boolean {
  const assembler = new Assembler([f32, f32, f32], [f32]);
  assembler.emit(fusedScalar('float32', [0, 1, 2].map(get)));
  const code = encodeModule([assembler], 'none');
  if (!WebAssembly.validate(code)) return false;
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(code));
  const run = exports.run as (a: number, b: number, c: number) => number;
  return run(2, 3, 5) === 11 && run(1 + 2 ** -12, 1 + 2 ** -12, -1 - 2 ** -11) === 2 ** -24;
}

let available: boolean | undefined;

export function hasFusedMultiplyAdd(): boolean {
  if (available !== undefined) return available;
  allowRelaxedSimd(true);
  return (available = fuses());
}
