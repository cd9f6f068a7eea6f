// The few functions that `shaderArithmetic` calls, written once for GLSL and WGSL.
import { identify } from '../../database/architectures.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import type { NativeType } from '../../kernel/legalize/native.ts';
import type { ShaderSyntax } from './arithmetic.ts';

/** On Hopper `opaque` is quicker as a product than as an xor. The others are its near relatives, and are not measured. */
const multiplyIntegersFast = ['volta', 'turing', 'ampere', 'ada', 'hopper', 'blackwell'];

/** The definitions that `source` needs, each after those that it calls. */
export function supportFunctions(syntax: ShaderSyntax, source: string, device: DeviceDescription): string[] {
  const needed: string[] = [];
  for (const [name, text] of definitionsOf(syntax, device).toReversed()) {
    if ([source, ...needed].some((caller) => caller.includes(`${name}(`))) needed.unshift(text);
  }
  return needed;
}

function definitionsOf(syntax: ShaderSyntax, device: DeviceDescription): (readonly [name: string, text: string])[] {
  const { multiplyAdd, select } = syntax;
  const bits = (x: string): string => syntax.bitcast('float32', 'uint32', x);
  const define = (
    name: string,
    parameters: readonly string[],
    result: NativeType,
    constants: Readonly<Record<string, string>>,
    returned: string,
  ): readonly [string, string] => {
    const typed = parameters.map((parameter) => ({ name: parameter, dtype: 'float32' as const }));
    const lines = Object.entries(constants).map(([constant, value]) => syntax.constant(constant, 'float32', value));
    return [name, [`${syntax.functionHead(name, typed, result)} {`, ...lines, `return ${returned};\n}`].join('\n  ')];
  };
  // A built-in may be a few ulp off, so that 49 / 49 is not 1. One Newton step mends that, and is kept only if it
  // lowers the residual: a result that was already exact, zero or not finite stays as it was.
  // As integers, the negative floats lie below all others, NaNs of either sign included.
  const change = syntax.bitcast('float32', 'int32', 'abs(refinedResidual) - abs(residual)');
  const better = select(`${change} < -0x800000`, 'refined', 'estimate');
  const unchanged = multiplyIntegersFast.includes(identify(device).architecture ?? '')
    ? `* (${syntax.zero} + 1u)`
    : `^ ${syntax.zero}`;
  return [
    define('opaque', ['x'], 'float32', {}, syntax.bitcast('uint32', 'float32', `${bits('x')} ${unchanged}`)),
    // A sum of magnitudes is NaN just if one of them is. A GPU adds floats faster than it masks bits.
    define('isNotANumber', ['x'], 'bool', {}, `${bits('abs(x) + abs(x)')} > 0x7f800000u`),
    define('unordered', ['a', 'b'], 'bool', {}, `${bits('abs(a) + abs(b)')} > 0x7f800000u`),
    define(
      'divide',
      ['a', 'b'],
      'float32',
      {
        // The reciprocal of a divisor above 2^126 is subnormal, and would be flushed.
        scale: select('abs(b) > 8.5e37', '0.25', '1.0'),
        dividend: 'a * scale',
        divisor: 'opaque(b * scale)',
        estimate: 'opaque(dividend / divisor)',
        residual: multiplyAdd('-estimate', 'divisor', 'dividend'),
        refined: 'estimate + residual / divisor',
        refinedResidual: multiplyAdd('-refined', 'divisor', 'dividend'),
      },
      better,
    ),
    define(
      'squareRoot',
      ['x'],
      'float32',
      {
        estimate: 'opaque(sqrt(x))',
        residual: multiplyAdd('-estimate', 'estimate', 'x'),
        refined: multiplyAdd('0.5', '(residual / estimate)', 'estimate'),
        refinedResidual: multiplyAdd('-refined', 'refined', 'x'),
      },
      better,
    ),
  ];
}
