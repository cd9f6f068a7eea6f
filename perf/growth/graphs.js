// The time to plan graphs of several forms, at two numbers of nodes.
import * as lf from 'linfuse';
import { wallClock } from '../cliffs/measure.js';
import { duration, rounded } from '../reports/figures.js';
import { mostGrowth } from './rules.js';

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

function repeated(count, start, next) {
  let value = start;
  for (let i = 0; i < count; i++) value = next(value, i);
  return value;
}

function treeSum(terms) {
  const half = terms.length >> 1;
  return half === 0 ? terms[0] : treeSum(terms.slice(0, half)).add(treeSum(terms.slice(half)));
}

/** From a vector and a number of operations to the results. */
const graphs = {
  chain: (x, count) => [repeated(count / 2, x, (value) => value.sin().add(x))],
  'chain of reductions': (x, count) => [repeated(count / 4, x, (value) => value.sub(value.mul(x).sum()).tanh())],
  'wide tree': (x, count) => [treeSum(times(count / 4, (i) => x.add(i).sin().abs()))],
  'wide stack': (x, count) => [lf.stack(times(count / 4, (i) => x.add(i).sin().abs()))],
  'many results': (x, count) => times(count / 4, (i) => x.add(i).sin().abs().sum()),
  'shared: diamonds': (x, count) => [repeated(count / 4, x, (value) => value.sin().mul(value.cos()).add(value))],
  'shared: two back': (x, count) => repeated(count / 2, [x, x.neg()], ([older, old]) => [old, old.sin().add(older)]),
  'shared: shifted': (x, count) => [repeated(count / 4, x, (value) => value.roll(1).add(value.flip()).sin())],
  'shared: gradient': (x, count) => [lf.grad((y) => repeated(count / 5, y, (value) => value.sin().mul(y)).sum())(x)],
};

/** Each graph gets a length of its own, so that no plan is found in the cache. */
let length = 4096;

/** Builds, simplifies, cuts, lowers and renders, but compiles nothing. In a trace, no part of a graph is flushed early. */
function planningSeconds(graph, count) {
  let seconds;
  lf.jit(() => {
    const x = lf.tensor(new Float32Array((length += 16)));
    const start = wallClock();
    lf.explain(...graph(x, count));
    seconds = wallClock() - start;
  })();
  return seconds;
}

/** The mean of several small graphs and then one large one, so that both bear their share of garbage collection. */
function compare(graph, count, repeats) {
  const total = times(repeats, () => planningSeconds(graph, count)).reduce((sum, seconds) => sum + seconds);
  return [total / repeats, planningSeconds(graph, 10 * count)];
}

const isLinear = (small, large) => large <= 10 * mostGrowth.seconds * small;

export const planning = {
  claim: 'Planning is linear in the number of nodes',
  columns: ['operations', 'time', 'ten times', 'growth'],
  *rows({ tiny }) {
    const count = tiny ? 4 : 400;
    for (const [name, graph] of Object.entries(graphs)) {
      if (!tiny) planningSeconds(graph, count);
      let [small, large] = compare(graph, count, tiny ? 1 : 10);
      // Cold code, or another program, can look like growth once.
      if (!tiny && !isLinear(small, large)) [small, large] = compare(graph, count, 10);
      const cells = [count, duration(small), duration(large), `${rounded(large / small)}×`];
      yield { name, cells, met: isLinear(small, large) };
    }
  },
};
