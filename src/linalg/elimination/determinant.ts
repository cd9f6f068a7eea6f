// The product of the pivots, with its exponent kept apart so that nothing overflows on the way.
import { type FloatType, isDouble } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import { decompose, formatOf, isInfinite, isZero } from '../../kernel/maths/format.ts';
import { integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { carry } from '../../scheduler/templates/loops.ts';
import { type Launcher, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { Team, refusesLoops } from '../teams.ts';
import type { ScaledLu } from './scaled-lu.ts';

/** `significand * 2 ** exponent`, each of shape `[count]`. The significand has the sign, and is 0 or near 1 in size. */
export type Determinant = Record<'significand' | 'exponent', Tensor>;

/** The product of `diagonal`, `[count, rows]`, with the swaps and the scaling of a factorisation undone. */
export function determinantOf(diagonal: Tensor, { pivots, shifts }: ScaledLu): Determinant {
  const [count, rows] = pivots.shape;
  const output = { shape: [count], dtype: diagonal.dtype };
  const body = {
    kind: 'kernels',
    refuses: refusesLoops(rows),
    emit: (launcher: Launcher) => launchProduct(launcher, count, rows),
  } as const;
  const primitive = { name: 'determinant', outputs: [output, output], work: 20 * count * rows, body };
  const [significand, exponent] = call(primitive, [diagonal, pivots, shifts]);
  return { significand, exponent };
}

/** The size's significand and exponent, and whether it is negative, has a factor of 0, and has one that is not finite. */
type Product = readonly Value[];

export function emptyProduct(k: Builder, dtype: FloatType): Product {
  return [k.literal(dtype, 1), k.literal('int32', 0), ...[0, 0, 0].map((no) => k.literal('bool', no))];
}

/** Takes in a pivot, the `shift` of a row, and whether rows were swapped for that pivot. */
export function timesPivot(before: Product, pivot: Value, shift: Value, swapped: Value): Product {
  const [significand, exponent, negative, singular, overflowed] = before;
  const format = formatOf(pivot.dtype as FloatType, !isDouble(pivot.dtype));
  const part = decompose(format, pivot.abs(), Math.SQRT1_2);
  const product = decompose(format, part.significand.mul(significand), Math.SQRT1_2);
  return [
    product.significand,
    exponent.add(part.exponent).add(product.exponent).sub(shift),
    negative.xor(pivot.lt(0)).xor(swapped),
    singular.or(isZero(pivot)),
    overflowed.or(isInfinite(pivot)).or(pivot.isNaN()),
  ];
}

/** The significand and the exponent of a `Determinant`. */
export function partsOfProduct([significand, exponent, negative, singular, overflowed]: Product): Value[] {
  const signed = negative.select(significand.neg(), significand);
  return [singular.select(0, overflowed.select(NaN, signed)), exponent.convert(significand.dtype)];
}

function launchProduct(launcher: Launcher, count: number, rows: number): void {
  const [[diagonal, pivots, shifts], [significands, exponents]] = [launcher.inputs, launcher.outputs];
  const dtype = diagonal.dtype as FloatType;
  const team = new Team(launcher.limits, 1);
  const signature = {
    reads: { diagonal: dtype, pivots: 'int32', shifts: dtype },
    writes: { significands: dtype, exponents: dtype },
    scalars: integers('count', 'rows'),
    groupSize: team.groupSize,
  } as const;
  const kernel = writeKernel(signature, (k, named) =>
    team.takeTask(k, named.count, (entry) => {
      const [product] = carry(k, [0, named.rows, 1], [emptyProduct(k, dtype)], (i, [before]) => {
        const row = entry.mad(named.rows, i);
        const [shift, swapped] = [named.shifts.get(row).convert('int32'), named.pivots.get(row).ne(i.add(1))];
        return [timesPivot(before, named.diagonal.get(row), shift, swapped)];
      });
      const [significand, exponent] = partsOfProduct(product);
      named.significands.set(entry, significand);
      named.exponents.set(entry, exponent);
    }),
  );
  const args = { diagonal, pivots, shifts, significands, exponents, count, rows };
  launcher.launch(kernel, args, { groups: team.groupsFor(count), work: 20 * count * rows });
}
