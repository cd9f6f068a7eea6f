// CUDA's `erff` selects each coefficient from two sets, which must be in registers. To evaluate both polynomials, with
// their coefficients inside the instructions, takes fewer steps.
import { float32Only } from '../../kernel/maths/coefficients.ts';

function horner([first, ...rest]: readonly number[], x: string): string {
  const coefficient = `${first.toExponential()}f`;
  return rest.length === 0 ? coefficient : `fmaf(${horner(rest, x)}, ${x}, ${coefficient})`;
}

/** The body of a function of the float `a`. The tail's exponent falls without bound, so it needs no limit. */
export function cudaErf(): string {
  return [
    'const float size = fabsf(a), square = a * a;',
    'float rest;',
    `asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(rest) : "f"(size * ${horner(float32Only.erfTail, 'size')}));`,
    `const float core = fmaf(${horner(float32Only.erfCore, 'square')}, a, a), tail = copysignf(1.0f - rest, a);`,
    'return size >= 0.875f ? tail : core;',
  ].join('\n  ');
}
