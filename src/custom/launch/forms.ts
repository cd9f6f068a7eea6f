// The kernels that a traced one becomes: its items as they were written, or, for a device whose items cannot store
// anywhere, one output at a time with an item for each element.
import type { DType } from '../../core/dtype.ts';
import { type Shape, sizeOf } from '../../core/shape.ts';
import { Builder, type Variable } from '../../kernel/builder.ts';
import { divide } from '../../kernel/indices.ts';
import type { Memory, Statement } from '../../kernel/ir.ts';
import { type NamedKernel, writeKernel } from '../../kernel/named.ts';
import { Copier } from '../../kernel/passes/copy.ts';
import type { Value } from '../../kernel/value.ts';
import type { Traced } from '../trace.ts';

/** Its arrays are named `array` and a position, or as a scalar that is held in a tensor. */
export type Form = NamedKernel<string, string>;

/** What a form depends on, besides the traced kernel. */
export interface Layout {
  /** The axes of the range. */
  readonly rank: number;
  /** The unknowns that are held in tensors. */
  readonly stored: readonly string[];
}

/** The elements that an item of the element form, or of a clearing kernel, stores. */
export const elementsPerItem = 4;

const unsigned = (value: Value): Value => value.bitcast('uint32');

/** The row-major coordinates of a place that lies inside these lengths. */
function coordinates(place: Value, lengths: readonly Value[]): Value[] {
  let rest = place;
  const inner = lengths
    .slice(1)
    .toReversed()
    .map((length) => {
      const [quotient, remainder] = divide(rest, length);
      rest = quotient;
      return remainder;
    });
  return [rest, ...inner.toReversed()];
}

class FormWriter extends Copier {
  protected readonly traced: Traced;
  protected readonly layout: Layout;
  protected readonly ids = new Map<string, Value>();
  private readonly arrays = new Map<string, Memory>();
  private readonly scalars = new Map<string, Value>();

  constructor(traced: Traced, layout: Layout) {
    super(new Builder());
    this.traced = traced;
    this.layout = layout;
    for (const { dtype, length } of traced.kernel.locals) this.k.local(dtype, length);
    for (const { dtype, length } of traced.kernel.privates) this.k.private(dtype, length);
  }

  protected finish(groupSize: number): Form {
    return { kernel: this.k.finish(groupSize), arrays: [...this.arrays.keys()], scalars: [...this.scalars.keys()] };
  }

  protected perAxis(name: string): Value[] {
    return Array.from({ length: this.layout.rank }, (_, axis) => this.argument(`${name}${axis}`));
  }

  protected argument(name: string, dtype: DType = 'int32'): Value {
    if (!this.scalars.has(name)) this.scalars.set(name, this.k.scalar(dtype));
    return this.scalars.get(name)!;
  }

  protected override scalar(index: number): Value {
    const { k } = this;
    const [name, dtype] = [this.traced.unknowns[index], this.traced.kernel.scalars[index]];
    if (/^(global|local|group)/.test(name)) return this.ids.get(name) ?? k.literal('int32', 0);
    if (!this.layout.stored.includes(name)) return this.argument(name, dtype);
    const declared = this.traced.signature.scalars.find((_, i) => name === `scalar${i}`)!;
    return k.load(this.array(name, declared.dtype, false), k.literal('int32', 0));
  }

  protected override memory(memory: Memory): Memory {
    if (memory.space !== 'buffer') return memory;
    const { dtype, written } = this.traced.kernel.buffers[memory.index];
    return this.array(`array${memory.index}`, dtype, written);
  }

  private array(name: string, dtype: DType, written: boolean): Memory {
    if (!this.arrays.has(name)) this.arrays.set(name, this.k.buffer(dtype, written));
    return this.arrays.get(name)!;
  }
}

class ItemWriter extends FormWriter {
  write(groupSize: number): Form {
    const { k, traced } = this;
    const { groupSize: group } = traced.signature;
    const inside = group ? this.placeInGroups(group) : this.placeInRow();
    this.clearLocals(groupSize);
    if (traced.hasBarrier) this.block(traced.kernel.body);
    else k.if(inside(), () => this.block(traced.kernel.body));
    return this.finish(groupSize);
  }

  /** These two set the ids, and give the test of whether the item is in the range. */
  private placeInRow(): () => Value {
    const item = this.k.id('global');
    coordinates(item, this.perAxis('range')).forEach((id, axis) => this.ids.set(`global${axis}`, id));
    return () => item.lt(this.argument('items'));
  }

  private placeInGroups(size: Shape): () => Value {
    const { k, ids } = this;
    const local = coordinates(
      k.id('local'),
      size.map((length) => k.literal('int32', length)),
    );
    const group = coordinates(k.id('group'), this.perAxis('groups'));
    const global = size.map((length, axis) => group[axis].mul(length).add(local[axis]));
    for (const [name, values] of Object.entries({ local, group, global })) {
      values.forEach((value, axis) => ids.set(`${name}${axis}`, value));
    }
    return () =>
      this.perAxis('range')
        .map((length, axis) => global[axis].lt(length))
        .reduce((a, b) => a.and(b));
  }

  private clearLocals(groupSize: number): void {
    const { k } = this;
    const { locals } = this.traced.kernel;
    locals.forEach(({ dtype, length }, index) =>
      k.for(k.id('local'), length, groupSize, (i) => k.store({ space: 'local', index }, i, k.literal(dtype, 0))),
    );
    if (locals.length > 0) k.barrier();
  }
}

/** For each element it runs the one item that may write it, and keeps what that stores there. */
class ElementWriter extends FormWriter {
  private target!: { readonly position: number; readonly element: Value; readonly result: Variable };

  write(position: number): Form {
    const { k } = this;
    const { kernel } = this.traced;
    const zero = k.literal(kernel.buffers[position].dtype, 0);
    const first = k.id('global').mul(elementsPerItem);
    const lanes = Array.from({ length: elementsPerItem }, () => k.variable(zero));
    k.for(0, elementsPerItem, 1, (lane) => {
      const [element, result] = [first.add(lane), k.variable(zero)];
      this.target = { position, element, result };
      this.placeAt(element);
      this.enclosed(kernel.body);
      lanes.forEach((held, i) => held.set(lane.eq(i).select(result.get(), held.get())));
    });
    k.store(this.memory({ space: 'buffer', index: position }), first, k.pack(lanes.map((held) => held.get())), true);
    return this.finish(1);
  }

  protected override statement(statement: Statement): void {
    if (statement.kind !== 'store' || statement.memory.space !== 'buffer') return super.statement(statement);
    const { position, element, result } = this.target;
    if (statement.memory.index !== position) return;
    const [index, value] = [this.value(statement.index), this.value(statement.value)];
    for (let lane = 0; lane < value.lanes; lane++)
      result.set(index.add(lane).eq(element).select(value.lane(lane), result.get()));
  }

  private placeAt(element: Value): void {
    const { groupSize } = this.traced.signature;
    const range = this.perAxis('range');
    this.perAxis('stride').forEach((stride, axis) => {
      const global = unsigned(element).quotient(unsigned(stride)).remainder(unsigned(range[axis]));
      const size = groupSize?.[axis] ?? 1;
      for (const [name, id] of Object.entries({
        global,
        local: global.remainder(size),
        group: global.quotient(size),
      })) {
        this.ids.set(`${name}${axis}`, id.bitcast('int32'));
      }
    });
  }
}

const written = new WeakMap<Traced, Map<string, Form>>();

function cached(traced: Traced, key: readonly unknown[], write: () => Form): Form {
  if (!written.has(traced)) written.set(traced, new Map());
  const forms = written.get(traced)!;
  const text = JSON.stringify(key);
  if (!forms.has(text)) forms.set(text, write());
  return forms.get(text)!;
}

/** `freeGroupSize` serves a kernel that names no size of its own. */
export function itemForm(traced: Traced, layout: Layout, freeGroupSize: number): Form {
  const { groupSize } = traced.signature;
  const size = groupSize ? sizeOf(groupSize) : freeGroupSize;
  return cached(traced, ['items', layout, size], () => new ItemWriter(traced, layout).write(size));
}

/** For the array at `position`, whose footprint has strides. */
export function elementForm(traced: Traced, layout: Layout, position: number): Form {
  return cached(traced, ['elements', layout, position], () => new ElementWriter(traced, layout).write(position));
}

/** Buffers are padded, so the last item may store its whole vector. */
export function clearingForm(dtype: DType, groupSize: number): NamedKernel<'array', 'size'> {
  return writeKernel({ writes: { array: dtype }, scalars: { size: 'int32' }, groupSize }, (k, { array, size }) => {
    const first = k.id('global').mul(elementsPerItem);
    const store = (): void => array.set(first, k.literal(dtype, 0, elementsPerItem), true);
    if (groupSize === 1) store();
    else k.if(unsigned(first).lt(unsigned(size)), store);
  });
}
