// What all first-order optimisers share: their parameters, their state, and a step that is one evaluation.
import { computeTypeOf, isInexact, partOf } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ShapeError, describeValue } from '../core/errors.ts';
import { formatShape, sameShape } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { tensor, zeros } from '../tensor/functions/making.ts';
import { type Tensors, evaluate } from '../tensor/functions/running.ts';
import { astype } from '../tensor/functions/unary.ts';
import { optionsArgument } from '../tensor/operands/checks.ts';
import { checkAssignable } from '../tensor/operands/handle.ts';
import { isRecord, opaque } from '../tensor/operands/structure.ts';
import { scope } from '../tensor/scope.ts';
import { Tensor, type TensorLike } from '../tensor/tensor.ts';
import { type Flattened, flatten, fromReals, leavesLike, realsOf } from '../transforms/trees.ts';

/** The options that every optimiser has. */
export interface OptimizerOptions {
  /** The learning rate. */
  rate?: number;
}

/** The options of one step. */
export interface StepOptions {
  /** The learning rate of this step alone. A new one compiles nothing. */
  rate?: number | Tensor;
}

/** One published update. */
export interface Rule {
  readonly name: string;
  /** What it remembers of each parameter. Each starts as zeros. */
  readonly moments: readonly string[];
  /** The direction to go down, and the new moments. `count` is the number of this step, from 1, in the gradient's type. */
  update(gradient: Tensor, moments: readonly Tensor[], count: Tensor): [direction: Tensor, ...moments: Tensor[]];
}

export function checkRange(operation: string, name: string, value: unknown, below: number = Infinity): number {
  if (typeof value === 'number' && value >= 0 && value < below) return value;
  const range = below === Infinity ? 'from 0 up' : `from 0 to below ${below}`;
  throw new LinfuseError(`${operation}: ${name} is a number ${range}, not ${describeValue(value)}`);
}

/** The value in the type that a tensor is computed in. It must have that tensor's shape. */
function fitting(operation: string, what: string, value: unknown, model: Tensor): Tensor {
  const given = tensor(value as TensorLike, { dtype: computeTypeOf(model.dtype) });
  if (sameShape(given.shape, model.shape)) return given;
  throw new ShapeError(`${operation}: ${what} has shape ${formatShape(given.shape)}, not ${formatShape(model.shape)}`);
}

/**
 * Moves parameters down their gradient. It works inside `jit` too, if it was made outside. Its state has each parameter's
 * type, and is `float32` for a half float. The two parts of a complex parameter move as two real ones.
 */
export class Optimizer<Parameters extends object = Tensors> {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  /** @internal */
  get [opaque](): true {
    return true;
  }

  private readonly rule: Rule;
  private readonly rate: number;
  private readonly structure: Flattened;
  private readonly parameters: readonly Tensor[];
  /** For each parameter, and each of its real parts. */
  private readonly moments: readonly (readonly (readonly Tensor[])[])[];
  /** On the device, so that a step under `jit` counts too. */
  private readonly count = zeros([], { dtype: 'int32' });

  /** @internal */
  constructor(rule: Rule, parameters: Parameters, rate: unknown) {
    this.rule = rule;
    this.rate = checkRange(rule.name, 'rate', rate);
    this.structure = flatten(rule.name, parameters);
    this.parameters = this.structure.leaves.map((leaf, i, all) => {
      if (!(leaf instanceof Tensor) || !isInexact(leaf.dtype)) {
        const got = leaf instanceof Tensor ? `one of ${leaf.dtype}` : describeValue(leaf);
        throw new DTypeError(`${rule.name}: it assigns to its parameters, so each is a float tensor, not ${got}`);
      }
      if (all.indexOf(leaf) < i)
        throw new LinfuseError(`${rule.name}: the tensor at ${this.structure.paths[i]} comes twice`);
      checkAssignable(rule.name, leaf);
      return leaf;
    });
    this.moments = this.parameters.map((parameter) =>
      realsOf(parameter).map(({ shape, dtype }) =>
        rule.moments.map(() => zeros(shape, { dtype: computeTypeOf(dtype) })),
      ),
    );
  }

  /** Assigns the next value to each parameter. The gradient mirrors the parameters, as `grad` gives it. */
  step(gradient: Parameters | TensorLike, options?: StepOptions): void {
    const { rule, parameters, moments, count, structure } = this;
    const operation = `${rule.name}.step`;
    const { rate = this.rate } = optionsArgument(operation, options, ['rate']);
    if (!(rate instanceof Tensor && rate.ndim === 0)) checkRange(operation, 'rate', rate);
    scope(() => {
      const next = count.add(1);
      // Nothing is assigned until all is known to fit.
      const updates = leavesLike(operation, 'the gradient', gradient, structure).map((leaf, i) => {
        const parameter = parameters[i];
        const slope = fitting(
          operation,
          `the gradient${structure.paths[i] && ` at ${structure.paths[i]}`}`,
          leaf,
          parameter,
        );
        const parts = realsOf(slope).map((part, j) => rule.update(part, moments[i][j], next.astype(part.dtype)));
        const change = fromReals(parts.map(([direction]) => direction)).mul(astype(rate, partOf(slope.dtype)));
        return [parameter.sub(change).astype(parameter.dtype), ...parts.flatMap(([, ...remembered]) => remembered)];
      });
      updates.forEach((values, i) =>
        [parameters[i], ...moments[i].flat()].forEach((target, j) => target.assign(values[j])),
      );
      count.assign(next);
    });
    evaluate(parameters, moments.flat(2), count);
  }

  /** A snapshot of all that it remembers, as a flat record that `saveNpz` takes. The parameters are not in it. */
  state(): Record<string, Tensor> {
    return Object.fromEntries(this.entries(`${this.rule.name}.state`).map(([key, value]) => [key, value.clone()]));
  }

  /** Takes up a state from an optimiser of this kind, on parameters of these names and shapes. */
  restore(state: Readonly<Record<string, TensorLike>>): void {
    const operation = `${this.rule.name}.restore`;
    if (!isRecord(state))
      throw new LinfuseError(`${operation}: it takes what state() gave, not ${describeValue(state)}`);
    const entries = this.entries(operation);
    const values = entries.map(([key, target]) => {
      if (Object.hasOwn(state, key)) return fitting(operation, key, state[key], target);
      throw new LinfuseError(
        `${operation}: the state has no ${describeValue(key)}: it is of another optimiser, or of other parameters`,
      );
    });
    entries.forEach(([, target], i) => target.assign(values[i]));
  }

  private entries(operation: string): [string, Tensor][] {
    const { rule, moments, structure, count } = this;
    const shared = structure.paths.find((path, i, all) => all.indexOf(path) < i);
    if (shared !== undefined) {
      throw new LinfuseError(`${operation}: two parameters would share the key ${describeValue(shared)}: rename one`);
    }
    const keyOf = (...steps: string[]): string => [rule.name, ...steps].filter(Boolean).join('.');
    const remembered = moments.flatMap((parts, i) =>
      parts.flatMap((own, part) => {
        const path = [structure.paths[i], parts.length > 1 ? ['re', 'im'][part] : ''];
        return own.map((value, j): [string, Tensor] => [keyOf(rule.moments[j], ...path), value]);
      }),
    );
    return [[keyOf('steps'), count], ...remembered];
  }
}
