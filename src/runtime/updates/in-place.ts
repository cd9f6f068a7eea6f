// Small updates of large arrays, at the cost of the parts and not of the whole. All that are pending go into one plan, which
// overwrites the arrays that it makes itself. Here it is given leave to overwrite those that are stored.
import { pinnedDevice } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import { bytesPerElement } from '../../core/dtype.ts';
import { type Node, release, retain, storedNode, unsettle } from '../../expr/node.ts';
import { reshape } from '../../expr/views.ts';
import { capacityOf } from '../../scheduler/settings.ts';
import { complete, evaluateTogether, prepareEvaluation, valueOf } from '../evaluate.ts';
import { needsWaiting } from '../execution/execute.ts';
import type { Donation } from '../execution/workspace.ts';
import { type Region, regionsOf, undone } from './undo.ts';
import { type Versions, hasPendingIndices, versionsIn } from './versions.ts';

/** What one saved part costs beyond its elements: in memory, and in time, as the bytes that could be copied meanwhile. */
const recordBytes = 1024;
const recordTimeBytes = 2 ** 14;
/** An old version keeps at most this many times its size alive in saved parts. Then the array is copied. */
const mostUndone = 2;

/** A stored array that the plan may overwrite, with what it takes to restore it. */
interface Loan extends Donation {
  readonly versions: Versions;
  readonly regions: readonly Region[];
  readonly saved: Node[];
  readonly savedBytes: number;
}

/** Gives undefined where the array must be copied, or is better copied. */
function loanOf(versions: Versions, device: Device): Loan | undefined {
  const { base, updates, unshared, opaque } = versions;
  const value = valueOf(base);
  if (value.holders > 1 || opaque) return undefined;
  // Nothing reads the old elements then, so even a run that fails can be made again.
  if (unshared) return { versions, value, taken: false, regions: [], saved: [], savedBytes: 0 };
  // What `toHost` has made readable stays so.
  const pinned = pinnedDevice();
  if (value.readable && pinned?.asynchronous && pinned.limits.dtypes.includes(base.dtype)) return undefined;
  if (updates.some(hasPendingIndices)) return undefined;
  const regions = regionsOf(updates);
  const partBytes = regions.reduce((sum, { size }) => sum + size, 0) * bytesPerElement(base.dtype);
  const savedBytes = partBytes + regions.length * recordBytes;
  const copies =
    2 * partBytes + (regions.length - 1) * recordTimeBytes > value.bytes ||
    value.undoBytes + savedBytes > mostUndone * value.bytes;
  const copyFits = 2 * value.bytes < capacityOf(device);
  return copies && copyFits ? undefined : { versions, value, taken: false, regions, saved: [], savedBytes };
}

function save({ versions: { base }, regions, saved }: Loan, device: Device): boolean {
  return regions.every((region) => {
    const part = retain(region.read(reshape(base, region.shape)));
    saved.push(part);
    // Its faults belong to the evaluation that is being prepared.
    part.checks = undefined;
    return evaluateTogether([part], device);
  });
}

/**
 * A handle that is garbage still counts as a holder, so the old version may or may not be read again. It becomes its memory
 * with the saved parts written back. That is also right after a run that failed half way.
 */
function undoLazily({ versions: { base, newest }, value, regions, saved, savedBytes }: Loan): void {
  const heir = newest.find((node) => node.value === value) ?? storedNode(base.shape, base.dtype, value);
  value.undoBytes += savedBytes;
  unsettle(base, reshape(undone(heir, regions, saved), base.shape));
}

/**
 * Whether to keep the newest versions of an array, which spares the next evaluation its updates. One that the plan makes and
 * updates, as a loop does with its boundary in each turn, is dropped unless it has been updated since an earlier evaluation.
 */
function outlivesPlan({ base, updates }: Versions): boolean {
  return base.value !== undefined || (updates[0].timesComputed > 0 && updates[updates.length - 1].timesComputed === 0);
}

/** Evaluates roots whose post-order has large updates. The `asked` nodes keep the values that they have. */
export function evaluateInPlace(order: readonly Node[], roots: readonly Node[], asked: readonly Node[]): boolean {
  const arrays = versionsIn(order);
  const wanted = [...new Set([...roots, ...arrays.filter(outlivesPlan).flatMap(({ newest }) => newest)])];
  const evaluation = prepareEvaluation(order, wanted, true);
  if (needsWaiting(evaluation.plan, evaluation.inputs)) return false;
  const device = evaluation.plan.steps.find(({ base }) => base)?.device;
  return withLoans(arrays, asked, device, (donations) => complete({ ...evaluation, donations }));
}

/** Lets `run` overwrite those of some arrays that are stored, if it writes in place on a device. The `asked` nodes are spared. */
export function withLoans(
  arrays: readonly Versions[],
  asked: readonly Node[],
  device: Device | undefined,
  run: (donations: readonly Donation[]) => boolean,
): boolean {
  const stored = arrays.filter(({ base }) => base.value && !asked.includes(base));
  const loans = device ? stored.flatMap((versions) => loanOf(versions, device) ?? []) : [];
  const held = loans
    .flatMap(({ versions: { base, newest }, regions }) => [
      base,
      ...newest,
      ...regions.flatMap(({ indices }) => indices ?? []),
    ])
    .map(retain);
  try {
    return run(loans.filter((loan) => save(loan, device as Device)));
  } finally {
    for (const loan of loans)
      if (loan.taken && loan.saved.length > 0 && loan.versions.base.holders > 1) undoLazily(loan);
    for (const node of [...held, ...loans.flatMap(({ saved }) => saved)]) release(node);
  }
}
