// The first call of an expression that nobody has compiled, on a device that is open and has compiled another.
import { input } from '../inputs.js';
import { target } from '../targets.js';

const functions = ['sin', 'cos', 'tanh', 'abs'];

/** Gives a new chain of six functions at each call: the digits of a counter. */
function chains({ serial }) {
  let counter = serial * 16;
  return () => {
    const number = counter++;
    return Array.from({ length: 6 }, (_, digit) => functions[(number >> (2 * digit)) & 3]);
  };
}

export const firstCall = {
  name: 'first-call',
  sizes: { gpu: 2 ** 20, cpu: 2 ** 16, tiny: 2 ** 12 },
  inputs: (size) => [input([size]), input([size])],
  cold: true,
  peers: ['torch-compile', 'jax-js', 'jax-js-webgpu'],
  targets: target('cuda', 3, 'torch-compile'),

  // Each chain is new code, as torch.compile limits the variants of one function.
  torch: `
    import itertools

    def prepare(task, *_inputs):
        counter = itertools.count(task["serial"] * 16)

        def run(a, b):
            number = next(counter)
            names = [${JSON.stringify(functions)}[(number >> (2 * digit)) & 3] for digit in range(6)]
            chain = eval("lambda a, b: a" + "".join(f".{name}().add(b)" for name in names), globals())
            return xp.compile(chain, dynamic=False, fullgraph=True)(a, b)

        return run`,

  linfuse(_, task) {
    const nextChain = chains(task);
    return (a, b) => nextChain().reduce((x, name) => x[name]().add(b), a);
  },

  jax({ jit, numpy }, task) {
    const nextChain = chains(task);
    return (...inputs) =>
      jit((a, b) => {
        const result = nextChain().reduce((x, name) => numpy[name](x).add(b.ref), a);
        b.dispose();
        return result;
      })(...inputs);
  },
};
