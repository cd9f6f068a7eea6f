// Evaluation: which nodes to store, and the synchronous and the asynchronous driver of the executor.
import { pinOpening } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import { type Node, bytesOf, isView, become, release, retain, settle, storedNode } from '../expr/node.ts';
import { pendingResults } from '../expr/calls.ts';
import { postOrder, zerosFor } from '../expr/walk.ts';
import { capture, numberOf } from './structures/capture.ts';
import type { Shape } from '../core/shape.ts';
import { slice } from '../expr/views.ts';
import { type Run, execute, executeNow, needsWaiting } from './execution/execute.ts';
import type { Values } from './execution/workspace.ts';
import { type Survey, surveyOf } from './survey.ts';
import type { Plan } from '../scheduler/plan.ts';
import { dropPassed, faultsOf } from './index-faults.ts';
import type { Stored } from './memory/stored.ts';
import { makeReadable } from './memory/transfer.ts';
import { withCarried } from './retention/carried.ts';
import { chooseDevice } from './placement.ts';
import { applyPins } from '../scheduler/rounding/pins.ts';
import { mayStore, roomUnasked } from '../scheduler/storable.ts';
import { isLargeUpdate, olderVersionOf } from './updates/versions.ts';

/** One run, with the nodes that it computes and those that it stores. */
export interface Evaluation extends Run {
  readonly order: readonly Node[];
  readonly roots: readonly Node[];
  /** By place, the shape in which the plan stores a node. */
  readonly shapes: readonly Shape[];
}

/** Whether a node has nothing to compute. A lone number stays a kernel argument. */
export function isSettled(node: Node): boolean {
  return node.value !== undefined || (node.kind === 'constant' && node.size <= 1);
}

export function valueOf(node: Node): Stored {
  return node.value as Stored;
}

const [reached, isRoot] = [1, 2];

/**
 * The roots, and the topmost nodes that an earlier evaluation computed in passing. This one stores them, so that no third must. What
 * lies under them is nearly always out of reach by now. If it is reached after all, as when a history is read backwards,
 * it is stored too.
 */
function reachedAgain(order: readonly Node[], roots: readonly Node[], updates: boolean): readonly Node[] {
  const all = roots.slice();
  let room = roomUnasked();
  // To keep a version of an array that is updated again would take a copy of the whole.
  const superseded = updates
    ? new Set(order.filter(isLargeUpdate).map(olderVersionOf).filter(isLargeUpdate))
    : undefined;
  const states = zerosFor(order);
  for (const root of roots) states[root.place] = root.timesComputed === 0 || isView(root) ? isRoot | reached : isRoot;
  for (let place = order.length - 1; place >= 0; place--) {
    const node = order[place];
    const { inputs, timesComputed } = node;
    const state = states[place];
    if (inputs.length === 0) continue;
    if (timesComputed > (state & reached ? 0 : 1) && mayStore(node) && !superseded?.has(node)) {
      const fits = state & reached || (node.compactSize === node.size && bytesOf(node) <= room);
      if (fits && !(state & reached)) room -= bytesOf(node);
      if (fits && !(state & isRoot)) all.push(node);
    } else if (state & reached) {
      for (let i = 0; i < inputs.length; i++) states[inputs[i].place] |= reached;
    }
  }
  return all;
}

/** The roots of an evaluation: a call runs once for all its results. */
function withAllResults(order: readonly Node[], wanted: readonly Node[]): readonly Node[] {
  const all = new Set([...wanted, ...order.flatMap(pendingResults)]);
  return all.size > wanted.length ? [...all] : wanted;
}

/** `order` is the post-order of `wanted`, with its places still valid. `device` overrides the usual choice. */
export function prepareEvaluation(
  order: readonly Node[],
  wanted: readonly Node[],
  willRun: boolean,
  device?: Device,
  { hasResults, repeats, hasLargeUpdate }: Survey = surveyOf(order),
): Evaluation {
  const all = hasResults ? withAllResults(order, wanted) : wanted;
  if (all !== wanted) return prepareEvaluation(postOrder(all), all, willRun, device);
  const again = repeats ? reachedAgain(order, wanted, hasLargeUpdate) : wanted;
  const roots = willRun ? withCarried(order, again, wanted.length) : again;
  const { structure, arrays, numbers } = capture({ order, roots, exposed: true });
  if (willRun) structure.noteRun(arrays);
  const inputs = arrays.map(valueOf);
  const chosen = device ?? chooseDevice(structure.work, inputs, willRun);
  const plan = willRun ? structure.runnablePlanFor(chosen) : structure.planFor(chosen);
  return { order, roots, shapes: structure.shapes, plan, inputs, numbers: numbers.map(numberOf) };
}

/** Gives a node the value that a plan stored unasked. One with padding between its elements becomes a part of that. */
function settleKept(node: Node, value: Stored, shape: Shape): void {
  if (node.holders === 0 || node.value) return;
  const outermost = shape.findIndex((length) => length > 1);
  if (shape.every((length, axis) => axis <= outermost || length === node.shape[axis])) return settle(node, value);
  const ranges = node.shape.map((count) => ({ start: 0, step: 1, count }));
  become(node, slice(storedNode(shape, node.dtype, value), ranges));
}

/** Storing one node can leave another with no holder, and another evaluation may have been quicker. */
export function settleRoot(node: Node, value: Stored): void {
  if (node.holders > 0 && !node.value) settle(node, value);
}

/** Marks what a run has computed in passing. `outputs` are the plan's, and `shapes` the structure's. */
export function notePassing(order: readonly Node[], plan: Plan, shapes: readonly Shape[], outputs: Values): void {
  const { kept } = plan;
  const first = outputs.length - kept.length;
  for (let i = 0; i < kept.length; i++) settleKept(order[kept[i]], outputs[first + i] as Stored, shapes[kept[i]]);
  applyPins(order, plan.pinnings);
}

function finish({ order, roots, shapes, plan }: Evaluation, outputs: Stored[]): void {
  for (let i = 0; i < order.length; i++) if (order[i].inputs.length > 0) order[i].timesComputed++;
  for (let i = 0; i < roots.length; i++) settleRoot(roots[i], outputs[i]);
  notePassing(order, plan, shapes, outputs);
  for (let i = 0; i < roots.length; i++) dropPassed(roots[i]);
  for (let i = 0; i < outputs.length; i++) outputs[i].release();
}

/** Runs an evaluation and stores its roots. Gives false, having done nothing, if it would have to wait. */
export function complete(evaluation: Evaluation): boolean {
  if (needsWaiting(evaluation.plan, evaluation.inputs)) return false;
  finish(evaluation, executeNow(evaluation));
  return true;
}

/** What has yet to be computed of some nodes, and of the faults of their indices. */
export function pendingOf(nodes: readonly Node[]): Node[] {
  if (nodes.length === 1 && !nodes[0].checks) return isSettled(nodes[0]) ? [] : [nodes[0]];
  const all = nodes.some((node) => node.checks) ? [...nodes, ...faultsOf(nodes)] : nodes;
  const pending = all.filter((node) => !isSettled(node));
  return pending.length > 1 ? [...new Set(pending)] : pending;
}

/** Evaluates in one plan, and gives false if that would have to wait. */
export function evaluateTogether(nodes: readonly Node[], device?: Device): boolean {
  const roots = pendingOf(nodes);
  return roots.length === 0 || complete(prepareEvaluation(postOrder(roots), roots, true, device));
}

/** Evaluates in one plan, waiting for downloads where it must. */
export async function evaluateWaiting(nodes: readonly Node[]): Promise<void> {
  await pinOpening();
  const roots = pendingOf(nodes);
  if (roots.length === 0) return;
  const evaluation = prepareEvaluation(postOrder(roots), roots, true);
  const held = evaluation.roots.map(retain);
  try {
    // Another evaluation may reach the same nodes while this one waits.
    applyPins(evaluation.order, evaluation.plan.pinnings);
    const execution = execute(evaluation);
    let next = execution.next();
    while (!next.done) {
      next = await makeReadable(next.value).then(
        () => execution.next(),
        (error: unknown) => execution.throw(error),
      );
    }
    finish(evaluation, next.value);
  } finally {
    for (const node of held) release(node);
  }
}
