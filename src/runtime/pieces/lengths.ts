// How long a graph may grow, in operations.
import type { Node } from '../../expr/node.ts';

/** The most that get one plan. */
export const longestPiece = 320;
/** A pending graph is measured before it may have the first number, and its past is run if it has the second. */
export const mostPending = 2560;
export const fewestToRun = 1536;

/** A loop has at least so many operations. */
export const shortestLoop = 64;

/** The serials of the graph that ran in pieces last. */
const last = { from: 0, to: -1 };

export function noteLongGraph(from: number, to: number): void {
  last.from = from;
  last.to = to;
}

/** Whether a post-order is too long for one plan, or is the end of a graph that was, and so has the plans of that. */
export function isLong(order: readonly Node[]): boolean {
  if (order.length < shortestLoop) return false;
  let [operations, leftOver] = [0, 0];
  for (const { inputs, serial, timesComputed } of order) {
    if (inputs.length === 0) continue;
    if (serial >= last.from && serial <= last.to && timesComputed === 0) leftOver++;
    if (++operations > longestPiece || leftOver >= shortestLoop / 2) return true;
  }
  return false;
}
