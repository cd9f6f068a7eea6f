// The later turns of a loop that has begun to run in pieces. Each makes its nodes in the same order, so its roots are known by their
// serials, and its piece by one match. They need no timeline, and run while their nodes are still in the processor's cache.
import { type Node, bytesOf, nextSerial, tap } from '../../expr/node.ts';
import type { Form } from '../structures/form.ts';
import { BriefHold } from './brief-hold.ts';
import { type Course, Piece, unasked } from './course.ts';
import { type Span, turnsLeft } from './cuts.ts';
import { noteLongGraph } from './lengths.ts';
import type { Timeline } from './timeline.ts';

/** So many pieces in a row must be alike. */
const fewestAlike = 3;
const fewestOperations = 512;
/** A larger state is better overwritten than copied, which takes a timeline. */
const mostStateBytes = 2 ** 23;

/** What all the pieces have in common at one of their roots. */
interface Root {
  readonly kind: Node['kind'];
  /** Its serial, less that of the root before. */
  readonly gap: number;
  /** The number of later pieces up to the last that reads it. */
  readonly life: number;
  readonly isKept: boolean;
}

class Sequel {
  /** The roots of the pieces that have yet to run, as far as they are made. */
  readonly made: Node[] = [];
  readonly roots: readonly Root[];
  /** Of the last piece that a timeline gave. */
  readonly span: Span;
  readonly form: Form;
  /** The pieces of a run, and those after it that are left to know the loop by. */
  readonly pieces: number;
  readonly left: number;
  readonly begunAt = nextSerial();
  /** The serials of the loop's first root and of its next. */
  readonly first: number;
  next: number;
  hasEnded = false;

  constructor({ pieces }: Course, roots: readonly Root[], stateBytes: number) {
    const { span, form, roots: last } = pieces[pieces.length - 1];
    const length = span.end - span.start;
    this.roots = roots;
    this.span = span;
    this.form = form;
    // Each run stores the state, and each node costs the more the longer it waits. The root of the bytes balances the two.
    this.pieces = Math.ceil(Math.max(Math.sqrt(stateBytes), fewestOperations) / length);
    this.left = Math.ceil(turnsLeft(span.period as number) / length);
    this.first = pieces[pieces.findLastIndex((piece) => piece.form !== form) + 1].roots[0].serial;
    this.next = last[last.length - 1].serial + roots[0].gap;
  }

  get isDue(): boolean {
    return this.hasEnded || this.made.length >= (this.pieces + this.left) * this.roots.length;
  }

  /** Takes the node whose serial is next. No run comes while a function is traced, so there is a limit to the roots. */
  take(node: Node): void {
    const { made, roots } = this;
    const isFull = made.length > 2 * (this.pieces + this.left) * roots.length;
    if (isFull || node.traced || node.kind !== roots[made.length % roots.length].kind) this.hasEnded = true;
    else this.next += roots[made.push(node) % roots.length].gap;
  }
}

let sequel: Sequel | undefined;
let isDue = false;
const hold = new BriefHold(endSequel);

export function endSequel(): void {
  sequel = undefined;
  listen();
}

function listen(): void {
  isDue = sequel?.isDue ?? false;
  tap.serial = sequel && !sequel.hasEnded ? sequel.next : -1;
  tap.take = take;
}

function take(node: Node): void {
  sequel?.take(node);
  if (hold.isOver()) sequel = undefined;
  listen();
}

/** What the last pieces of a course have in common, if they are turns whose roots were made at even intervals. */
function rootsIn({ pieces, keeps }: Course, { lastRead }: Timeline): Root[] | undefined {
  const last = pieces.slice(-fewestAlike);
  const [{ span, form, roots }, next] = last;
  if (last.length < fewestAlike || !last.every((piece) => piece.span.period && piece.form === form)) return undefined;
  const period = next.roots[0].serial - roots[0].serial;
  const isEven = last.every((piece, i) =>
    piece.roots.every(({ serial }, j) => serial === roots[j].serial + i * period),
  );
  const found = roots.map(({ kind, serial, time }, j): Root => ({
    kind,
    gap: serial - (j > 0 ? roots[j - 1].serial : roots[roots.length - 1].serial - period),
    life: Math.floor(Math.max(lastRead[time] - span.start, 0) / (span.end - span.start)),
    isKept: keeps[time] > 0 && lastRead[time] < last[fewestAlike - 1].span.end,
  }));
  return isEven && found.every(({ gap }) => gap > 0) ? found : undefined;
}

/** To be called before a course runs that leaves the newest nodes of its timeline pending. */
export function beginSequel(course: Course, timeline: Timeline): void {
  endSequel();
  const roots = rootsIn(course, timeline);
  if (!roots) return;
  const last = course.pieces[course.pieces.length - 1];
  const stateBytes = last.roots.reduce((sum, root, j) => sum + roots[j].life * bytesOf(root), 0);
  if (stateBytes > mostStateBytes) return;
  sequel = new Sequel(course, roots, stateBytes);
  hold.begin();
  for (const node of timeline.nodes.slice(last.span.end)) if (node.serial === sequel.next) sequel.take(node);
}

/** Does some work that may begin or run a sequel. The nodes that it makes for its plans are none of the loop's. */
export function betweenTurns(work: () => void): void {
  const now = nextSerial();
  [isDue, tap.serial] = [false, -1];
  try {
    work();
  } finally {
    if (sequel && sequel.next < now && !sequel.hasEnded) sequel = undefined;
    if (sequel) sequel.next += nextSerial() - now;
    listen();
  }
}

/** The serial at which the sequel began, if there is one. */
export function sequelBegunAt(): number | undefined {
  return sequel?.begunAt;
}

export function sequelIsDue(): boolean {
  return isDue;
}

/** The first pieces that have the sequel's form, `count` at most. */
function piecesOf({ made, roots, span, form }: Sequel, count: number): Piece[] {
  const given = { nodes: made, sizes: new Int32Array(made.length) };
  const pieces: Piece[] = [];
  for (let first = 0; pieces.length < count && first + roots.length <= made.length; first += roots.length) {
    const own = made.slice(first, first + roots.length);
    const order = form.match(own, given);
    if (!order) break;
    const piece = new Piece(span, { order, roots: own, exposed: true, given, steady: span.steady }, form);
    pieces.push(piece);
    for (let j = 0; j < own.length; j++) given.sizes[(own[j].time = first + j)] = piece.structure.sizes[j];
  }
  return pieces;
}

/** The next run of a sequel that is due. If the loop has ended or changed, so does the sequel, and `length` is that loop's, in nodes. */
export function nextRun(): { course?: Course; length?: number } {
  const own = sequel as Sequel;
  const { made, roots } = own;
  const pieces = piecesOf(own, own.hasEnded ? Infinity : own.pieces);
  const ends = own.hasEnded || pieces.length < own.pieces;
  const length = ends ? (pieces.at(-1)?.roots[0].serial ?? own.begunAt) - own.first : undefined;
  if (ends) endSequel();
  if (ends) pieces.length = Math.max(pieces.length - own.left, 0);
  if (pieces.length < (ends ? own.pieces / 8 : 1)) return { length };

  const nodes = made.splice(0, pieces.length * roots.length);
  const keeps = new Uint8Array(nodes.length);
  for (let time = 0; time < nodes.length; time++) {
    const { isKept, life } = roots[time % roots.length];
    if (isKept || time + life * roots.length >= nodes.length) keeps[time] = unasked;
  }
  const arrays: Node[] = [];
  for (const piece of pieces) {
    for (const array of piece.arrays) {
      const place = array.time - nodes.length;
      const isListed = place >= 0 && place < arrays.length && arrays[place] === array;
      if (array.value && !isListed) array.time = nodes.length + arrays.push(array) - 1;
    }
  }
  hold.begin();
  noteLongGraph(nodes[0].serial, nextSerial());
  return { course: { nodes, arrays, pieces, keeps }, length };
}
