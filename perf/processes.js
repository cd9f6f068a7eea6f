// The contestants' processes, which answer each line of JSON with another.
import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { Missing } from './contestants/missing.js';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));
/** Importing PyTorch and starting its compiler may take this long, whatever the patience for a workload. */
const startSeconds = 300;

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));

class Remote {
  #child;
  #waiting;
  #queue = Promise.resolve();
  #errorText = '';
  #closed;
  #patience;
  /** Why it answers no more. */
  ended;

  constructor(command, args, env, patience) {
    this.#patience = patience;
    this.#child = spawn(command, args, { env });
    running.add(this.#child);
    this.#child.on('close', () => running.delete(this.#child));
    // A write to a dead process fails too, but 'close' has the cause.
    this.#child.stdin.on('error', () => {});
    this.#child.stderr.on('data', (text) => (this.#errorText = (this.#errorText + text).slice(-600)));
    this.#child.on('error', (error) => this.#end(new Missing(`${command} did not start (${error.code})`)));
    this.#closed = new Promise((resolve) => this.#child.on('close', (code, signal) => resolve(signal ?? code))).then(
      (cause) => this.#end(new Error(`its process ended (${cause}) ${this.#errorText.trim()}`)),
    );
    createInterface(this.#child.stdout).on('line', (line) => {
      // Drivers print there too.
      if (!/^\{"(reply|missing|error)"/.test(line)) return;
      const { reply, missing, error } = JSON.parse(line);
      if (missing) this.#waiting.reject(new Missing(missing));
      else if (error) this.#waiting.reject(new Error(error));
      else this.#waiting.resolve(reply);
    });
  }

  #end(error) {
    this.ended ??= error;
    this.#waiting?.reject(this.ended);
  }

  async #send(request) {
    if (this.ended) throw this.ended;
    const seconds = request.command === 'warm' ? startSeconds : this.#patience;
    const timer = setTimeout(() => {
      this.#end(new Error(`no answer in ${seconds} s`));
      this.#child.kill('SIGKILL');
    }, seconds * 1000);
    try {
      this.#child.stdin.write(`${JSON.stringify(request)}\n`);
      return await new Promise((resolve, reject) => (this.#waiting = { resolve, reject }));
    } finally {
      clearTimeout(timer);
    }
  }

  ask(request) {
    const answer = this.#queue.then(() => this.#send(request));
    this.#queue = answer.catch(() => {});
    return answer;
  }

  async close() {
    this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill('SIGKILL'), 5000);
    await this.#closed;
    clearTimeout(timer);
  }
}

/**
 * A JavaScript contestant gets a new process for each workload, which frees all its memory. A Python process lasts the
 * whole run, so that PyTorch is imported, and compiles each workload, once for all devices.
 */
export class Processes {
  #pythons = new Map();
  #emptyCache;
  #threads;
  #patience;

  constructor({ threads, patience = 120 }) {
    this.#threads = threads;
    this.#patience = patience;
  }

  /** The device that `id` names, and the number of threads that linfuse takes. */
  async describe(id) {
    const remote = this.start({ module: 'linfuse.js' });
    try {
      const device = await remote.ask({ command: 'describe', device: id, threads: this.#threads });
      this.#threads = device.threads;
      return device;
    } finally {
      await remote.close();
    }
  }

  /** Starts all the Python processes that some contests need at once, and before anything is timed. */
  async warmUp(contests) {
    const requests = new Map();
    for (const { workload, device, peers } of contests) {
      for (const peer of peers.filter(({ library }) => library)) {
        const request = { command: 'warm', contestant: peer.name, backend: device.backend };
        const key = [peer.name, workload.cold, device.backend === 'cpu'].join();
        requests.set(key, () => this.start(peer, workload.cold).ask(request));
      }
    }
    // What goes wrong here does so again in the first row, which lists it.
    await Promise.allSettled([...requests.values()].map((send) => send()));
  }

  /** A `cold` process finds no compiled kernel on disk. */
  start({ module, library, script = 'peer.py' }, cold = false) {
    const env = { ...process.env, ...(cold && this.#coldVariables()) };
    if (module) return new Remote(process.execPath, [pathOf('contestants/serve.js'), module], env, this.#patience);

    const key = `${library} ${cold}`;
    if (this.#pythons.get(key)?.ended !== undefined) this.#pythons.delete(key);
    if (!this.#pythons.has(key)) {
      // Either of these would hold OpenBLAS to kernels for an older processor.
      delete env.OPENBLAS_CORETYPE;
      delete env.OPENBLAS_L2_SIZE;
      for (const library of ['OMP', 'OPENBLAS', 'MKL']) env[`${library}_NUM_THREADS`] = this.#threads;
      env.VECLIB_MAXIMUM_THREADS = this.#threads;
      this.#pythons.set(
        key,
        new Remote(env.PYTHON || 'python3', ['-B', pathOf(`python/${script}`), library], env, this.#patience),
      );
    }
    const remote = this.#pythons.get(key);
    return { ask: (request) => remote.ask(request), close: () => remote.ask({ command: 'release' }).catch(() => {}) };
  }

  #coldVariables() {
    if (!this.#emptyCache) {
      this.#emptyCache = mkdtempSync(join(tmpdir(), 'linfuse-perf-'));
      process.on('exit', () => rmSync(this.#emptyCache, { recursive: true, force: true, maxRetries: 3 }));
    }
    const own = mkdtempSync(join(this.#emptyCache, 'process-'));
    const folders = ['LINFUSE', 'TORCHINDUCTOR', 'TRITON', 'POCL', 'MESA_SHADER'].map((owner) => [
      `${owner}_CACHE_DIR`,
      join(own, owner),
    ]);
    return { ...Object.fromEntries(folders), CUDA_CACHE_DISABLE: '1', __GL_SHADER_DISK_CACHE: '0' };
  }

  async close() {
    await Promise.all([...this.#pythons.values()].map((remote) => remote.close()));
  }
}
