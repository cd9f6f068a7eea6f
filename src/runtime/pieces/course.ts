// From the pieces of a timeline to their structures: what each reads, what it hands on, and what of that the nodes keep.
import { type Node, bytesOf } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { roomUnasked } from '../../scheduler/storable.ts';
import { capture, numberOf } from '../structures/capture.ts';
import { type Form, type Given, type Subject, formOf, isGiven } from '../structures/form.ts';
import type { Structure } from '../structures/structure.ts';
import { isLargeUpdate } from '../updates/versions.ts';
import type { Span } from './cuts.ts';
import type { Timeline } from './timeline.ts';

/** Neither it nor any of its lists is a literal, as `inputsOf` explains. */
export class Piece {
  readonly span: Span;
  readonly form: Form;
  readonly structure: Structure;
  readonly order: readonly Node[];
  readonly roots: readonly Node[];
  readonly arrays: readonly Node[];
  readonly numbers: readonly number[];

  constructor(span: Span, subject: Subject, form: Form) {
    const { structure, arrays, numbers } = capture(subject, form);
    this.span = span;
    this.form = form;
    this.structure = structure;
    this.order = subject.order;
    this.roots = subject.roots;
    this.arrays = arrays;
    this.numbers = numbers.map(numberOf);
  }
}

export interface Course {
  /** By time: the operations that its pieces give one another, among any others, and then the stored arrays. */
  readonly nodes: readonly Node[];
  readonly arrays: readonly Node[];
  readonly pieces: readonly Piece[];
  /** By time, whether a node is to keep its value. The others' values last until the last piece that reads them. */
  readonly keeps: Uint8Array;
}

/** Why a node keeps its value. */
export const unasked = 1;
const asked = 2;

/**
 * A program may hold each turn's state in a list, which cannot be told from garbage. So a state is kept if that costs far less
 * than computing it again: if it is tiny and its turn has so many operations for it, or if its turn has so much work for it.
 */
const tinyState = { bytes: 256, operations: 6 };
const dearState = { bytes: 2 ** 20, workPerElement: 128 };

function markTinyStates({ nodes, storable, lastRead }: Timeline, span: Span, keeps: Uint8Array): void {
  const { period = span.end - span.start } = span;
  for (let start = span.start, end = start + period; end <= span.end; start = end, end += period) {
    let [states, allTiny] = [0, true];
    for (let time = start; time < end && allTiny; time++) {
      if (!storable[time] || lastRead[time] < end) continue;
      allTiny = bytesOf(nodes[time]) <= tinyState.bytes;
      states++;
    }
    if (!allTiny || states * tinyState.operations > period) return;
    for (let time = start; time < end; time++) if (storable[time] && lastRead[time] >= end) keeps[time] ||= unasked;
  }
}

/** Whether a handle may point at an update that no other has followed. It is then a tensor's present value. */
function newestUpdates({ nodes }: Timeline, { start, end }: Span): Node[] {
  const readers = new Int32Array(nodes.length);
  for (let time = start; time < nodes.length; time++)
    for (const { inputs, time: made } of nodes[time].inputs) if (inputs.length > 0) readers[made]++;
  return nodes
    .slice(start, end)
    .filter((node) => node.operation.kind === 'update' && node.holders > readers[node.time]);
}

/** `likely` is the form to try first. */
function pieceOf(span: Span, roots: readonly Node[], given: Given, likely: Form | undefined): Piece {
  const matched = likely?.match(roots, given);
  const order = matched ?? postOrder(roots, (node) => isGiven(node, given)).slice();
  const subject = { order, roots, exposed: true, given, steady: span.steady };
  return new Piece(span, subject, matched ? (likely as Form) : formOf(subject));
}

/** The spans start at 0 and follow one another. The `wanted` nodes among them keep their values, as does what later nodes read. */
export function courseOf(timeline: Timeline, spans: readonly Span[], wanted: readonly Node[]): Course {
  const { nodes, storable, lastRead } = timeline;
  const last = spans[spans.length - 1].end;
  const keeps = new Uint8Array(nodes.length);
  for (const node of wanted) if (node.inputs.length > 0) keeps[node.time] = asked;
  // What stands before a loop that goes on may have readers after it.
  const lead = last < nodes.length ? spans.findLast(({ period }) => period === undefined) : undefined;
  if (lead) for (const { time } of newestUpdates(timeline, lead)) keeps[time] ||= unasked;

  const given = { nodes, sizes: new Int32Array(nodes.length) };
  const pieces: Piece[] = [];
  let room = roomUnasked();
  for (const span of spans) {
    if (span.period) markTinyStates(timeline, span, keeps);
    const roots: Node[] = [];
    for (let time = span.start; time < span.end; time++) {
      if (storable[time] && lastRead[time] >= last) keeps[time] ||= unasked;
      if (keeps[time] || (storable[time] && lastRead[time] >= span.end)) roots.push(nodes[time]);
    }
    if (roots.length === 0) continue;
    const piece: Piece = pieceOf(span, roots.slice(), given, span.period ? pieces.at(-1)?.form : undefined);
    const { structure, arrays } = piece;
    pieces.push(piece);
    if (span === lead)
      for (const array of arrays) if (isGiven(array, given) && !isLargeUpdate(array)) keeps[array.time] ||= unasked;
    const isDear = structure.work.total >= dearState.workPerElement * structure.size;
    for (let i = 0; i < roots.length; i++) {
      const root = roots[i];
      given.sizes[root.time] = structure.sizes[i];
      if (keeps[root.time] || isLargeUpdate(root)) continue;
      // One that is computed a second time is being read from a list.
      const isListed = root.timesComputed > 0 && (room -= bytesOf(root)) >= 0;
      if (isListed || (isDear && bytesOf(root) <= dearState.bytes)) keeps[root.time] = unasked;
    }
  }
  return { nodes, arrays: timeline.arrays, pieces, keeps };
}
