// The later turns of a loop that has begun to run in pieces. Each makes its nodes in the same order, so its roots are known by their
// serials, and its piece by one match. They need no timeline, and run while their nodes are still in the processor's cache.
import { type Node, bytesOf, nextSerial, tap } from '../../expr/node.ts';
import { BriefHold } from './brief-hold.ts';
import { type Course, Piece, unasked } from './course.ts';
import { turnsLeft } from './cuts.ts';
import { fewestToRun, noteLongGraph } from './lengths.ts';
import type { Timeline } from './timeline.ts';

/** So many pieces in a row must be alike. */
const fewestAlike = 3;
/** Each run stores the loop's state, so it has at least so many operations, and one for so many bytes of that. */
const shortestRun = { operations: 512, bytesPerOperation: 256 };
/** A larger state is stored as seldom as a timeline is cut. */
const mostStateBytes = 2 ** 20;

/** What all the pieces have in common at one of their roots. */
interface Root {
  readonly kind: Node['kind'];
  /** Its serial, less that of the root before. */
  readonly gap: number;
  /** The number of pieces, from its own on, up to the last that reads it. */
  readonly life: number;
  readonly isKept: boolean;
}

class Sequel {
  /** The roots of the pieces that have yet to run, as far as they are made. */
  readonly made: Node[] = [];
  readonly roots: readonly Root[];
  /** Of the last piece that a timeline gave. */
  readonly model: Pick<Piece, 'span' | 'form'>;
  /** The pieces of a run, and the roots that must be made before it. The turns after it are left to know the loop by. */
  readonly pieces: number;
  readonly due: number;
  readonly begunAt = nextSerial();
  /** The serial of the next root. */
  next: number;

  constructor({ span, form, roots: last }: Piece, roots: readonly Root[], stateBytes: number) {
    const length = span.end - span.start;
    const left = Math.ceil(turnsLeft(span.period as number) / length);
    const wanted = Math.max(shortestRun.operations, stateBytes / shortestRun.bytesPerOperation);
    this.roots = roots;
    this.model = { span, form };
    this.pieces = Math.max(Math.min(Math.ceil(wanted / length), Math.floor(fewestToRun / length) - left - 1), 1);
    this.due = (this.pieces + left) * roots.length;
    this.next = last[last.length - 1].serial + roots[0].gap;
  }

  /** Gives false if the node is not the root that is next, or if no run has come to take the others. */
  take(node: Node): boolean {
    const { made, roots, due } = this;
    if (node.kind !== roots[made.length % roots.length].kind || made.length > 2 * due) return false;
    this.next += roots[made.push(node) % roots.length].gap;
    return true;
  }
}

let sequel: Sequel | undefined;
const hold = new BriefHold(endSequel);

export function endSequel(): void {
  sequel = undefined;
  tap.serial = -1;
}

function take(node: Node): void {
  if (sequel?.take(node) && !hold.isOver()) tap.serial = sequel.next;
  else endSequel();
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
  const found = roots.map(({ kind, serial, time }, j): Root => {
    return {
      kind,
      gap: serial - (j > 0 ? roots[j - 1].serial : roots[roots.length - 1].serial - period),
      life: Math.floor(Math.max(lastRead[time] - span.start, 0) / (span.end - span.start)),
      isKept: keeps[time] > 0 && lastRead[time] < last[fewestAlike - 1].span.end,
    };
  });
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
  const begun = new Sequel(last, roots, stateBytes);
  hold.begin();
  if (timeline.nodes.slice(last.span.end).every((node) => node.serial !== begun.next || begun.take(node)))
    sequel = begun;
}

/** Does some work that may begin or run a sequel. The nodes that it makes for its plans are none of the loop's. */
export function betweenTurns(work: () => void): void {
  const now = nextSerial();
  tap.serial = -1;
  try {
    work();
  } finally {
    if (!sequel || sequel.next < now) endSequel();
    else [tap.serial, tap.take] = [(sequel.next += nextSerial() - now), take];
  }
}

/** The serial at which the sequel began, if there is one. */
export function sequelBegunAt(): number | undefined {
  return sequel?.begunAt;
}

export function sequelIsDue(): boolean {
  return tap.serial >= 0 && (sequel as Sequel).made.length >= (sequel as Sequel).due;
}

/** The next run of a sequel that is due. Where the loop has changed, it ends the sequel instead. */
export function nextCourse(): Course | undefined {
  const { made, roots, model, pieces: count } = sequel as Sequel;
  const nodes = made.splice(0, count * roots.length);
  hold.begin();
  const given = { nodes, sizes: new Int32Array(nodes.length) };
  const keeps = new Uint8Array(nodes.length);
  const pieces: Piece[] = [];
  const arrays: Node[] = [];
  for (let first = 0; first < nodes.length; first += roots.length) {
    const own = nodes.slice(first, first + roots.length);
    const order = model.form.match(own, given);
    if (!order) return void endSequel();
    const piece = new Piece(
      model.span,
      { order, roots: own, exposed: true, given, steady: model.span.steady },
      model.form,
    );
    const toCome = count - pieces.push(piece);
    for (let j = 0; j < roots.length; j++) {
      own[j].time = first + j;
      given.sizes[first + j] = piece.structure.sizes[j];
      if (roots[j].isKept || roots[j].life > toCome) keeps[first + j] = unasked;
    }
    for (const array of piece.arrays) {
      const place = array.time - nodes.length;
      if (array.value && !(place >= 0 && place < arrays.length && arrays[place] === array))
        array.time = nodes.length + arrays.push(array) - 1;
    }
  }
  noteLongGraph(nodes[0].serial, nextSerial());
  return { nodes, arrays, pieces, keeps };
}
