// Long synchronous loops as a user writes them, with nothing disposed.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import * as lf from 'linfuse';
import { makeInput } from '../contestants/linfuse.js';
import { input } from '../inputs.js';
import { megabytes } from '../reports/figures.js';
import { firstSteps, isFlat } from './rules.js';

const inputsOf = (...shapes) => shapes.map((shape, number) => makeInput(input(shape), number, 'float32').clone());

/** From the side of the arrays to one step. */
const loops = {
  'heat, never read'(side, workloads) {
    const step = workloads.find(({ name }) => name === 'stencil').linfuse(lf);
    let [u] = inputsOf([side, side]);
    return () => (u = step(u).pad(1));
  },
  'updates in place'(side) {
    const [x, row] = inputsOf([side, side], [side]);
    return (step) => {
      x.at(step % side).assign(row.mul(step));
      lf.evaluate(x);
    };
  },
  'changing length'(side) {
    const [x] = inputsOf([side * side]);
    return (step) => lf.evaluate(x.slice(`${(step % 97) + 1}:`).exp());
  },
  'descent, falling rate'(side) {
    const [a, b, x] = inputsOf([side, side], [side], [side]);
    const gradient = lf.grad((point) => a.matmul(point).sub(b).square().mean());
    return (step) => {
      x.subAssign(gradient(x).mul(1 / (10 + step)));
      lf.evaluate(x);
    };
  },
  'particles under jit'(side) {
    const [place, speed] = inputsOf([side * side], [side * side]);
    return lf.jit((step) => {
      speed.subAssign(place.sin().div(step));
      place.addAssign(speed.mul(0.01));
    });
  },
};

function heapBytes() {
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

function watch(step, steps) {
  let { compiles } = lf.stats();
  let lastCompile = 0;
  const half = (first) => {
    let deviceBytes = 0;
    for (let i = first; i < first + steps / 2; i++) {
      step(i);
      const now = lf.stats();
      deviceBytes = Math.max(deviceBytes, now.liveBytes);
      if (now.compiles > compiles) [compiles, lastCompile] = [now.compiles, i];
    }
    return { deviceBytes, heapBytes: heapBytes() };
  };
  return { early: half(1), late: half(1 + steps / 2), lastCompile };
}

export const loop = {
  claim: 'A long loop has flat memory, and compiles nothing after its first steps',
  columns: ['steps', 'last compile', 'device, MB', 'then', 'JS heap, MB', 'then'],
  async *rows({ workloads, tiny }) {
    const [steps, side] = tiny ? [20, 16] : [10_000, 256];
    for (const [name, start] of Object.entries(loops)) {
      const { early, late, lastCompile } = watch(start(side, workloads), steps);
      await lf.synchronize();
      const sizes = [early.deviceBytes, late.deviceBytes, early.heapBytes, late.heapBytes];
      yield {
        name,
        cells: [steps, lastCompile, ...sizes.map(megabytes)],
        met: isFlat(early, late) && lastCompile <= firstSteps,
      };
    }
  },
};
