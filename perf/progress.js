// How far a run is. A terminal gets a line that keeps changing, and any output gets a count before each row.
export class Progress {
  #start = performance.now();
  #subject = '';
  #done = 0;
  total = 0;

  get position() {
    return `[${this.#done}/${this.total}, ${((performance.now() - this.#start) / 1e3).toFixed(0)} s]`;
  }

  begin(subject, { counted = false } = {}) {
    this.#subject = subject;
    if (counted) this.#done++;
  }

  show = (step) => this.#status(`${this.position} ${this.#subject}: ${step}`);

  print(text) {
    this.#status('');
    console.log(text);
  }

  #status(text) {
    if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${text.slice(0, (process.stderr.columns || 80) - 1)}`);
  }
}
