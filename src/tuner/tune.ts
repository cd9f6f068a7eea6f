// The tuner's entry: its options, the division of its time, and what is done with the rows that it finds.
import { adaptersOf, deviceOf } from '../backends/catalogue.ts';
import { type DeviceChoice, currentDevice, deviceNamed, pinOpening } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import type { FloatType } from '../core/dtype.ts';
import { LinfuseError, describeValue, messageOf } from '../core/errors.ts';
import { checkChoice, checkOptions, checkSignal } from '../core/options.ts';
import { inNode } from '../core/platform.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { identify } from '../database/architectures.ts';
import { backendNames } from '../database/identity.ts';
import { currentUserRows, setUserRows } from '../database/lookup.ts';
import { type DatabaseRow, type SizeClass, sameCase, sizeClasses } from '../database/row.ts';
import { saveTunedRow } from '../database/tuned-file.ts';
import { type Case, type TunedTemplate, casesOf, tunedTemplates, weightOf } from './case.ts';
import { Clock } from './clock.ts';
import type { TuneReport, TunedCase } from './report.ts';
import { launchCost, skipped, tuneCase } from './tune-case.ts';

/** Where the tuner stands. */
export interface TuneProgress extends Case {
  /** From 0 to 1. */
  readonly fraction: number;
  /** The candidates of this case so far, and the gain of the best. */
  readonly tried: number;
  readonly speedup: number;
  /** Present in the last call for each case. */
  readonly result?: TunedCase;
}

/** The options of `tune`. */
export interface TuneOptions {
  /** By default the current device. It need not be pinned. */
  device?: DeviceChoice;
  /** Each by default all that the device has. */
  templates?: readonly TunedTemplate[];
  dtypes?: readonly FloatType[];
  sizes?: readonly SizeClass[];
  /** The time for everything, by default 60. It ends sooner if nothing is left to try. */
  seconds?: number;
  /** Whether new rows go to the user's file as well as to this process. By default they do, in Node. */
  save?: boolean;
  /** Makes `tune` reject with the signal's reason. The rows of finished cases stay. */
  signal?: AbortSignal;
  onProgress?: (progress: TuneProgress) => void;
}

let running = false;

function checkList<Choice>(field: string, given: readonly Choice[] | undefined, choices: readonly Choice[]): Choice[] {
  if (given !== undefined && !(Array.isArray(given) && given.length > 0)) {
    throw new LinfuseError(`tune: ${field} is a list of some of ${choices.join(', ')}, not ${describeValue(given)}`);
  }
  return [...new Set(given ?? choices)].map((one) => checkChoice('tune', `each of ${field}`, one, choices));
}

function checked(options: TuneOptions | undefined): TuneOptions & Required<Omit<TuneOptions, 'device' | 'signal'>> {
  const known = ['device', 'templates', 'dtypes', 'sizes', 'seconds', 'save', 'signal', 'onProgress'] as const;
  const given = checkOptions('tune', options, known);
  const { seconds = 60, save = inNode, signal, onProgress = () => undefined } = given;
  const demand = (holds: boolean, field: keyof TuneOptions, kind: string): void => {
    if (!holds) throw new LinfuseError(`tune: ${field} is ${kind}, not ${describeValue(given[field])}`);
  };
  demand(Number.isFinite(seconds) && seconds > 0, 'seconds', 'a positive number');
  demand(typeof save === 'boolean', 'save', 'true or false');
  checkSignal('tune', signal);
  demand(typeof onProgress === 'function', 'onProgress', 'a function');
  const templates = checkList('templates', given.templates, tunedTemplates);
  const dtypes = checkList<FloatType>('dtypes', given.dtypes, ['float32', 'float64']);
  const sizes = checkList('sizes', given.sizes, sizeClasses);
  return { ...given, templates, dtypes, sizes, seconds, save, onProgress };
}

/** Opens a device, waiting for it if need be, and does not pin it. */
async function openDevice(choice: DeviceChoice | undefined): Promise<Device> {
  await pinOpening();
  const chosen = choice ?? currentDevice();
  const [name, place = 0] = String(typeof chosen === 'object' ? chosen.id : chosen).split(':');
  const backend = backendNames.find((known) => known === name);
  const adapters = backend && (await adaptersOf(backend));
  const adapter = Array.isArray(adapters) ? adapters[Number(place)] : undefined;
  if (adapter) await deviceOf(adapter);
  return deviceNamed('tune', chosen);
}

/**
 * Searches for faster parameters of the generated kernels on a device. A row that clearly beats the one in use takes its
 * place, in this process and in the user's file. Other work on the machine blurs the timings.
 */
export async function tune(options?: TuneOptions): Promise<TuneReport> {
  refuseSurplus('tune', arguments, 1);
  const settings = checked(options);
  if (running) throw new LinfuseError('tune: another call is still running: await it first');
  running = true;
  try {
    return await tuneCases(settings);
  } finally {
    running = false;
  }
}

async function tuneCases(settings: ReturnType<typeof checked>): Promise<TuneReport> {
  const { templates, dtypes, sizes, seconds, save, signal, onProgress } = settings;
  const clock = new Clock(signal);
  await clock.pause();
  const device = await openDevice(settings.device);
  const subjects = casesOf(device, templates, dtypes, sizes);
  const budget = seconds * 1000;
  const perLaunch = subjects.length > 0 ? await launchCost({ device, clock }) : 0;
  const cases: TunedCase[] = [];
  let saving: Pick<TuneReport, 'file' | 'notSaved'> = {};

  const keep = async (row: DatabaseRow): Promise<void> => {
    setUserRows([row, ...currentUserRows().filter((other) => !(other.measuredOn && sameCase(row, other)))]);
    try {
      if (save) saving = { ...saving, file: await saveTunedRow(row) };
    } catch (thrown) {
      saving = { ...saving, notSaved: `the rows could not be saved: ${messageOf(thrown)}` };
    }
  };

  for (const [i, subject] of subjects.entries()) {
    const left = budget - clock.now;
    const share = (left * weightOf(subject)) / subjects.slice(i).reduce((sum, other) => sum + weightOf(other), 0);
    // Rather than starve every case, the last ones are left out.
    const least = Math.max(1000, 12 * clock.compileCost);
    const deadline = clock.now + Math.min(left, Math.max(share, least));
    const report = (tried: number, speedup: number, result?: TunedCase): void => {
      const fraction = Math.min(1, Math.max(clock.now / budget, cases.length / subjects.length));
      onProgress({ ...subject, fraction, tried, speedup, ...(result && { result }) });
    };
    const hints = cases.flatMap(({ template, dtype, outcome, row }) =>
      row && outcome === 'improved' && template === subject.template && dtype === subject.dtype ? [row.parameters] : [],
    );
    const result =
      left < (i === 0 ? 0 : least / 2)
        ? skipped(subject)
        : await tuneCase({ subject, device, clock, deadline, onTrial: report }, budget, perLaunch, hints);
    if (result.row && result.outcome === 'improved')
      await keep({ ...result.row, parameters: { ...result.row.parameters } });
    cases.push(result);
    report(result.tried, result.speedup, result);
  }
  return { device: identify(device.description), cases, ...saving, seconds: clock.now / 1000 };
}
