// The product of the pivots, with its exponent kept apart so that nothing overflows on the way.
import { type FloatType, isDouble } from '../../core/dtype.ts';
import { decompose, formatOf, isInfinite, isZero } from '../../kernel/maths/format.ts';
import { integers, writeKernel } from '../../kernel/named.ts';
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

function launchProduct(launcher: Launcher, count: number, rows: number): void {
  const [[diagonal, pivots, shifts], [significands, exponents]] = [launcher.inputs, launcher.outputs];
  const dtype = diagonal.dtype as FloatType;
  const format = formatOf(dtype, !isDouble(dtype));
  const team = new Team(launcher.limits, 1);
  const signature = {
    reads: { diagonal: dtype, pivots: 'int32', shifts: dtype },
    writes: { significands: dtype, exponents: dtype },
    scalars: integers('count', 'rows'),
    groupSize: team.groupSize,
  } as const;
  const kernel = writeKernel(signature, (k, named) =>
    team.takeTask(k, named.count, (entry) => {
      const [significand, exponent] = [k.variable(k.literal(dtype, 1)), k.variable(k.literal('int32', 0))];
      const [negative, singular, overflowed] = [0, 0, 0].map((no) => k.variable(k.literal('bool', no)));
      k.for(0, named.rows, 1, (i) => {
        const row = entry.mad(named.rows, i);
        const pivot = named.diagonal.get(row);
        const part = decompose(format, pivot.abs(), Math.SQRT1_2);
        const product = decompose(format, part.significand.mul(significand.get()), Math.SQRT1_2);
        significand.set(product.significand);
        exponent.set(
          exponent.get().add(part.exponent).add(product.exponent).sub(named.shifts.get(row).convert('int32')),
        );
        negative.set(
          negative
            .get()
            .xor(pivot.lt(0))
            .xor(named.pivots.get(row).ne(i.add(1))),
        );
        singular.set(singular.get().or(isZero(pivot)));
        overflowed.set(overflowed.get().or(isInfinite(pivot)).or(pivot.isNaN()));
      });
      const signed = negative.get().select(significand.get().neg(), significand.get());
      named.significands.set(entry, singular.get().select(0, overflowed.get().select(NaN, signed)));
      named.exponents.set(entry, exponent.get().convert(dtype));
    }),
  );
  const args = { diagonal, pivots, shifts, significands, exponents, count, rows };
  launcher.launch(kernel, args, { groups: team.groupsFor(count), work: 20 * count * rows });
}
