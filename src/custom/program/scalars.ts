// The scalars of a program's kernel. A plan carries only numbers, so a 64-bit integer or a complex number travels as two.
import type { Parameter } from '../../backends/program.ts';
import { cellsPerElement, createStorage, isComplex, isInexact, isLong, partOf, roundTo } from '../../core/dtype.ts';
import { longsOf, storeNumbers } from '../../core/elements.ts';
import { DTypeError } from '../../core/errors.ts';
import type { Node } from '../../expr/node.ts';
import { doesNotFit, fits } from '../../tensor/operands/data.ts';
import { hostNumberArgument, nodeIn, someValue } from '../../tensor/operands/operand.ts';
import { isRecord } from '../../tensor/operands/structure.ts';

/** As many as the type has cells. Those of a 64-bit integer are two `float64` whose sum it is. */
export function scalarNodes(kernel: string, { name, type }: Parameter, given: unknown): Node[] {
  if (isComplex(type)) {
    const parts = isRecord(given) ? [given.re, given.im] : [given, 0];
    return parts.map((part) => nodeIn(kernel, hostNumberArgument(kernel, name, part), partOf(type)));
  }
  if (typeof given === 'bigint' && isLong(type)) {
    if (!fits(given, type)) throw doesNotFit(`${kernel}: ${name}`, given, type);
    const low = BigInt.asUintN(32, given);
    return [given - low, low].map((part) => nodeIn(kernel, Number(part), 'float64'));
  }
  const number = hostNumberArgument(kernel, name, ['bigint', 'boolean'].includes(typeof given) ? Number(given) : given);
  const misfits = (value: number): boolean => !Number.isSafeInteger(value) || (value < 0 && !fits(-1, type));
  if (!isInexact(type) && someValue(number, misfits)) {
    throw new DTypeError(
      `${kernel}: ${name} is declared '${type}', which does not hold ${typeof number === 'number' ? number : 'this number'}`,
    );
  }
  return isLong(type) ? [number, 0].map((part) => nodeIn(kernel, part, 'float64')) : [nodeIn(kernel, number, type)];
}

/** From the values of its nodes, which start at `first`. */
export function scalarBytes({ type }: Parameter, numbers: readonly number[], first: number): Uint8Array {
  const storage = createStorage(type, 1);
  const cells = numbers.slice(first, first + cellsPerElement(type));
  if (isLong(type)) longsOf(type, storage)[0] = BigInt(cells[0]) + BigInt(cells[1]);
  else
    storeNumbers(
      partOf(type),
      cells.map((cell) => roundTo(type, cell)),
      storage,
    );
  return new Uint8Array(storage.buffer);
}
