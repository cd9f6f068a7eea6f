// The arguments that the eigenvalue methods share.
import type { FloatType } from '../../../core/dtype.ts';
import { LinAlgError, ShapeError } from '../../../core/errors.ts';
import { normal } from '../../../tensor/functions/random.ts';
import { evaluate } from '../../../tensor/functions/running.ts';
import { floatTypeArgument, wholeArgument } from '../../../tensor/operands/checks.ts';
import { scope } from '../../../tensor/scope.ts';
import type { Tensor, TensorLike } from '../../../tensor/tensor.ts';
import { type IterationOptions, Monitor, iterationOptions } from '../monitor.ts';
import { type Mapping, Operand, declaredTypeOf, tensorArgument, vectorArgument } from '../operands.ts';
import { type Space, dots, localSpace, normOf, readNumbers } from '../space.ts';

/** The options of `powerIteration`, and most of those of `eigsh`. */
export interface EigenOptions extends IterationOptions {
  /** The vector to start from. By default a random one, the same at each call. */
  x0?: TensorLike;
  /** The number of rows, where `A` is a function and there is no `x0`. */
  size?: number;
  /** The type to work in, unless `A` or `x0` is wider. */
  dtype?: FloatType;
}

export const eigenOptions = [...iterationOptions, 'x0', 'size', 'dtype'] as const;

export class EigenProblem {
  readonly operation: string;
  readonly space: Space;
  readonly dtype: FloatType;
  readonly monitor: Monitor;
  private readonly matrix: Mapping;
  private readonly x0: Tensor | undefined;
  private draws = 0;
  /** The size of the matrix's entries, roughly. Products are divided by it, so that their squares stay in range. */
  scale = 1;

  /** `patience` scales the default of `maxIterations`. */
  constructor(operation: string, A: unknown, options: EigenOptions, patience: number = 1) {
    const { x0 } = options;
    const dtype = options.dtype === undefined ? undefined : floatTypeArgument(operation, options.dtype);
    const declared = declaredTypeOf(operation, A, x0, { dtype });
    const operand = new Operand(operation, 'A', A, declared);
    const given = options.size === undefined ? undefined : wholeArgument(operation, 'size', options.size, 1);
    const size =
      given ?? operand.size ?? (x0 === undefined ? undefined : tensorArgument(operation, 'x0', x0, declared).size);
    if (size === undefined) throw new ShapeError(`${operation}: a function has no shape: give { size } or { x0 }`);
    if (size === 0) throw new ShapeError(`${operation}: a matrix of no rows has no eigenvalues`);
    const layout = { size, localSize: size, shared: undefined };
    this.operation = operation;
    this.space = localSpace(size);
    this.dtype = operand.workingType(declared, layout);
    this.matrix = operand.mapping(this.dtype, layout);
    this.monitor = new Monitor(operation, options, this.space, this.dtype, patience);
    this.x0 = x0 === undefined ? undefined : vectorArgument(operation, 'x0', x0, this.dtype, layout);
  }

  /** The product with the matrix over its `scale`. */
  apply(x: Tensor): Tensor {
    return this.matrix.apply(x).div(this.scale);
  }

  /** ‖A v − λ v‖ for each row `v` and its value `λ`. The values and the norms are over the `scale`. */
  async residualNorms(rows: Tensor, values: readonly number[]): Promise<number[]> {
    const squares = values.map((value, i) =>
      scope(() => {
        const vector = rows.row(i).clone();
        evaluate(vector);
        const rest = this.apply(vector).sub(vector.mul(value));
        const [square] = dots(this.space, [rest, rest]);
        evaluate(square);
        return square;
      }),
    );
    return (await readNumbers(squares)).map(Math.sqrt);
  }

  /** Seeded, so that calls repeat and the user's own sequence of draws is left alone. */
  randomVector(): Tensor {
    const vector = normal([this.space.size], { seed: 0x5eed, stream: this.draws++, dtype: this.dtype });
    evaluate(vector);
    return vector;
  }

  /** The first vector, of norm 1. It also finds the `scale`. */
  async start(): Promise<Tensor> {
    await this.monitor.pause();
    const random = this.randomVector();
    const { largest: scale } = await normOf(this.space, this.matrix.apply(random));
    if (!Number.isFinite(scale)) this.failNotFinite();
    if (scale > 0) this.scale = 2 ** Math.floor(Math.log2(scale));
    const vector = this.x0 ?? random;
    const { largest, relative } = await normOf(this.space, vector);
    if (largest > 0 && Number.isFinite(largest + relative)) return vector.div(largest).div(relative);
    throw new LinAlgError(`${this.operation}: x0 must be finite, and not all zeros`);
  }

  failNotFinite(): never {
    throw new LinAlgError(`${this.operation}: a product with the matrix gave NaN or an infinity`);
  }
}
