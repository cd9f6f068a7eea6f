// The product of the pivots, with its exponent kept apart so that nothing overflows on the way.
import type { FloatType } from '../../core/dtype.ts';
import { decompose, formatOf, isInfinite, isZero, scale } from '../../kernel/maths/format.ts';
import { integers, writeKernel } from '../../kernel/named.ts';
import { type Launcher, call } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { Team, refusesLoops } from '../teams.ts';
import type { Factorisation } from './lu.ts';

/** Each of shape `[count]`. */
type Determinant = Record<'value' | 'sign' | 'logAbs', Tensor>;

/** Of the matrices as they were before each row was multiplied by 2 to the power of its element of `shifts`. */
export function determinantOf({ factors, pivots }: Factorisation, shifts: Tensor): Determinant {
  const [count, rows] = pivots.shape;
  const output = { shape: [count], dtype: factors.stored.dtype };
  const body = {
    kind: 'kernels',
    refuses: refusesLoops(rows),
    emit: (launcher: Launcher) => launchProduct(launcher, count, rows),
  } as const;
  const primitive = { name: 'determinant', outputs: [output, output, output], work: 20 * count * rows, body };
  const [value, sign, logAbs] = call(primitive, [factors.stored, pivots, shifts]);
  return { value, sign, logAbs };
}

function launchProduct(launcher: Launcher, count: number, rows: number): void {
  const [[factors, pivots, shifts], [value, sign, logAbs]] = [launcher.inputs, launcher.outputs];
  const dtype = factors.dtype as FloatType;
  const format = formatOf(dtype, dtype === 'float32');
  const team = new Team(launcher.limits, 1);
  const signature = {
    reads: { factors: dtype, pivots: 'int32', shifts: dtype },
    writes: { value: dtype, sign: dtype, logAbs: dtype },
    scalars: integers('count', 'rows'),
    groupSize: team.groupSize,
  } as const;
  const kernel = writeKernel(signature, (k, named) =>
    team.takeTask(k, named.count, (entry) => {
      const [significand, exponent] = [k.variable(k.literal(dtype, 1)), k.variable(k.literal('int32', 0))];
      const [negative, singular, overflowed] = [0, 0, 0].map((no) => k.variable(k.literal('bool', no)));
      k.for(0, named.rows, 1, (i) => {
        const row = entry.mad(named.rows, i);
        const pivot = named.factors.get(row.mad(named.rows, i));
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
      const reach = 2 * (format.bias - 1);
      const unit = negative.get().select(k.literal(dtype, -1), 1);
      const results = [
        [named.value, 0, scale(format, significand.get().mul(unit), exponent.get().minimum(reach).maximum(-reach))],
        [named.sign, 0, unit],
        [named.logAbs, -Infinity, exponent.get().convert(dtype).mad(Math.LN2, k.maths('log', significand.get()))],
      ] as const;
      for (const [array, ifSingular, usual] of results) {
        array.set(entry, singular.get().select(ifSingular, overflowed.get().select(NaN, usual)));
      }
    }),
  );
  const args = { factors, pivots, shifts, value, sign, logAbs, count, rows };
  launcher.launch(kernel, args, { groups: team.groupsFor(count), work: 20 * count * rows });
}
