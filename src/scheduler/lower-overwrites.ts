// Writes the parts of updates, or of a scatter, into an array that already holds their base. That may be the base's own memory,
// so nothing may be read from the base after it has been written.
import { isUnsigned } from '../core/dtype.ts';
import type { Node, OperationOf } from '../expr/node.ts';
import type { Lowering } from './templates/lower.ts';
import type { StepNodes, Translator } from './terms/from-nodes.ts';
import { affine, flatten } from './terms/indexing.ts';
import type { Store } from './terms/nest.ts';
import { type Written, isOwnOrOutside, missesBox } from './terms/overlap.ts';
import { rewrite } from './terms/rewrite.ts';
import { type Axis, type Slot, type Term, extentOf, inlinedUnder, slotsUnder, termsUnder } from './terms/term.ts';

/** An update as it is before its overlap is looked at. */
interface Assignment {
  readonly store: Store;
  readonly base: Slot;
  /** The loads from the base, and those of them that may read an element that the store writes. */
  readonly reads: readonly Term[];
  readonly meeting: readonly Term[];
}

/** A launch costs a CPU about as much as a pass over this many elements. */
const launchElements = 2 ** 12;

/** `run` is one scatter, or updates whose parts have one shape. */
export function lowerOverwrites(
  run: readonly Node[],
  slotOf: StepNodes['slotOf'],
  translator: Translator,
  lowering: Lowering,
): void {
  const [first] = run;
  if (first.operation.kind === 'scatter')
    return lowerScatter(first, first.operation.axis, slotOf, translator, lowering);
  const { terms } = lowering;
  const { axes, element } = translator.sweep(first.inputs[1].shape);
  const coordinates = element.coordinates as readonly Term[];
  const assignments = run.map((update): Assignment => {
    const { start, moving, step, counts } = update.operation as OperationOf<'update'>;
    const { inputs, shape } = update;
    const [base, part] = [slotOf(inputs[0]), inputs[1]];
    const value = translator.term(part, element);
    const along = (axis: number, index?: Term): Term =>
      translator.stepped(start[axis], moving?.[axis], step[axis], index);
    const address = flatten(
      terms,
      coordinates.map((index, axis) => along(axis, index)),
      shape,
    );
    const inside = coordinates.flatMap((index, axis) =>
      counts?.[axis] === undefined ? [] : terms.apply('lt', index, translator.count(counts[axis], part.shape[axis])),
    );
    const when = inside.length > 0 ? inside.reduce((all, test) => terms.apply('and', all, test)) : undefined;
    const box = part.shape.map((count, axis): Written => ({ first: along(axis), step: step[axis], count }));
    const reads = termsUnder([value]).filter(({ form }) => form.kind === 'load' && form.slot === base);
    const meeting = reads.filter((load) => !missesBox(terms, translator.placesOf(load, shape), box));
    return { store: { target: slotOf(update), address, value, when }, base, reads, meeting };
  });

  // Where each point has a line of the array to itself, one thread makes all its stores in turn.
  const written = assignments.map(({ store }) => store.address);
  const touched = [...written, ...assignments.flatMap(({ reads }) => reads.map(({ operands }) => operands[0]))];
  if (run.length > 1 && touched.every((some) => written.every((other) => isOwnOrOutside(terms, axes, some, other))))
    return lowering.lower({
      axes,
      stores: assignments.map((each) => ({ ...inPlace(each, [], lowering), inTurn: true })),
    });
  for (const assignment of assignments) lowering.lower({ axes, stores: [safeStore(assignment, axes, lowering)] });
}

/** A store that reads its target in place of the base, but for the `saved` loads, which are copied now. */
function inPlace({ store, reads }: Assignment, saved: readonly Term[], lowering: Lowering): Store {
  const change = rewrite(lowering.terms, [store.value], (term, [address]) => {
    if (saved.includes(term)) return lowering.store(term.free, [term])[0];
    return reads.includes(term) ? lowering.terms.load(store.target, address) : undefined;
  });
  return { ...store, value: change(store.value) };
}

/** A store of which no point reads what another writes. It copies a few small reads first, or else computes its whole part. */
function safeStore(assignment: Assignment, axes: readonly Axis[], lowering: Lowering): Store {
  const { store, base, meeting } = assignment;
  const { address, value } = store;
  const hazards = meeting.filter(({ operands }) => !isOwnOrOutside(lowering.terms, axes, operands[0], address));
  const spareLaunches = lowering.device.limits.model === 'scatter' ? extentOf(axes) / launchElements : 0;
  const areSmall = hazards.length <= 1 + spareLaunches && hazards.every(({ free }) => free.length < axes.length);
  return areSmall && value.height === 0 && inlinedUnder([value]).length === 0
    ? inPlace(assignment, hazards, lowering)
    : { ...store, value: apartFrom(base, value, axes, lowering) };
}

/** A term, computed now if it reads an array. */
function apartFrom(array: Slot, value: Term, axes: readonly Axis[], lowering: Lowering): Term {
  return slotsUnder([value]).has(array) ? lowering.store(axes, [value])[0] : value;
}

function lowerScatter(
  node: Node,
  axis: number,
  slotOf: StepNodes['slotOf'],
  translator: Translator,
  lowering: Lowering,
): void {
  const { terms } = lowering;
  const { inputs, shape } = node;
  const [base, target] = [slotOf(inputs[0]), slotOf(node)];
  const { axes, element } = translator.sweep(inputs[2].shape);
  const coordinates = element.coordinates as readonly Term[];
  const value = apartFrom(base, translator.term(inputs[2], element), axes, lowering);
  const length = shape[axis];
  const turn = coordinates[axis];
  const index = apartFrom(
    base,
    translator.term(inputs[1], translator.at([turn], inputs[1].shape)),
    turn.free,
    lowering,
  );
  const position = translator.position(index, length);
  const given = isUnsigned(index.dtype) ? terms.make({ kind: 'convert' }, 'int32', [index]) : index;
  const lowest = affine(terms, isUnsigned(index.dtype) ? 0 : -length);
  const inRange = terms.apply('and', terms.apply('ge', given, lowest), terms.apply('lt', given, affine(terms, length)));

  // Of equal indices the last must win, on every run: each place elects the greatest turn that names it.
  const winners = lowering.scratch('int32', length);
  lowering.lower({
    axes: turn.free,
    stores: [{ target: winners, address: position, value: affine(terms, -1), when: inRange }],
  });
  lowering.lower({
    axes: turn.free,
    stores: [{ target: winners, address: position, value: turn, when: inRange, raises: true }],
  });
  const when = terms.apply('and', inRange, terms.apply('eq', terms.load(winners, position), turn));
  lowering.lower({
    axes,
    stores: [{ target, address: flatten(terms, coordinates.with(axis, position), shape), value, when }],
  });
}
