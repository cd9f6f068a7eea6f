// On a processor, the transform of a contiguous row in one item. A vector of neighbouring elements belongs to as many
// interleaved sequences. Stages transform those side by side, in place, and a last butterfly across the lanes joins them.
// Real sequences go two to a complex one, which halves the work.
import { countUpTo } from '../../core/counts.ts';
import { type FloatType, bytesPerElement, complexOf } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import { type ComplexParts, fusedMul, join, scale } from '../../kernel/emulation/complex.ts';
import { divide } from '../../kernel/indices.ts';
import { type KernelArray, type NamedKernel, privateArray, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { type EndArray, type EndScalar, type Read, endScalars, scaled, sourceArrays, withSource } from './ends.ts';
import { butterfly } from './roots.ts';
import type { RowTables } from './row-tables.ts';
import { type Stages, radixAt, stageRadices } from './stages.ts';

/** A longer row would leave the second cache. */
export const longestRow = 2 ** 15;

export function lanesOf(dtype: FloatType): number {
  return 16 / bytesPerElement(dtype);
}

type Tables = keyof RowTables;
const stageScalars = { count: 'int32', stages: 'int32', stageCount: 'int32' } as const;

/** A stage works on `blocks` transforms, each of `radix · step` elements. */
function forStages(
  k: Builder,
  { count, stages, stageCount }: Record<Stages | 'count', Value>,
  visit: (radix: Value, blocks: Value, step: Value) => void,
): void {
  const done = k.variable(k.literal('int32', 1));
  k.for(0, stageCount, 1, (stage) => {
    const [radix, blocks] = [radixAt(stages, stage), done.get()];
    visit(radix, blocks, divide(count, blocks.mul(radix))[0]);
    done.set(blocks.mul(radix));
  });
}

/** Complex vectors, each with its imaginary parts after its real ones. Places count numbers. */
class Row {
  readonly lanes: number;
  private readonly k: Builder;
  private readonly array: KernelArray;

  constructor(k: Builder, dtype: FloatType) {
    this.k = k;
    this.lanes = lanesOf(dtype);
    this.array = privateArray(k, dtype, 2 * longestRow);
  }

  get(place: Value): ComplexParts {
    return { re: this.array.get(place, this.lanes), im: this.array.get(place.add(this.lanes), this.lanes) };
  }

  set(place: Value, { re, im }: ComplexParts): void {
    this.array.set(place, re);
    this.array.set(place.add(this.lanes), im);
  }

  /** For each sequence, a vector of its elements at these places. */
  across(places: readonly Value[]): ComplexParts[] {
    const values = places.map((place) => this.get(place));
    return countUpTo(this.lanes).map((lane) => ({
      re: this.k.pack(values.map(({ re }) => re.lane(lane))),
      im: this.k.pack(values.map(({ im }) => im.lane(lane))),
    }));
  }

  stage(roots: KernelArray, radix: number, blocks: Value, step: Value): void {
    const { k } = this;
    const width = 2 * this.lanes;
    const gap = step.mul(width);
    const span = gap.mul(radix);
    const end = span.mul(blocks);
    const transform = (places: Value[], turned: (value: ComplexParts, i: number) => ComplexParts): void =>
      butterfly(places.map((place) => this.get(place))).forEach((value, i) => this.set(places[i], turned(value, i)));
    const withRoots = (): void =>
      k.for(0, end, span, (start) =>
        k.for(0, step, 1, (offset) => {
          const first = start.add(offset.mul(width));
          const places = countUpTo(radix).map((i) => first.add(gap.mul(i)));
          transform(places, (value, i) => {
            const at = offset.mul(blocks).mul(2 * i);
            return i === 0 ? value : fusedMul(value, { re: roots.get(at), im: roots.get(at.add(1)) });
          });
        }),
      );
    const last = (): void =>
      k.for(0, end, width * radix, (start) => {
        const places = countUpTo(radix).map((i) => start.add(width * i));
        transform(places, (value) => value);
      });
    k.if(step.eq(1), last, withRoots);
  }
}

/** The transforms of the real and of the imaginary part, twice over, from frequencies and their negatives. */
function separated(values: readonly ComplexParts[], mirrored: readonly ComplexParts[]): ComplexParts[] {
  return [
    ...values.map(({ re, im }, i) => ({ re: re.add(mirrored[i].re), im: im.sub(mirrored[i].im) })),
    ...values.map(({ re, im }, i) => ({ re: im.add(mirrored[i].im), im: mirrored[i].re.sub(re) })),
  ];
}

/** Of a `real` row it gives the frequencies up to the middle one. */
export function rowKernel(
  dtype: FloatType,
  real: boolean,
): NamedKernel<Tables | EndArray, Stages | EndScalar | 'count' | 'turned'> {
  const signature = {
    reads: { ...sourceArrays(dtype), roots: dtype, turns: dtype, places: 'int32' },
    writes: { target: complexOf(dtype) },
    scalars: { ...stageScalars, turned: 'int32', ...endScalars(dtype) },
    groupSize: 1,
  } as const;
  return writeKernel(signature, (k, named) => {
    const { reals, turns, places, count, turned } = named;
    const row = new Row(k, dtype);
    const { lanes } = row;
    const ways = real ? 2 * lanes : lanes;
    const source = k.id('global').mul(count.mul(ways));
    const target = real ? k.id('global').mul(count.mul(lanes).add(1)) : source;

    const load = (read: Read): void =>
      k.for(0, count, 1, (index) => row.set(index.mul(2 * lanes), read(source.add(index.mul(ways)), lanes)));
    if (real) load((at) => scale({ re: reals.get(at, lanes), im: reals.get(at.add(lanes), lanes) }, 0.5));
    else withSource(k, named, load);
    forStages(k, named, (current, blocks, step) => {
      for (const radix of stageRadices) k.if(current.eq(radix), () => row.stage(named.roots, radix, blocks, step));
    });

    const store = (at: Value, value: ComplexParts): void =>
      named.target.set(target.add(at), join(scaled(value, named)));
    const backwards = (vector: Value): Value => k.pack(countUpTo(lanes).map((lane) => vector.lane(lanes - 1 - lane)));
    k.for(0, turned, lanes, (next) => {
      // The last vector steps back.
      const first = next.minimum(turned.sub(lanes));
      const opposite = count.sub(first).sub(lanes - 1);
      const from = (start: Value): Value[] => countUpTo(lanes).map((lane) => places.get(start.add(lane)));
      const values = row.across(from(first));
      const sequences = real ? separated(values, row.across(from(opposite).reverse())) : values;
      const joined = butterfly(
        sequences.map((value, way) => {
          const at = turned.mul(2 * (way - 1)).add(first);
          return way === 0
            ? value
            : fusedMul(value, { re: turns.get(at, lanes), im: turns.get(at.add(turned), lanes) });
        }),
      );
      joined.forEach(({ re, im }, part) => {
        if (part < lanes) store(first.add(count.mul(part)), { re, im });
        else store(opposite.add(count.mul(ways - 1 - part)), { re: backwards(re), im: backwards(im.neg()) });
      });
    });
  });
}
