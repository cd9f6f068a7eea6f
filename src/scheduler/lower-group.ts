// Writes the nests of one fused step.
import { isUniform } from '../expr/leaves.ts';
import { lowerOverwrites } from './lower-overwrites.ts';
import type { Group } from './partition.ts';
import type { Lowering } from './templates/lower.ts';
import { type StepNodes, Translator } from './terms/from-nodes.ts';
import { affine, indexAlong } from './terms/indexing.ts';
import { denseNest } from './terms/nest.ts';
import type { Slot } from './terms/term.ts';
import { overwritesOf } from './update-runs.ts';

type SlotOf = StepNodes['slotOf'];

export function lowerGroup(group: Group, slotOf: SlotOf, originOf: StepNodes['originOf'], lowering: Lowering): void {
  const [first] = group.outputs;
  // All versions that a run of updates makes are in the memory of the last.
  const versions = group.overwrites ? overwritesOf(group) : [];
  const arrayOf: SlotOf = (node) => slotOf(versions.includes(node) ? first : node);
  const translator = new Translator(lowering.terms, {
    isRead: (node) => versions.includes(node) || (!group.members.has(node) && !isUniform(node)),
    slotOf: (node) => (node.size === 0 ? lowering.scratch(node.dtype, 1) : arrayOf(node)),
    originOf,
  });
  if (group.overwrites) return lowerOverwrites(versions, arrayOf, translator, lowering);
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
