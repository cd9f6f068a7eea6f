// Finds the terms that a nest would compute many times over, and that are better computed first into a small array.
import { type Nest, rootsOf, workOf } from '../terms/nest.ts';
import {
  type Axis,
  type ReduceTerm,
  type Term,
  extentOf,
  forcedPass,
  isReduction,
  isSummand,
  lengthOf,
} from '../terms/term.ts';
import { nestedReductions } from './access.ts';

/** A term, and its free axes in the order of the loops around it. */
interface Stage {
  readonly term: Term;
  readonly axes: readonly Axis[];
}

/** A reduction inside another stays there up to this many steps. A longer one deserves all the device to itself. */
const longestNested = 256;
/** Repeating work is cheaper than a launch up to this many additions. */
const launchWork = 2 ** 20;

/** The steps of a reduction's loops, with those nested in them. */
export function stepsOf(term: ReduceTerm): number {
  return lengthOf(term.form) * nestedReductions(term).reduce((steps, inner) => steps + stepsOf(inner), 1);
}

export interface StagingRules {
  /** The axes of the nest's loops, outermost first, in the sets that are entered together. */
  readonly loops: readonly (readonly Axis[])[];
  /** No reduction may stay but this one. */
  readonly only?: Term;
  /** Whether there is a buffer to spare for a term with no reduction in it. */
  readonly roomy: boolean;
}

/** Terms to compute first, in one nest: they have the same axes, and none needs another. */
export function nextStages(nest: Nest, { loops, only, roomy }: StagingRules): Stage[] {
  const stages = new Map<Term, Stage>();
  const seen = new Set<string>();
  const visit = (term: Term, levels: readonly (readonly Axis[])[]): void => {
    const all = [...new Set(levels.flat())];
    const key = `${term.id} ${all.map((axis) => axis.id)}`;
    if (seen.has(key) || (term.height === 0 && !roomy) || term.operands.length === 0) return;
    seen.add(key);
    const stage = (): void => void stages.set(term, { term, axes: all.filter((axis) => term.free.includes(axis)) });

    if (isSummand(term)) return term.operands.forEach((factor) => visit(factor, levels));
    // A forced order needs a layout of its own.
    if (forcedPass(term) && term !== only) return stage();

    // A term that depends on just the outer loops is hoisted out of the inner ones, and is not repeated.
    const depth = levels.findIndex((_, i) => {
      const outer = levels.slice(0, i + 1).flat();
      return outer.length === term.free.length && term.free.every((axis) => outer.includes(axis));
    });
    if (depth < 0) {
      const waste = (extentOf(all) - extentOf(term.free)) * workOf([term]);
      const dear = term.free.length > 0 && extentOf(all) >= 8 * extentOf(term.free) && workOf([term]) >= 16;
      if (term.height > 0 || (dear && waste > launchWork)) stage();
      return;
    }
    const hoisted = levels.slice(0, depth + 1);
    if (!isReduction(term)) return term.operands.forEach((operand) => visit(operand, hoisted));
    if (only ? term !== only : depth >= loops.length && stepsOf(term) > longestNested) return stage();
    term.operands.forEach((operand) => visit(operand, [...hoisted, term.form.axes]));
  };
  for (const root of rootsOf(nest)) visit(root, loops);

  const [first, ...rest] = [...stages.values()].sort((a, b) => a.term.height - b.term.height);
  if (!first) return [];
  const alike = ({ term }: Stage): boolean =>
    term.height > 0 &&
    !forcedPass(term) &&
    !forcedPass(first.term) &&
    term.height === first.term.height &&
    term.free.length === first.axes.length &&
    term.free.every((axis) => first.axes.includes(axis));
  return [first, ...rest.filter(alike)];
}
