import { type DType, checkDType } from '../core/dtype.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkChoice, checkOptions } from '../core/options.ts';
import { type BackendName, backendNames } from './identity.ts';

const sweeping = ['vectorWidth', 'groupSize', 'itemsPerThread'] as const;
const reducing = [...sweeping, 'unroll', 'threads'] as const;

/** The parameters of each template. */
export const parameterNames = {
  elementwise: sweeping,
  reduce: reducing,
  columns: reducing,
  rows: reducing,
  transpose: ['tile', 'groupSize'],
  matmul: [
    'tileRows',
    'tileColumns',
    'depth',
    'rowsPerThread',
    'columnsPerThread',
    'vectorWidth',
    'localMemory',
    'prefetch',
    'threads',
  ],
  sparse: reducing,
  placement: ['minimumWork', 'workPerByte', 'libraryWork', 'librarySide'],
} as const;

/** A kind of kernel, with parameters of its own. `placement` holds the threshold between the CPU and a GPU. */
export type TemplateName = keyof typeof parameterNames;

export type ParametersOf<Template extends TemplateName> = {
  [Name in TemplateName]: Readonly<Record<(typeof parameterNames)[Name][number], number>>;
}[Template];

export const sizeClasses = ['small', 'medium', 'large'] as const;

/** Under 2^16 elements, under 2^22, or more. For `matmul`, under 2^22 multiplications, under 2^31, or more. */
export type SizeClass = (typeof sizeClasses)[number];

/** The least size of each class. */
export function classStarts(template: TemplateName): Record<SizeClass, number> {
  return template === 'matmul'
    ? { small: 0, medium: 2 ** 22, large: 2 ** 31 }
    : { small: 0, medium: 2 ** 16, large: 2 ** 22 };
}

export function sizeClassOf(template: TemplateName, size: number): SizeClass {
  const { medium, large } = classStarts(template);
  if (size < medium) return 'small';
  return size < large ? 'medium' : 'large';
}

/** Parameters for a template, and the cases they are for. A field that is left out matches every case. */
export interface DatabaseRow {
  readonly template: TemplateName;
  readonly backend?: BackendName;
  /** A device's name, as `devices()` gives it. */
  readonly device?: string;
  readonly architecture?: string;
  readonly vendor?: string;
  readonly type?: 'gpu' | 'cpu';
  readonly dtype?: DType;
  readonly size?: SizeClass;
  readonly parameters: Readonly<Record<string, number>>;
  /** The hardware on which the tuner measured this row. A row without it is a default. */
  readonly measuredOn?: string;
}

/** Whether two rows are for exactly the same cases, so that one replaces the other. */
export function sameCase(a: DatabaseRow, b: DatabaseRow): boolean {
  const fields = ['template', 'backend', 'device', 'architecture', 'vendor', 'type', 'dtype', 'size'] as const;
  return fields.every((field) => a[field] === b[field]);
}

export function checkTemplate(operation: string, given: unknown): TemplateName {
  return checkChoice(operation, 'template', given, Object.keys(parameterNames) as TemplateName[]);
}

/** A private copy of a row whose fields are all well formed. Whether its values suit a device is the template's to say. */
export function checkRow(operation: string, given: DatabaseRow): DatabaseRow {
  const texts = ['device', 'architecture', 'vendor', 'measuredOn'] as const;
  const row = checkOptions(operation, given, ['template', 'backend', 'type', 'dtype', 'size', 'parameters', ...texts]);
  const template = checkTemplate(operation, row.template);
  if (row.backend !== undefined) checkChoice(operation, 'backend', row.backend, backendNames);
  if (row.type !== undefined) checkChoice(operation, 'type', row.type, ['gpu', 'cpu']);
  if (row.size !== undefined) checkChoice(operation, 'size', row.size, sizeClasses);
  if (row.dtype !== undefined) checkDType(operation, row.dtype);
  for (const field of texts) {
    if (row[field] !== undefined && typeof row[field] !== 'string') {
      throw new LinfuseError(`${operation}: ${field} is text, not ${describeValue(row[field])}`);
    }
  }
  const named = checkOptions(`${operation}: parameters of ${template}`, row.parameters, parameterNames[template]);
  const parameters: Record<string, number> = {};
  for (const name of parameterNames[template]) {
    const value = named[name];
    if (value === undefined || !Number.isSafeInteger(value) || value < 0) {
      throw new LinfuseError(`${operation}: ${template} needs ${name}, a whole number, not ${describeValue(value)}`);
    }
    parameters[name] = value;
  }
  return { ...row, template, parameters };
}
