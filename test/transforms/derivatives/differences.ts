// Derivatives against central differences in float64, and each mode against the other.
import * as assert from 'uvu/assert';
import * as lf from '../../support/float32.ts';
import { seeded } from '../../support/seeded.ts';

export function drawn(shape: readonly number[], seed: number, low = -1, high = 1) {
  const next = seeded(seed);
  const size = shape.reduce((product, side) => product * side, 1);
  return lf.tensor(
    Float64Array.from({ length: size }, () => low + (high - low) * next()),
    { shape },
  );
}

function assertNear(got: number, wanted: number, tolerance: number, what: string) {
  assert.ok(Math.abs(got - wanted) <= tolerance * Math.max(1, Math.abs(wanted)), `${what}: ${got}, for ${wanted}`);
}

/** Along a random direction for each argument in turn. Each further order checks the gradient as a function. */
export function checkDerivatives(name: string, fn, args: lf.Tensor[], orders = 2) {
  const weights = drawn(fn(...args).shape, 100 + orders);
  const weighed = (...given) =>
    fn(...given)
      .mul(weights)
      .sum();
  const gradients = lf.grad(weighed, { argnums: [...args.keys()] })(...args);
  args.forEach((value, i) => {
    const what = `${name}, by argument ${i}`;
    const direction = drawn(value.shape, 200 + i + orders);
    const step = 1e-5;
    const at = (offset) => weighed(...args.with(i, value.add(direction.mul(offset)))).item();
    assert.equal([gradients[i].shape, gradients[i].dtype], [value.shape, value.dtype], what);
    const backwards = gradients[i].mul(direction).sum().item();
    assertNear(backwards, (at(step) - at(-step)) / (2 * step), 1e-6, what);
    const [, tangent] = lf.jvp((x) => weighed(...args.with(i, x)), [value], [direction]);
    assertNear(tangent.item(), backwards, 1e-11, `${what}, forwards`);
  });
  if (orders === 1) return;
  const slopes = (...given) =>
    lf.concat(
      lf
        .grad(
          (...xs) =>
            fn(...xs)
              .sin()
              .mul(weights)
              .sum(),
          { argnums: [...args.keys()] },
        )(...given)
        .map((g) => g.flatten()),
    );
  checkDerivatives(`the gradient of ${name}`, slopes, args, orders - 1);
}
