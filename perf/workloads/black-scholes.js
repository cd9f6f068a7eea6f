// The price of a European call from spot, strike and time.
import { input } from '../inputs.js';
import { bestPeer, memoryBoundOnGpu, target } from '../targets.js';

const rate = 0.02;
const volatility = 0.3;
const drift = rate + volatility ** 2 / 2;

function fluent(spot, strike, time) {
  const normal = (x) => x.mul(Math.SQRT1_2).erf().add(1).mul(0.5);
  const spread = time.sqrt().mul(volatility);
  const d1 = spot.div(strike).log().add(time.mul(drift)).div(spread);
  const discounted = strike.mul(time.mul(-rate).exp());
  return spot.mul(normal(d1)).sub(discounted.mul(normal(d1.sub(spread))));
}

/** The same, for a library of functions. `keep` marks a value that is used again later. */
function withOperators({ add, sub, mul, div, log, sqrt, exp, erf }, keep = (x) => x) {
  const normal = (x) => mul(add(erf(mul(x, Math.SQRT1_2)), 1), 0.5);
  return (spot, strike, time) => {
    const spread = mul(sqrt(keep(time)), volatility);
    const d1 = div(add(log(div(keep(spot), keep(strike))), mul(keep(time), drift)), keep(spread));
    const discounted = mul(strike, exp(mul(time, -rate)));
    return sub(mul(spot, normal(keep(d1))), mul(discounted, normal(sub(d1, spread))));
  };
}

/** Abramowitz and Stegun 7.1.26, good to 1.5e-7. Neither JavaScript nor gpu.js has one. */
function errorFunction(x) {
  const t = 1 / (1 + 0.3275911 * Math.abs(x));
  const series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
  return Math.sign(x) * (1 - series * Math.exp(-x * x));
}

function price(spot, strike, time, growth, interest, deviation) {
  const spread = deviation * Math.sqrt(time);
  const d1 = (Math.log(spot / strike) + growth * time) / spread;
  const discounted = strike * Math.exp(-interest * time);
  const inTheMoney = 1 + errorFunction((d1 - spread) * Math.SQRT1_2);
  return 0.5 * (spot * (1 + errorFunction(d1 * Math.SQRT1_2)) - discounted * inTheMoney);
}

const at = (name) => `${name}[this.thread.y][this.thread.x]`;

/** A gpu.js kernel owns its result, so each use of an operator gets a kernel, which later calls find by their order. */
function kernelAnOperator(kernel, output) {
  const kernels = [];
  let next = 0;
  const apply = (body, ...operands) => {
    const make = () => {
      const terms = operands.map((operand, i) => (typeof operand === 'number' ? `x${i}` : at(`x${i}`)));
      const source = `function (${operands.map((_, i) => `x${i}`)}) { return ${body(...terms)}; }`;
      return kernel(source, output, { functions: [errorFunction] });
    };
    return (kernels[next++] ??= make())(...operands);
  };
  const binary = (symbol) => (x, y) => apply((a, b) => `${a} ${symbol} ${b}`, x, y);
  const unary = (name) => (x) => apply((a) => `${name}(${a})`, x);
  const [add, sub, mul, div] = ['+', '-', '*', '/'].map(binary);
  const [log, sqrt, exp, erf] = ['Math.log', 'Math.sqrt', 'Math.exp', 'errorFunction'].map(unary);
  const expression = withOperators({ add, sub, mul, div, log, sqrt, exp, erf });
  return (...inputs) => {
    next = 0;
    return expression(...inputs);
  };
}

const python = (erf) => `
    erf = ${erf}

    def normal(x):
        return (erf(x * ${Math.SQRT1_2}) + 1) * 0.5

    def run(spot, strike, time):
        spread = xp.sqrt(time) * ${volatility}
        d1 = (xp.log(spot / strike) + time * ${drift}) / spread
        return spot * normal(d1) - strike * xp.exp(time * ${-rate}) * normal(d1 - spread)`;

const expression = {
  inputs: (size) => [input([size], 80, 64), input([size], 80, 64), input([size], 0.25, 2)],
  numpy: python('scipy("special").erf'),
  torch: python('xp.erf'),
  mathjs(math) {
    const each = (scalar) => (x) => math.map(x, (value) => scalar(value));
    const [log, sqrt, exp, erf] = [Math.log, Math.sqrt, Math.exp, math.erf].map(each);
    return withOperators({
      add: math.add,
      sub: math.subtract,
      mul: math.dotMultiply,
      div: math.dotDivide,
      log,
      sqrt,
      exp,
      erf,
    });
  },
  linfuse: () => fluent,
  tfjs: (tf) => withOperators(tf),
  jax({ jit, numpy, scipySpecial }) {
    const { subtract: sub, multiply: mul, divide: div } = numpy;
    return jit(withOperators({ ...numpy, sub, mul, div, erf: scipySpecial.erf }, (x) => x.ref));
  },
  loop(result, spot, strike, time) {
    for (let i = 0; i < result.length; i++) result[i] = price(spot[i], strike[i], time[i], drift, rate, volatility);
  },
};

export const blackScholes = {
  ...expression,
  name: 'black-scholes',
  sizes: { gpu: 2 ** 26, cpu: 2 ** 22, tiny: 2 ** 12 },
  streams: true,
  groups: ['fused'],
  targets: [...memoryBoundOnGpu, ...target('cpu', 8, bestPeer), ...target('webgl', 10, 'gpu.js-unfused')],
  gpujsUnfused: kernelAnOperator,
  gpujs: (kernel, output) =>
    kernel(
      `function (a, b, c) { return price(${['a', 'b', 'c'].map(at)}, ${drift}, ${rate}, ${volatility}); }`,
      output,
      {
        functions: [errorFunction, price],
      },
    ),
};

export const blackScholesSmall = {
  ...expression,
  name: 'black-scholes-small',
  sizes: { gpu: 1024, cpu: 1024, tiny: 1024 },
  small: true,
  targets: target('cuda', 2, 'torch'),
};

export const blackScholesJit = {
  ...blackScholesSmall,
  name: 'black-scholes-jit',
  peers: ['loop', 'torch-compile', 'jax-js', 'jax-js-webgpu'],
  targets: target('cuda', 4, 'torch-compile'),
  linfuse: (lf) => lf.jit(fluent),
};
