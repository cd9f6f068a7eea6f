// The program of a thread that makes background calls, and the layout of the memory that it shares with the main thread.

/** The most calls that can be queued or running. Later ones wait for the main thread. */
export const slotCount = 256;

/** Indices into the shared words. */
export const control = {
  /** Counts the calls that were queued. Idle workers wait on it. */
  signal: 0,
  /** Workers that were started and have not retired. One that failed is still counted, and so is never replaced. */
  workers: 1,
  /** Workers that are inside koffi. */
  busy: 2,
  /** Set when the process exits. No worker enters koffi after that. */
  closed: 3,
  /** The state of each slot, and then the result of each. */
  states: 4,
  results: 4 + slotCount,
  length: 4 + 2 * slotCount,
} as const;

export const states = { idle: 0, queued: 1, running: 2 } as const;

/** A slot holds the address of a function and its three arguments. */
export const slotLength = 4;

/** A worker holds some megabytes, so it ends when it has had no call for this long. */
const idleMilliseconds = 10_000;

/** The text of a function for a worker, which loads koffi from what `koffiSetup` gave. */
export function koffiLoaderSource(): string {
  return `
function loadKoffi({ koffiPath, stackBytes }) {
  const koffi = process.getBuiltinModule('module').createRequire(koffiPath)(koffiPath);
  koffi.config({ ...koffi.config(), sync_stack_size: stackBytes });
  // koffi makes its stack only when it loads a library, and a call crashes without one.
  koffi.load(null);
  return koffi;
}`;
}

/** Text, not a function, so that no bundler or minifier can change it. */
export function workerSource(): string {
  return `
const { words, slots, ...setup } = process.getBuiltinModule('worker_threads').workerData;
let koffi, signature;

function unlessClosed(action) {
  Atomics.add(words, ${control.busy}, 1);
  try {
    return Atomics.load(words, ${control.closed}) === 0 && action();
  } finally {
    Atomics.sub(words, ${control.busy}, 1);
    Atomics.notify(words, ${control.busy});
  }
}

${koffiLoaderSource()}

function load() {
  koffi = loadKoffi(setup);
  return (signature = koffi.proto('int Call(uint64_t, uint64_t, uint64_t)'));
}

function callNext() {
  for (let slot = 0; slot < ${slotCount}; slot++) {
    const state = ${control.states} + slot, at = ${slotLength} * slot;
    if (Atomics.load(words, state) !== ${states.queued}) continue;
    if (Atomics.compareExchange(words, state, ${states.queued}, ${states.running}) !== ${states.queued}) continue;
    let next = ${states.queued};
    try {
      words[${control.results} + slot] = koffi.call(slots[at], signature, slots[at + 1], slots[at + 2], slots[at + 3]);
      next = ${states.idle};
    } finally {
      Atomics.store(words, state, next);
      Atomics.notify(words, state);
    }
    return true;
  }
  return false;
}

for (let alive = unlessClosed(load); alive; ) {
  const signal = Atomics.load(words, ${control.signal});
  alive = unlessClosed(callNext) || Atomics.wait(words, ${control.signal}, signal, ${idleMilliseconds}) !== 'timed-out';
}
Atomics.sub(words, ${control.workers}, 1);`;
}
