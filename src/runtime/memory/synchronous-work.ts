// Tells a program that yields from one that does not. Only the second may be stopped for a garbage collection: the engine
// cannot run finalisers in it, and it keeps its host waiting anyway.
import { inNode, nodeModule } from '../../core/platform.ts';

const mebibyte = 2 ** 20;
/** What one task, with its microtasks, must allocate before each kind of collection may be forced in it. */
const taskLimits = { minor: 64 * mebibyte, major: 256 * mebibyte };
/** The same for a turn of the event loop. A chain of `nextTick` callbacks looks like many tasks, but starves finalisers. */
const turnLimit = 1024 * mebibyte;
/** Thousands of small buffers are a great deal too. */
const leastCharge = 64 * 2 ** 10;

let inTask = 0;
let inTurn = 0;
/** Whether this task, and the last one that allocated, asked for a buffer once a minor collection could be forced. */
let [goesOn, wentOn] = [false, false];
/** Taken once, before a test's fake timers can replace them. */
const nextTick = globalThis.process?.nextTick;
const setImmediate = inNode ? nodeModule('timers').setImmediate : undefined;

function endTask(): void {
  [inTask, wentOn, goesOn] = [0, goesOn, false];
}

/** Counts memory that outlives its evaluation. */
export function noteAllocation(bytes: number): void {
  if (!setImmediate) return;
  // A tick that a microtask queues runs only once no microtask is left.
  if (inTask === 0) void Promise.resolve().then(() => nextTick(endTask));
  if (inTurn === 0) setImmediate(() => (inTurn = 0)).unref();
  inTask += Math.max(bytes, leastCharge);
  inTurn += Math.max(bytes, leastCharge);
}

/** Whether the program has allocated enough without yielding for a collection of this kind, or will have with `more`. */
export function mayForce(kind: keyof typeof taskLimits, more: number = 0): boolean {
  return inTask + more > taskLimits[kind] || inTurn + more > turnLimit;
}

/**
 * To be asked at each request for a buffer: whether no minor collection may be forced yet, but one will be allowed soon if this
 * task is like the last. A task that leaves all its values at its end never gets to one.
 */
export function willSoonForce(): boolean {
  goesOn = inTask > taskLimits.minor;
  return wentOn && !mayForce('minor');
}
