// The kernel of a thread graph: a thread, or on the CPU a vector lane, for each entry of the batch.
import type { DeviceLimits } from '../../backends/device.ts';
import { groupSizeOn } from '../../backends/groups.ts';
import { countUpTo } from '../../core/counts.ts';
import type { DType } from '../../core/dtype.ts';
import { sizeOf } from '../../core/shape.ts';
import { primitiveOf } from '../../expr/calls.ts';
import type { MovingStart, Node, Primitive } from '../../expr/node.ts';
import { Builder, type Variable } from '../../kernel/builder.ts';
import { KernelArray } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import { type HostBody, type LoopBody, type RegistersBody, bodyOf } from '../primitives/body.ts';
import { numberOf } from '../primitives/lower-call.ts';
import type { Argument, Invocation } from '../templates/launch.ts';
import type { Slot } from '../terms/term.ts';
import { type BatchPlace, shared } from './batch-axes.ts';
import { type Elements, InMemory, type Thread, inRegisters, repeated, valuesOf } from './elements.ts';
import { type Check, Faults } from './faults.ts';
import { type Context, computeEntry, placesOf } from './operations.ts';
import type { Entry, Port, ThreadGraph } from './thread-graph.ts';

export interface Layout {
  readonly batch: number;
  /** At most the batch. */
  readonly lanes: number;
  readonly limits: DeviceLimits;
  readonly slotOf: (node: Node) => Slot;
  /** Makes the array for the records of the checks. */
  readonly newRecords: (words: number) => Slot;
}

export interface RegisterKernel extends Invocation {
  /** If it has checks, the array that it leaves their records in. */
  readonly faults?: { readonly records: Slot; readonly checks: readonly Check[] };
}

/** The values of the outermost nodes, or of those of one body. A call has one for each of its results. */
interface Frame {
  readonly known: Map<Entry, readonly Elements[]>;
  bind?(parameter: Entry): Elements;
}

const slotOfParameter = ({ node: { operation } }: Entry): number => ('slot' in operation ? operation.slot : -1);

/** A thread holds many registers, so a group is small enough for the most that one may have. */
const threadsPerGroup = 128;

export function registerKernel(graph: ThreadGraph, layout: Layout): RegisterKernel {
  return new KernelWriter(layout).write(graph);
}

class KernelWriter implements Context {
  readonly k = new Builder();
  readonly limits: DeviceLimits;
  readonly entry: Value;
  private readonly layout: Layout;
  private readonly thread: Thread;
  private readonly faults: Faults;
  private readonly arrays = new Map<Slot, KernelArray>();
  private readonly numbers = new Map<string, Value>();
  private readonly scalars: Argument[] = [];

  constructor(layout: Layout) {
    const { k } = this;
    const { batch, lanes, limits } = layout;
    this.layout = layout;
    this.limits = limits;
    const count = (): Value => this.number(batch, 'int32', 'batch');
    const id = batch === 1 ? k.literal('int32', 0) : k.id('global');
    if (this.groupSize > 1) k.if(id.ge(count()), () => k.return());
    // The last vector overlaps the one before it, and stores the same values again.
    const first = lanes > 1 ? id.mul(lanes).minimum(count().sub(lanes)) : id;
    this.thread = { first, lanes, batch: count, limits };
    this.entry = first.add(k.pack(countUpTo(lanes).map((lane) => k.literal('int32', lane))));
    this.faults = new Faults(k, lanes);
  }

  write({ outputs, updates, iterations }: ThreadGraph): RegisterKernel {
    const { k, faults, groupSize } = this;
    const { batch, lanes, newRecords } = this.layout;
    const frame: Frame = { known: new Map() };
    const target = updates.length > 0 && this.array(this.layout.slotOf(updates[updates.length - 1].node), true);
    for (const entry of outputs) {
      const { node, outer } = entry;
      if (node.operation.kind === 'call') this.results(entry, frame);
      else this.store(this.memory(node, outer, true), outer, this.values(entry, frame));
    }
    // The kernel may read the array that it overwrites, so these stores follow all loads.
    const parts = updates.map(({ part }) => this.values(part, frame));
    if (target)
      updates.forEach(({ node }, i) => placesOf(node, this).forEach((place, j) => target.set(place, parts[i][j])));
    const records = faults.checks.length > 0 ? newRecords(faults.wordsFor(batch)) : undefined;
    if (records) faults.store(this.array(records, true), this.entry, batch === 1);
    return {
      kernel: k.finish(groupSize),
      buffers: [...this.arrays.keys()],
      scalars: this.scalars,
      groups: Math.ceil(batch / lanes / groupSize),
      iterations: iterations + 1,
      faults: records && { records, checks: faults.checks },
    };
  }

  readonly movement = ({ slot }: MovingStart): Value => this.number({ slot, dtype: 'int32' }, 'int32');

  private get groupSize(): number {
    return this.layout.batch === 1 ? 1 : groupSizeOn(this.limits, threadsPerGroup);
  }

  /** Constants are arguments too, as in the templates: a compiler that saw them might round otherwise. */
  private number(argument: Argument, dtype: DType, name?: string): Value {
    const key = name ?? dtype + (typeof argument === 'number' ? `=${argument} ${1 / argument}` : `#${argument.slot}`);
    if (!this.numbers.has(key)) {
      this.scalars.push(argument);
      this.numbers.set(key, this.k.scalar(dtype));
    }
    return this.numbers.get(key) as Value;
  }

  private array(slot: Slot, written: boolean): KernelArray {
    const array = this.arrays.get(slot) ?? new KernelArray(this.k, this.k.buffer(slot.dtype, written), slot.dtype);
    this.arrays.set(slot, array);
    return array;
  }

  private memory(node: Node, outer: BatchPlace, written: boolean): InMemory {
    const array = this.array(this.layout.slotOf(node), written);
    if (outer === shared) return InMemory.shared(array, this.thread);
    return InMemory.batched(array, this.thread, node.size / outer / this.layout.batch);
  }

  /** The first thread stores what all share. */
  private store(target: InMemory, outer: BatchPlace, values: readonly Value[]): void {
    if (outer !== shared || this.layout.batch === 1) return target.store(values);
    this.k.if(this.thread.first.eq(0), () => target.store(values));
  }

  private values(entry: Entry, frame: Frame): Value[] {
    return valuesOf(this.elements(entry, frame), sizeOf(entry.shape));
  }

  private elements(entry: Entry, frame: Frame): Elements {
    return this.results(entry, frame)[0];
  }

  private results(entry: Entry, frame: Frame): readonly Elements[] {
    const results = frame.known.get(entry) ?? this.compute(entry, frame);
    frame.known.set(entry, results);
    return results;
  }

  private compute(entry: Entry, frame: Frame): readonly Elements[] {
    const { node, source, outer, inputs, port } = entry;
    if (source === 'memory') return [this.memory(node, outer, false)];
    if (source === 'number') return [repeated(this.number(numberOf(node), node.dtype))];
    if (source === 'parameter') return [frame.bind?.(entry) as Elements];
    if (port !== undefined) return [this.results(inputs[0], frame)[port]];
    const operands = inputs.map((input) => this.elements(input, frame));
    const body = bodyOf(node);
    if (!body) return [computeEntry(entry, operands, this)];
    if (body.kind === 'registers') return this.primitive(entry, body, operands);
    if (body.kind === 'host') return this.check(entry, body, operands[0]);
    return body.kind === 'loop' ? this.loop(entry, body, frame) : this.branch(entry, frame);
  }

  /** A batch that is not the kernel's own is unrolled. */
  private primitive({ inputs }: Entry, body: RegistersBody, operands: readonly Elements[]): Elements[] {
    const [{ shape, outer }] = inputs;
    const copies = countUpTo(shape[0]).map((copy) => {
      const own = inputs.map((input, i) => {
        const size = sizeOf(input.shape.slice(1));
        return countUpTo(size).map((index) => operands[i].at(copy * size + index));
      });
      return body.compute({ k: this.k, lanes: this.lanesAt(outer) }, own);
    });
    return copies[0].map((_, output) => inRegisters(copies.flatMap((outputs) => outputs[output])));
  }

  private check({ node, inputs: [{ shape, outer }] }: Entry, body: HostBody, status: Elements): Elements[] {
    const [{ name }, size] = [primitiveOf(node) as Primitive, sizeOf(shape)];
    const fail = body.fail as Check['fail'];
    for (const index of countUpTo(size))
      this.faults.note({ name, fail, placeOf: (entry) => entry * outer * size + index }, status.at(index));
    return [repeated(this.k.literal('bool', 1))];
  }

  private lanesAt(outer: BatchPlace): number {
    return outer === shared ? 1 : this.layout.lanes;
  }

  /** Variables for so many values of a port's root. They start as `initial`, or as 0. */
  private variables({ outer, roots: [{ node, shape }] }: Port, copies: number, initial?: readonly Value[]): Variable[] {
    return countUpTo(copies * sizeOf(shape)).map((index) =>
      this.k.variable((initial?.[index] ?? this.k.literal(node.dtype, 0)).splat(this.lanesAt(outer))),
    );
  }

  private branch({ inputs: [flag], ports }: Entry, outside: Frame): Elements[] {
    const frame = (): Frame => ({ known: new Map(), bind: ({ inputs }) => this.elements(inputs[0], outside) });
    const variables = ports.map((port) => this.variables(port, 1));
    const run = (graph: number): void => {
      const own = frame();
      ports.forEach(({ roots }, port) =>
        this.values(roots[graph], own).forEach((value, i) => variables[port][i].set(value)),
      );
    };
    if (ports[0].roots.length === 1) run(0);
    else
      this.k.if(
        this.elements(flag, outside).at(0),
        () => run(0),
        () => run(1),
      );
    return variables.map(current);
  }

  private loop(
    { inputs: [first], ports }: Entry,
    { state, rows, length, reverse, conditional }: LoopBody,
    outside: Frame,
  ): Elements[] {
    const { k, faults } = this;
    const variables = ports.map((port) =>
      port.initial
        ? this.variables(port, 1, this.values(port.initial, outside))
        : this.variables(port, port.streamsTo ? 0 : length),
    );
    this.eachTurn(length, reverse, (turn) => {
      const carried = variables.map(current);
      if (conditional) {
        const flag = carried[0].at(0);
        const goesOn = ports[0].output === 0 ? flag : flag.any().and(this.elements(first, outside).at(0));
        k.if(goesOn.not(), () => k.break());
      }
      const bind = (parameter: Entry): Elements => {
        const { inputs, outer, shape } = parameter;
        const position = slotOfParameter(parameter) - 1;
        if (position < 0) return repeated(turn);
        if (position < state)
          return carried[ports.findIndex((port) => port.output === position && port.outer === outer)];
        const whole = this.elements(inputs[0], outside);
        return position < state + rows ? whole.shifted(turn, length, sizeOf(shape)) : whole;
      };
      const [frame, checksBefore] = [{ known: new Map(), bind }, faults.checks.length];
      const given = ports.map(({ roots }) => this.values(roots[0], frame));
      ports.forEach(({ initial, streamsTo, outer }, port) => {
        const values = given[port];
        if (streamsTo)
          return this.store(
            this.memory(streamsTo, outer * length, true).shifted(turn, length, values.length),
            outer,
            values,
          );
        variables[port].forEach((variable, i) => {
          const [row, value] = [Math.floor(i / values.length), values[i % values.length]];
          variable.set(initial ? value : turn.eq(row).select(value, carried[port].at(i)));
        });
      });
      if (faults.checks.length > checksBefore) k.if(faults.allFailed(), () => k.break());
    });
    return variables.map(current);
  }

  private eachTurn(length: number, reverse: boolean, body: (turn: Value) => void): void {
    const { k } = this;
    if (length === Infinity) {
      const counter = k.variable(k.literal('int32', 0));
      return k.loop(() => (body(counter.get()), counter.set(counter.get().add(1))));
    }
    const turns = this.number(length, 'int32', `turns ${this.scalars.length}`);
    k.for(0, turns, 1, (counter) => body(reverse ? turns.sub(1).sub(counter) : counter));
  }
}

function current(variables: readonly Variable[]): Elements {
  return inRegisters(variables.map((variable) => variable.get()));
}
