// The first-order optimisers, each as it was published.
import { refuseSurplus } from '../../core/surplus.ts';
import type { Tensors } from '../../tensor/functions/running.ts';
import { flagArgument, optionsArgument } from '../../tensor/operands/checks.ts';
import type { Tensor } from '../../tensor/tensor.ts';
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

const averaged = (mean: Tensor, value: Tensor, kept: number): Tensor => mean.mul(kept).add(value.mul(1 - kept));

/** Gradient descent. The rate is 0.01 by default. */
export function sgd<P extends Tensors>(parameters: P, options?: OptimizerOptions): Optimizer<P> {
  refuseSurplus('sgd', arguments, 2);
  const { rate = 0.01 } = optionsArgument('sgd', options, ['rate']);
  return new Optimizer({ name: 'sgd', moments: [], update: (gradient) => [gradient] }, parameters, rate);
}

/** Polyak's heavy ball: the velocity is `momentum` times itself plus the gradient. The rate is 0.01 by default. */
export function momentum<P extends Tensors>(parameters: P, options?: MomentumOptions): Optimizer<P> {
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
export function adagrad<P extends Tensors>(parameters: P, options?: AdagradOptions): Optimizer<P> {
  refuseSurplus('adagrad', arguments, 2);
  const given = optionsArgument('adagrad', options, ['rate', 'epsilon']);
  const epsilon = checkRange('adagrad', 'epsilon', given.epsilon ?? 1e-8);
  const update: Rule['update'] = (gradient, [previous]) => {
    const squares = previous.add(gradient.square());
    return [gradient.div(squares.sqrt().add(epsilon)), squares];
  };
  return new Optimizer({ name: 'adagrad', moments: ['squares'], update }, parameters, given.rate ?? 0.01);
}

/** RMSProp (Tieleman and Hinton): divides by the root of a moving mean square. The rate is 0.001 by default. */
export function rmsprop<P extends Tensors>(parameters: P, options?: RmspropOptions): Optimizer<P> {
  refuseSurplus('rmsprop', arguments, 2);
  const given = optionsArgument('rmsprop', options, ['rate', 'decay', 'epsilon']);
  const decay = checkRange('rmsprop', 'decay', given.decay ?? 0.9, 1);
  const epsilon = checkRange('rmsprop', 'epsilon', given.epsilon ?? 1e-8);
  const update: Rule['update'] = (gradient, [previous]) => {
    const square = averaged(previous, gradient.square(), decay);
    return [gradient.div(square.sqrt().add(epsilon)), square];
  };
  return new Optimizer({ name: 'rmsprop', moments: ['square'], update }, parameters, given.rate ?? 0.001);
}

/** Adam (Kingma and Ba): a moving mean over the root of a moving mean square, both unbiased. The rate is 0.001 by default. */
export function adam<P extends Tensors>(parameters: P, options?: AdamOptions): Optimizer<P> {
  refuseSurplus('adam', arguments, 2);
  const given = optionsArgument('adam', options, ['rate', 'beta1', 'beta2', 'epsilon']);
  const beta1 = checkRange('adam', 'beta1', given.beta1 ?? 0.9, 1);
  const beta2 = checkRange('adam', 'beta2', given.beta2 ?? 0.999, 1);
  const epsilon = checkRange('adam', 'epsilon', given.epsilon ?? 1e-8);
  const update: Rule['update'] = (gradient, previous, count) => {
    // 1 / (1 - beta^count), in a form that does not cancel in float32.
    const unbiased = (value: Tensor, beta: number): Tensor =>
      value.mul(count.mul(Math.log(beta)).expm1().neg().reciprocal());
    const [mean, square] = [averaged(previous[0], gradient, beta1), averaged(previous[1], gradient.square(), beta2)];
    return [unbiased(mean, beta1).div(unbiased(square, beta2).sqrt().add(epsilon)), mean, square];
  };
  return new Optimizer({ name: 'adam', moments: ['mean', 'square'], update }, parameters, given.rate ?? 0.001);
}
