// Sizes as data. Where one graph keeps coming in new sizes, as when a slice shrinks or a sequence grows, the sizes that vary are
// rounded up, and one plan serves all that round alike. A size keeps its kind of plan, so a repeated call gives the same bits.
import { pinnedDevice } from '../../backends/choice.ts';
import { powerOfTwoBelow, roundUp } from '../../core/counts.ts';
import { type Node, isElementwise } from '../../expr/node.ts';
import type { Stored } from '../memory/stored.ts';
import type { Capture } from './capture.ts';
import { type Given, isTurn } from './form.ts';
import { Key, KeyedCache } from './key.ts';
import { type Outline, type Subject, isGiven, keys, startCountOf, visibleIn } from './outline.ts';
import { type Measure, padded } from './padding.ts';
import { Structure } from './structure.ts';

/**
 * What some graphs of one skeleton have in common. Lengths that vary, and are always equal, are one variable. So are starts that
 * keep their distance, which lets the scheduler see that two slices never meet.
 */
interface Pattern {
  readonly id: number;
  readonly sample: Int32Array;
  /** For each measure its variable, or -1 if it is always the sample's. */
  readonly variables: Int32Array;
  /** For each variable its least measure, and whether that is the length of an axis. */
  readonly leaders: readonly number[];
  readonly isLength: readonly boolean[];
}

/** The graphs that differ only in sizes and starts. */
export interface Family {
  readonly id: number;
  /** The measures of the latest that got plans of their own. */
  readonly samples: Int32Array[];
  readonly patterns: Pattern[];
}

/** So many sizes get plans of their own first: fewer in a loop, or where the graph is long and so dear to plan. */
const ownPlans = { usual: 8, few: 3, longGraph: 64 };
/** Beyond this mean size of a node, padding would cost more than a plan does. */
const mostElements = { usual: 2 ** 19, inLoop: 2 ** 24 };

/** A graph that cannot be padded is there as null. */
const structures = new KeyedCache<Structure | null>(512);
const key = new Key();
let patternsMade = 0;

/** At least 16, so that nothing padded counts as small. Long axes grow by at most a quarter. */
function roundedUp(length: number): number {
  return roundUp(length, Math.max(16, powerOfTwoBelow(length) / (length <= 128 ? 2 : 4)));
}

/** For each measure, whether it is the length of an axis. */
function lengthsAmong({ order, given }: Subject): boolean[] {
  return order.flatMap((node) => {
    const lengths = node.shape.map(() => true);
    if (isGiven(node, given)) return lengths;
    return isElementwise(node.operation) ? [] : [...lengths, ...new Array<boolean>(startCountOf(node)).fill(false)];
  });
}

function patternOf(samples: readonly Int32Array[], subject: Subject): Pattern | undefined {
  const [sample] = samples;
  const numbers = new Map<string, number>();
  const [leaders, isLength]: [number[], boolean[]] = [[], []];
  const variables = Int32Array.from(lengthsAmong(subject), (length, measure) => {
    const values = samples.map((other) => other[measure]);
    if (values.every((value) => value === values[0])) return -1;
    const name = length ? values.join() : `+${values.map((value) => value - values[0])}`;
    const variable = numbers.get(name) ?? leaders.push(measure) - 1;
    numbers.set(name, variable);
    if (sample[measure] < sample[leaders[variable]]) leaders[variable] = measure;
    isLength[variable] = length;
    return variable;
  });
  return isLength.includes(true) ? { id: patternsMade++, sample, variables, leaders, isLength } : undefined;
}

function fits({ sample, variables, leaders }: Pattern): boolean {
  const { units } = keys.measures;
  for (let i = 0; i < sample.length; i++) {
    const variable = variables[i];
    if (units[i] - sample[i] !== (variable < 0 ? 0 : units[leaders[variable]] - sample[leaders[variable]]))
      return false;
  }
  return true;
}

/** The pattern of the graph that was outlined last, if its family has come in enough sizes. */
function patternFor({ samples, patterns }: Family, subject: Subject, wanted: number): Pattern | undefined {
  const known = patterns.find(fits);
  if (known || samples.length < wanted) return known;
  // Patterns that keep missing were too narrow.
  const earlier = patterns.length > 1 ? patterns.map(({ sample }) => sample) : [];
  const pattern = patternOf([keys.measures.copy(), ...samples.splice(0), ...earlier], subject);
  if (pattern) patterns.push(pattern);
  return pattern;
}

/** The elements that a value has room for. */
function roomOf(array: Node, given: Given | undefined): number {
  return array.value ? (array.value as Stored).size : (given as Given).sizes[array.time];
}

/** Whether an array's value is at least as long as the array would be with its first axis rounded up. */
function isRoomy(array: Node, given: Given | undefined): boolean {
  const room = roomOf(array, given);
  if (room === array.size) return false;
  const length = array.shape.find((some) => some > 1) ?? 1;
  return room >= (array.size / length) * roundedUp(length);
}

/** Gives undefined for a graph that is to get a plan of its own. */
export function capturePadded(family: Family, subject: Subject, found: Outline): Capture | undefined {
  const { order, given } = subject;
  const samples = given || order.length >= ownPlans.longGraph ? ownPlans.few : ownPlans.usual;
  const { operations } = found.form;
  let elements = 0;
  for (let i = 0; i < operations.length; i++) elements += order[operations[i]].size;
  // Its kernels cannot write a part of an array.
  const suits =
    pinnedDevice()?.limits.model !== 'map' && elements <= mostElements[given ? 'inLoop' : 'usual'] * order.length;
  const pattern = suits ? patternFor(family, subject, samples) : undefined;
  if (!pattern) {
    family.samples.splice(0, family.samples.length - samples);
    return undefined;
  }

  const { arrays, constants } = found;
  const { leaders, isLength } = pattern;
  const { units } = keys.measures;
  const numbers = new Array<Node | number>(constants.length + leaders.length);
  for (let i = 0; i < constants.length; i++) numbers[i] = constants[i];
  key.length = 0;
  key.add(pattern.id);
  for (let variable = 0; variable < leaders.length; variable++) {
    numbers[constants.length + variable] = units[leaders[variable]];
    if (isLength[variable]) key.add(roundedUp(units[leaders[variable]]));
  }
  for (let i = 0; i < arrays.length; i++) key.add(isRoomy(arrays[i], given) ? 1 : 0);

  const known = structures.find(key);
  const structure = known === undefined ? structures.add(key, paddedStructure(subject, found, pattern)) : known;
  return structure ? { structure, arrays, numbers } : undefined;
}

function paddedStructure(subject: Subject, found: Outline, { variables, leaders }: Pattern): Structure | null {
  const { given } = subject;
  const { units } = keys.measures;
  const measures = Array.from(variables, (variable, i): Measure => {
    const value = units[i];
    if (variable < 0) return { most: value };
    return {
      most: roundedUp(value),
      slot: found.constants.length + variable,
      offset: value - units[leaders[variable]],
    };
  });
  const copy = padded(subject, found, measures, (array) => isRoomy(array, given));
  return copy
    ? new Structure({ ...copy, equals: found.equals, visible: visibleIn(subject, found), isTurn: isTurn(subject) })
    : null;
}
