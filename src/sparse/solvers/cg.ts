// Conjugate gradients in Chronopoulos and Gear's order (1989). It keeps s = A p by a recurrence, and so takes all inner
// products at one point: an iteration is one update of the vectors, one product and one reduction.
import { zeros } from '../../tensor/functions/making.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { type System, precondition } from './cycle.ts';
import { type State, counted, goesOn, methodOf } from './recurrence.ts';
import { dots, quotient } from './space.ts';

interface CgState extends State {
  /** The residual, the same preconditioned, and the matrix times that. */
  readonly r: Tensor;
  readonly z: Tensor;
  readonly w: Tensor;
  /** The last direction, and the matrix times it. */
  readonly p: Tensor;
  readonly s: Tensor;
  /** r·z, and the coefficients of the next step, which are 0 once it has stopped. */
  readonly rho: Tensor;
  readonly alpha: Tensor;
  readonly beta: Tensor;
}

function prepared(
  system: System,
  vectors: Pick<CgState, 'x' | 'r' | 'p' | 's'>,
  threshold: Tensor | number,
  previous?: CgState,
): CgState {
  const { r } = vectors;
  const z = precondition(system, r);
  const w = system.matrix.apply(z);
  const [delta, rho, square = rho] = dots(system.space, [z, w], [r, z], ...(z === r ? [] : [[r, r] as const]));
  const beta = previous ? quotient(rho, previous.rho) : rho.mul(0);
  const curvature = previous ? delta.sub(quotient(beta.mul(rho), previous.alpha)) : delta;
  const alpha = quotient(rho, curvature);

  const sound = square.gt(threshold).and(alpha.ne(0)).and(alpha.add(beta).isFinite());
  const goingOn = previous ? sound.and(goesOn(previous)) : sound;
  const steps = counted(previous, goingOn, rho);
  return { ...vectors, z, w, square, rho, steps, alpha: goingOn.where(alpha, 0), beta: goingOn.where(beta, 0) };
}

export const conjugateGradients = methodOf<CgState>({
  start(system, b, threshold) {
    const [x, p, s] = Array.from({ length: 3 }, () => zeros(b.shape, { dtype: system.dtype }));
    return prepared(system, { x, r: b, p, s }, threshold);
  },

  step(system, state, threshold) {
    const { z, w, alpha, beta } = state;
    const p = z.add(state.p.mul(beta));
    const s = w.add(state.s.mul(beta));
    const x = state.x.add(p.mul(alpha));
    const r = state.r.sub(s.mul(alpha));
    return prepared(system, { x, r, p, s }, threshold, state);
  },
});
