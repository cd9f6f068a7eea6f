// The tuner runs real kernels here against a simulated clock, so that no verdict depends on the machine's speed.
import * as fs from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cpuDevice, pinnedDevice } from '../../src/backends/choice.ts';
import { currentUserRows, setUserRows } from '../../src/database/lookup.ts';
import * as lf from '../support/float32.ts';
import { Bench } from '../../src/tuner/bench.ts';
import { withTunedFile } from '../database/configuration.ts';
import { seeded } from '../support/seeded.ts';

interface Simulation {
  /** The milliseconds of a transpose with this tile. `first` tells the first workload from the skinny one. */
  cost(tile: number, first: boolean): number;
  /** What goes wrong with a tile's launches. */
  fault?(tile: number): 'throws' | 'writes nothing' | undefined;
}

const options = {
  device: 'cpu',
  templates: ['transpose'],
  dtypes: ['float32'],
  sizes: ['small'],
  seconds: 30,
} as const;
const tileInUse = (dtype: lf.DType = 'float32'): number =>
  lf.database.lookup({ template: 'transpose', device: 'cpu', size: 'small', dtype }).parameters.tile;
const fastestAt = (best: number) => (tile: number) => 5 + Math.abs(Math.log2(tile / best));

/** Starts from a tile of 32. Time passes only in launches, with a tenth of them stalled. */
function simulated({ cost, fault }: Simulation, work: (path: string) => Promise<void>): Promise<void> {
  const device = cpuDevice();
  const [rows, { launch }, { check, time }] = [currentUserRows(), device, Bench.prototype];
  const random = seeded(5);
  let now = 0;
  let current: { tile?: number; first: boolean } = { first: true };
  const watching = <Result>(method: typeof check | typeof time) =>
    function (this: Bench, plan: Parameters<typeof check>[0]) {
      const { tile } = plan.steps[0].launches[0].tuning.parameters as { tile?: number };
      current = { tile, first: this.workload.shapes[0][1] % 64 === 0 };
      return method.call(this, plan) as Promise<Result>;
    };
  return withTunedFile(async (path) => {
    lf.database.add({ template: 'transpose', parameters: { tile: 32, groupSize: 1 } });
    performance.now = () => now;
    Object.assign(Bench.prototype, { check: watching(check), time: watching(time) });
    device.launch = (...args) => {
      const { tile, first } = current;
      now += (tile ? cost(tile, first) : 0.5) * (random() < 0.1 ? 2 : 1 + random() / 100);
      const trouble = tile && fault?.(tile);
      if (trouble === 'throws') throw new lf.DeviceError('out of resources');
      if (!trouble) launch.apply(device, args);
    };
    try {
      await work(path);
    } finally {
      Reflect.deleteProperty(performance, 'now');
      Reflect.deleteProperty(device, 'launch');
      Object.assign(Bench.prototype, { check, time });
      setUserRows(rows);
    }
  });
}

test('it finds the fastest parameters through noise, uses and saves them, and leaves all else as it was', () =>
  simulated({ cost: fastestAt(8) }, async (path) => {
    const state = () => [pinnedDevice()?.description.backend, lf.configure()];
    const [before, rows, { liveBytes }] = [state(), currentUserRows(), lf.stats()];
    const progress: lf.TuneProgress[] = [];
    const onProgress = (step: lf.TuneProgress): void => {
      progress.push(step);
      assert.equal(state(), before);
      if (!step.result) assert.is(currentUserRows(), rows);
    };
    const { cases, file } = await lf.tune({ ...options, onProgress });
    const [{ outcome, row, speedup }] = cases;
    assert.equal([outcome, row?.parameters, file], ['improved', { tile: 8, groupSize: 1 }, path]);
    assert.ok(Math.abs(speedup - 7 / 5) < 0.03);
    assert.equal([tileInUse(), tileInUse('int32'), tileInUse('float64')], [8, 8, 32]);
    assert.equal(JSON.parse(fs.readFileSync(path, 'utf8')).rows, [row]);
    assert.equal([state(), currentUserRows()], [before, [row, ...rows]]);
    assert.ok(lf.stats().liveBytes <= liveBytes);
    assert.ok(progress.length > 2 && progress.every(({ fraction }, i) => fraction >= (progress[i - 1]?.fraction ?? 0)));
    assert.equal([progress.at(-1)?.result, progress.at(-1)?.fraction], [cases[0], 1]);
  }));

const unworthy: Record<string, Simulation['cost']> = {
  'a gain within the noise': (tile) => (tile === 32 ? 5 : 4.95),
  'a gain on one shape that loses badly on another': (tile, first) => (tile === 32 ? 10 : first ? 5 : 14),
};
for (const [name, cost] of Object.entries(unworthy)) {
  test(`${name} is not kept`, () =>
    simulated({ cost }, async (path) => {
      const [{ outcome, tried }] = (await lf.tune(options)).cases;
      assert.equal([outcome, tried > 0, tileInUse(), fs.existsSync(path)], ['confirmed', true, 32, false]);
    }));
}

for (const [trouble, reason] of [
  ['throws', /out of resources/],
  ['writes nothing', /wrong result/],
] as const) {
  test(`a fast candidate that ${trouble} is rejected, and the search goes on`, () =>
    simulated(
      { cost: (tile) => ({ 64: 1, 16: 5 })[tile] ?? 8, fault: (tile) => (tile === 64 ? trouble : undefined) },
      async () => {
        const [{ rejected }] = (await lf.tune({ ...options, save: false })).cases;
        assert.equal([tileInUse(), rejected.map(({ parameters }) => parameters.tile)], [16, [64]]);
        assert.match(rejected[0].reason, reason);
      },
    ));
}

test("no row comes of a kernel that the host's overhead hides", () =>
  simulated({ cost: (tile) => (tile === 32 ? 0.7 : 0.5) }, async () => {
    const [{ outcome, reason, row }] = (await lf.tune(options)).cases;
    assert.equal([outcome, reason, row], ['skipped', 'the cost of launching hides its kernels', undefined]);
  }));

test('it keeps to its time, and takes the weightiest case first', () =>
  simulated({ cost: fastestAt(1) }, async () => {
    const report = await lf.tune({ ...options, dtypes: ['float64', 'float32'], seconds: 0.9 });
    assert.ok(report.seconds <= 0.95, `it took ${report.seconds} s`);
    const outcomes = report.cases.map(({ dtype, outcome }) => `${dtype} ${outcome}`);
    assert.equal(outcomes, ['float32 improved', 'float64 skipped']);
  }));

test('a timer can abort it, and it works afterwards', () =>
  simulated({ cost: fastestAt(8) }, async (path) => {
    const controller = new AbortController();
    const reason = new Error('enough');
    const onProgress = () => void setTimeout(() => controller.abort(reason));
    const tuning = lf.tune({ ...options, signal: controller.signal, onProgress }).catch((thrown) => thrown);
    assert.match(await lf.tune(options).catch(String), /another call is still running/);
    assert.is(await tuning, reason);
    assert.equal([tileInUse(), fs.existsSync(path)], [32, false]);
    await lf.tune({ ...options, save: false });
    assert.equal([tileInUse(), fs.existsSync(path)], [8, false]);
  }));

test('with a damaged file it says that it could not save, and still uses the row', () =>
  simulated({ cost: fastestAt(8) }, async (path) => {
    tileInUse();
    fs.writeFileSync(path, '{');
    const { file, notSaved } = await lf.tune(options);
    assert.match(notSaved as string, /could not be saved: .*is damaged/);
    assert.equal([file, fs.readFileSync(path, 'utf8'), tileInUse()], [undefined, '{', 8]);
  }));

test('bad options are refused with the cause', async () => {
  const refusals: [object, RegExp][] = [
    [{ templates: ['placement'] }, /each of templates is one of .*, not "placement"/],
    [{ templates: 'matmul' }, /templates is a list/],
    [{ dtypes: ['int32'] }, /float32, float64, not "int32"/],
    [{ sizes: [] }, /sizes is a list/],
    [{ seconds: NaN }, /seconds is a positive number/],
    [{ signal: true }, /signal is an AbortSignal/],
    [{ onProgress: 1 }, /onProgress is a function/],
    [{ save: 'no' }, /save is true or false/],
    [{ minutes: 1 }, /no option "minutes"/],
    [{ device: 'metal' }, /DeviceError: tune: no device could be opened/],
  ];
  for (const [given, cause] of refusals) assert.match(await lf.tune(given).then(() => 'it ran', String), cause);
});

test.run();
