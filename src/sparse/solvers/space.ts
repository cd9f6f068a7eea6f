// All that a solver knows of where its vectors live, and the protocol by which operands that are shared out among
// processes bring their own answer. The solvers hold only local tensors, and take every inner product and norm here.
import type { FloatType } from '../../core/dtype.ts';
import { evaluate, toHost } from '../../tensor/functions/running.ts';
import { scope } from '../../tensor/scope.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { PreconditionerName } from '../preconditioners/options.ts';

/**
 * Every decision of a solver follows from its options and from what `reduce` gave. So if all processes pass the same
 * options, and `reduce` gives them the same bits, they make the same calls in the same order.
 */
export interface Space {
  /** The length of a whole vector. */
  readonly size: number;
  /** Whether this process holds it all. If not, `reduce` may read values. */
  readonly local: boolean;
  /** Whether `jit` can trace its exchanges all the same. They must then be those that it would make untraced. */
  readonly traceable?: boolean;
  /** Throws, in every process, unless all make this call with these settings. */
  agree?(operation: string, settings: string): void;
  /** Combines small tensors of one type across the processes, element by element, in one exchange, into new tensors. */
  reduce(partials: readonly Tensor[], reducer: 'sum' | 'max'): Tensor[];
}

/** The key of the method by which `b` or `x0` gives its `SharedVector`. */
export const sharedVector: unique symbol = Symbol.for('linfuse.sharedVector');
/** The key of the method by which `A` gives its `SharedOperator`. */
export const sharedOperator: unique symbol = Symbol.for('linfuse.sharedOperator');

export interface SharedVector<Vector> {
  readonly space: Space;
  /** This process's elements, which may be none. */
  readonly local: Tensor;
  /** The vector, laid out as this one, of which `local` is this process's part. It makes the result and users' arguments. */
  wrap(local: Tensor): Vector;
}

export interface SharedOperator {
  /** Of the whole matrix. */
  readonly shape: readonly number[];
  readonly dtype: FloatType;
  /** Operators with the same one do the same for ever, so a trace of one serves the others. */
  readonly constant?: object;
  /** Throws, in every process, unless vectors of this space are cut as the rows are. */
  checkSpace?(operation: string, space: Space): void;
  /** This process's rows of the product with the vector of which `local` is a part, in the type of `local`. */
  apply(local: Tensor): Tensor;
  /** A preconditioner on local parts, such as that of the diagonal block. It throws for a name that it cannot serve. */
  preconditioner(name: PreconditionerName, dtype: FloatType): (local: Tensor) => Tensor;
}

/** A vector that is shared out among processes, as `linfuse/cluster` makes them. */
export interface Distributed {
  [sharedVector](): SharedVector<this>;
}

export function localSpace(size: number): Space {
  return { size, local: true, reduce: (partials) => [...partials] };
}

/** Several inner products in one pass, and one exchange. */
export function dots(space: Space, ...pairs: (readonly [Tensor, Tensor])[]): Tensor[] {
  // A `reduce` that reads would compute the vectors in passing, and the next step would compute them again.
  if (!space.local) evaluate(pairs.flat());
  return dotsInPassing(space, ...pairs);
}

/** As `dots`, for vectors that are stored already, or that nothing else will read. */
export function dotsInPassing(space: Space, ...pairs: (readonly [Tensor, Tensor])[]): Tensor[] {
  const partials = pairs.map(([a, b]) => a.mul(b).sum());
  return space.reduce(partials, 'sum');
}

/** The norm as `largest * relative`, so that neither overflows or underflows where the squares would. */
export interface Norm {
  readonly largest: number;
  readonly relative: number;
}

export async function normOf(space: Space, vector: Tensor): Promise<Norm> {
  const parts = scope(() => {
    evaluate(vector);
    const [largest] = space.reduce([vector.size > 0 ? vector.abs().max() : vector.sum()], 'max');
    const scaled = quotient(vector, largest);
    return [largest, ...dots(space, [scaled, scaled])];
  });
  const [largest, square] = await readNumbers(parts);
  for (const part of parts) part.dispose();
  return { largest, relative: Math.sqrt(square) };
}

export async function readNumbers(scalars: readonly Tensor[]): Promise<number[]> {
  await toHost(scalars);
  return scalars.map((scalar) => scalar.item() as number);
}

/** `a / b`, or 0 where `b` is 0. */
export function quotient(a: Tensor, b: Tensor): Tensor {
  return b.eq(0).where(0, a.div(b));
}
