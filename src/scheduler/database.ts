// The user's view of the parameter database. It lives here because only the templates can judge a row.
import { type DeviceChoice, currentDevice, deviceNamed } from '../backends/choice.ts';
import type { DeviceLimits } from '../backends/device.ts';
import { type DType, checkDType, dtypes } from '../core/dtype.ts';
import { LinfuseError } from '../core/errors.ts';
import { checkChoice, checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import type { BackendName } from '../database/identity.ts';
import { currentUserRows, setUserRows } from '../database/lookup.ts';
import {
  type DatabaseRow,
  type ParametersOf,
  type SizeClass,
  type TemplateName,
  checkRow,
  checkTemplate,
  sizeClasses,
} from '../database/row.ts';
import { objectionTo, tuningFor } from './templates/parameters.ts';

/** The case that `database.lookup` finds parameters for. */
export interface LookupOptions {
  readonly template: TemplateName;
  /** By default `float32`. */
  readonly dtype?: DType;
  /** By default the current device. */
  readonly device?: DeviceChoice;
  /** By default `large`. */
  readonly size?: SizeClass;
}

/** What no device of a back end exceeds. */
const fixedLimits: Readonly<Record<BackendName, Pick<DeviceLimits, 'model' | 'maxGroupSize' | 'localBytes'>>> = {
  cpu: { model: 'scatter', maxGroupSize: 1, localBytes: 0 },
  webgl: { model: 'map', maxGroupSize: 1, localBytes: 0 },
  cuda: { model: 'group', maxGroupSize: 1024, localBytes: 48 * 1024 },
  opencl: { model: 'group', maxGroupSize: 1024, localBytes: Infinity },
  webgpu: { model: 'group', maxGroupSize: 1024, localBytes: Infinity },
};

const unlimited: Omit<DeviceLimits, keyof (typeof fixedLimits)[BackendName]> = {
  dtypes,
  maxBuffers: Infinity,
  maxWrittenBuffers: Infinity,
  maxScalars: Infinity,
  maxIterations: Infinity,
  maxBufferBytes: Infinity,
  memoryBytes: Infinity,
};

/** Why a row suits no device that it is for, if that is so. */
export function objectionToRow({ template, parameters, dtype, backend }: DatabaseRow): string | undefined {
  const limits = backend && { ...unlimited, ...fixedLimits[backend] };
  const objection = objectionTo(template, parameters as ParametersOf<TemplateName>, dtype ?? 'float32', limits);
  return objection && `${template}${backend ? ` on ${backend}` : ''}: ${objection}`;
}

/** The parameters of generated kernels, for each template, device, type and size. */
export const database = {
  /** The parameters that the scheduler would use, and the row that they come from. */
  lookup(options: LookupOptions): { parameters: Record<string, number>; from: string } {
    const operation = 'database.lookup';
    refuseSurplus(operation, arguments, 1);
    const given = checkOptions(operation, options, ['template', 'dtype', 'device', 'size']);
    const { parameters, from } = tuningFor(
      checkTemplate(operation, given.template),
      deviceNamed(operation, given.device ?? currentDevice()),
      checkDType(operation, given.dtype ?? 'float32'),
      checkChoice(operation, 'size', given.size ?? 'large', sizeClasses),
    );
    return { parameters: { ...parameters }, from };
  },

  /**
   * Adds a row ahead of all others, for this process. On a device whose limits it breaks, it gives way to the next row.
   * Returns a function that takes it away again.
   */
  add(given: DatabaseRow): () => void {
    refuseSurplus('database.add', arguments, 1);
    const row = checkRow('database.add', given);
    const objection = objectionToRow(row);
    if (objection) throw new LinfuseError(`database.add: ${objection}`);
    setUserRows([row, ...currentUserRows()]);
    return () => setUserRows(currentUserRows().filter((other) => other !== row));
  },
};
