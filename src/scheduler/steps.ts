// From the groups of a partition to steps: each gets its device, its arrays and its launches.
import { cpuDevice } from '../backends/choice.ts';
import type { Device } from '../backends/device.ts';
import type { DType } from '../core/dtype.ts';
import { checkLimits } from '../core/shape.ts';
import type { Node } from '../expr/node.ts';
import { exceededByEmulation, iterationsAllowed } from './emulation-limits.ts';
import { type Control, lowerControl } from './control/lower.ts';
import { exceeded, unsupported } from './fallback.ts';
import { lowerCopy, lowerGroup } from './lower-group.ts';
import { type Group, emptyGroup, underReshapes } from './partition.ts';
import type { Plan, StepObserver } from './plan.ts';
import { bodyOf } from './primitives/body.ts';
import { lowerCall } from './primitives/lower-call.ts';
import { lowerRegion } from './registers/lower.ts';
import { orderInRegisters } from './registers/operations.ts';
import type { Region } from './registers/regions.ts';
import { type Orders, isOrdered } from './rounding/orders.ts';
import { pinOf } from './rounding/pins.ts';
import type { Launch } from './templates/launch.ts';
import { Lowering } from './templates/lower.ts';
import { type Slot, Terms } from './terms/term.ts';
import { overwritesOf } from './update-runs.ts';

/** One fused step: what `explain` calls a kernel. */
export interface Step {
  readonly device: Device;
  readonly group: Group;
  readonly launches: readonly Launch[];
  /** A loop or a branch has this, and no launches of its own. */
  readonly control?: Control;
  /** Arrays from before the step, arrays that it makes for later, and arrays that it needs only while it runs. */
  readonly reads: readonly Slot[];
  readonly writes: readonly Slot[];
  readonly scratch: readonly Slot[];
  /** Its first output starts as this array: the same memory if nothing else needs that, and otherwise a copy. */
  readonly base?: { readonly slot: Slot; readonly copy: () => readonly Launch[] };
  /** The arrays that no later step needs. */
  readonly lastUses: Slot[];
  /** The nodes that it stores, in the shapes that were asked for. */
  readonly results: readonly Node[];
  /** Why its result is stored, and why it is not on the chosen device. */
  readonly reason?: string;
  readonly fallback?: string;
}

type InnerPlanner = (roots: readonly Node[], arrayCount: number, device: Device) => Plan;

/** Writes the steps of one plan. */
export class StepWriter {
  /** The first slots are the inputs. */
  slotCount: number;
  private readonly slots = new Map<Node, Slot>();
  private readonly asked: ReadonlyMap<Node, Node>;
  private readonly orders: Orders;
  private readonly planInner: InnerPlanner;

  constructor(roots: readonly Node[], inputCount: number, orders: Orders, planInner: InnerPlanner) {
    this.planInner = planInner;
    this.slotCount = inputCount;
    this.asked = new Map(roots.map((root) => [underReshapes(root), root]));
    this.orders = orders;
  }

  readonly slotOf = (given: Node): Slot => {
    const node = this.slots.has(given) ? given : underReshapes(given);
    const { operation, dtype, size } = node;
    const isInput = operation.kind === 'parameter' && !operation.scalar;
    const slot = this.slots.get(node) ?? (isInput ? { id: operation.slot, dtype, size } : this.newSlot(dtype, size));
    this.slots.set(node, slot);
    return slot;
  };

  /** The steps of some groups, in their order. Primitives with kernels of their own are quick to write, so `observe` sees them first. */
  writeAll(groups: readonly Group[], deviceOf: (group: Group) => Device, observe?: StepObserver): Step[] {
    const slots = groups.map(({ outputs }) => outputs.map(({ dtype, size }) => this.newSlot(dtype, size)));
    const written: Step[][] = [];
    for (const ownKernels of [true, false]) {
      // A step must not see the slots of later ones.
      for (const { outputs } of groups) for (const node of outputs) this.slots.delete(node);
      groups.forEach((group, i) => {
        group.outputs.forEach((node, j) => this.slots.set(node, slots[i][j]));
        if (ownKernels !== (group.call !== undefined && bodyOf(group.call)?.kind === 'kernels')) return;
        written[i] = group.region ? this.writeRegion(group, group.region) : [this.write(group, deviceOf(group))];
        observe?.(written[i]);
      });
    }
    return written.flat();
  }

  /** A group's step: on `wanted` if that can run it, and else on the CPU. */
  private write(group: Group, wanted: Device): Step {
    const body = group.call && bodyOf(group.call);
    if (body?.kind === 'loop' || body?.kind === 'branch') return this.writeControl(group, wanted);
    const own = body?.kind === 'host' ? cpuDevice() : body?.kind === 'kernels' ? body.device : undefined;
    let fallback = own ? undefined : unsupported(group, wanted);
    let lowering = this.lower(group, own ?? (fallback ? cpuDevice() : wanted));
    if (!own && lowering.device !== cpuDevice()) {
      // Shorter loops may take another form of kernel, which has a limit of its own.
      for (let tries = 0, most = Infinity; tries < 3; tries++) {
        const allowed = iterationsAllowed(lowering.launches, wanted);
        if (allowed === undefined) break;
        most = Math.min(allowed, most / 2);
        lowering = this.lower(group, wanted, Math.max(Math.floor(most), 1));
      }
      fallback = exceeded(lowering.launches, wanted) ?? exceededByEmulation(lowering.launches, wanted);
      if (fallback) lowering = this.lower(group, cpuDevice());
    }
    this.orders.accept(group, lowering);

    const { device, launches, temporaries: scratch } = lowering;
    const writes = group.outputs.map(this.slotOf);
    const base = group.overwrites ? this.slotOf(overwritesOf(group)[0].inputs[0]) : undefined;
    const used = new Set([...launches.flatMap(({ buffers }) => buffers), ...(base ? [base] : [])]);
    return {
      device,
      group,
      launches,
      reads: [...used].filter((slot) => !writes.includes(slot) && !scratch.includes(slot)),
      writes,
      scratch,
      base: base && { slot: base, copy: copier(base, writes[0], device) },
      lastUses: [],
      results: group.outputs.map((node) => this.asked.get(node) ?? node),
      reason: group.reason,
      fallback,
    };
  }

  /** The step of a group that runs in registers, and then one on the host that raises the errors of its checks, if it has any. */
  private writeRegion(group: Group, region: Region): Step[] {
    const { device, fallback } = region;
    const lowering = new Lowering(new Terms(), device, this.newSlot);
    const raising = lowerRegion(group, region, this.slotOf, (words) => this.newSlot('int32', words), lowering);
    for (const node of group.members)
      if (isOrdered(node, device.limits)) this.orders.chosen.set(node, orderInRegisters(node));
    const { launches } = lowering;
    const writes = [...group.outputs.map(this.slotOf), ...(raising?.buffers ?? [])];
    const base = region.base && this.slotOf(region.base);
    const used = new Set([...launches.flatMap(({ buffers }) => buffers), ...(base ? [base] : [])]);
    const reads = [...used].filter((slot) => !writes.includes(slot));
    const results = group.outputs.map((node) => this.asked.get(node) ?? node);
    const step = {
      device,
      group,
      launches,
      reads,
      writes,
      scratch: [],
      base: base && { slot: base, copy: copier(base, writes[0], device) },
      lastUses: [],
      results,
      reason: group.reason,
      fallback,
    };
    if (!raising) return [step];
    const empty = emptyGroup(group.level, { reason: undefined, overwrites: false });
    const nothing = { writes: [], scratch: [], lastUses: [], results: [] };
    return [step, { device: cpuDevice(), group: empty, launches: [raising], reads: raising.buffers, ...nothing }];
  }

  private writeControl(group: Group, wanted: Device): Step {
    const call = group.call as Node;
    const fallback = pinOf(call)?.refusal;
    const device = fallback ? cpuDevice() : wanted;
    const control = lowerControl(call, group.outputs, this.slotOf, (roots, count) =>
      this.planInner(roots, count, device),
    );
    return {
      device,
      group,
      launches: [],
      control,
      reads: [...new Set(control.inputs)].filter((slot) => slot !== undefined),
      writes: group.outputs.map(this.slotOf),
      scratch: [],
      lastUses: [],
      results: group.outputs.map((node) => this.asked.get(node) ?? node),
      fallback,
    };
  }

  private readonly newSlot = (dtype: DType, size: number): Slot => {
    checkLimits('evaluate', [size]);
    return { id: this.slotCount++, dtype, size };
  };

  private lower(group: Group, device: Device, maxIterations?: number): Lowering {
    return this.orders.reconcile(group, device.limits, (originOf) => {
      const lowering = new Lowering(new Terms(), device, this.newSlot, maxIterations);
      if (group.call) lowerCall(group.call, group.outputs, this.slotOf, lowering);
      else lowerGroup(group, this.slotOf, originOf, lowering);
      return lowering;
    });
  }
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
