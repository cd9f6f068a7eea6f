// Writes the nests of one fused step.
import { isUnsigned } from '../core/dtype.ts';
import { isUniform } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import type { Group } from './partition.ts';
import type { Lowering } from './templates/lower.ts';
import { type StepNodes, Translator } from './terms/from-nodes.ts';
import { affine, flatten, indexAlong } from './terms/indexing.ts';
import { denseNest } from './terms/nest.ts';
import { readsNoOtherPoint } from './terms/overlap.ts';
import { rewrite } from './terms/rewrite.ts';
import { type Axis, type Slot, type Term, extentOf, inlinedUnder, slotsUnder, termsUnder } from './terms/term.ts';

type SlotOf = (node: Node) => Slot;

export function lowerGroup(group: Group, slotOf: SlotOf, originOf: StepNodes['originOf'], lowering: Lowering): void {
  const isRead = (node: Node): boolean => !group.members.has(node) && !isUniform(node);
  const translator = new Translator(lowering.terms, {
    isRead,
    slotOf: (node) => (node.size === 0 ? lowering.scratch(node.dtype, 1) : slotOf(node)),
    originOf,
  });
  const [first] = group.outputs;
  if (group.overwrites) return lowerOverwrite(first, slotOf, translator, lowering);
  const { axes, element } = translator.sweep(first.shape);
  const outputs = group.outputs.map((node) => {
    return [slotOf(node), translator.term(node, translator.reshaped(element, first.shape, node.shape))] as const;
  });
  lowering.lower(denseNest(lowering.terms, axes, outputs));
}

/** Fills one array from another of its size. */
export function lowerCopy(source: Slot, target: Slot, lowering: Lowering): void {
  const { terms } = lowering;
  const axes = source.size > 1 ? [terms.axis(source.size)] : [];
  const address = axes.length > 0 ? indexAlong(terms, axes[0]) : affine(terms, 0);
  lowering.lower(denseNest(terms, axes, [[target, terms.load(source, address)]]));
}

/** A launch costs a CPU about as much as a pass over this many elements. */
const launchElements = 2 ** 12;

/** Whether to copy what some loads read before an update, with a launch for each, and not to compute its whole part first. */
function areWorthSaving(loads: readonly Term[], axes: readonly Axis[], { device }: Lowering): boolean {
  const spareLaunches = device.limits.model === 'scatter' ? extentOf(axes) / launchElements : 0;
  return loads.length <= 1 + spareLaunches && loads.every(({ free }) => free.length < axes.length);
}

/** Writes the part of an `update` or a `scatter` into an array that already holds its base. */
function lowerOverwrite(node: Node, slotOf: SlotOf, translator: Translator, lowering: Lowering): void {
  const { terms } = lowering;
  const { operation, inputs, shape } = node;
  const base = slotOf(inputs[0]);
  const target = slotOf(node);
  /** The target may be the base's own memory, so what is read from the base is read before anything is written. */
  const apartFromBase = (value: Term, axes: readonly Axis[]): Term =>
    slotsUnder([value]).has(base) ? lowering.store(axes, [value])[0] : value;
  const part = inputs[inputs.length - 1];
  const { axes, element } = translator.sweep(part.shape);
  const coordinates = element.coordinates as readonly Term[];
  const computed = translator.term(part, element);

  if (operation.kind === 'update') {
    const written = coordinates.map((index, axis) =>
      translator.stepped(operation.start[axis], operation.moving?.[axis], operation.step[axis], index),
    );
    const inside = coordinates.flatMap((index, axis) => {
      const slot = operation.counts?.[axis];
      return slot === undefined ? [] : terms.apply('lt', index, translator.count(slot, part.shape[axis]));
    });
    const when = inside.length > 0 ? inside.reduce((all, test) => terms.apply('and', all, test)) : undefined;
    const address = flatten(terms, written, shape);
    const box = operation.start.map((start, axis) => ({
      first: translator.stepped(start, operation.moving?.[axis], 0, undefined),
      step: operation.step[axis],
      count: part.shape[axis],
    }));
    const isFromBase = ({ form }: Term): boolean => form.kind === 'load' && form.slot === base;
    const hazards = termsUnder([computed])
      .filter(isFromBase)
      .filter((load) => !readsNoOtherPoint(terms, { axes, address, box }, load, translator.placesOf(load, shape)));
    const storeOf = (value: Term): void => lowering.lower({ axes, stores: [{ target, address, value, when }] });
    if (computed.height > 0 || inlinedUnder([computed]).length > 0 || !areWorthSaving(hazards, axes, lowering))
      return storeOf(apartFromBase(computed, axes));
    const inPlace = rewrite(terms, [computed], (term, [place]) => {
      if (hazards.includes(term)) return lowering.store(term.free, [term])[0];
      return isFromBase(term) ? terms.load(target, place) : undefined;
    });
    return storeOf(inPlace(computed));
  }
  if (operation.kind !== 'scatter') throw new TypeError(`a ${operation.kind} node overwrites nothing`);

  const value = apartFromBase(computed, axes);
  const length = shape[operation.axis];
  const turn = coordinates[operation.axis];
  const index = apartFromBase(translator.term(inputs[1], translator.at([turn], inputs[1].shape)), turn.free);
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
    stores: [{ target, address: flatten(terms, coordinates.with(operation.axis, position), shape), value, when }],
  });
}
