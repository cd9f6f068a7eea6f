import { type DType, bytesPerElement, computeTypeOf, isDouble, isSingle } from '../core/dtype.ts';
import { DeviceError } from '../core/errors.ts';
import { type DeviceIdentity, identify, modelName, neighbouringArchitectures } from './architectures.ts';
import * as tables from './built-in.ts';
import type { DeviceDescription } from './identity.ts';
import type { DatabaseRow, ParametersOf, SizeClass, TemplateName } from './row.ts';
import { smallGroupRows } from './small-groups.ts';
import { readTunedRows } from './tuned-file.ts';

interface Query<Template extends TemplateName> {
  readonly template: Template;
  readonly device: DeviceDescription;
  readonly dtype: DType;
  readonly size: SizeClass;
  /** Asks what a device would get if nothing were known of it but its back end and type. */
  readonly generic?: boolean;
}

export interface Found<Template extends TemplateName> {
  readonly parameters: ParametersOf<Template>;
  /** Which row gave them, and whether it was measured. */
  readonly from: string;
}

interface Candidate {
  readonly row: DatabaseRow;
  readonly from: string;
}

/** Newest first. */
let userRows: readonly DatabaseRow[] = [];
/** The rows of the user's file, read at the first look-up. */
let tunedRows: readonly DatabaseRow[] | undefined;
let version = 0;
const chains = new Map<string, readonly Candidate[]>();

/** Changes whenever a look-up might. */
export function databaseVersion(): number {
  return version;
}

export function currentUserRows(): readonly DatabaseRow[] {
  return userRows;
}

export function setUserRows(rows: readonly DatabaseRow[]): void {
  userRows = rows;
  version++;
  chains.clear();
}

export function builtInRows(): DatabaseRow[] {
  return Object.values(tables).flat() as unknown as DatabaseRow[];
}

/** The type whose rows serve a type. Rows are measured for floats, and what counts is the width of a register. */
export function tunedTypeOf(dtype: DType): DType {
  if (bytesPerElement(dtype) > 4) return 'float64';
  return computeTypeOf(dtype);
}

/** Integers take the same four bytes as float32, so what was measured for it serves them too. */
function servesType({ dtype, measuredOn }: DatabaseRow, wanted: DType): boolean {
  return (dtype ?? wanted) === wanted || (isSingle(dtype as DType) && measuredOn !== undefined && !isDouble(wanted));
}

/** How far down the chain a row stands for this device, and the words for that; undefined if it is for another. */
function rank(row: DatabaseRow, device: DeviceDescription, identity: DeviceIdentity): [number, string] | undefined {
  if (row.type !== undefined && row.type !== device.type) return undefined;
  // Names such as "AMD Radeon Graphics" cover several architectures.
  const otherwiseBuilt = row.architecture && identity.architecture && row.architecture !== identity.architecture;
  if (row.device !== undefined && modelName(row.device) === identity.name && !otherwiseBuilt) {
    return [0, `device ${identity.name}`];
  }
  // A row that was measured on one device serves its relatives only if it names their architecture.
  if (row.architecture !== undefined) {
    if (row.architecture === identity.architecture) return [1, `architecture ${row.architecture}`];
    const distance = neighbouringArchitectures(identity).indexOf(row.architecture);
    return distance < 0 ? undefined : [2 + distance, `nearest architecture ${row.architecture}`];
  }
  if (row.device !== undefined) return undefined;
  if (row.vendor !== undefined) return row.vendor === identity.vendor ? [100, `vendor ${row.vendor}`] : undefined;
  return row.type === undefined ? [102, 'any device'] : [101, `type ${row.type}`];
}

function candidates({ template, device, dtype, size, generic }: Query<TemplateName>): Candidate[] {
  const identity = identify(device);
  const fits = (row: DatabaseRow): boolean =>
    row.template === template &&
    (row.backend ?? device.backend) === device.backend &&
    (row.size ?? size) === size &&
    (row.dtype === dtype || servesType(row, tunedTypeOf(dtype)));
  const ranked = (rows: readonly DatabaseRow[]): { row: DatabaseRow; place: number; words: string }[] =>
    rows.filter(fits).flatMap((row) => {
      const found = rank(row, device, identity);
      return found ? [{ row, place: found[0], words: found[1] }] : [];
    });
  const named = (row: DatabaseRow): number => [row.backend, row.dtype, row.size].filter(Boolean).length;
  const builtIn = ranked(generic ? (tables.generic as unknown as DatabaseRow[]) : builtInRows()).sort(
    (a, b) => a.place - b.place || named(b.row) - named(a.row),
  );
  const own = generic ? [] : [...userRows, ...(tunedRows ??= readTunedRows())];
  const measured = ({ measuredOn }: DatabaseRow): string | undefined => measuredOn && ` (measured on ${measuredOn})`;
  return [
    ...ranked(own).map(({ row, words }) => ({ row, from: `user's row for ${words}${measured(row) ?? ''}` })),
    ...builtIn.map(({ row, words }) => ({ row, from: `${words}${measured(row) ?? ' (default)'}` })),
    ...smallGroupRows.filter(fits).map((row) => ({ row, from: 'small groups (default)' })),
  ];
}

/**
 * The first valid parameters along the chain: the user's rows, this device's name, its architecture, the vendor's nearest
 * architecture, the vendor, the device type, any device, small groups. `objection` says why parameters do not suit, if they do not.
 */
export function lookup<Template extends TemplateName>(
  query: Query<Template>,
  objection: (parameters: ParametersOf<Template>) => string | undefined,
): Found<Template> {
  const { template, device, dtype, size } = query;
  const key = [
    template,
    device.backend,
    device.name,
    device.vendor,
    device.architecture,
    device.type,
    dtype,
    size,
    query.generic,
  ].join();
  const chain = chains.get(key) ?? candidates(query);
  chains.set(key, chain);
  let last: string | undefined;
  for (const { row, from } of chain) {
    const parameters = row.parameters as ParametersOf<Template>;
    last = objection(parameters);
    if (last === undefined) return { parameters, from };
  }
  throw new DeviceError(`no parameters of ${template} suit ${device.name}: ${last}. Give some to database.add`);
}
