// Keys written as numbers. Joining one from pieces of text would take longer than running a small graph.
import { BoundedCache } from '../../core/bounded-cache.ts';

const mostNames = 2 ** 14;

/** A number for each text. None is given twice, so forgetting them only changes the keys. */
const names = new Map<string, number>();
let namesGiven = 0;

/** A list of 32-bit integers that is written again and again. */
export class Key {
  units = new Int32Array(256);
  length = 0;

  add(value: number): void {
    if (this.length === this.units.length) this.grow();
    this.units[this.length++] = value;
  }

  name(text: string): void {
    let number = names.get(text);
    if (number === undefined) {
      if (names.size === mostNames) names.clear();
      names.set(text, (number = namesGiven++));
    }
    this.add(number);
  }

  copy(): Int32Array {
    return this.units.slice(0, this.length);
  }

  /** Small enough for the engine to keep it in a word. */
  hash(): number {
    const { units, length } = this;
    let hash = length;
    for (let i = 0; i < length; i++) hash = Math.imul(hash ^ units[i], 0x9e3779b1) + (hash >>> 15);
    return hash >>> 2;
  }

  equals(other: Int32Array): boolean {
    const { units, length } = this;
    if (other.length !== length) return false;
    for (let i = 0; i < length; i++) if (units[i] !== other[i]) return false;
    return true;
  }

  private grow(): void {
    const { units } = this;
    this.units = new Int32Array(2 * units.length);
    this.units.set(units);
  }
}

/** Of two keys with one hash, it keeps the later. */
export class KeyedCache<Entry> {
  private readonly entries: BoundedCache<number, { units: Int32Array; entry: Entry }>;
  private latest: { units: Int32Array; entry: Entry } | undefined;

  constructor(capacity: number) {
    this.entries = new BoundedCache(capacity);
  }

  find(key: Key): Entry | undefined {
    if (this.latest && key.equals(this.latest.units)) return this.latest.entry;
    const kept = this.entries.find(key.hash());
    return kept && key.equals(kept.units) ? (this.latest = kept).entry : undefined;
  }

  add(key: Key, entry: Entry): Entry {
    const fresh = { units: key.copy(), entry };
    return Object.assign(
      this.entries.obtain(key.hash(), () => fresh),
      fresh,
    ).entry;
  }
}
