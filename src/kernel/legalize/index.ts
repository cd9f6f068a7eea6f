// Rewrites a kernel into the types that a device has. Each stage runs only if the kernel has a type that needs it.
import { type DType, isComplex } from '../../core/dtype.ts';
import { type Kernel, forEachStatement } from '../ir.ts';
import { complexSplitting } from './complex.ts';
import { hasNarrowWork, withoutNarrowTypes } from './narrow.ts';
import type { Hardware, LegalKernel } from './native.ts';
import { splitInPairs } from './pairs.ts';
import { rolled } from './rolling.ts';
import { needsWords, scalarsInWords } from './word-scalars.ts';
import { wordSplitting } from './words.ts';

export function legalize(kernel: Kernel, hardware: Hardware): LegalKernel {
  const real = uses(kernel, isComplex) ? splitInPairs(kernel, complexSplitting, hardware) : kernel;
  const widened = hasNarrowWork(real) ? withoutNarrowTypes(real, hardware) : real;
  const isLong = (dtype: DType): boolean => needsWords(dtype, hardware);
  const compact = hardware.float64 ? widened : rolled(widened);
  const legal = uses(compact, isLong) ? splitInPairs(compact, wordSplitting(hardware), hardware) : compact;
  return { ...legal, scalarsOf: scalarsInWords(widened.scalars, hardware) } as LegalKernel;
}

/** Whether any array, scalar or register of a kernel has such a type. */
export function uses({ buffers, scalars, locals, privates, body }: Kernel, test: (dtype: DType) => boolean): boolean {
  const types = new Set([...scalars, ...[...buffers, ...locals, ...privates].map(({ dtype }) => dtype)]);
  forEachStatement(body, (statement) => {
    if (statement.kind === 'define') types.add(statement.result.dtype);
  });
  return [...types].some(test);
}
