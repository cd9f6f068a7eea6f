// The first-order optimisers, each as it was published.
import { type FloatType, epsilonOf, leastNormalOf } from '../core/dtype.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { squareScalesOf } from '../expr/magnitudes.ts';
import { ones } from '../tensor/functions/making.ts';
import type { TensorsIn } from '../tensor/functions/running.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { Optimizer, type OptimizerOptions, type Rule, checkRange } from './optimizer.ts';

/** The options of `momentum`. */
export interface MomentumOptions extends OptimizerOptions {
  /** The share of the velocity that a step keeps, 0.9 by default. */
  momentum?: number;
  /** Looks one step ahead, as Nesterov's method does. */
  nesterov?: boolean;
}

/** The options of `adagrad`. */
export interface AdagradOptions extends OptimizerOptions {
  /** Added to the root that a step divides by, 1e-8 by default. */
  epsilon?: number;
}

/** The options of `rmsprop`. */
export interface RmspropOptions extends AdagradOptions {
  /** The share of the mean square that a step keeps, 0.9 by default. */
  decay?: number;
}

/** The options of `adam`. */
export interface AdamOptions extends AdagradOptions {
  /** The share of the mean that a step keeps, 0.9 by default. */
  beta1?: number;
  /** The share of the mean square that a step keeps, 0.999 by default. */
  beta2?: number;
}

/**
 * `kept` times the previous moment plus `weight` times the gradient's square, and its root. A moment that overflowed would
 * stop its parameter for good, so one that is out of range is held as its negated root.
 */
function secondMoment(
  previous: Tensor,
  kept: number,
  gradient: Tensor,
  weight: number,
  epsilon: number,
): { root: Tensor; moment: Tensor } {
  const dtype = gradient.dtype as FloatType;
  const { unit, leastSum, greatestSum } = squareScalesOf(dtype);
  const sumOf = (held: Tensor, slope: Tensor, scale: Tensor | number): Tensor =>
    held.mul(kept).mul(previous.lt(0).where(held, scale)).add(slope.square().mul(weight));
  const rough = sumOf(previous, gradient, 1);
  // Beside a usual epsilon, a moment that underflows does not count.
  const least = epsilon * epsilonOf(dtype) > Math.sqrt(leastNormalOf(dtype)) ? 0 : leastSum;
  const one = ones([], { dtype });
  const scale = rough.lt(least).where(unit, rough.gt(greatestSum).where(1 / unit, one));
  const sum = sumOf(previous.mul(scale), gradient.mul(scale), scale);
  const root = sum.sqrt().div(scale);
  return { root, moment: scale.eq(1).where(sum, root.neg()) };
}

/** Gradient descent. The rate is 0.01 by default. */
export function sgd<P extends TensorsIn<P>>(parameters: P, options?: OptimizerOptions): Optimizer<P> {
  refuseSurplus('sgd', arguments, 2);
  const { rate = 0.01 } = optionsArgument('sgd', options, ['rate']);
  return new Optimizer({ name: 'sgd', moments: [], update: (gradient) => [gradient] }, parameters, rate);
}

/** Polyak's heavy ball: the velocity is `momentum` times itself plus the gradient. The rate is 0.01 by default. */
export function momentum<P extends TensorsIn<P>>(parameters: P, options?: MomentumOptions): Optimizer<P> {
  refuseSurplus('momentum', arguments, 2);
  const given = optionsArgument('momentum', options, ['rate', 'momentum', 'nesterov']);
  const kept = checkRange('momentum', 'momentum', given.momentum ?? 0.9, 1);
  const nesterov = flagArgument('momentum', 'nesterov', given.nesterov ?? false);
  const update: Rule['update'] = (gradient, [previous]) => {
    const velocity = previous.mul(kept).add(gradient);
    return [nesterov ? velocity.mul(kept).add(gradient) : velocity, velocity];
  };
  return new Optimizer({ name: 'momentum', moments: ['velocity'], update }, parameters, given.rate ?? 0.01);
}

/** AdaGrad (Duchi, Hazan and Singer): divides by the root of the summed squares. The rate is 0.01 by default. */
export function adagrad<P extends TensorsIn<P>>(parameters: P, options?: AdagradOptions): Optimizer<P> {
  refuseSurplus('adagrad', arguments, 2);
  const given = optionsArgument('adagrad', options, ['rate', 'epsilon']);
  const epsilon = checkRange('adagrad', 'epsilon', given.epsilon ?? 1e-8);
  const update: Rule['update'] = (gradient, [previous]) => {
    const { root, moment } = secondMoment(previous, 1, gradient, 1, epsilon);
    return [gradient.div(root.add(epsilon)), moment];
  };
  return new Optimizer({ name: 'adagrad', moments: ['squares'], update }, parameters, given.rate ?? 0.01);
}

/** RMSProp (Tieleman and Hinton): divides by the root of a moving mean square. The rate is 0.001 by default. */
export function rmsprop<P extends TensorsIn<P>>(parameters: P, options?: RmspropOptions): Optimizer<P> {
  refuseSurplus('rmsprop', arguments, 2);
  const given = optionsArgument('rmsprop', options, ['rate', 'decay', 'epsilon']);
  const decay = checkRange('rmsprop', 'decay', given.decay ?? 0.9, 1);
  const epsilon = checkRange('rmsprop', 'epsilon', given.epsilon ?? 1e-8);
  const update: Rule['update'] = (gradient, [previous]) => {
    const { root, moment } = secondMoment(previous, decay, gradient, 1 - decay, epsilon);
    return [gradient.div(root.add(epsilon)), moment];
  };
  return new Optimizer({ name: 'rmsprop', moments: ['square'], update }, parameters, given.rate ?? 0.001);
}

/** Adam (Kingma and Ba): a moving mean over the root of a moving mean square, both unbiased. The rate is 0.001 by default. */
export function adam<P extends TensorsIn<P>>(parameters: P, options?: AdamOptions): Optimizer<P> {
  refuseSurplus('adam', arguments, 2);
  const given = optionsArgument('adam', options, ['rate', 'beta1', 'beta2', 'epsilon']);
  const beta1 = checkRange('adam', 'beta1', given.beta1 ?? 0.9, 1);
  const beta2 = checkRange('adam', 'beta2', given.beta2 ?? 0.999, 1);
  const epsilon = checkRange('adam', 'epsilon', given.epsilon ?? 1e-8);
  const update: Rule['update'] = (gradient, previous, count) => {
    // 1 / (1 - beta^count), in a form that does not cancel in float32.
    const [first, second] = [beta1, beta2].map((beta) => count.mul(Math.log(beta)).expm1().neg().reciprocal());
    const mean = previous[0].mul(beta1).add(gradient.mul(1 - beta1));
    const { root, moment } = secondMoment(previous[1], beta2, gradient, 1 - beta2, epsilon);
    return [mean.mul(first).div(root.mul(second.sqrt()).add(epsilon)), mean, moment];
  };
  return new Optimizer({ name: 'adam', moments: ['mean', 'square'], update }, parameters, given.rate ?? 0.001);
}
