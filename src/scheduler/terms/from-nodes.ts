import { type Shape, sameShape, sizeOf, squeezed } from '../../core/shape.ts';
import type { MovingStart, Node, OperationOf } from '../../expr/node.ts';
import { type ElementBody, bodyOf } from '../primitives/body.ts';
import { type Scaled, affine, divide, flatten, indexAlong, unflatten } from './indexing.ts';
import type { Origin } from './order.ts';
import type { Axis, Slot, Term, Terms } from './term.ts';

/** One element of an array. After a reshape only its address is known, and division waits until it is needed. */
interface Element {
  readonly address: Term;
  readonly coordinates?: readonly Term[];
}

/** What a step knows of its nodes. */
export interface StepNodes {
  /** Tells a node that the step reads from one that it computes. */
  isRead(node: Node): boolean;
  /** The array of a stored node. */
  slotOf(node: Node): Slot;
  /** For a reduction or a product whose result depends on its order. */
  originOf(node: Node): Origin | undefined;
}

/**
 * Turns the nodes of one step into terms. It recurses, to a depth that the limit on a kernel's operations bounds.
 * `concat` and `update` read all their inputs, some out of range, and keep the one that counts.
 */
export class Translator {
  private readonly terms: Terms;
  private readonly nodes: StepNodes;
  private readonly translated = new Map<Node, Map<string, Term>>();
  private readonly reductionAxes = new Map<string, Axis[][]>();
  private readonly reads: { load: Term; shape: Shape; coordinates: Element['coordinates'] }[] = [];

  constructor(terms: Terms, nodes: StepNodes) {
    this.terms = terms;
    this.nodes = nodes;
  }

  /** New axes for a shape, and the element at their current point. */
  sweep(shape: Shape): { axes: Axis[]; element: Element } {
    const along = shape.map((length) => (length === 1 ? undefined : this.terms.axis(length)));
    const coordinates = along.map((axis) => (axis ? indexAlong(this.terms, axis) : affine(this.terms, 0)));
    return { axes: along.filter((axis) => axis !== undefined), element: this.at(coordinates, shape) };
  }

  at(coordinates: readonly Term[], shape: Shape): Element {
    return { address: flatten(this.terms, coordinates, shape), coordinates };
  }

  /** The element at the same place in row-major order, under another shape. */
  reshaped(element: Element, from: Shape, to: Shape): Element {
    if (!element.coordinates || !sameShape(squeezed(from), squeezed(to))) return { address: element.address };
    const kept = element.coordinates.filter((_, axis) => from[axis] !== 1);
    return this.at(
      to.map((length) => (length === 1 ? affine(this.terms, 0) : (kept.shift() as Term))),
      to,
    );
  }

  term(node: Node, element: Element): Term {
    if (this.nodes.isRead(node)) {
      const load = this.terms.load(this.nodes.slotOf(node), element.address);
      this.reads.push({ load, shape: node.shape, coordinates: element.coordinates });
      return load;
    }
    const key = element.coordinates?.map((index) => index.id).join() ?? `@${element.address.id}`;
    const known = this.translated.get(node) ?? new Map<string, Term>();
    this.translated.set(node, known);
    const term = known.get(key) ?? this.translate(node, element);
    known.set(key, term);
    return term;
  }

  /** For each time that a load was made, its coordinates in a shape, if it was made by those. */
  placesOf(load: Term, shape: Shape): Element['coordinates'][] {
    return this.reads
      .filter((read) => read.load === load)
      .map((read) => (sameShape(read.shape, shape) ? read.coordinates : undefined));
  }

  /** `start`, with what moves it, plus `step` times an index. */
  stepped(start: number, moving: MovingStart | undefined, step: number, index: Term | undefined): Term {
    const summands: Scaled[] = index && step !== 0 ? [[index, step]] : [];
    if (moving)
      summands.push([this.terms.make({ kind: 'scalar', slot: moving.slot, most: moving.most }, 'int32'), moving.scale]);
    return affine(this.terms, start, summands);
  }

  /** The true length of an axis: the plan's number in `slot` if the axis is padded. */
  count(slot: number | undefined, most: number): Term {
    if (slot === undefined) return affine(this.terms, most);
    return affine(this.terms, 0, [[this.terms.make({ kind: 'scalar', slot, most }, 'int32'), 1]]);
  }

  /** An index held in a tensor, as a place along an axis of `length`. */
  position(index: Term, length: number): Term {
    return affine(this.terms, 0, [[this.terms.make({ kind: 'position', length }, 'int32', [index]), 1]]);
  }

  private translate(node: Node, element: Element): Term {
    const { terms } = this;
    const { operation, inputs, shape, dtype } = node;
    const coordinates = (): readonly Term[] => element.coordinates ?? unflatten(terms, element.address, shape);
    const operand = (input: Node): Term =>
      sameShape(input.shape, shape) || input.size === 1
        ? this.term(input, input.size === 1 ? { address: affine(terms, 0) } : element)
        : this.broadcast(input, coordinates());
    switch (operation.kind) {
      case 'parameter':
        return terms.make({ kind: 'scalar', slot: operation.slot }, dtype);
      case 'constant':
        return terms.make(operation, dtype);
      case 'call': {
        const [body, cost] = [bodyOf(node) as ElementBody, operation.primitive.work / node.size];
        const form = {
          kind: 'inlined',
          serial: node.serial,
          body,
          shape,
          slots: inputs.map(this.nodes.slotOf),
          cost,
        } as const;
        return terms.make(form, dtype, coordinates());
      }
      case 'index':
        return element.address;
      case 'unary':
      case 'binary':
      case 'ternary':
        return terms.apply(operation.operator, ...inputs.map(operand));
      case 'convert':
        return terms.make(operation, dtype, [operand(inputs[0])]);
      case 'reshape':
        return this.term(inputs[0], this.reshaped(element, shape, inputs[0].shape));
      case 'view': {
        const own = coordinates();
        const read = operation.axes.map(({ start, moving, step, axis }) =>
          this.stepped(start, moving, step, own[axis]),
        );
        return this.term(inputs[0], this.at(read, inputs[0].shape));
      }
      case 'window': {
        const own = coordinates();
        const read = operation.start.map((start, axis, { length }) =>
          affine(terms, start, [
            [own[axis], 1],
            [own[length + axis], 1],
          ]),
        );
        return this.term(inputs[0], this.at(read, inputs[0].shape));
      }
      case 'gather': {
        const position = this.position(operand(inputs[1]), inputs[0].shape[operation.axis]);
        return this.broadcast(inputs[0], coordinates().with(operation.axis, position));
      }
      case 'concat':
        return this.concat(operation, inputs, coordinates());
      case 'update':
        return this.update(operation, inputs[1], coordinates(), operand(inputs[0]), shape);
      case 'reduce':
        return this.reduce(operation, inputs, coordinates(), this.nodes.originOf(node));
      case 'matmul':
        return this.matmul(inputs, coordinates(), this.nodes.originOf(node));
      default:
        throw new TypeError(`a ${operation.kind} node is never part of a fused step`);
    }
  }

  private broadcast(input: Node, coordinates: readonly Term[]): Term {
    const added = coordinates.length - input.shape.length;
    const own = input.shape.map((length, axis) => (length === 1 ? affine(this.terms, 0) : coordinates[axis + added]));
    return this.term(input, this.at(own, input.shape));
  }

  private below(index: Term, bound: number): Term {
    return this.terms.apply('lt', index, affine(this.terms, bound));
  }

  private concat({ axis }: OperationOf<'concat'>, parts: readonly Node[], coordinates: readonly Term[]): Term {
    const index = coordinates[axis];
    let result: Term | undefined;
    let start = 0;
    for (const part of parts) {
      const end = start + part.shape[axis];
      if (index.low < end && index.high >= start) {
        const value = this.broadcast(part, coordinates.with(axis, affine(this.terms, -start, [[index, 1]])));
        result = result ? this.terms.apply('where', this.below(index, start), result, value) : value;
      }
      start = end;
    }
    return result ?? this.broadcast(parts[0], coordinates);
  }

  private update(
    { start, moving, step, counts }: OperationOf<'update'>,
    part: Node,
    coordinates: readonly Term[],
    base: Term,
    shape: Shape,
  ): Term {
    const { terms } = this;
    const outside: Term[] = [];
    const inPart = coordinates.map((index, axis) => {
      const first = this.stepped(start[axis], moving?.[axis], 0, undefined);
      const offset = affine(terms, 0, [
        [index, 1],
        [first, -1],
      ]);
      // Both ends of every narrowed axis are tested, so that the kernel is the same wherever the part lies.
      if (part.shape[axis] < shape[axis] || counts?.[axis] !== undefined) {
        const last = affine(terms, -step[axis], [
          [first, 1],
          [this.count(counts?.[axis], part.shape[axis]), step[axis]],
        ]);
        outside.push(terms.apply('lt', index, first), terms.apply('gt', index, last));
      }
      if (step[axis] === 1) return offset;
      const [quotient, remainder] = divide(terms, offset, step[axis]);
      outside.push(terms.apply('gt', remainder, affine(terms, 0)));
      return quotient;
    });
    const kept = outside.reduce((either, test) => terms.apply('or', either, test));
    return terms.apply('where', kept, base, this.broadcast(part, inPart));
  }

  /** Reductions of equal extents share their axes, unless one needs the other's: so siblings run in one loop. */
  private axesFor(extents: Shape, coordinates: readonly Term[]): Axis[] {
    const candidates = this.reductionAxes.get(extents.join()) ?? [];
    this.reductionAxes.set(extents.join(), candidates);
    const inUse = coordinates.flatMap((index) => index.free);
    const unused = candidates.find((axes) => !axes.some((axis) => inUse.includes(axis)));
    return unused ?? candidates[candidates.push(extents.map((extent) => this.terms.axis(extent))) - 1];
  }

  /** The loops of a reduction, and the index along each of `extents` in them. A forced order has its own, merged axes. */
  private loopsOver(extents: Shape, kept: readonly Term[], origin?: Origin): { axes: Axis[]; running: Term[] } {
    const { terms } = this;
    const axes = origin?.forced?.[0].extents.map((extent) => terms.axis(extent)) ?? this.axesFor(extents, kept);
    const rest = [...extents];
    const running = axes.flatMap((axis) => {
      const count = rest.findIndex((_, i) => sizeOf(rest.slice(0, i + 1)) === axis.extent) + 1;
      return unflatten(terms, indexAlong(terms, axis), rest.splice(0, count));
    });
    return { axes, running };
  }

  private reduce(
    { reducer, axes: reduced }: OperationOf<'reduce'>,
    inputs: readonly Node[],
    coordinates: readonly Term[],
    origin?: Origin,
  ): Term {
    const extents = reduced.map((axis) => inputs[0].shape[axis]);
    const kept = coordinates.filter((_, axis) => !reduced.includes(axis));
    const { axes, running } = this.loopsOver(extents, kept, origin);
    const element = coordinates.map((index, axis) => running[reduced.indexOf(axis)] ?? index);
    const [first, factor] = inputs.map((input) => this.broadcast(input, element));
    const body = factor ? this.terms.summand(first, factor) : first;
    return this.terms.reduce({ kind: 'reduce', reducer, axes, origin }, body, flatten(this.terms, running, extents));
  }

  private matmul([a, b]: readonly Node[], coordinates: readonly Term[], origin?: Origin): Term {
    const { axes, running } = this.loopsOver(a.shape.slice(-1), coordinates, origin);
    const [inner] = running;
    const body = this.terms.summand(
      this.broadcast(a, coordinates.with(-1, inner)),
      this.broadcast(b, coordinates.with(-2, inner)),
    );
    return this.terms.reduce({ kind: 'reduce', reducer: 'sum', axes, product: true, origin }, body, inner);
  }
}
