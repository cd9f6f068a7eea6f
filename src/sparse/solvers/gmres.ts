// One cycle of Saad and Schultz's GMRES (1986), preconditioned from the right. The device builds the basis, some steps
// ahead of the host, which solves the small problem and leaves out the steps after the one that reached the target.
import { epsilonOf } from '../../core/dtype.ts';
import { scope } from '../../tensor/scope.ts';
import { Basis, readColumns } from './basis.ts';
import { type Method, type Outcome, precondition } from './cycle.ts';
import { HessenbergLeastSquares } from './least-squares.ts';

export function minimalResiduals(restart: number): Method {
  return (system) =>
    async ({ b, target, scale, steps: allowed, monitor }) => {
      const { space, matrix, dtype } = system;
      const steps = Math.min(restart, space.size, allowed);
      const noise = 4 * epsilonOf(dtype);
      const basis = new Basis(space, steps + 1, b.size, dtype);
      const problem = new HessenbergLeastSquares();
      basis.append(b);

      let end: Outcome['end'] | undefined;
      while (!end) {
        const batch = Math.min(monitor.nextBatch(), steps - problem.length);
        const projections = Array.from({ length: batch }, () =>
          basis.step((vector) => matrix.apply(precondition(system, vector))),
        );
        for (const column of await readColumns(projections)) {
          monitor.iterations++;
          if (!problem.add(column, noise)) end = 'breakdown';
          else if (problem.residual <= target) end = 'target';
          else if (problem.length === steps) end = 'steps';
          if (end) break;
        }
        await monitor.report(scale * problem.residual);
      }

      const sum = basis.combinations([problem.solution()]);
      const x = precondition(
        system,
        scope(() => sum.flatten().clone()),
      );
      sum.dispose();
      basis.dispose();
      return { x, residual: problem.residual, end };
    };
}
