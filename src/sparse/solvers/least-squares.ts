// GMRES's small problem, on the host: the y that minimises ‖e₁ − H y‖ for a Hessenberg H that grows by a column a step.

export class HessenbergLeastSquares {
  /** The columns of R, in H = Q R, with Q as Givens rotations, and Qᵀe₁. */
  private readonly columns: number[][] = [];
  private readonly rotations: [cosine: number, sine: number][] = [];
  private readonly right = [1];

  get length(): number {
    return this.columns.length;
  }

  get residual(): number {
    return Math.abs(this.right[this.length]);
  }

  /** Takes a column over, unless it is not finite or, to a relative `noise`, depends on those before it. */
  add(column: number[], noise: number): boolean {
    const { length, right } = this;
    const norm = column.reduce((sum, value) => Math.hypot(sum, value), 0);
    this.rotations.forEach(([cosine, sine], i) => {
      [column[i], column[i + 1]] = [
        cosine * column[i] + sine * column[i + 1],
        cosine * column[i + 1] - sine * column[i],
      ];
    });
    const pivot = Math.hypot(column[length], column[length + 1]);
    if (!(pivot > noise * norm)) return false;
    const [cosine, sine] = [column[length] / pivot, column[length + 1] / pivot];
    this.rotations.push([cosine, sine]);
    this.columns.push([...column.slice(0, length), pivot]);
    right.push(-sine * right[length]);
    right[length] *= cosine;
    return true;
  }

  solution(): number[] {
    const y = this.right.slice(0, this.length);
    for (let j = this.length - 1; j >= 0; j--) {
      y[j] /= this.columns[j][j];
      for (let i = 0; i < j; i++) y[i] -= this.columns[j][i] * y[j];
    }
    return y;
  }
}
