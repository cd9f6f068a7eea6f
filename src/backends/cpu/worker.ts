// The program of a worker thread, and the words of shared memory through which it is told what to do.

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
  itemsPerChunk: 6,
  chunks: 7,
  /** Chunks that nobody has claimed yet. */
  unclaimed: 16,
  length: 32,
} as const;

/** What a worker is sent: a program, the end of one, word that the memory grew, or the order to stop. */
export type Message =
  | { readonly kind: 'load'; readonly id: number; readonly module: WebAssembly.Module }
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
let messages = -1;

function receive() {
  messages = Atomics.load(words, ${control.messages});
  for (let received; (received = receiveMessageOnPort(port)); ) {
    const { kind, id, module } = received.message;
    if (kind === 'load') programs.set(id, new WebAssembly.Instance(module, { host: { memory } }).exports.run);
    if (kind === 'drop') programs.delete(id);
    if (kind === 'grown') memory.grow(0);
    if (kind === 'stop') process.exit();
  }
}

function help() {
  if (Atomics.load(words, ${control.unclaimed}) <= 0) return;
  if (Atomics.load(words, ${control.messages}) !== messages) return;
  const run = programs.get(words[${control.program}]);
  const items = words[${control.items}], size = words[${control.itemsPerChunk}], chunks = words[${control.chunks}];
  for (let left; (left = Atomics.sub(words, ${control.unclaimed}, 1)) > 0; ) {
    const first = (chunks - left) * size;
    run(first, Math.min(first + size, items), thread);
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
  if (Atomics.load(words, ${control.unclaimed}) > 0) {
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
