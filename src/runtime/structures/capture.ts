// Separates a graph's structure, which keys the cache of plans, from its arrays and numbers.
import { arrayParameter, constantOf, scalarParameter } from '../../expr/leaves.ts';
import { type Node, createNode } from '../../expr/node.ts';
import { type Form, formOf, isTurn } from './form.ts';
import { KeyedCache } from './key.ts';
import {
  type Outline,
  type Subject,
  hasObjects,
  keys,
  measure,
  measuredObjects,
  outline,
  visibleIn,
} from './outline.ts';
import { paddedAgain } from './padding.ts';
import { Structure, pinInForce } from './structure.ts';
import { type Family, capturePadded } from './varying-sizes.ts';

export interface Capture {
  readonly structure: Structure;
  /** The leaves that give the structure's arrays and numbers, by slot. */
  readonly arrays: readonly Node[];
  /** A start or a size is there as itself. */
  readonly numbers: readonly (Node | number)[];
}

/** The value of one of a capture's numbers. */
export function numberOf(leaf: Node | number): number {
  return typeof leaf === 'number' ? leaf : (constantOf(leaf) as number);
}

const families = new KeyedCache<Family>(512);
const structures = new KeyedCache<Structure>(512);
let familiesMade = 0;
/** A precedent that no longer serves is replaced about once in so many captures. The number is prime, so no loop escapes it. */
const patience = 127;
let misses = 0;

function exactStructure(subject: Subject, found: Outline): Structure {
  const { order, roots } = subject;
  const { arrays, constants, equals, starts } = found;
  const nodes = new Array<Node>(order.length);
  arrays.forEach(({ place, shape, dtype }, slot) => (nodes[place] = arrayParameter(slot, shape, dtype)));
  constants.forEach(({ place, shape, dtype }, slot) => (nodes[place] = scalarParameter(slot, dtype, shape)));
  let moved = 0;
  for (const node of order) {
    const { place, shape, dtype } = node;
    if (nodes[place]) continue;
    const inputs = node.inputs.map((input) => nodes[input.place]);
    const operation = starts.operationOf(node, constants.length, () => moved++);
    const pin = pinInForce(node);
    nodes[place] = createNode(
      operation,
      shape,
      dtype,
      pin?.padding ? paddedAgain(operation, inputs, pin.padding) : inputs,
    );
    nodes[place].pin = pin;
  }
  const copiesOf = (some: readonly Node[]): Node[] => some.map(({ place }) => nodes[place]);
  const visible = visibleIn(subject, found);
  return new Structure({
    nodes,
    roots: copiesOf(roots),
    arrays: copiesOf(arrays),
    equals,
    visible,
    isTurn: isTurn(subject),
  });
}

/** What a form was last captured with, if it then got a plan of its own. */
interface Precedent {
  readonly outline: Int32Array;
  readonly objects: readonly unknown[];
  readonly structure: Structure;
  readonly starts: readonly number[];
}

function captureOf(structure: Structure, { arrays, constants }: Outline, starts: readonly number[]): Capture {
  if (starts.length === 0) return { structure, arrays, numbers: constants };
  const numbers = new Array<Node | number>(constants.length + starts.length);
  for (let i = 0; i < constants.length; i++) numbers[i] = constants[i];
  for (let i = 0; i < starts.length; i++) numbers[constants.length + i] = starts[i];
  return { structure, arrays, numbers };
}

export function capture(subject: Subject, form: Form = formOf(subject)): Capture {
  const found = outline(subject, form);
  const { skeleton, details } = keys;
  const last = form.lastCapture as Precedent | undefined;
  if (last && hasObjects(subject, form, last.objects) && skeleton.equals(last.outline))
    return captureOf(last.structure, found, last.starts);
  const outlined = skeleton.length;
  measure(subject, found);
  const family = families.find(skeleton) ?? families.add(skeleton, { id: familiesMade++, samples: [], patterns: [] });
  details.units[0] = family.id;
  const known = structures.find(details);
  if (!known && subject.exposed && !subject.steady) {
    const padded =
      family.samples.length + family.patterns.length === 0 ? undefined : capturePadded(family, subject, found);
    if (padded) return padded;
    family.samples.push(keys.measures.copy());
  }
  const structure = known ?? structures.add(details, exactStructure(subject, found));
  const starts = found.starts.values;
  if (!last || ++misses % patience === 0) {
    const objects = measuredObjects(subject, form);
    form.lastCapture = { outline: skeleton.units.slice(0, outlined), objects, structure, starts } satisfies Precedent;
  }
  return captureOf(structure, found, starts);
}
