// Keeps the pending graph of a long loop short, by evaluating its past.
import { pinOpening } from '../../backends/choice.ts';
import { type Node, nextSerial } from '../../expr/node.ts';
import { memoryLimit } from '../../scheduler/settings.ts';
import { bytesEverStored } from '../memory/stored.ts';
import { narrowJoins } from '../wide-joins.ts';
import type { Census } from './census.ts';
import { fewestToRun, mostPending } from './lengths.ts';
import { evaluateLong, evaluateSequel } from './long-graphs.ts';
import { betweenTurns, nextRun, sequelBegunAt, sequelIsDue } from './sequel.ts';
import { growthOf, noteResult } from './side-results.ts';

/** The nodes that are made between two measurements, unless large arrays come in. */
const leastPause = mostPending - fewestToRun;
/**
 * A sequel leaves its loop's bounds too high. So while one runs, graphs are measured only in the last part of each round of nodes,
 * which is long enough for several to take their turns, or once so many bytes are made.
 */
const inSequel = { round: 2 ** 14, quiet: 2 ** 14 - 4 * leastPause, bytes: 2 ** 26 };
/** So many arrays are a loop's history, and no single expression's operands. */
const manyArrays = 12;

function mostPinnedBytes(): number {
  return Math.min(2 ** 28, memoryLimit() / 4);
}

/** Gives false if the nodes cannot be evaluated now. */
type Evaluator = (nodes: readonly Node[]) => boolean;

let measuredAt = 0;
let bytesWhenMeasured = 0;

/** Replaces the upper bounds on what is pending at a node, which count shared nodes many times, by the truth. */
function measure({ order, operations, bytes }: Census): void {
  // One that stays long after a cut gets a full pause.
  const since = nextSerial() - (operations < fewestToRun ? operations : 0);
  measuredAt = nextSerial();
  bytesWhenMeasured = bytesEverStored();
  for (const node of order) {
    node.growingSince = since;
    if (node.inputs.length === 0) continue;
    node.pendingCount = Math.min(node.pendingCount, operations);
    node.pinnedBytes = Math.min(node.pinnedBytes, bytes);
  }
}

const pinsMuch = (bytes: number, arrays: number): boolean => arrays >= manyArrays && bytes > mostPinnedBytes();

let quietUntil = 0;
/** One long loop is likely to follow another, and is looked for after so many nodes, in a graph of so many operations. */
const early = { nodes: 400, operations: 256 };
let earlyLookAt = 0;

/** Whether a new node's graph may have grown heavy. */
function mayBeHeavy({ serial, growingSince, pendingCount, pinnedBytes }: Node): boolean {
  if (growingSince !== 0 && (serial - growingSince < mostPending || Math.abs(serial - measuredAt) < leastPause))
    return false;
  const begun = sequelBegunAt();
  const isQuiet = begun !== undefined && ((serial - begun) & (inSequel.round - 1)) < inSequel.quiet;
  if (isQuiet && bytesEverStored() - bytesWhenMeasured < inSequel.bytes) return false;
  return (pendingCount >= mostPending || pinsMuch(pinnedBytes, pendingCount + 1)) && serial >= quietUntil;
}

function flush(node: Node, evaluate: Evaluator, fewest: number): void {
  for (let growth = growthOf([node]); ; growth = growthOf([node]), fewest = fewestToRun) {
    const { census } = growth;
    const urgent = pinsMuch(census.bytes, census.arrays.length);
    if (census.operations < fewest && !urgent) return measure(census);
    if (!pinOpening()) {
      if (census.survey.hasWideJoin) {
        narrowJoins(census.order, evaluate);
        continue;
      }
      if (evaluateLong({ ...growth, part: urgent ? 'urgent' : 'past' }, [])) continue;
    }
    // Where nothing can run, looking again so soon would take quadratic time.
    quietUntil = node.serial + census.operations;
    return measure(census);
  }
}

// It is apart from `flushWith` because a closure there would cost each call an allocation.
function flushBetweenTurns(node: Node, evaluate: Evaluator, fewest: number): void {
  if (node.serial >= earlyLookAt) earlyLookAt = 0;
  betweenTurns(() => flush(node, evaluate, fewest));
}

function runSequel(): void {
  const { course, length = 0 } = nextRun();
  if (course) evaluateSequel(course);
  if (length >= mostPending) earlyLookAt = nextSerial() + early.nodes;
}

/** To be called with each new node that a handle takes. It evaluates the node's past if that has grown heavy. */
export function flushWith(node: Node, evaluate: Evaluator): void {
  if (sequelIsDue()) betweenTurns(runSequel);
  else if (earlyLookAt > 0 && node.serial >= earlyLookAt) flushBetweenTurns(node, evaluate, early.operations);
  else if (mayBeHeavy(node)) flushBetweenTurns(node, evaluate, fewestToRun);
  noteResult(node);
}
