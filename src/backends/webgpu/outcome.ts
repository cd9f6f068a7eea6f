// WebGPU reports a failure only after the call that caused it has returned. An Outcome stands for that report, and
// passes it on to all work that builds on the call.
import { DeviceError, messageOf, OutOfMemoryError } from '../../core/errors.ts';

type Failure = DeviceError | OutOfMemoryError;

export class Outcome {
  /** Resolves, and never rejects, once `failure` is final. */
  readonly settled: Promise<void>;
  failure: Failure | undefined;
  pending = true;
  /** Whether it is pending and rests on an allocation or a compile, which are the calls that do fail. */
  doubtful: boolean;

  /** A failure among `causes` explains this one's own, so it comes first. */
  constructor(own: Promise<Failure | undefined>, causes: readonly Outcome[], doubtful: boolean) {
    this.doubtful = doubtful || causes.some((cause) => cause.doubtful);
    this.settled = Promise.all([own, ...causes.map((cause) => cause.settled)]).then(([failure]) => {
      this.failure = causes.find((cause) => cause.failure)?.failure ?? failure;
      this.pending = this.doubtful = false;
    });
  }
}

/** Each scope costs a round of the event loop. An internal error comes from making a pipeline, never from queued work. */
const workFilters: readonly GPUErrorFilter[] = ['validation', 'out-of-memory'];
const resourceFilters: readonly GPUErrorFilter[] = ['internal', ...workFilters];

/** Every call that can fail goes through here, inside error scopes, so WebGPU prints nothing. */
export class Outcomes {
  /** Set for good once nothing on the device can be trusted. */
  lost: DeviceError | undefined;
  private readonly device: GPUDevice;
  private readonly pending = new Set<Outcome>();
  private readonly delivered = new WeakSet<Failure>();
  private undelivered: Failure[] = [];

  constructor(device: GPUDevice) {
    this.device = device;
    const lose = (cause: string): void => {
      this.lost ??= new DeviceError(`webgpu: the device was lost (${cause.trim()}): restart, or use another device`);
    };
    void device.lost.then(({ reason, message }) => lose(message || reason));
    device.addEventListener('uncapturederror', (event) => {
      event.preventDefault();
      lose(event.error.message);
    });
  }

  /** Makes a resource, which may turn out to be invalid. `explain` may then give a better account than WebGPU's. */
  create<T>(operation: string, calls: () => T, explain?: (resource: T) => Promise<Failure | undefined>): [T, Outcome] {
    const [resource, report] = this.watch(operation, resourceFilters, calls);
    const explained = async (failure: Failure | undefined): Promise<Failure | undefined> =>
      failure && ((await explain?.(resource).catch(() => undefined)) ?? failure);
    return [resource, this.track(new Outcome(explain ? report.then(explained) : report, [], true))];
  }

  /** Queues work whose results are good only if all its `causes` are. It never throws, as it may run in a microtask. */
  perform(operation: string, causes: readonly Outcome[], calls: () => void): Outcome {
    let report: Promise<Failure | undefined>;
    try {
      [, report] = this.watch(operation, workFilters, calls);
    } catch (failure) {
      report = Promise.resolve(failure as Failure);
    }
    return this.track(new Outcome(report, causes, false));
  }

  /** Returns `failure`, for the caller to throw, and keeps `check` from throwing it a second time. */
  deliver(failure: Failure): Failure {
    this.delivered.add(failure);
    return failure;
  }

  /** Waits for the reports on all calls so far, and throws the first failure that nobody has been told of. */
  async check(): Promise<void> {
    await Promise.all(Array.from(this.pending, (outcome) => outcome.settled));
    const failure = this.lost ?? this.undelivered.find((earlier) => !this.delivered.has(earlier));
    this.undelivered = [];
    if (failure) throw this.deliver(failure);
  }

  private track(outcome: Outcome): Outcome {
    this.pending.add(outcome);
    void outcome.settled.then(() => {
      this.pending.delete(outcome);
      if (!outcome.failure || this.undelivered.includes(outcome.failure)) return;
      this.undelivered = [...this.undelivered.filter((earlier) => !this.delivered.has(earlier)), outcome.failure];
    });
    return outcome;
  }

  private watch<T>(
    operation: string,
    filters: readonly GPUErrorFilter[],
    calls: () => T,
  ): [T, Promise<Failure | undefined>] {
    const { device } = this;
    const fail = (thrown: unknown): Failure => new DeviceError(`webgpu: ${operation} failed: ${messageOf(thrown)}`);
    const report = (): Promise<Failure | undefined> =>
      Promise.all(filters.map(() => device.popErrorScope())).then(([memory, validation, internal]) => {
        if (memory) return new OutOfMemoryError(`webgpu: ${operation}: the device is full: ${memory.message}`);
        const error = validation ?? internal;
        return error ? fail(error.message) : undefined;
      }, fail);
    for (const filter of filters) device.pushErrorScope(filter);
    try {
      return [calls(), report()];
    } catch (thrown) {
      void report();
      throw fail(thrown);
    }
  }
}
