// On the CPU, a reduction whose answer lies in one element first finds that element's block, which costs less than
// keeping track of every position, and for `any` and `all` stops there.
import { countUpTo } from '../../core/counts.ts';
import type { Reducer } from '../../expr/node.ts';
import type { Value } from '../../kernel/value.ts';
import { workOf } from '../terms/nest.ts';
import type { Axis, ReduceTerm } from '../terms/term.ts';
import { type State, accumulatorFor, mergeAll, mergeLanes } from './accumulators.ts';
import type { Emitter } from './emitter.ts';
import type { Frame } from './frame.ts';
import { type Stretch, carry } from './loops.ts';

const vectorsPerBlock = 16;
/** The search writes the body out for each vector of a block. */
const heaviestBody = 16;

const combining = { argmin: 'minimum', argmax: 'maximum', any: 'or', all: 'and' } as const;
/** A long search for a position is cut into parts, which also give the value there. */
const companions: Partial<Record<Reducer, Reducer>> = { argmin: 'min', argmax: 'max' };

/** The reduction that decides all of its group, if there is one and a search repays itself. */
export function searchedIn(group: readonly ReduceTerm[], lanes: number, longest: number): ReduceTerm | undefined {
  const searched = group.find(({ form }) => form.reducer in combining);
  if (!searched || lanes === 1 || longest < 4 * vectorsPerBlock * lanes) return undefined;
  const [body, position] = searched.operands;
  const decided = (term: ReduceTerm): boolean =>
    term === searched || (term.operands[0] === body && term.form.reducer === companions[searched.form.reducer]);
  const inOrder = !position || position.form.kind === 'affine';
  return inOrder && body.height === 0 && workOf([body]) <= heaviestBody && group.every(decided) ? searched : undefined;
}

/** The part of a stretch that gives the same answer as the whole. It starts at any element. */
export function decisiveBlock(
  emitter: Emitter,
  searched: ReduceTerm,
  frame: Frame,
  { axis, lanes }: { axis: Axis; lanes: number },
  { start, count }: Stretch,
): Stretch {
  const { k } = emitter;
  const reducer = searched.form.reducer as keyof typeof combining;
  const length = vectorsPerBlock * lanes;
  const end = count.lt(length).select(0, count);
  // The last block steps back.
  const blockAt = (offset: Value): { first: Value; combined: Value } => {
    const first = start.add(offset.minimum(count.sub(length)));
    const vectors = countUpTo(vectorsPerBlock).map((i) => {
      const binding = { base: first.add(i * lanes), lanes, aligned: false, ragged: false };
      return emitter.value(searched.operands[0], frame.bind(axis, binding)).splat(lanes);
    });
    return { first, combined: mergeAll(vectors, (a, b) => a[combining[reducer]](b)) };
  };
  const from = (first: Value): Stretch => ({ start: first, count: count.minimum(length), longest: length });

  if (reducer === 'any' || reducer === 'all') {
    const found = k.variable(start);
    k.for(0, end, length, (offset) => {
      const { first, combined } = blockAt(offset);
      k.if((reducer === 'any' ? combined : combined.not()).any(), () => (found.set(first), k.break()));
    });
    return from(found.get());
  }
  const { empty, merge } = accumulatorFor(emitter, searched);
  const [best] = carry(k, [0, end, length], [[empty(lanes)[0], start.splat(lanes)]], (offset, [state]): State[] => {
    const { first, combined } = blockAt(offset);
    return [merge(state, [combined, first.splat(lanes)])];
  });
  return from(mergeLanes(best, merge)[1]);
}
