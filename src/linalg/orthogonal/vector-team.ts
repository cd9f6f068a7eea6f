// A team at work on one vector, with the sums and maxima that reflectors need.
import type { DeviceLimits } from '../../backends/device.ts';
import type { FloatType } from '../../core/dtype.ts';
import type { Builder } from '../../kernel/builder.ts';
import { localArray } from '../../kernel/named.ts';
import type { Operand, Value } from '../../kernel/value.ts';
import { type Team, lanesOn } from '../teams.ts';

/** Code for `lanes` consecutive elements from `index` on. */
type Stretch<Result> = (index: Value, lanes: number) => Result;
type Combine = (a: Value, b: Value) => Value;

/** A sum starts afresh after so many terms, so that its rounding error does not grow with a long vector. */
const termsPerRun = 128;
/** The members that take part in the second of a reduction's three rounds. */
const gatherers = 8;

/** Every member must reach each call of `sum`, `maximum` and `meet`. */
export class VectorTeam {
  private readonly k: Builder;
  private readonly dtype: FloatType;
  private readonly team: Team;
  private readonly size: number;
  private readonly lanes: number;

  constructor(k: Builder, dtype: FloatType, team: Team, limits: DeviceLimits) {
    this.k = k;
    this.dtype = dtype;
    this.team = team;
    this.size = team.size;
    this.lanes = lanesOn(limits);
  }

  /** Shares out a range. Ranges that start alike give each element to the same member. */
  each(from: Operand, to: Value, body: Stretch<void>): void {
    this.team.eachVector(this.k, typeof from === 'number' ? this.k.literal('int32', from) : from, to, body);
  }

  /** As `each`, and gives every member the sum of the terms. The team has met by then. */
  sum(from: Operand, to: Value, term: Stretch<Value>): Value {
    return this.reduce(from, to, term, (a, b) => a.add(b));
  }

  /** As `sum`, for the greatest of terms that are not negative. */
  maximum(from: Operand, to: Value, term: Stretch<Value>): Value {
    return this.reduce(from, to, term, (a, b) => a.maximum(b));
  }

  /** For stores that one member makes on behalf of all. */
  once(body: () => void): void {
    if (this.size === 1) body();
    else this.k.if(this.k.id('local').eq(0), body);
  }

  /** Shows each member what the others have stored. */
  meet(): void {
    this.team.meet(this.k, 'both');
  }

  private reduce(from: Operand, to: Value, term: Stretch<Value>, combine: Combine): Value {
    const { k, dtype, size, lanes } = this;
    const total = k.variable(k.literal(dtype, 0));
    const run = termsPerRun * size * lanes;
    k.for(from, to, run, (start) => {
      const narrow = k.variable(k.literal(dtype, 0));
      const wide = lanes > 1 ? k.variable(k.literal(dtype, 0, lanes)) : narrow;
      this.each(start, start.add(to.sub(start).minimum(run)), (index, width) => {
        const partial = width > 1 ? wide : narrow;
        partial.set(combine(partial.get(), term(index, width)));
      });
      const vector = wide.get();
      const parts = lanes > 1 ? Array.from({ length: lanes }, (_, lane) => vector.lane(lane)) : [];
      total.set(combine(total.get(), pairwise([...parts, narrow.get()], combine)));
    });
    return size > 1 ? this.acrossMembers(total.get(), combine) : total.get();
  }

  /** Each array is read between the two barriers that follow its stores, so a loop may come back to this at once. */
  private acrossMembers(own: Value, combine: Combine): Value {
    const { k, dtype, size } = this;
    const member = k.id('local');
    const [first, second] = [size, gatherers].map((length) => localArray(k, dtype, length));
    first.set(member, own);
    this.meet();
    k.if(member.lt(gatherers), () => {
      const parts = Array.from({ length: size / gatherers }, (_, i) => first.get(member.add(i * gatherers)));
      second.set(member, pairwise(parts, combine));
    });
    k.barrier();
    const parts = Array.from({ length: gatherers }, (_, i) => second.get(i));
    return pairwise(parts, combine);
  }
}

function pairwise(values: readonly Value[], combine: Combine): Value {
  if (values.length === 1) return values[0];
  const half = values.length >> 1;
  return combine(pairwise(values.slice(0, half), combine), pairwise(values.slice(half), combine));
}
