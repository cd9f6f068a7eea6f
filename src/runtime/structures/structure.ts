// A graph apart from its data, and its plans.
import { isLost } from '../../backends/choice.ts';
import type { Device } from '../../backends/device.ts';
import { type DType, bytesPerElement } from '../../core/dtype.ts';
import type { Shape } from '../../core/shape.ts';
import { databaseVersion } from '../../database/lookup.ts';
import type { Node } from '../../expr/node.ts';
import { workOfNode } from '../../expr/work.ts';
import { type Plan, type Source, type StepObserver, buildPlan } from '../../scheduler/plan.ts';
import { fuseSums } from '../../scheduler/rounding/fused-sums.ts';
import { type Rounding, pinOf } from '../../scheduler/rounding/pins.ts';
import { settingsVersion } from '../../scheduler/settings.ts';
import { shareSubexpressions } from '../../scheduler/subexpressions.ts';
import { withGroupsThatFit } from '../group-limits.ts';
import type { Work } from '../placement.ts';
import { startCompiles } from '../programs.ts';
import { PassingStatistics } from '../retention/statistics.ts';
import { counters } from '../stats.ts';

/** A user's graph built again on parameters. Its lists go by the places of the user's nodes. */
export interface Copy {
  readonly nodes: readonly Node[];
  readonly roots: readonly Node[];
  readonly arrays: readonly Node[];
  /** For each number, the first that equals it. */
  readonly equals: readonly number[];
  /** Whether a user may read a node that the plan leaves pending. */
  readonly visible: readonly boolean[];
  readonly paddings?: Source['paddings'];
  readonly isTurn: boolean;
}

/** A lost device holds no node to anything. */
export function pinInForce(node: Node): Rounding | undefined {
  const pin = pinOf(node);
  return pin && !isLost(pin.device) ? pin : undefined;
}

function workOf({ nodes, roots, arrays }: Copy): Work {
  const moved = [...arrays, ...roots].reduce((sum, { size }) => sum + size, 0);
  const work = { total: 2 * moved, byType: new Map<DType, number>() };
  for (const node of nodes) {
    const own = workOfNode(node);
    // A comparison or a conversion works in the type of its operand.
    const { dtype } = node.inputs.find((input) => bytesPerElement(input.dtype) > bytesPerElement(node.dtype)) ?? node;
    work.total += own;
    work.byType.set(dtype, (work.byType.get(dtype) ?? 0) + own);
  }
  return work;
}

/** It holds no data, so it can be kept. */
export class Structure {
  readonly work: Work;
  /** By place, the shape in which a plan stores a node. */
  readonly shapes: readonly Shape[];
  /** The elements of the value that it gives for each root. */
  readonly sizes: readonly number[];
  /** Their sum. */
  readonly size: number;
  readonly statistics: PassingStatistics;
  private readonly graph: Source;
  private readonly plans = new Map<Device, { plan: Plan; version: number; hasRun?: true }>();

  constructor(copy: Copy) {
    const { nodes, roots, arrays, equals, visible, paddings, isTurn } = copy;
    const passing = visible.map((isVisible, place) => (isVisible ? nodes[place] : undefined));
    const written = passing.map((node) => node?.kind);
    const simplified = fuseSums(shareSubexpressions(roots, passing, equals), passing);
    this.graph = { roots: simplified, arrayCount: arrays.length, passing, written, paddings, isTurn };
    this.work = workOf(copy);
    this.shapes = nodes.map(({ shape }) => shape);
    this.sizes = roots.map(({ size }) => size);
    this.size = this.sizes.reduce((sum, size) => sum + size, 0);
    this.statistics = new PassingStatistics(this.graph);
  }

  /** To be called before each run that is neither a trace's nor a piece's. */
  noteRun(arrays: readonly Node[]): void {
    if (this.statistics.noteRun(arrays)) this.plans.clear();
  }

  planFor(device: Device, observe?: StepObserver): Plan {
    const kept = this.plans.get(device);
    const version = databaseVersion() + settingsVersion();
    if (kept?.version === version) return kept.plan;
    const plan = this.build(device, observe);
    counters.plans++;
    this.plans.set(device, { plan, version });
    return plan;
  }

  /** As `planFor`, for a plan that is about to run: its kernels are known to fit the device. */
  runnablePlanFor(device: Device): Plan {
    const plan = this.planFor(device, startCompiles);
    const kept = this.plans.get(device);
    if (!kept || kept.hasRun) return plan;
    kept.plan = withGroupsThatFit(plan, device, () => this.build(device));
    kept.hasRun = true;
    return kept.plan;
  }

  private build(device: Device, observe?: StepObserver): Plan {
    return buildPlan(this.graph, device, this.statistics.toStore, observe);
  }
}
