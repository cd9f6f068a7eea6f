// Lanczos' process with full orthogonalisation and thick restarts (Wu and Simon, 2000).
import { epsilonOf } from '../../../core/dtype.ts';
import { LinAlgError } from '../../../core/errors.ts';
import type { Tensor } from '../../../tensor/tensor.ts';
import { Basis, readColumns } from '../basis.ts';
import type { EigenProblem } from './problem.ts';
import { type RitzPair, ritzPairs } from './ritz.ts';

export interface Estimate extends RitzPair {
  /** The norm of A v − λ v, as the process knows it. */
  readonly error: number;
}

export class Lanczos {
  /** The largest magnitude met, which tends to the norm of the matrix. */
  norm = 0;
  private readonly problem: EigenProblem;
  private readonly basis: Basis;
  /** The upper triangle of Vᵀ A V, by columns. The basis has one vector more, whose product comes next. */
  private columns: number[][] = [];
  /** The part of the last product along that vector. Unknown just after a restart. */
  private coupling: number | undefined;

  constructor(problem: EigenProblem, capacity: number, start: Tensor) {
    this.problem = problem;
    this.basis = new Basis(problem.space, capacity + 1, start.size, problem.dtype);
    this.basis.append(start);
  }

  get length(): number {
    return this.columns.length;
  }

  /** Takes steps until it has so many. */
  async growTo(length: number): Promise<void> {
    const { problem, basis } = this;
    // Where the space keeps closing, the steps after the one that closed it are wasted, so fewer are taken at once.
    for (let batch = length; this.length < length; batch *= 2) {
      const projections = Array.from({ length: Math.min(batch, length - this.length) }, () =>
        basis.step((vector) => problem.apply(vector)),
      );
      for (const column of await readColumns(projections)) {
        if (this.take(column)) continue;
        basis.count = this.length;
        if (this.length < problem.space.size) this.addRandomVector();
        batch = 1;
        break;
      }
    }
  }

  estimates(): Estimate[] {
    const { length, coupling = 0 } = this;
    return ritzPairs(this.columns).map((pair) => ({ ...pair, error: Math.abs(coupling * pair.weights[length - 1]) }));
  }

  /** Keeps some pairs, and goes on where it was, or from a random vector if the pairs have converged. */
  restart(kept: readonly RitzPair[], from: 'residual' | 'random'): void {
    const { basis } = this;
    basis.restart(kept.map(({ weights }) => weights));
    this.columns = kept.map(({ value }, j) => Array.from({ length: j + 1 }, (_, i) => (i === j ? value : 0)));
    this.coupling = undefined;
    if (from === 'residual') basis.append(basis.newest);
    else this.addRandomVector();
  }

  /** The vectors of some pairs, as rows. It ends the process. */
  finish(pairs: readonly RitzPair[]): Tensor {
    const vectors = this.basis.combinations(pairs.map(({ weights }) => weights));
    this.basis.dispose();
    return vectors;
  }

  /** Gives false if the product added nothing but rounding to the space. */
  private take(column: number[]): boolean {
    const { problem, coupling } = this;
    if (!column.every(Number.isFinite)) problem.failNotFinite();
    const left = column.pop() as number;
    this.norm = column.reduce((most, value) => Math.max(most, Math.abs(value)), Math.max(this.norm, left));
    // In a symmetric matrix a product lies along its own vector and its two neighbours alone.
    const stray = (part: number, i: number): number => (i === this.length - 1 ? part - (coupling as number) : part);
    const allowed = this.norm * Math.max(2e-3, 100 * problem.monitor.tolerance);
    if (coupling !== undefined && column.slice(0, -1).some((part, i) => Math.abs(stray(part, i)) > allowed)) {
      throw new LinAlgError(
        `${problem.operation}: the matrix is not symmetric: powerIteration and linalg.eig take any`,
      );
    }
    problem.monitor.iterations++;
    const open = this.columns.push(column) < problem.space.size && left > 8 * epsilonOf(problem.dtype) * this.norm;
    this.coupling = open ? left : 0;
    return open;
  }

  private addRandomVector(): void {
    const { parts, square } = this.basis.extend(this.problem.randomVector());
    parts.dispose();
    square.dispose();
  }
}
