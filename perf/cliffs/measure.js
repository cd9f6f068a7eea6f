// One case at one size: linfuse in this process, then the peer in its own.
import * as lf from 'linfuse';
import { hashedBits } from '../contestants/linfuse.js';
import { samplePositions } from '../digest.js';
import { sizeOf } from '../inputs.js';

export const wallClock = () => performance.now() / 1e3;

function cpuClock() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

/** The quickest of some batches, each long enough for the clock. */
export async function leastSeconds(batch, clock, seconds) {
  let least = Infinity;
  for (let spent = 0, calls = 1; spent < seconds;) {
    const start = clock();
    await batch(calls);
    const elapsed = clock() - start;
    if (elapsed < seconds / 10) calls *= 4;
    else [least, spent] = [Math.min(least, elapsed / calls), spent + elapsed];
  }
  return least;
}

function makeInput({ shape, dtype, low, span }, number) {
  const bits = hashedBits(sizeOf(shape), number).astype(dtype === 'float64' ? dtype : 'float32');
  const values = bits.mul(span / 2 ** 24).add(low);
  const input = (dtype === 'bool' ? values.gt(0) : values.astype(dtype)).reshape(shape);
  lf.evaluate(input);
  return input;
}

async function measureOurs(expression, specs, { cpuTime, seconds }) {
  const inputs = specs.map(makeInput);
  try {
    const result = expression(...inputs, lf);
    lf.evaluate(result);
    const { size } = result;
    const positions = samplePositions(size);
    const samples = await result
      .flatten()
      .take(lf.tensor(Int32Array.from(positions)))
      .toHost();
    const digest = { size, samples: Array.from(samples.data(), Number) };
    result.dispose();
    const batch = (calls) => {
      for (let i = 0; i < calls; i++) lf.scope(() => void lf.evaluate(expression(...inputs, lf)));
      return lf.synchronize();
    };
    return { ...digest, seconds: await leastSeconds(batch, cpuTime ? cpuClock : wallClock, seconds) };
  } finally {
    for (const input of inputs) input.dispose();
  }
}

/** Loose, since NumPy adds float32 one value after another along most axes. It shows that both did the same work. */
function agree(ours, theirs) {
  const largest = Math.max(...theirs.samples.map(Math.abs));
  return (
    ours.size === theirs.size && ours.samples.every((value, i) => Math.abs(value - theirs.samples[i]) <= 0.01 * largest)
  );
}

export async function measure({ inputs, linfuse, python }, size, peer, settings) {
  const specs = inputs.map((input) => input(size));
  const ours = await measureOurs(linfuse, specs, settings);
  const expression = python[settings.library];
  const theirs = await peer.ask({ ...settings, expression, inputs: specs });
  return {
    shape: specs[0].shape,
    values: Math.max(...specs.map(({ shape }) => sizeOf(shape))),
    seconds: ours.seconds,
    peerSeconds: theirs.seconds,
    agrees: agree(ours, theirs),
  };
}
