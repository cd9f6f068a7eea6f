// A reduction whose order is already decided gets launches of its own, laid out by that order.
import { checkLimits } from '../../core/shape.ts';
import { type Nest, isDense, replaceTerms, rootsOf } from '../terms/nest.ts';
import { type Pass, isSequential } from '../terms/order.ts';
import { type ReduceTerm, extentOf, forcedPass, termsUnder } from '../terms/term.ts';
import { columnAxis, columnsLayout } from './layout.ts';
import type { Lowering } from './lower.ts';
import { fillsTexels } from './map.ts';
import { lowerProduct } from './product/lower-product.ts';
import { splitReductions } from './split.ts';
import type { Layout } from './sweep.ts';

/** Lowers a nest that holds such a reduction, or gives false. */
export function lowerForced(nest: Nest, lowering: Lowering): boolean {
  if (!termsUnder(rootsOf(nest)).some(forcedPass)) return false;
  const [{ value }, ...others] = nest.stores;
  const bare = others.length === 0 && isDense(lowering.terms, nest) && value.free.length === nest.axes.length;
  const pass = bare ? forcedPass(value) : undefined;
  const staged = lowering.staged(nest, { loops: [nest.axes], only: pass && value });
  if (staged) lowering.lower(staged);
  else if (!isSequential((pass as Pass).loops) || !lowerProduct(nest, lowering))
    lowerBare(nest, pass as Pass, lowering);
  return true;
}

function lowerBare(nest: Nest, { cut, loops }: Pass, lowering: Lowering): void {
  const { terms } = lowering;
  const reduction = nest.stores[0].value as ReduceTerm;
  const columns = loops.lanes * loops.threads === 1 ? columnAxis(nest, [reduction]) : undefined;
  const tuning = lowering.tuning(columns ? 'columns' : 'reduce', nest);
  const add = (some: Nest): void => {
    checkLimits('evaluate', [extentOf(some.axes) * loops.threads]);
    const style = { width: loops.lanes, unroll: loops.unroll, writtenOut: 0 };
    const across = columns && columnsLayout(tuning.parameters, columns, lowering.situation(some));
    const layout: Layout = across
      ? { ...across, style, streams: across.streams && loops.streamed !== false }
      : { groupSize: Math.max(tuning.parameters.groupSize, loops.threads), teamSize: loops.threads, style };
    lowering.addLoops(some, tuning, layout, columns !== undefined && columns === some.axes.at(-1) && fillsTexels(some));
  };
  if (!cut) return add(nest);
  const cutting = { cut, partsOutermost: columns !== undefined };
  const { partial, finished } = splitReductions(terms, [reduction], nest.axes, cutting, lowering.scratch);
  add(partial);
  lowering.lower(replaceTerms(terms, nest, finished));
}
