// Turns a nest into launches: it stages what would be repeated, splits what would run too long, and picks a template.
import type { Device } from '../../backends/device.ts';
import { type DType, bytesPerElement } from '../../core/dtype.ts';
import { tunedTypeOf } from '../../database/lookup.ts';
import { type TemplateName, sizeClassOf } from '../../database/row.ts';
import { kernelKey } from '../../kernel/key.ts';
import { type Guards, guardKey, guardsOf, underGuards } from '../terms/guards.ts';
import { denseAddress } from '../terms/indexing.ts';
import { cutAtJoin, interiorOf } from '../terms/joins.ts';
import {
  type Nest,
  coalesce,
  denseNest,
  inStrips,
  isDense,
  readsTarget,
  replaceTerms,
  rootsOf,
  unrollAxis,
  withFreshAxes,
  workOf,
} from '../terms/nest.ts';
import {
  type Axis,
  type ReduceTerm,
  type Reduction,
  type Slot,
  type Term,
  type Terms,
  extentOf,
  inlinedUnder,
  isReduction,
  lengthOf,
  loopKey,
  slotsUnder,
  termsUnder,
} from '../terms/term.ts';
import { unflattened } from '../terms/unflatten.ts';
import { outerReductions, shortExtent } from './access.ts';
import { lowerForced } from './forced.ts';
import { inlinedTuning } from './inlining.ts';
import type { Emitted, Launch } from './launch.ts';
import {
  type Situation,
  columnAxis,
  columnsLayout,
  elementwiseLayout,
  hasLongColumns,
  hasRowStatistic,
  longestOf,
  reduceLayout,
  rowsLayout,
  worthStreaming,
} from './layout.ts';
import { fillsTexels, mapKernel, texelLanes } from './map.ts';
import { type Tuning, type TuningOf, tuningFor } from './parameters.ts';
import { findParking } from './parking.ts';
import { lowerProduct } from './product/lower-product.ts';
import { emitReductions, innermostLoop } from './reduction-loops.ts';
import { cutInto, splitReductions } from './split.ts';
import { type StagingRules, nextStages, stepsOf } from './staging.ts';
import { streamedRows } from './streaming.ts';
import { type Layout, sweepKernel } from './sweep.ts';
import { findTransposition, registerTransposeKernel, transposeKernel } from './transpose.ts';
import type { Walk } from './walks.ts';

/** From this much work on, a kernel of its own for a short axis costs less to compile than it saves. */
const largeWork = 2 ** 21;
/** The fewest elements for which the parts of a join get launches of their own. */
const largeJoin = 2 ** 17;
/** A second loop repays its compilation from so many elements on, in rows of which most vectors touch no border. */
const leastPeeled = 2 ** 13;
const shortestPeeledRow = 64;

/** A reduction that serves a whole row runs once for it. */
function totalWork(nest: Nest): number {
  const [roots, points] = [rootsOf(nest), extentOf(nest.axes)];
  const spared = outerReductions(roots).reduce((sum, term) => sum + (points - extentOf(term.free)) * workOf([term]), 0);
  return points * (workOf(roots) + nest.stores.length) - spared;
}

/** A bound on the loop iterations of one point. */
function iterationsOf(nest: Nest): number {
  const roots = rootsOf(nest);
  const steps = Math.max(1, ...outerReductions(roots).map(stepsOf));
  const inlinedLoops = inlinedUnder(roots).reduce((sum, { body }) => sum + body.iterations, 0);
  return steps * (termsUnder(roots).filter(isReduction).length + inlinedLoops);
}

function slotsRead(nest: Nest): Set<Slot> {
  return slotsUnder(rootsOf(nest));
}

/** The launches of one step, on one device. */
export class Lowering {
  readonly launches: Launch[] = [];
  /** The order of each reduction loop in them, and the products that tiles or a vendor's library took. */
  readonly orders: Emitted['orders'][number][] = [];
  readonly tiled: Reduction[] = [];
  readonly byLibrary: Reduction[] = [];
  readonly terms: Terms;
  readonly device: Device;
  readonly temporaries: Slot[] = [];
  /** Makes one of those: an array that lives as long as the step. */
  readonly scratch: (dtype: DType, size: number) => Slot;

  /** What the loops of one thread must stay within. */
  readonly maxIterations: number;

  constructor(terms: Terms, device: Device, newSlot: Lowering['scratch'], maxIterations = device.limits.maxIterations) {
    this.maxIterations = maxIterations;
    this.terms = terms;
    this.device = device;
    this.scratch = (dtype, size) => this.temporaries[this.temporaries.push(newSlot(dtype, size)) - 1];
  }

  lower(given: Nest): void {
    const { terms } = this;
    const merged = coalesce(terms, withFreshAxes(terms, given));
    if (lowerForced(merged, this) || lowerProduct(merged, this)) return;
    const inRows = this.mindsJoins(merged, leastPeeled) ? unflattened(terms, merged) : undefined;
    if (inRows) return this.lower(inRows);
    const pieces = this.mindsJoins(merged, largeJoin) ? cutAtJoin(terms, merged, this.peelsBorders(merged)) : undefined;
    if (pieces) return pieces.forEach((piece) => this.lower(piece));
    const nest = this.withoutShortAxis(merged, merged.axes.at(-1));
    const rows = this.rowsFor(nest);
    const loops = rows ? [nest.axes.slice(0, -1), nest.axes.slice(-1)] : [nest.axes];
    const staged = this.staged(nest, { loops });
    if (staged) return this.lower(staged);
    if (rows) return this.addLoops(nest, rows.tuning, rows.layout, false);
    const reductions = outerReductions(rootsOf(nest));
    return reductions.length > 0 ? this.lowerReductions(nest, reductions) : this.lowerElementwise(nest);
  }

  /** Computes terms now, at every point of `axes`, and gives a load in place of each. */
  store(axes: readonly Axis[], values: readonly Term[]): Term[] {
    const outputs = values.map((value) => [this.scratch(value.dtype, extentOf(axes)), value] as const);
    this.lower(denseNest(this.terms, axes, outputs));
    return outputs.map(([slot]) => this.terms.load(slot, denseAddress(this.terms, axes)));
  }

  /** The nest after one round of staging, or undefined if it needs none. */
  staged(nest: Nest, rules: Omit<StagingRules, 'roomy'>): Nest | undefined {
    const roomy = slotsRead(nest).size + nest.stores.length < this.device.limits.maxBuffers;
    const stages = nextStages(nest, { ...rules, roomy });
    if (stages.length === 0) return undefined;
    const loads = this.store(
      stages[0].axes,
      stages.map(({ term }) => term),
    );
    return replaceTerms(this.terms, nest, new Map(stages.map(({ term }, i) => [term, loads[i]])));
  }

  tuning<Template extends TemplateName>(template: Template, nest: Nest): TuningOf<Template> {
    // A product's time goes into its sum, whatever type its epilogue has.
    const all = termsUnder(template === 'matmul' ? outerReductions(rootsOf(nest)) : rootsOf(nest));
    const types = new Set(all.map(({ dtype }) => tunedTypeOf(dtype)));
    const dtype = (['float64', 'float32'] as const).find((float) => types.has(float));
    const longest = Math.max(1, ...outerReductions(rootsOf(nest)).map(({ form }) => lengthOf(form)));
    const size = extentOf(nest.axes) * (template === 'rows' ? 1 : longest);
    return tuningFor(template, this.device, dtype ?? nest.stores[0].target.dtype, sizeClassOf(template, size));
  }

  /** Adds the launch of a nest, or several if it has more targets than one kernel may write. */
  add(nest: Nest, tuning: Tuning, write: (nest: Nest) => Emitted): void {
    const { maxBuffers, maxWrittenBuffers, loopCutoff } = this.device.limits;
    const targets = [...new Set(nest.stores.map(({ target }) => target))];
    const room = Math.max(1, Math.min(maxWrittenBuffers, maxBuffers - slotsRead(nest).size));
    for (let first = 0; first < targets.length; first += room) {
      const some = targets.slice(first, first + room);
      const part = { ...nest, stores: nest.stores.filter(({ target }) => some.includes(target)) };
      const { orders, ...invocation } = write(part);
      if (loopCutoff) invocation.iterations ??= texelLanes * (1 + iterationsOf(part));
      this.orders.push(...orders);
      this.launches.push({ ...invocation, key: kernelKey(invocation.kernel), tuning, work: totalWork(part) });
    }
  }

  /** Adds a nest of plain loops. `inTexels` is for a device whose threads each give a texel, as `mapKernel` takes it. */
  addLoops(nest: Nest, tuning: Tuning, layout: Layout, inTexels: boolean): void {
    const { limits } = this.device;
    this.add(nest, tuning, (part) =>
      limits.model === 'map'
        ? mapKernel(
            part,
            inTexels,
            (emitter, frame) => emitReductions(emitter, rootsOf(part), frame, layout.style),
            limits,
          )
        : sweepKernel(part, layout, limits),
    );
  }

  /** A launch costs a CPU little, and a choice at each element much. Pieces would each repeat a reduction. */
  private mindsJoins(nest: Nest, leastPoints: number): boolean {
    const plain = rootsOf(nest).every(({ height }) => height === 0) && nest.stores.every(({ when }) => !when);
    return this.device.limits.model === 'scatter' && plain && extentOf(nest.axes) >= leastPoints;
  }

  /** Whether thin borders stay in the nest's kernel, beside a loop for its interior. */
  private peelsBorders(nest: Nest): boolean {
    const isLong = (nest.axes.at(-1)?.extent ?? 0) >= shortestPeeledRow;
    return isLong && this.mindsJoins(nest, leastPeeled) && !findTransposition(nest);
  }

  situation(nest: Nest): Situation {
    return { nest, limits: this.device.limits, dense: isDense(this.terms, nest), large: totalWork(nest) >= largeWork };
  }

  /** Writes out a short innermost axis, so that one item takes a whole short row and the long axis gets the lanes. */
  private withoutShortAxis(nest: Nest, axis: Axis | undefined): Nest {
    const short = axis && axis.extent < shortExtent && nest.stores.length * axis.extent < 2 * shortExtent;
    if (!short || this.device.limits.model === 'map' || extentOf(nest.axes) < 64 * axis.extent) return nest;
    const all = termsUnder(rootsOf(nest));
    const splittable = all.some((term) => isReduction(term) && !term.form.share && stepsOf(term) > 64);
    return totalWork(nest) < largeWork || all.length > 128 || splittable ? nest : unrollAxis(this.terms, nest, axis);
  }

  private rowsFor(nest: Nest): { tuning: TuningOf<'rows'>; layout: Layout } | undefined {
    const reductions = outerReductions(rootsOf(nest));
    if (this.device.limits.model === 'map' || !hasRowStatistic(nest, reductions)) return undefined;
    // A long reduction for each element needs a layout of its own.
    if (reductions.some((term) => term.free.length === nest.axes.length && stepsOf(term) > 64)) return undefined;
    const tuning = this.tuning('rows', nest);
    const layout = rowsLayout(tuning.parameters, this.situation(nest));
    const parks = layout?.walk && this.device.limits.model === 'scatter';
    return (
      layout && {
        tuning,
        layout: parks ? { ...layout, parking: findParking(this.terms, nest, layout.walk as Walk) } : layout,
      }
    );
  }

  /** On a GPU, narrow elements may share a word. On a CPU, borders overlap an interior. */
  private canReadTarget(nest: Nest): boolean {
    if (this.device.limits.model !== 'scatter') return bytesPerElement(nest.stores[0].target.dtype) >= 4;
    return !(this.peelsBorders(nest) && interiorOf(this.terms, nest));
  }

  private lowerElementwise(nest: Nest): void {
    const { limits } = this.device;
    const situation = this.situation(nest);
    const transposition =
      limits.model !== 'map' && extentOf(nest.axes) >= 2 ** 14 ? findTransposition(nest) : undefined;
    const tuning = inlinedTuning(rootsOf(nest)) ?? this.tuning('elementwise', nest);
    const layout = elementwiseLayout(tuning.parameters, situation);
    const isOrderly = !transposition && !layout.strips && this.canReadTarget(nest);
    if (!isOrderly && nest.stores.some(({ inTurn }) => inTurn))
      return nest.stores.forEach((store) => this.lower({ ...nest, stores: [{ ...store, inTurn: false }] }));
    if (!isOrderly && readsTarget(nest)) {
      const loads = this.store(
        nest.axes,
        nest.stores.map(({ value }) => value),
      );
      return this.lower({ ...nest, stores: nest.stores.map((store, i) => ({ ...store, value: loads[i] })) });
    }
    if (transposition) {
      const tiles = this.tuning('transpose', nest);
      const kernel = limits.model === 'group' ? transposeKernel : registerTransposeKernel;
      return this.add(nest, tiles, (part) => kernel(part, transposition, tiles.parameters, limits));
    }
    if (this.peelsBorders(nest))
      return this.add(nest, tuning, (part) =>
        sweepKernel(part, { ...layout, interior: interiorOf(this.terms, part) }, limits),
      );
    const { strips } = layout;
    const stripped = strips ? inStrips(this.terms, nest, strips.axis, strips.rows) : nest;
    this.addLoops(stripped, tuning, layout, limits.model === 'map' && fillsTexels(nest));
  }

  /** The nest with the first of some reductions computed ahead, and its siblings that are needed in the same places. */
  private withFirstStored(nest: Nest, reductions: readonly Term[], guards: Guards): Nest {
    const kindOf = (term: Term): string => `${term.height} ${guardKey(guards.get(term))}`;
    const ready = (term: Term): boolean => (guards.get(term) ?? []).every(({ condition }) => condition.height === 0);
    const first = reductions.find(ready) ?? reductions[0];
    const stored = reductions.filter((term) => kindOf(term) === kindOf(first));
    const loads = this.store(
      nest.axes,
      stored.map((term) => (ready(term) ? underGuards(this.terms, term, guards.get(term)) : term)),
    );
    return replaceTerms(this.terms, nest, new Map(stored.map((term, i) => [term, loads[i]])));
  }

  private lowerReductions(nest: Nest, reductions: readonly ReduceTerm[]): void {
    const { terms, device } = this;
    const { limits } = device;
    const columns = columnAxis(nest, reductions);
    const guards: Guards = limits.model === 'scatter' ? guardsOf(rootsOf(nest)) : new Map();
    /** The reductions that some need first, and that give one result for each point of the nest. */
    const prerequisites = (some: readonly Term[]): Term[] =>
      termsUnder(
        some.flatMap((term) => [...term.operands, ...(guards.get(term) ?? []).map(({ condition }) => condition)]),
      ).filter((term) => isReduction(term) && term.free.every((axis) => nest.axes.includes(axis)));
    // Long columns are streamed, which only plain siblings can be.
    const ahead =
      columns && guards.size > 0 && hasLongColumns(columns, this.situation(nest)) ? prerequisites(reductions) : [];
    if (ahead.length > 0) return this.lower(this.withFirstStored(nest, ahead, guards));
    const inlined = columns ? undefined : inlinedTuning(rootsOf(nest));
    const tuning = inlined ?? this.tuning(columns ? 'columns' : 'reduce', nest);
    const parameters = inlined ? { ...tuning.parameters, unroll: 1 } : tuning.parameters;
    const layoutOf = (some: Nest): Layout =>
      columns
        ? columnsLayout(parameters, columns, this.situation(some))
        : reduceLayout(parameters, this.situation(some));
    const add = (some: Nest): void =>
      this.addLoops(
        some,
        tuning,
        layoutOf(some),
        columns !== undefined && columns === some.axes.at(-1) && fillsTexels(some),
      );

    const longest = longestOf(reductions);
    const group = reductions.filter(({ form }) => loopKey(form) === loopKey(longest.form));
    const { walk, teamSize } = layoutOf(nest);
    const { axis: innermost, lanes } = innermostLoop(
      group,
      columns && walk && walk.lanes > 1 ? 1 : parameters.vectorWidth,
      limits,
    );
    const members = walk ? 1 : teamSize;
    const running = (extentOf(nest.axes) * members) / (walk?.lanes ?? 1);
    const worthwhile = Math.min(
      parameters.threads / running,
      stepsOf(longest) / (members * lanes * parameters.itemsPerThread),
    );
    const needed = (iterationsOf(nest) * 2 * texelLanes) / this.maxIterations;
    // A second launch repays only a real gain in parallel work.
    const parts =
      columns && worthStreaming(columns, this.situation(nest))
        ? Math.round(lengthOf(longest.form) / streamedRows)
        : Math.min(
            Math.ceil(Math.max(worthwhile >= 6 ? worthwhile : 1, needed)),
            Math.floor(lengthOf(longest.form) / 2),
          );
    const granule = members * lanes * parameters.unroll;
    if (parts <= 1 || (longest.form.axes.length === 1 && innermost.extent <= granule)) return add(nest);

    // A part cannot run a reduction that serves all parts, nor one that decides whether it is needed.
    const shared = prerequisites(group);
    if (shared.length > 0) return this.lower(this.withFirstStored(nest, shared, guards));
    const cutting = {
      cut: cutInto(parts, longest.form.axes, innermost, granule),
      partsOutermost: columns !== undefined,
    };
    const { partial, finished } = splitReductions(terms, group, nest.axes, { ...cutting, guards }, this.scratch);
    add(columns ? partial : this.withoutShortAxis(partial, nest.axes.at(-1)));
    this.lower(replaceTerms(terms, nest, finished));
  }
}
