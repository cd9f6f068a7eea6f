// Random programs of branches, loops, exits, functions and barriers, against the same programs run in JavaScript.
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { seeded } from '../support/seeded.ts';

type Integer = lf.KernelValue<'int32'>;
const [items, slots] = [21, 3];
const range = (length: number) => Array.from({ length }, (_, i) => i);

interface OnDevice {
  readonly k: lf.KernelScope;
  readonly variables: lf.KernelVariable<Integer>[];
  readonly counters: Integer[];
  readonly x: lf.ReadableArray<'int32'>;
  readonly y: lf.WritableArray<'int32'>;
  readonly tile: lf.WritableArray<'int32'> | undefined;
}

interface InScript {
  readonly id: number;
  readonly variables: number[];
  readonly counters: number[];
  readonly y: number[];
  readonly tile: number[];
}

interface Term {
  build(on: OnDevice): Integer;
  run(state: InScript): number;
}

/** In JavaScript an item yields at each barrier, and a step gives the way in which it was left. */
interface Step {
  build(on: OnDevice): void;
  run(state: InScript): Generator<void, 'break' | 'return' | undefined> | 'break' | 'return' | undefined;
}

/** `together` says that the whole group is here, and `mayPart` that no barrier can follow an exit. */
interface Place {
  readonly depth: number;
  readonly loops: number;
  readonly mayBreak: boolean;
  readonly together: boolean;
  readonly mayPart: boolean;
}

const input = range(items).map((i) => (i * i * 7) % 11);

function* runStep(step: Step, state: InScript): Generator<void, 'break' | 'return' | undefined> {
  const result = step.run(state);
  return typeof result === 'object' ? yield* result : result;
}

class Programs {
  private readonly random: () => number;
  private readonly groupSize: number;

  constructor(seed: number, groupSize: number) {
    this.random = seeded(seed);
    this.groupSize = groupSize;
  }

  block(place: Place, length: number = 1 + this.below(3)): Step {
    const steps = range(length).map(() => this.step(place));
    return {
      build: (on) => steps.forEach((step) => step.build(on)),
      *run(state) {
        for (const step of steps) {
          const exit = yield* runStep(step, state);
          if (exit) return exit;
        }
        return undefined;
      },
    };
  }

  private below(count: number): number {
    return Math.floor(this.random() * count);
  }

  private term(loops: number, uniform: boolean, depth: number = 2): Term {
    const [choice, n] = [this.below(depth > 0 ? 7 : 4), this.below(12)];
    if (choice >= 4) {
      const [a, b] = [this.term(loops, uniform, depth - 1), this.term(loops, uniform, depth - 1)];
      if (choice === 4)
        return { build: (on) => a.build(on).mad(3, b.build(on)), run: (s) => (Math.imul(a.run(s), 3) + b.run(s)) | 0 };
      if (choice === 5) return { build: (on) => a.build(on).bitXor(b.build(on)), run: (s) => a.run(s) ^ b.run(s) };
      return {
        build: (on) => on.x.get(a.build(on).sub(2)),
        run: (s) => input[Math.min(Math.max((a.run(s) - 2) | 0, 0), items - 1)],
      };
    }
    if (choice === 0 && loops > 0) return { build: (on) => on.counters[n % loops], run: (s) => s.counters[n % loops] };
    if (choice === 1 && !uniform) return { build: ({ k }) => k.globalId(), run: (s) => s.id };
    if (choice === 2 && !uniform)
      return { build: (on) => on.variables[n % slots].get(), run: (s) => s.variables[n % slots] };
    return { build: (on) => on.x.get(n), run: () => input[n] };
  }

  private step(place: Place): Step {
    const { depth, loops, mayBreak, together, mayPart } = place;
    const [choice, slot] = [this.below(depth > 0 ? 10 : 5), this.below(slots)];
    const uniform = together && this.below(3) > 0;
    const term = this.term(loops, choice >= 3 && uniform);
    const inner = { ...place, depth: depth - 1, together: uniform };
    const holds = (state: InScript) => (term.run(state) & 3) === 1;
    const condition = (on: OnDevice) => term.build(on).bitAnd(3).eq(1);
    if (choice === 1) {
      return {
        build: (on) => on.y.set(on.k.globalId(), slot, term.build(on)),
        run: (s) => void (s.y[s.id * slots + slot] = term.run(s)),
      };
    }
    if (choice === 2 && together) return this.exchange(slot);
    if ((choice === 3 || choice === 4) && (uniform || mayPart)) {
      const exit = mayBreak && this.below(4) > 0 ? 'break' : 'return';
      return {
        build: (on) => void on.k.if(condition(on), () => on.k[exit]()),
        run: (s) => (holds(s) ? exit : undefined),
      };
    }
    if (choice === 5 || choice === 6) {
      const [then, otherwise] = [this.block(inner), this.block(inner, this.below(2))];
      return {
        build: (on) =>
          void on.k.if(
            condition(on).not(),
            () => then.build(on),
            () => otherwise.build(on),
          ),
        run: (s) => (holds(s) ? otherwise : then).run(s),
      };
    }
    if (choice === 7 || choice === 8)
      return this.loop(term, this.block({ ...inner, loops: loops + 1, mayBreak: true }), choice === 8);
    if (choice === 9) {
      const body = this.block({ ...inner, mayBreak: false, mayPart: !uniform });
      return {
        build: (on) => on.k.function(() => body.build(on))(),
        *run(s) {
          return void (yield* runStep(body, s));
        },
      };
    }
    return {
      build: (on) => on.variables[slot].addAssign(term.build(on)),
      run: (s) => void (s.variables[slot] = (s.variables[slot] + term.run(s)) | 0),
    };
  }

  private loop(turns: Term, body: Step, asWhile: boolean): Step {
    return {
      build(on) {
        const { k } = on;
        const end = turns.build(on).bitAnd(3);
        const turn = (counter: Integer) => body.build({ ...on, counters: [...on.counters, counter] });
        if (!asWhile) return k.for(end, turn);
        const next = k.variable('int32');
        k.while(
          () => next.get().lt(end),
          () => (next.addAssign(1), turn(next.get().sub(1))),
        );
      },
      *run(state) {
        for (const counter of range(turns.run(state) & 3)) {
          const exit = yield* runStep(body, { ...state, counters: [...state.counters, counter] });
          if (exit) return exit === 'return' ? exit : undefined;
        }
        return undefined;
      },
    };
  }

  /** Each item takes a variable from its neighbour. */
  private exchange(slot: number): Step {
    const size = this.groupSize;
    return {
      build({ k, tile, variables }) {
        tile!.set(k.localId(), variables[slot].get());
        k.barrier();
        variables[slot].set(tile!.get(k.localId().add(1).mod(size)));
        k.barrier();
      },
      *run({ id, tile, variables }) {
        tile[id % size] = variables[slot];
        yield;
        variables[slot] = tile[(id + 1) % size];
        yield;
        return undefined;
      },
    };
  }
}

/** With a `groupSize` of 1 the kernel has no groups. */
async function check(seed: number, groupSize: number): Promise<void> {
  const programs = new Programs(seed, groupSize);
  const grouped = groupSize > 1;
  const top = { depth: 3, loops: 0, mayBreak: false };
  const parts = [
    programs.block({ ...top, together: grouped, mayPart: !grouped }, 4),
    programs.block({ ...top, together: false, mayPart: true }, 2),
  ];
  const definition = {
    inputs: { x: 'int32' },
    outputs: { y: 'int32', last: 'int32' },
    groupSize: grouped ? groupSize : undefined,
  } as const;
  const kernel = lf.defineKernel(definition, (k, { x, y, last }) => {
    const variables = range(slots).map((slot) => k.variable(k.globalId().mul(slot)));
    const tile = grouped ? k.local('int32', groupSize) : undefined;
    if (grouped) k.barrier();
    for (const part of parts) part.build({ k, variables, counters: [], x, y, tile });
    last.set(k.globalId(), k.vector(...variables.map((variable) => variable.get())));
  });
  const found = kernel({ x: input }, { range: items, shapes: { y: [items, slots], last: [items, slots] } });
  await lf.toHost(found.y, found.last);

  const [y, last] = [range(items * slots).fill(0), range(items * slots).fill(0)];
  for (let first = 0; first < items; first += groupSize) {
    const tile: number[] = [];
    let running = range(groupSize).map(function* (place) {
      const id = first + place;
      const variables = range(slots).map((slot) => id * slot);
      for (const part of parts) if (yield* runStep(part, { id, variables, counters: [], y, tile })) return;
      variables.forEach((value, slot) => (last[id * slots + slot] = value));
    });
    while (running.length > 0) running = running.filter((item) => !item.next().done);
  }
  const expected = [y, last].map((values) => values.slice(0, items * slots));
  assert.equal([[...found.y.data()], [...found.last.data()]], expected, `seed ${seed}, groups of ${groupSize}`);
}

onEachBackend('random kernels', ({ test, backend, slowest }) => {
  const seeds = range(backend === 'cpu' ? 30 : slowest ? 1 : 3).map((i) => i + 1);
  test(
    'without groups',
    async () => {
      for (const seed of seeds) await check(seed, 1);
    },
    'scatter',
  );

  test(
    'with barriers',
    async () => {
      for (const seed of seeds) await check(seed, [16, 5, 4][seed % 3]);
    },
    'scatter',
  );
});
