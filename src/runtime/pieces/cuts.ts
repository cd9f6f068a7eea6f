// Where to cut a timeline, so that little is stored and the pieces have the same plans. A loop is cut between its turns.
import { type Node, bytesOf, isElementwise, isView } from '../../expr/node.ts';
import { isSmallUpdate } from '../../scheduler/plan.ts';
import { longestPiece, shortestLoop } from './lengths.ts';
import type { Timeline } from './timeline.ts';

/** The operations from `start` up to `end`. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** The length of a turn, if they are whole turns of a loop. */
  readonly period?: number;
  /** Whether that loop's sizes stay the same. */
  readonly steady?: boolean;
}

/** A stretch whose motifs repeat. */
type Loop = Required<Omit<Span, 'steady'>>;

/** A loop has at least so many turns. */
const fewestTurns = 3;
/** A loop is looked for at every so many operations. */
const probeStep = 16;
/** Short turns share a piece of up to so many operations. Where all fuse, it is longer, and spares trips to memory. */
const groupedOperations = { plain: 32, fused: 256 };
/** What a stored array costs besides its bytes. */
const arrayBytes = 256;

/** The longest stretch from `start` on in which each motif is the one a period before. Of equals, it has the shortest period. */
function repeatAt({ motifs }: Timeline, start: number): Loop | undefined {
  let best: Loop | undefined;
  for (let period = 1; period <= longestPiece && start + 2 * period < motifs.length; period++) {
    // A multiple of a period would end where that does.
    if (best && period % best.period === 0 && start + period < best.end) continue;
    let end = start + period;
    while (end < motifs.length && motifs[end] === motifs[end - period]) end++;
    const isLoop = end - start >= Math.max(shortestLoop - probeStep, fewestTurns * period - probeStep, 2 * period);
    if (isLoop && end > (best?.end ?? 0)) best = { start, end, period };
  }
  return best;
}

/** The first loop that starts within a piece's length of `first`. */
function nextLoop(timeline: Timeline, first: number): Loop | undefined {
  const { motifs } = timeline;
  for (let probe = first; probe < first + longestPiece; probe += probeStep) {
    const repeat = repeatAt(timeline, probe);
    if (!repeat) continue;
    let { start } = repeat;
    while (start > first && motifs[start - 1] === motifs[start - 1 + repeat.period]) start--;
    if (repeat.end - start >= fewestTurns * repeat.period) return { ...repeat, start };
  }
  return undefined;
}

/**
 * The bytes that a cut at each time from `first` up to `end` would store, less a constant. What is read only after `horizon`
 * operations must be stored wherever the cut is.
 */
function weightsOf({ nodes, storable }: Timeline, first: number, end: number, horizon: number): Float64Array {
  const [from, to] = [Math.max(first - horizon, 0), Math.min(end + horizon, nodes.length)];
  const soonRead = new Int32Array(to - from);
  const changes = new Float64Array(end - first + 1);
  const add = (since: number, until: number, bytes: number): void => {
    if (until < first || since >= end) return;
    changes[Math.max(since, first) - first] += bytes;
    changes[Math.min(until + 1, end) - first] -= bytes;
  };
  for (let time = to - 1; time >= from; time--) {
    const node = nodes[time];
    const read = soonRead[time - from];
    if (storable[time] && read > time) add(time + 1, read, bytesOf(node) + arrayBytes);
    // The assignments to an array's edges belong with the one to its interior.
    if (isSmallUpdate(node) && node.inputs[0].inputs.length > 0) add(node.inputs[0].time + 1, time, arrayBytes / 2);
    const soon = storable[time] ? time : Math.max(time, read);
    for (const { inputs, time: made } of node.inputs)
      if (inputs.length > 0 && made >= from && soon - made <= horizon)
        soonRead[made - from] = Math.max(soonRead[made - from], soon);
  }
  for (let i = 1; i < changes.length; i++) changes[i] += changes[i - 1];
  return changes;
}

/** The cut that stores least. Among equals the motifs before it decide, so that it is at the same place in each turn. */
function cheapestCut(timeline: Timeline, first: number, end: number, horizon: number): number {
  const { nodes, motifs } = timeline;
  const weights = weightsOf(timeline, first, end, horizon);
  let best = { time: end, weight: Infinity, rank: 0 };
  for (let time = first; time < end; time++) {
    // A cut after a view stores no less than the one before it.
    const weight = weights[time - first] + (isView(nodes[time - 1]) ? 1 : 0);
    if (weight > best.weight || nodes[time].kind === 'result') continue;
    let rank = 0;
    for (let i = Math.max(time - Math.min(horizon >> 1, 12), 0); i < time; i++)
      rank = Math.imul(rank ^ motifs[i], 0x01000193);
    if (weight < best.weight || rank < best.rank) best = { time, weight, rank };
  }
  return best.time;
}

const fuses = (node: Node): boolean => isElementwise(node) || isView(node);

/** A loop that starts the timeline goes on from an earlier one. It keeps that cut, and so its plans, unless its sizes have changed much. */
function firstCutOf(timeline: Timeline, start: number, period: number): number {
  const range = [start + period, start + 2 * period, 2 * period] as const;
  const weights = start === 0 ? weightsOf(timeline, ...range).subarray(0, period) : undefined;
  const keepsCut = weights && weights[0] <= 2 * Math.min(...weights) && timeline.nodes[period].kind !== 'result';
  return keepsCut ? 0 : cheapestCut(timeline, ...range) - period;
}

/** Where a loop is computed again, the turns start afresh at each state that was stored. A piece ends there, or else at `end`. */
function endOfChain({ lastRead }: Timeline, start: number, end: number, period: number): number {
  for (let turn = start, latest = 0, wasChained = false; turn < end - period; turn += period) {
    for (let time = turn; time < turn + period; time++) latest = Math.max(latest, lastRead[time]);
    const isChained = latest >= turn + period;
    if (wasChained && !isChained) return turn + period;
    wasChained = isChained;
  }
  return end;
}

/** The operations that are left pending of a loop that goes on: enough to know it again. */
export function turnsLeft(period: number): number {
  return Math.max(fewestTurns * period, shortestLoop);
}

/** A loop's pieces. */
function piecesOfLoop(timeline: Timeline, { start, end, period }: Loop, goesOn: boolean): Span[] {
  const first = firstCutOf(timeline, start, period);
  const { nodes } = timeline;
  const turn = nodes.slice(first, first + period);
  const steady = turn.every(({ size }, i) => size === nodes[first + period + i].size);
  const turns = steady ? Math.floor(groupedOperations[turn.every(fuses) ? 'fused' : 'plain'] / period) : 1;
  const length = period * Math.max(turns, 1);
  const last = goesOn ? end - turnsLeft(period) : end - ((end - first) % period);
  const pieces: Span[] = [];
  for (let from = first; goesOn ? from + length <= last : from < last; from = pieces[pieces.length - 1].end)
    pieces.push({
      start: from,
      end: endOfChain(timeline, from, Math.min(from + length, last), period),
      period,
      steady,
    });
  return pieces;
}

/** Pieces from the start on. Unless it is `whole`, the newest nodes are left out, since their readers are yet to come. */
export function piecesOf(timeline: Timeline, whole: boolean): Span[] {
  const { length } = timeline.nodes;
  const pieces: Span[] = [];
  for (let start = 0; start < length; start = pieces[pieces.length - 1].end) {
    const loop = nextLoop(timeline, start);
    const goesOn = !whole && loop !== undefined && loop.end + 2 * loop.period + probeStep > length;
    const turns = loop ? piecesOfLoop(timeline, loop, goesOn) : [];
    if (turns.length > (goesOn ? 0 : 1)) {
      if (turns[0].start > start) pieces.push({ start, end: turns[0].start });
      for (const piece of turns) pieces.push(piece);
    } else if (whole && length - start <= longestPiece) {
      pieces.push({ start, end: length });
    } else if (whole || (!goesOn && length - start > 3 * longestPiece)) {
      const end = cheapestCut(timeline, start + 0.4 * longestPiece, start + longestPiece, longestPiece);
      pieces.push({ start, end });
    } else {
      break;
    }
    if (goesOn) break;
  }
  return pieces;
}

/** One piece, for a timeline that must be cut though it is short. */
export function olderPart(timeline: Timeline): Span {
  const length = Math.min(timeline.nodes.length, longestPiece);
  return { start: 0, end: cheapestCut(timeline, Math.ceil(0.4 * length), Math.floor(0.8 * length), longestPiece) };
}
