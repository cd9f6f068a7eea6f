// Checks inside a kernel. Each lane keeps the first status that is not 0 and leaves it in a small array, from which the
// host then raises the error.
import type { DeviceLimits } from '../../backends/device.ts';
import { groupSizeOn } from '../../backends/groups.ts';
import { countUpTo } from '../../core/counts.ts';
import type { StorageArray } from '../../core/dtype.ts';
import type { Builder, Variable } from '../../kernel/builder.ts';
import { type KernelArray, integers, writeKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import type { HostBody, Launcher } from '../primitives/body.ts';
import type { Slot } from '../terms/term.ts';

/** One element of the status of each entry, at one check. */
export interface Check {
  readonly name: string;
  readonly fail: NonNullable<HostBody['fail']>;
  /** The element's place in the whole status. */
  placeOf(entry: number): number;
}

/**
 * Each check has a record for each so many entries. That is two words, each with the entry above one half of the status,
 * so that an atomic minimum leaves the first entry in both.
 */
const entriesPerRecord = 2 ** 14;
const emptyWord = 2 ** 31 - 1;

const recordsFor = (batch: number): number => Math.ceil(batch / entriesPerRecord);

export class Faults {
  readonly checks: Check[] = [];
  private readonly k: Builder;
  private readonly check: Variable;
  private readonly status: Variable;

  /** It must be made in the kernel's outermost block. */
  constructor(k: Builder, lanes: number) {
    this.k = k;
    [this.check, this.status] = [0, 0].map((none) => k.variable(k.literal('int32', none, lanes)));
  }

  note(check: Check, status: Value): void {
    const isFirst = this.status.get().eq(0);
    this.check.set(isFirst.select(this.checks.push(check) - 1, this.check.get()));
    this.status.set(isFirst.select(status, this.status.get()));
  }

  /** Whether every lane has failed, so that a loop need not go on. */
  allFailed(): Value {
    return this.status.get().eq(0).any().not();
  }

  wordsFor(batch: number): number {
    return 2 * this.checks.length * recordsFor(batch);
  }

  /** A lone thread clears the records itself. For a batch, `clearRecords` runs first. */
  store(records: KernelArray, entries: Value, isAlone: boolean): void {
    const { k, checks } = this;
    if (isAlone) for (const word of countUpTo(this.wordsFor(1))) records.set(word, emptyWord);
    const [check, status] = [this.check.get(), this.status.get()];
    const storeLane = (lane: number): void => {
      const entry = entries.lane(lane);
      const record = entry.shiftRight(Math.log2(entriesPerRecord)).mad(checks.length, check.lane(lane));
      [status.lane(lane).shiftRight(16), status.lane(lane)].forEach((half, i) => {
        const word = entry
          .bitAnd(entriesPerRecord - 1)
          .shiftLeft(16)
          .bitOr(half.bitAnd(0xffff));
        if (isAlone) records.set(record.mad(2, i), word);
        else records.atomic('min', record.mad(2, i), word);
      });
    };
    k.if(status.ne(0).any(), () =>
      countUpTo(entries.lanes).forEach((lane) => k.if(status.lane(lane).ne(0), () => storeLane(lane))),
    );
  }
}

export function clearRecords(launch: Launcher['launch'], records: Slot, limits: DeviceLimits): void {
  const groupSize = groupSizeOn(limits, 64);
  const kernel = writeKernel({ writes: { records: 'int32' }, scalars: integers('size'), groupSize }, (k, named) =>
    k.if(k.id('global').lt(named.size), () => named.records.set(k.id('global'), emptyWord)),
  );
  launch(kernel, { records, size: records.size }, { groups: Math.ceil(records.size / groupSize), work: records.size });
}

/** Raises the error of the first check that failed, for the first entry that failed it. */
export function raiseFirst(checks: readonly Check[], words: StorageArray): void {
  checks.forEach(({ fail, placeOf }, check) => {
    for (let word = 2 * check, first = 0; word < words.length; word += 2 * checks.length, first += entriesPerRecord) {
      if (words[word] === emptyWord) continue;
      fail(placeOf(first + (words[word] >> 16)), (words[word] << 16) | (words[word + 1] & 0xffff));
    }
  });
}
