// One seed's program on the current device, against the reference interpreter.
import { pinnedDevice } from '../../src/backends/choice.ts';
import type { Device } from '../../src/backends/device.ts';
import type { BackendName } from '../../src/database/identity.ts';
import type { DatabaseRow } from '../../src/database/row.ts';
import { database, stats } from '../../src/index.ts';
import { randomParameters } from '../support/random-parameters.ts';
import { faultEitherWay } from '../support/registers.ts';
import { seeded } from '../support/seeded.ts';
import { type Style, generate } from './generate.ts';
import { faultOf, print } from './program.ts';
import { shrink } from './shrink.ts';

/** The only programs of which a back end may leave some work to the CPU. */
const leftToCpu: Partial<Record<BackendName, RegExp>> = {
  webgl: /\.at\((t|lf)|sort\(|topK|median|quantile|scatterAdd|bincount|lf\.grad/,
};

/** Every third seed has parameters of its own, under which small arrays reach the splits and layouts of large ones. */
function rowsFor(seed: number, backend: BackendName): DatabaseRow[] {
  const random = seeded(seed);
  const templates = seed % 3 === 0 ? (['elementwise', 'reduce', 'columns', 'rows'] as const) : [];
  return templates.map((template) => ({
    template,
    backend,
    parameters: randomParameters(template, 'float32', pinnedDevice() as Device, random),
  }));
}

/** What is wrong, with the shortest program found that shows it. */
export async function checkSeed(seed: number, style: Style, backend: BackendName): Promise<string | undefined> {
  /** The second run meets the plans that the first one cached. */
  const trial: typeof faultOf = async (program, states) => {
    const before = stats().fallbacks;
    const fault = (await faultOf(program, states)) ?? (await faultOf(program, states));
    const fellBack =
      stats().fallbacks > before &&
      (pinnedDevice() as Device).limits.dtypes.length === 15 &&
      !leftToCpu[backend]?.test(print(program, backend));
    return fault ?? (fellBack ? 'work fell back to the CPU' : undefined);
  };
  const { program, states } = generate(seed, style);
  const rows = rowsFor(seed, backend);
  const removals = rows.map((row) => database.add(row));
  try {
    return await faultEitherWay(seed, backend, async () => {
      const fault = await trial(program, states);
      if (!fault) return undefined;
      const smallest = await shrink({ program, states, fault }, trial);
      const setup = rows.map((row) => `lf.database.add(${JSON.stringify(row)});`);
      return `${smallest.fault}\n${print(smallest.program, backend, setup)}`;
    });
  } finally {
    for (const remove of removals) remove();
  }
}
