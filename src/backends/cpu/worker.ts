// The program of a worker thread, and the words of shared memory through which it is told what to do.
import { koffiLoaderSource } from '../native/call-worker.ts';

export const maxThreads = 1024;
/** The words of a cache line. */
export const lineWords = 16;

/** Indices into the control array. Words that different threads write often are a cache line apart. */
export const control = {
  /** Counts launches and messages; idle workers wait on it. */
  signal: 0,
  /** Counts messages, so that a worker looks at its port only when there is something. */
  messages: 1,
  sleepers: 2,
  /** Set by a worker that could not finish a chunk. */
  failed: 3,
  program: 4,
  items: 5,
  /** A launch is cut into one share for each thread, and each share into chunks. */
  shares: 6,
  chunksPerShare: 7,
  /** 1 while a launch may have chunks that nobody has claimed. */
  open: 8,
  /** The unclaimed chunks of each share, a line apart. */
  unclaimed: 2 * lineWords,
  length: (2 + maxThreads) * lineWords,
} as const;

/** A C function, of which each item of a launch is one call. */
export interface NativeCalls {
  readonly address: bigint;
  readonly prototype: string;
  /** In shared memory, a row of `arity` numbers for each item. */
  readonly table: Float64Array;
  readonly arity: number;
  readonly koffiPath: string;
  readonly stackBytes: number;
}

export type ProgramCode = { readonly module: WebAssembly.Module } | { readonly calls: NativeCalls };

/** What a worker is sent: a program, the end of one, word that the memory grew, or the order to stop. */
export type Message =
  | { readonly kind: 'load'; readonly id: number; readonly code: ProgramCode }
  | { readonly kind: 'drop'; readonly id: number }
  | { readonly kind: 'grown' | 'stop' | 'ping' };

/** Launches come in runs, and waking from sleep takes as long as a small one. */
const spinMilliseconds = 0.2;

/**
 * Text, not a function, so that no bundler or minifier can change it. A worker raises `busy` before it reads a launch,
 * and the launch does not end while that is up, so what it reads is never half of one launch and half of the next.
 */
export function workerSource(): string {
  return `
const { workerData, receiveMessageOnPort } = process.getBuiltinModule('worker_threads');
const { memory, words, busy, port, thread } = workerData;
const programs = new Map();
let messages = -1, koffi;
${koffiLoaderSource()}

function bind({ address, prototype, table, arity, ...setup }) {
  const signature = (koffi ??= loadKoffi(setup)).proto(prototype);
  return (first, end) => {
    for (let i = first; i < end; i++) koffi.call(address, signature, ...table.subarray(i * arity, (i + 1) * arity));
  };
}

// koffi aborts the process if that exits while it loads. So it loads in a launch, which the calling thread waits for.
function programOf(id) {
  const program = programs.get(id);
  if (typeof program !== 'object') return program;
  programs.delete(id);
  return programs.set(id, bind(program)).get(id);
}

function receive() {
  messages = Atomics.load(words, ${control.messages});
  for (let received; (received = receiveMessageOnPort(port)); ) {
    const { kind, id, code } = received.message;
    if (kind === 'load') programs.set(id, code.calls ?? new WebAssembly.Instance(code.module, { host: { memory } }).exports.run);
    if (kind === 'drop') programs.delete(id);
    if (kind === 'grown') memory.grow(0);
    if (kind === 'stop') process.exit();
  }
}

function help() {
  if (Atomics.load(words, ${control.open}) === 0) return;
  if (Atomics.load(words, ${control.messages}) !== messages) return;
  const run = programOf(words[${control.program}]);
  if (!run) return;
  const items = words[${control.items}], shares = words[${control.shares}], each = words[${control.chunksPerShare}];
  const startOf = (chunk) => Math.floor((chunk * items) / (shares * each));
  for (let i = 0; i < shares; i++) {
    const share = (thread + i) % shares, counter = ${control.unclaimed} + ${lineWords} * share;
    for (let left; Atomics.load(words, counter) > 0 && (left = Atomics.sub(words, counter, 1)) > 0; ) {
      const chunk = (share + 1) * each - left;
      run(startOf(chunk), startOf(chunk + 1), thread);
    }
  }
}

function idle(signal) {
  for (const end = performance.now() + ${spinMilliseconds}; performance.now() < end; ) {
    for (let i = 0; i < 200; i++) if (Atomics.load(words, ${control.signal}) !== signal) return;
  }
  Atomics.add(words, ${control.sleepers}, 1);
  Atomics.wait(words, ${control.signal}, signal);
  Atomics.sub(words, ${control.sleepers}, 1);
}

for (;;) {
  const signal = Atomics.load(words, ${control.signal});
  if (Atomics.load(words, ${control.messages}) !== messages) receive();
  if (Atomics.load(words, ${control.open}) === 1) {
    Atomics.store(busy, 0, 1);
    try {
      help();
    } catch {
      Atomics.store(words, ${control.failed}, 1);
    }
    if (Atomics.exchange(busy, 0, 0) === 2) Atomics.notify(busy, 0);
  }
  idle(signal);
}`;
}
