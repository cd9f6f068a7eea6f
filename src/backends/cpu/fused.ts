// Relaxed SIMD, where the engine has it. Its fused multiply-add makes a matrix product a third faster, and its choice
// by a mask is one instruction in place of three.
import type { FloatType } from '../../core/dtype.ts';
import { allowRelaxedSimd } from '../../core/platform.ts';
import { Assembler, type Code, encodeModule, f32, get } from './assembler.ts';
import { elementOpcodes, opcodeOf, simd } from './opcodes.ts';

const opcodes = { float32: 0x105, float64: 0x107, laneSelect: 0x10b };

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

/** With a mask whose lanes are all ones or all zeros, every engine must give what `bitSelect` does. */
export function laneSelect(ifTrue: Code, ifFalse: Code, mask: Code): Code {
  return [ifTrue, ifFalse, mask, simd(opcodes.laneSelect)];
}

/** Compiles a function of three numbers, unless the engine refuses it. */
function probe(body: (parameters: Code[]) => Code): ((a: number, b: number, c: number) => number) | undefined {
  allowRelaxedSimd();
  const assembler = new Assembler([f32, f32, f32], [f32]);
  assembler.emit(body([0, 1, 2].map(get)));
  const code = encodeModule([assembler], 'none');
  if (!WebAssembly.validate(code)) return undefined;
  return new WebAssembly.Instance(new WebAssembly.Module(code)).exports.run as ReturnType<typeof probe>;
}

/** An engine may also round twice, or follow an early draft that takes the operands in another order. */
function fuses(): boolean {
  const run = probe((parameters) => fusedScalar('float32', parameters));
  return run?.(2, 3, 5) === 11 && run(1 + 2 ** -12, 1 + 2 ** -12, -1 - 2 ** -11) === 2 ** -24;
}

/** Early drafts gave the opcode other meanings. */
function selects(): boolean {
  const { splat, extractLane } = elementOpcodes.float32;
  const run = probe((parameters) => {
    const [a, b, c] = parameters.map((parameter) => [parameter, simd(splat)]);
    return [laneSelect(a, b, [c, a, opcodeOf('lt', 'float32', 4)]), simd(extractLane), 0];
  });
  return run?.(2, 3, 1) === 2 && run(2, 3, 5) === 3;
}

const available: { fused?: boolean; laneSelect?: boolean } = {};

export function hasFusedMultiplyAdd(): boolean {
  return (available.fused ??= fuses());
}

export function hasLaneSelect(): boolean {
  return (available.laneSelect ??= selects());
}
