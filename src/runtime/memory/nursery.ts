// Finds the dead among recent values with a minor collection, which takes a tenth of a millisecond where a full one
// takes ten. A minor collection keeps the target of a WeakRef, but not a member of a WeakSet, and Node's `inspect` can
// list those that are left.
import { inNode, nodeModule } from '../../core/platform.ts';
import type { Stored } from './stored.ts';

let met: Badge[] = [];

/** Lives as long as its value, which holds it. */
class Badge {
  readonly value: Stored | undefined;
  /** The listings that it has been in. */
  age = 0;

  constructor(value?: Stored) {
    this.value = value;
  }

  [Symbol.for('nodejs.util.inspect.custom')](): string {
    met.push(this);
    return '';
  }
}

let members: WeakSet<Badge> | null | undefined;
/** Always a member, so a listing without it cannot be trusted. */
let sentinel: Badge | undefined;

function list(set: WeakSet<Badge>): Badge[] | undefined {
  try {
    const options = { showHidden: true, customInspect: true, depth: 1, maxArrayLength: Infinity, sorted: false };
    nodeModule('util').inspect(set, options);
    return met.includes(sentinel as Badge) ? met : undefined;
  } catch {
    return undefined;
  } finally {
    met = [];
  }
}

/** Holds a value weakly until `survivors` lets it go. Gives false where a WeakSet cannot be listed. */
export function enrol(value: Stored): boolean {
  if (members === undefined) {
    const set = new WeakSet([(sentinel = new Badge())]);
    members = inNode && list(set) ? set : null;
  }
  members?.add((value.badge ??= new Badge(value)) as Badge);
  return members !== null;
}

/**
 * The enrolled values that have not been collected, or undefined if they cannot be told. Those that are `leaving` have
 * been listed `oldAge` times, and are enrolled no longer.
 */
export function survivors(oldAge: number): { value: Stored; leaving: boolean }[] | undefined {
  return (members ? list(members) : undefined)?.flatMap((badge) => {
    const { value } = badge;
    if (!value) return [];
    const leaving = ++badge.age >= oldAge;
    if (leaving) members?.delete(badge);
    return [{ value, leaving }];
  });
}
