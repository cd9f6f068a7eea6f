// Runs a short recurrence, such as CG's, as a `scan` on the device. The host checks convergence only between batches. The
// recurrence stops itself, so that the iterations which a batch has left over change and count nothing.
import { pinnedDevice } from '../../backends/choice.ts';
import { roundTo } from '../../core/dtype.ts';
import { DeviceError, LinfuseError, OutOfMemoryError } from '../../core/errors.ts';
import { evaluate } from '../../tensor/functions/running.ts';
import { scope } from '../../tensor/scope.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { scan } from '../../transforms/control/scan.ts';
import { jit } from '../../transforms/jit/jit.ts';
import type { Cycle, Method, System } from './cycle.ts';
import { readNumbers } from './space.ts';

export interface State {
  readonly x: Tensor;
  /** The square of the residual's norm. */
  readonly square: Tensor;
  /** The steps that were taken; with a half more for as long as it goes on. See `counted`. */
  readonly steps: Tensor;
}

/** `threshold` is the `square` at which to stop: a number, or under `jit` the tensor that it arrives as. */
interface Recurrence<Full extends State> {
  start(system: System, b: Tensor, threshold: number): Full;
  step(system: System, state: Full, threshold: Tensor | number): Full;
}

/** Past this, float32 would no longer count the halves. */
const mostCounted = 2 ** 22;

/** Whether the next step is to be taken. */
export function goesOn({ steps }: State): Tensor {
  return steps.floor().ne(steps);
}

/** `steps` after a step, or at the start. One scalar holds both facts, as each costs the host a buffer an iteration. */
export function counted(previous: State | undefined, goingOn: Tensor, like: Tensor): Tensor {
  const half = goingOn.astype(like.dtype).mul(0.5);
  return previous ? previous.steps.ceil().add(half) : half;
}

/** The device tells traces apart, since a sparse matrix is laid out for the one on which it is traced. */
type Advance<Full> = (state: Full, threshold: number, count: number, device: string) => Full;

/**
 * The lengths of the scans that make up a batch. Each is planned once. A `whileLoop` would wait for its flag in each turn, and
 * a process that cannot trace could not tell how many exchanges to make.
 */
const scanLengths = [64, 16, 4];

/** A preconditioner with kernels of its own takes long to plan, and hides the cost of a call. */
function stepsInCall({ preconditioner }: System, left: number): number {
  return preconditioner && !preconditioner.diagonal ? 1 : (scanLengths.find((length) => length <= left) ?? 1);
}

/** Disposes of the tensors of a state that its successor does not hold. */
function retire(old: State, successor: Partial<State>): void {
  const kept = Object.values(successor);
  for (const member of Object.values(old)) if (!kept.includes(member)) member.dispose();
}

export function methodOf<Full extends State>(recurrence: Recurrence<Full>): Method {
  /** By the type, the matrix, and then the preconditioner, or the matrix again where there is none. */
  const tracesIn = {
    float32: new WeakMap<object, WeakMap<object, Advance<Full>>>(),
    float64: new WeakMap<object, WeakMap<object, Advance<Full>>>(),
  };

  function traced(system: System): Advance<Full> {
    const traces = tracesIn[system.dtype];
    const keys = [system.matrix, system.preconditioner ?? system.matrix].map(({ constant }) => constant);
    const known = keys[0] && keys[1] && traces.get(keys[0])?.get(keys[1]);
    if (known) return known;
    const steps = (first: Full, threshold: Tensor, count: number): Full => {
      const step = (state: State): State => recurrence.step(system, state as Full, threshold);
      if (count === 1) return step(first) as Full;
      const [last] = scan((state: State) => [step(state)], first as State, null, { length: count });
      return last as Full;
    };
    const advance = jit(steps, { static: [2, 3] }) as unknown as Advance<Full>;
    if (keys[0] && keys[1]) traces.set(keys[0], (traces.get(keys[0]) ?? new WeakMap()).set(keys[1], advance));
    return advance;
  }

  return (system: System): Cycle => {
    let advance = system.space.local || system.space.traceable ? traced(system) : undefined;

    function stateAfter(state: Full, threshold: number, count: number): Full {
      try {
        const device = pinnedDevice()?.description;
        if (advance) return advance(state, threshold, count, device ? `${device.backend} ${device.name}` : 'auto');
      } catch (error) {
        // A user's function may read values, which a trace has not. Any other error comes again below.
        if (!(error instanceof LinfuseError)) throw error;
        // A call that a device cut short has made some of its exchanges, which must not be made twice.
        if (!system.space.local && (error instanceof DeviceError || error instanceof OutOfMemoryError)) throw error;
        advance = undefined;
      }
      let current = state;
      for (let step = 0; step < count; step++) {
        const next = scope(() => recurrence.step(system, current, threshold));
        evaluate(Object.values(next));
        if (current !== state) retire(current, next);
        current = next;
      }
      return current;
    }

    return async ({ b, target, scale, steps: allowed, monitor }) => {
      const threshold = target ** 2;
      const before = monitor.iterations;
      const last = before + Math.min(allowed, mostCounted);
      let state = recurrence.start(system, b.clone(), threshold);
      evaluate(Object.values(state));
      for (;;) {
        for (let left = Math.min(monitor.nextBatch(), last - monitor.iterations); left > 0;) {
          const count = stepsInCall(system, left);
          const next = stateAfter(state, threshold, count);
          retire(state, next);
          state = next;
          left -= count;
        }
        const [square, steps] = await readNumbers([state.square, state.steps]);
        monitor.iterations = before + Math.floor(steps);
        await monitor.report(scale * Math.sqrt(square));
        const stopped = Number.isInteger(steps);
        if (!stopped && monitor.iterations < last) continue;
        const { x } = state;
        retire(state, { x });
        const end = !stopped ? 'steps' : square <= roundTo(system.dtype, threshold) ? 'target' : 'breakdown';
        return { x, residual: Math.sqrt(square), end };
      }
    };
  };
}
