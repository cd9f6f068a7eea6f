// Runs a course. Values go from piece to piece with no other holder, so their memory is used again at once, and updates are in place.
import { pinnedDevice } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import type { DType } from '../../core/dtype.ts';
import type { Node } from '../../expr/node.ts';
import type { Plan } from '../../scheduler/plan.ts';
import { capacityOf } from '../../scheduler/settings.ts';
import { leastWorkThatAddsUp } from '../../expr/work.ts';
import { notePassing, settleRoot, valueOf } from '../evaluate.ts';
import { executableOf } from '../execution/executable.ts';
import { needsWaiting, runNow, submit } from '../execution/execute.ts';
import { type Donation, type Values, Workspace } from '../execution/workspace.ts';
import { dropPassed } from '../index-faults.ts';
import type { Stored } from '../memory/stored.ts';
import { chooseDevice, passOnHostWork } from '../placement.ts';
import { activeProfiler } from '../profile.ts';
import type { Structure } from '../structures/structure.ts';
import { fewestToRun } from './lengths.ts';
import { type Course, type Piece, unasked } from './course.ts';

/** One device for all pieces, so that a node that two of them compute has one value. */
export function deviceFor({ pieces, arrays }: Course, willRun: boolean): Device {
  const pinned = pinnedDevice();
  if (pinned) return pinned;
  const work = { total: 0, byType: new Map<DType, number>() };
  const adds = pieces.filter(({ structure }) => structure.work.total >= leastWorkThatAddsUp);
  for (const { structure } of adds.length > 0 ? adds : pieces.slice(-1)) {
    work.total += structure.work.total;
    for (const [dtype, own] of structure.work.byType) work.byType.set(dtype, (work.byType.get(dtype) ?? 0) + own);
  }
  return chooseDevice(work, arrays.map(valueOf), willRun);
}

/** All are made before any runs, so that their kernels compile together. */
export function plansFor({ pieces }: Course, device: Device): Plan[] {
  const plans = new Map<Structure, Plan>();
  return pieces.map(({ structure, order }) => {
    if (!plans.has(structure)) {
      const runs = (): (readonly Node[])[] =>
        pieces.filter((piece) => piece.structure === structure).map(({ arrays }) => arrays);
      structure.statistics.noteTurns(runs, fewestToRun / order.length);
      plans.set(structure, structure.runnablePlanFor(device));
    }
    return plans.get(structure) as Plan;
  });
}

export class Relay {
  private readonly course: Course;
  private readonly workspace: Workspace;
  /** By time, the values that a piece has yet to read, each with a hold, and the number of such pieces. */
  private readonly values: Values;
  private readonly readers: Int32Array;
  private readonly sources: Stored[];
  private readonly kept: Stored[] = [];
  /** The bytes that nodes have kept though nobody asked for them. */
  private unaskedBytes = 0;

  constructor(course: Course, donations: readonly Donation[]) {
    const { nodes, arrays } = course;
    this.course = course;
    this.workspace = new Workspace(donations);
    this.values = new Array<Stored | undefined>(nodes.length + arrays.length);
    this.readers = new Int32Array(this.values.length);
    for (const piece of course.pieces) for (const { time } of piece.arrays) this.readers[time]++;
    this.sources = arrays.map(valueOf);
    for (const array of arrays) if (this.readers[array.time] > 0) (this.values[array.time] = valueOf(array)).retain();
  }

  /**
   * Gives the number of pieces that ran. It stops before one that would have to wait, and once much is kept unasked,
   * since no dead value can be freed until it ends.
   */
  run(plans: readonly Plan[], device: Device): number {
    const mostBytes = capacityOf(device) / 8;
    const { pieces, nodes } = this.course;
    const { workspace, values } = this;
    let done = 0;
    workspace.beginLoop(device, true);
    try {
      while (done < pieces.length && this.unaskedBytes <= mostBytes && this.runPiece(pieces[done], plans[done])) done++;
      for (let time = 0; done < pieces.length && time < nodes.length; time++)
        if (values[time]) this.keep(nodes[time], values[time] as Stored);
      submit(device);
      passOnHostWork(this.sources, this.kept);
      return done;
    } finally {
      workspace.letGoOfAll(values);
      workspace.endLoop();
    }
  }

  private keep(node: Node, value: Stored): void {
    settleRoot(node, value);
    dropPassed(node);
    this.kept.push(value);
  }

  private execute({ span, form, numbers }: Piece, plan: Plan, inputs: Stored[]): Stored[] {
    const profiler = activeProfiler();
    profiler?.beginPiece(form, span.end - span.start, span.period);
    try {
      return runNow(executableOf(plan), inputs, numbers, this.workspace);
    } finally {
      if (profiler) profiler.loop = undefined;
    }
  }

  private runPiece(piece: Piece, plan: Plan): boolean {
    const { order, roots, arrays, structure, form } = piece;
    const { workspace, values, readers } = this;
    const { keeps } = this.course;
    const inputs = new Array<Stored>(arrays.length);
    for (let i = 0; i < arrays.length; i++) inputs[i] = values[arrays[i].time] as Stored;
    if (needsWaiting(plan, inputs)) return false;
    for (let i = 0; i < arrays.length; i++) {
      const { time } = arrays[i];
      if (--readers[time] > 0) inputs[i].retain();
      else values[time] = undefined;
    }
    const outputs: Values = this.execute(piece, plan, inputs);

    const { operations } = form;
    for (let i = 0; i < operations.length; i++) order[operations[i]].timesComputed++;
    for (let i = 0; i < roots.length; i++) {
      const { time } = roots[i];
      const value = outputs[i] as Stored;
      if (keeps[time]) this.keep(roots[i], value);
      if (keeps[time] === unasked) this.unaskedBytes += value.bytes;
      if (readers[time] === 0) continue;
      values[time] = value;
      outputs[i] = undefined;
    }
    for (let i = roots.length; i < outputs.length; i++) this.unaskedBytes += (outputs[i] as Stored).bytes;
    notePassing(order, plan, structure.shapes, outputs);
    workspace.letGoOfAll(outputs);
    return true;
  }
}
