// The Mandelbrot set: a loop that each item leaves in its own time.
import * as lf from 'linfuse';

const escape = lf.defineKernel(
  { name: 'escape', outputs: { steps: 'int32' }, scalars: { limit: 'int32' } },
  (k, { steps, limit }) => {
    const across = (axis) => k.globalId(axis).astype('float32').add(0.5).div(k.globalSize(axis).astype('float32'));
    const c = k.complex(across(1).mul(2.5).sub(2), across(0).mul(2.5).sub(1.25));
    const z = k.variable(c);
    const count = k.variable('int32', 0);
    k.for(limit, () => {
      k.if(z.get().squaredAbs().gt(4), () => k.break());
      z.set(z.get().square().add(c));
      count.addAssign(1);
    });
    steps.set(k.globalId(0), k.globalId(1), count.get());
  },
);

/** The steps, up to `limit`, that each point of the square from -2 - 1.25i to 0.5 + 1.25i takes to escape. */
export function mandelbrot(rows, columns, limit) {
  return escape({ limit }, { range: [rows, columns] }).steps;
}

if (process.argv[1] === import.meta.filename) {
  const steps = await mandelbrot(30, 72, 200).toHost();
  for (const row of steps.toArray())
    console.log(row.map((n) => (n === 200 ? '@' : ' .:-=+*'[Math.min(n >> 1, 6)])).join(''));
}
