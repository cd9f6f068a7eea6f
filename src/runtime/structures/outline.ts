// Finds all that a graph's structure depends on besides its form, and sets its arrays and numbers apart.
import type { Node, OperationOf } from '../../expr/node.ts';
import { zerosFor } from '../../expr/walk.ts';
import { isLargeUpdate } from '../updates/versions.ts';
import { type Form, type Subject, isGiven, isTurn } from './form.ts';
import { Key } from './key.ts';
import { MovingStarts } from './moving-starts.ts';

export { type Subject, isGiven };

export interface Outline {
  readonly form: Form;
  readonly arrays: readonly Node[];
  readonly constants: readonly Node[];
  /** For each of those, the first that equals it: equal ones let equal subexpressions be one, but are still two arguments. */
  readonly equals: readonly number[];
  readonly starts: MovingStarts;
}

/** What `outline` and `measure` wrote last. */
export const keys = {
  /** All but sizes and starts. */
  skeleton: new Key(),
  /** The sizes, and the starts that do not move. Its first unit is left for the skeleton's number. */
  details: new Key(),
  /** Of each node that is not elementwise, its shape, and then its starts or those of its parts. */
  measures: new Key(),
};

/** In a run of updates, places and values that happen to be equal would give each run a structure of its own. */
const runOfUpdates = 4;

/**
 * By place, -1 for each node that nothing can reach once the roots are stored, as is so inside an `einsum`. Only products and calls
 * must ever be stored for later readers, so only their graphs ask whether there can be any.
 */
function releasedWith({ order, roots, given, exposed }: Subject, form: Form): Int32Array | undefined {
  if (!exposed || !form.hasProductOrCall) return undefined;
  // Until a node's turn, its entry counts the holders that it loses.
  const lost = zerosFor(order);
  for (let i = 0; i < roots.length; i++) lost[roots[i].place] = roots[i].holders;
  for (let place = order.length - 1; place >= 0; place--) {
    const node = order[place];
    const { holders, inputs } = node;
    lost[place] = holders <= lost[place] && inputs.length > 0 && !isGiven(node, given) ? -1 : 0;
    if (lost[place] < 0) for (let i = 0; i < inputs.length; i++) lost[inputs[i].place]++;
  }
  return lost;
}

/** Equal for numbers that are equal in each run. */
function nameOfNumber({ kind, operation }: Node): number | string {
  if (kind === 'parameter') return `slot ${(operation as OperationOf<'parameter'>).slot}`;
  const { value } = operation as OperationOf<'constant'>;
  return Object.is(value, -0) ? '-0' : value;
}

/** Up to so many numbers, a search is quicker than a map. */
const fewNumbers = 24;

function equalsAmong(constants: readonly Node[], apart: boolean): number[] {
  const equals = new Array<number>(constants.length);
  const firstOf = !apart && constants.length > fewNumbers ? new Map<number | string, number>() : undefined;
  for (let i = 0; i < constants.length; i++) {
    equals[i] = i;
    if (apart) continue;
    const name = nameOfNumber(constants[i]);
    if (firstOf) firstOf.set(name, (equals[i] = firstOf.get(name) ?? i));
    else for (let j = 0; j < i && equals[i] === i; j++) if (Object.is(nameOfNumber(constants[j]), name)) equals[i] = j;
  }
  return equals;
}

function writeShape({ shape }: Node): void {
  const { skeleton, details, measures } = keys;
  let pattern = 1;
  for (let axis = 0; axis < shape.length; axis++) {
    pattern = 3 * pattern + Math.min(shape[axis], 2);
    details.add(shape[axis]);
    measures.add(shape[axis]);
  }
  skeleton.add(pattern);
}

/** How many starts follow a node's shape in the measures. */
export function startCountOf({ kind, inputs, shape }: Node): number {
  return kind === 'view'
    ? inputs[0].shape.length
    : kind === 'update'
      ? shape.length
      : kind === 'concat'
        ? inputs.length
        : 0;
}

/** The whole numbers of an operation, which its form leaves out. */
function writeOperation({ operation, kind, inputs, shape }: Node, starts: MovingStarts): void {
  const { skeleton, details, measures } = keys;
  if (kind === 'view') {
    const { axes } = operation as OperationOf<'view'>;
    for (let i = 0; i < axes.length; i++) {
      const { start, step, axis } = axes[i];
      skeleton.add(step);
      skeleton.add(axis);
      measures.add(start);
      starts.write(details, inputs[0].shape, i, start, step && step * (shape[axis] - 1));
    }
  } else if (kind === 'update') {
    const { start, step } = operation as OperationOf<'update'>;
    for (let axis = 0; axis < start.length; axis++) {
      skeleton.add(step[axis]);
      measures.add(start[axis]);
      starts.write(details, shape, axis, start[axis], step[axis] * (inputs[1].shape[axis] - 1));
    }
  } else if (kind === 'concat') {
    const { axis } = operation as OperationOf<'concat'>;
    skeleton.add(axis);
    for (let i = 0, start = 0; i < inputs.length; start += inputs[i++].shape[axis]) measures.add(start);
  } else if (kind === 'reduce') {
    const { axes } = operation as OperationOf<'reduce'>;
    let bits = 0;
    for (let i = 0; i < axes.length; i++) bits |= 1 << axes[i];
    skeleton.add(bits);
  } else if (kind === 'result') {
    skeleton.add((operation as OperationOf<'result'>).output);
  }
}

function nodesAt(order: readonly Node[], places: readonly number[]): Node[] {
  const nodes = new Array<Node>(places.length);
  for (let i = 0; i < places.length; i++) nodes[i] = order[places[i]];
  return nodes;
}

/** It writes the part of the skeleton that comes before the shapes. */
export function outline(subject: Subject, form: Form): Outline {
  const { order, exposed, given } = subject;
  const { skeleton } = keys;
  const { writes } = form;
  let updates = 0;
  for (let i = 0; exposed && i < writes.length; i++) if (isLargeUpdate(order[writes[i]])) updates++;
  const apart = updates >= runOfUpdates;
  const starts = new MovingStarts(apart || given !== undefined, apart);
  const constants = nodesAt(order, form.constants);
  const equals = equalsAmong(constants, apart);
  const released = releasedWith(subject, form);

  skeleton.length = 0;
  skeleton.add(16 * form.id + (isTurn(subject) ? 8 : 0) + (exposed ? 4 : 0) + (given ? 2 : 0) + (apart ? 1 : 0));
  for (let i = 0; i < equals.length; i++) skeleton.add(equals[i]);
  for (let place = 0; released && place < order.length; place++) if (released[place] < 0) skeleton.add(place);
  skeleton.add(-1);
  return { form, arrays: nodesAt(order, form.arrays), constants, equals, starts };
}

/** Writes the rest of the keys, and finds the starts. */
export function measure({ order }: Subject, { form: { measured, isOperation }, starts }: Outline): void {
  keys.measures.length = 0;
  keys.details.length = 1;
  for (let i = 0; i < measured.length; i++) {
    const node = order[measured[i]];
    writeShape(node);
    if (isOperation[i]) writeOperation(node, starts);
  }
}

/** The very objects that `measure` reads. The turns of a loop mostly share them, and then there is nothing to measure. */
export function measuredObjects({ order }: Subject, form: Form): unknown[] {
  const objects: unknown[] = [];
  form.measured.forEach((place, i) =>
    objects.push(order[place].shape, operationRead(order[place], form.isOperation[i])),
  );
  return objects;
}

export function hasObjects({ order }: Subject, { measured, isOperation }: Form, objects: readonly unknown[]): boolean {
  for (let i = 0; i < measured.length; i++) {
    const node = order[measured[i]];
    if (node.shape !== objects[2 * i] || operationRead(node, isOperation[i]) !== objects[2 * i + 1]) return false;
  }
  return true;
}

function operationRead({ kind, operation }: Node, isOperation: boolean): unknown {
  if (!isOperation || kind === 'call') return undefined;
  return kind === 'result' ? (operation as OperationOf<'result'>).output : operation;
}

/** By place, the nodes that stay pending and that a user may read. */
export function visibleIn(subject: Subject, { form }: Outline): boolean[] {
  const { order, roots, exposed, given } = subject;
  const visible = exposed ? order.map((node) => node.inputs.length > 0 && !isGiven(node, given)) : [];
  const released = releasedWith(subject, form);
  for (let place = 0; released && place < order.length; place++) visible[place] &&= released[place] === 0;
  if (exposed) for (const { place } of roots) visible[place] = given !== undefined;
  return visible;
}
