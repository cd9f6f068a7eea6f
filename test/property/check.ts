// One seed's program on the current device, against the reference interpreter.
import type { BackendName } from '../../src/database/identity.ts';
import { stats } from '../../src/index.ts';
import { type Style, generate } from './generate.ts';
import { faultOf, print } from './program.ts';
import { shrink } from './shrink.ts';

/** The only programs of which a back end may leave some work to the CPU. */
const leftToCpu: Partial<Record<BackendName, RegExp>> = {
  webgl: /float64|\.at\((t|lf)|sort\(|topK|median|quantile|scatterAdd|bincount|lf\.grad/,
  webgpu: /float64/,
};

/** What is wrong, with the shortest program found that shows it. */
export async function checkSeed(seed: number, style: Style, backend: BackendName): Promise<string | undefined> {
  /** The second run meets the plans that the first one cached. */
  const trial: typeof faultOf = async (program, states) => {
    const before = stats().fallbacks;
    const fault = (await faultOf(program, states)) ?? (await faultOf(program, states));
    const fellBack = stats().fallbacks > before && !leftToCpu[backend]?.test(print(program, backend));
    return fault ?? (fellBack ? 'work fell back to the CPU' : undefined);
  };
  const { program, states } = generate(seed, style);
  const fault = await trial(program, states);
  if (!fault) return undefined;
  const smallest = await shrink({ program, states, fault }, trial);
  return `${smallest.fault}\n${print(smallest.program, backend)}`;
}
