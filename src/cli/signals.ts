// A handler runs only when the event loop turns. So most of the time there is none, and Ctrl-C ends even a long kernel.

const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

/** Runs work that often lets the loop turn. A signal then runs `tidy`, and ends the process as it would have. */
export async function tidyingOnSignals<T>(tidy: () => void, work: () => Promise<T>): Promise<T> {
  const release = (): void => signals.forEach((signal) => process.off(signal, end));
  const end = (signal: NodeJS.Signals): void => {
    tidy();
    release();
    process.kill(process.pid, signal);
  };
  for (const signal of signals) process.on(signal, end);
  try {
    return await work();
  } finally {
    // A signal that came during the last stretch is not lost: two turns have a poll between them.
    await nextTurn().then(nextTurn);
    release();
  }
}
