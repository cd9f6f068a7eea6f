// Worker threads that help with a launch. The calling thread claims chunks too, and needs none of them.
import type { MessagePort } from 'node:worker_threads';
import { nodeModule } from '../../core/platform.ts';
import { type Message, type ProgramCode, control, lineWords, workerSource } from './worker.ts';

export interface SharedProgram {
  readonly id: number;
  readonly code: ProgramCode;
  /** `thread` picks the scratch memory, and is 0 for the calling thread. */
  readonly run: (first: number, end: number, thread: number) => void;
  /** Whether a launch that a worker left unfinished may be run again. */
  readonly repeatable: boolean;
}

interface Member {
  /** From 1 to the number of workers that were started. */
  readonly thread: number;
  readonly port: MessagePort;
  /** 1 while it takes part in a launch, and 2 if the calling thread then sleeps until it is done. */
  readonly busy: Int32Array;
  readonly loaded: Set<number>;
  /** Whether this runtime's ports tell if a message was delivered, as Node's do. */
  readonly confirms: boolean;
}

/** How a launch ended: with every chunk run, with one that threw in a worker, or with a worker that died in one. */
type Ending = 'done' | 'failed' | 'lost';

const spinsBeforeSleep = 20_000;
const checkMilliseconds = 20;
/** Times a number of items, this is still an exact float. */
const maxChunks = 2 ** 20;

function sharedWords(length: number): Int32Array {
  return new Int32Array(new SharedArrayBuffer(4 * length));
}

/** A port closes only once its thread has stopped for good. No event can tell that during a synchronous launch. */
function isDelivered(port: MessagePort): boolean {
  return (port.postMessage({ kind: 'ping' } satisfies Message) as unknown) === true;
}

export class Pool {
  private readonly memory: WebAssembly.Memory;
  private readonly words = sharedWords(control.length);
  private members: Member[] = [];
  /** Workers that were started and not told to stop. One that failed or died is not replaced. */
  private started = 0;

  constructor(memory: WebAssembly.Memory) {
    this.memory = memory;
  }

  growTo(workers: number): void {
    for (; this.started < workers; this.started++) this.start(this.started + 1);
  }

  shrinkTo(workers: number): void {
    this.started = Math.min(this.started, workers);
    for (const member of this.members.filter(({ thread }) => thread > workers)) {
      this.forget(member);
      this.send(member, { kind: 'stop' });
    }
    this.signal();
  }

  /** Where bounds are checked in code, a thread sees new pages only after it has asked for them. */
  memoryGrew(): void {
    for (const member of this.members) this.send(member, { kind: 'grown' });
  }

  drop({ id }: SharedProgram): void {
    const holders = this.members.filter((member) => member.loaded.delete(id));
    for (const member of holders) this.send(member, { kind: 'drop', id });
    if (holders.length > 0) this.signal();
  }

  /**
   * Runs about `chunks` chunks. A thread starts with the same share of each launch, which its cache may hold, and then helps
   * with the other shares. However it ends, no worker is still at it.
   */
  run({ id, code, run }: SharedProgram, items: number, chunks: number): Ending {
    const { words, members } = this;
    for (const member of this.members) {
      if (member.loaded.has(id)) continue;
      member.loaded.add(id);
      this.send(member, { kind: 'load', id, code });
    }
    const shares = Math.min(this.started + 1, chunks);
    const each = Math.min(Math.ceil(chunks / shares), Math.floor(Math.min(items, maxChunks) / shares));
    const startOf = (chunk: number): number => Math.floor((chunk * items) / (shares * each));
    words[control.failed] = 0;
    words[control.program] = id;
    words[control.items] = items;
    words[control.shares] = shares;
    words[control.chunksPerShare] = each;
    for (let share = 0; share < shares; share++) words[control.unclaimed + lineWords * share] = each;
    Atomics.store(words, control.open, 1);
    try {
      this.signal();
      for (let share = 0; share < shares; share++) {
        for (let left; (left = Atomics.sub(words, control.unclaimed + lineWords * share, 1)) > 0;) {
          const chunk = (share + 1) * each - left;
          run(startOf(chunk), startOf(chunk + 1), 0);
        }
      }
    } finally {
      Atomics.store(words, control.open, 0);
      for (const member of this.members) this.waitFor(member);
    }
    if (this.members.length < members.length) return 'lost';
    return Atomics.load(words, control.failed) === 0 ? 'done' : 'failed';
  }

  private waitFor(member: Member): void {
    const { busy } = member;
    for (let spin = 0; spin < spinsBeforeSleep; spin++) if (Atomics.load(busy, 0) === 0) return;
    while (Atomics.compareExchange(busy, 0, 1, 2) !== 0) {
      if (Atomics.wait(busy, 0, 2, checkMilliseconds) === 'timed-out' && member.confirms && !isDelivered(member.port)) {
        return this.forget(member);
      }
    }
  }

  private start(thread: number): void {
    const { Worker, MessageChannel } = nodeModule('worker_threads');
    const { port1: port, port2 } = new MessageChannel();
    const member: Member = { thread, port, busy: sharedWords(16), loaded: new Set(), confirms: isDelivered(port) };
    const workerData = { memory: this.memory, words: this.words, busy: member.busy, port: port2, thread };
    try {
      // Neither the flags nor NODE_OPTIONS are inherited: a loader or a preloaded script has no business there.
      const worker = new Worker(workerSource(), {
        eval: true,
        execArgv: [],
        env: {},
        workerData,
        transferList: [port2],
      });
      worker.on('error', () => this.forget(member)).on('exit', () => this.forget(member));
      worker.unref();
      this.members.push(member);
    } catch {
      // Threads may be forbidden or used up, which only costs speed.
      port.close();
    }
  }

  private forget(member: Member): void {
    this.members = this.members.filter((other) => other !== member);
  }

  private send(member: Member, message: Message): void {
    member.port.postMessage(message);
    Atomics.add(this.words, control.messages, 1);
  }

  private signal(): void {
    Atomics.add(this.words, control.signal, 1);
    if (Atomics.load(this.words, control.sleepers) > 0) Atomics.notify(this.words, control.signal);
  }
}
