// From a simplified graph to the steps that run it on a device.
import { cpuDevice } from '../backends/choice.ts';
import type { Device, DeviceLimits } from '../backends/device.ts';
import type { DType } from '../core/dtype.ts';
import { checkLimits } from '../core/shape.ts';
import { isUniform } from '../expr/leaves.ts';
import { type Node, withInputs } from '../expr/node.ts';
import { concat } from '../expr/views.ts';
import { postOrder, rebuild } from '../expr/walk.ts';
import { exceeded, unsupported } from './fallback.ts';
import { capacityOf } from './memory/heap.ts';
import { type Group, partition, underReshapes } from './partition.ts';
import { bodyOf } from './primitives/body.ts';
import { expandCalls } from './primitives/expand.ts';
import { lowerCall } from './primitives/lower-call.ts';
import { takeStoreMarks } from './primitives/store-marks.ts';
import { lowerCopy, lowerGroup } from './steps.ts';
import type { Launch } from './templates/launch.ts';
import { Lowering } from './templates/lower.ts';
import { type Slot, Terms } from './terms/term.ts';

/** One fused step: what `explain` calls a kernel. */
export interface Step {
  readonly device: Device;
  readonly group: Group;
  readonly launches: readonly Launch[];
  /** Arrays from before the step, arrays that it makes for later, and arrays that it needs only while it runs. */
  readonly reads: readonly Slot[];
  readonly writes: readonly Slot[];
  readonly scratch: readonly Slot[];
  /** Its one output starts as this array: the same memory if nothing else needs that, and otherwise a copy. */
  readonly base?: { readonly slot: Slot; readonly copy: () => readonly Launch[] };
  /** The arrays that no later step needs. */
  readonly lastUses: Slot[];
  /** The nodes that it stores, in the shapes that were asked for. */
  readonly results: readonly Node[];
  /** Why its result is stored, and why it is not on the chosen device. */
  readonly reason?: string;
  readonly fallback?: string;
}

export interface Plan {
  /** The first slots are the inputs. */
  readonly slotCount: number;
  readonly steps: readonly Step[];
  readonly outputs: readonly Slot[];
  /** The nodes of the outputs, in the graph that was cut into steps. */
  readonly roots: readonly Node[];
}

/** From this many updates in a row, a device that cannot write in place leaves them to the CPU, which can. */
const longRunOfUpdates = 8;

/** Whether an update is small enough that writing just its part beats computing the whole. */
function isSmallUpdate({ operation, inputs, size }: Node): boolean {
  return operation.kind === 'scatter' || (operation.kind === 'update' && 2 * inputs[1].size <= size);
}

/** The updates among some nodes, in post-order, that are to be written in place. */
export function updatesInPlace(order: readonly Node[], limits: DeviceLimits): Set<Node> {
  const updates = order.filter(
    (node) => isSmallUpdate(node) && !(node.operation.kind === 'update' && isUniform(node.inputs[0])),
  );
  const worthMoving = ({ size, operation }: Node): boolean =>
    operation.kind === 'scatter' || (updates.length >= longRunOfUpdates && size >= 2 ** 14);
  return new Set(limits.model === 'map' ? updates.filter(worthMoving) : updates);
}

/** A fused `concat` reads every part for every element, so a wide one becomes a tree of narrow ones. */
function narrowConcats(roots: readonly Node[], widest: number): Node[] {
  return rebuild(roots, (node, inputs) => {
    const { operation } = node;
    if (operation.kind !== 'concat') return withInputs(node, inputs);
    let parts = inputs;
    while (parts.length > widest) {
      const wider = parts;
      parts = Array.from({ length: Math.ceil(wider.length / widest) }, (_, i) =>
        concat('concat', wider.slice(i * widest, (i + 1) * widest), operation.axis),
      );
    }
    return concat('concat', parts, operation.axis);
  });
}

export function buildPlan(graph: readonly Node[], inputCount: number, chosen: Device): Plan {
  const { limits } = chosen;
  for (const { shape } of graph) checkLimits('evaluate', shape);
  const narrow = narrowConcats(expandCalls(graph, chosen), Math.min(8, limits.maxBuffers - 2));
  const { roots, marked } = takeStoreMarks(narrow);
  const inPlace = updatesInPlace(postOrder(roots), limits);
  const groups = partition(roots, {
    limits,
    capacity: capacityOf(chosen) * 0.9,
    overwrites: (node) => inPlace.has(node),
    marked,
  });

  const asked = new Map(roots.map((root) => [underReshapes(root), root]));
  let slotCount = inputCount;
  const newSlot = (dtype: DType, size: number): Slot => {
    checkLimits('evaluate', [size]);
    return { id: slotCount++, dtype, size };
  };
  const slots = new Map<Node, Slot>();
  const slotOf = (given: Node): Slot => {
    const node = slots.has(given) ? given : underReshapes(given);
    const { operation, dtype, size } = node;
    const isInput = operation.kind === 'parameter' && !operation.scalar;
    const slot = slots.get(node) ?? (isInput ? { id: operation.slot, dtype, size } : newSlot(dtype, size));
    slots.set(node, slot);
    return slot;
  };

  const stepOn = (device: Device, group: Group, fallback?: string): Step => {
    for (const node of group.outputs) slots.set(node, newSlot(node.dtype, node.size));
    const scratch: Slot[] = [];
    const lowering = new Lowering(
      new Terms(),
      device,
      (dtype, size) => scratch[scratch.push(newSlot(dtype, size)) - 1],
    );
    if (group.call) lowerCall(group.call, group.outputs, slotOf, lowering);
    else lowerGroup(group, slotOf, lowering);
    const { launches } = lowering;
    const writes = group.outputs.map(slotOf);
    const base = group.overwrites ? slotOf(group.outputs[0].inputs[0]) : undefined;
    const used = new Set([...launches.flatMap(({ buffers }) => buffers), ...(base ? [base] : [])]);
    const reads = [...used].filter((slot) => !writes.includes(slot) && !scratch.includes(slot));
    return {
      device,
      group,
      launches,
      reads,
      writes,
      scratch,
      base: base && { slot: base, copy: copier(base, writes[0], device) },
      lastUses: [],
      results: group.outputs.map((node) => asked.get(node) ?? node),
      reason: group.reason,
      fallback,
    };
  };
  const steps = groups.map((group) => {
    const body = group.call && bodyOf(group.call);
    if (body?.kind === 'host') return stepOn(cpuDevice(), group);
    if (body?.kind === 'kernels' && body.device) return stepOn(body.device, group);
    const fallback = unsupported(group, chosen);
    if (fallback) return stepOn(cpuDevice(), group, fallback);
    const step = stepOn(chosen, group);
    const limit = chosen === cpuDevice() ? undefined : exceeded(step.launches, chosen);
    return limit ? stepOn(cpuDevice(), group, limit) : step;
  });

  const outputs = roots.map(slotOf);
  const neededLater = new Set(outputs);
  for (const { reads, writes, lastUses } of steps.toReversed()) {
    for (const slot of [...reads, ...writes]) if (!neededLater.has(slot)) lastUses.push(slot);
    for (const slot of reads) neededLater.add(slot);
  }
  return { slotCount, steps, outputs, roots };
}

/** The launches of a copy, written only if one is ever needed. */
function copier(source: Slot, target: Slot, device: Device): () => readonly Launch[] {
  let lowering: Lowering | undefined;
  return () => {
    if (lowering) return lowering.launches;
    lowering = new Lowering(new Terms(), device, () => target);
    lowerCopy(source, target, lowering);
    return lowering.launches;
  };
}
