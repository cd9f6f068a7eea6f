// A reduction that only one branch of a `where` reads need not run where the other branch is taken. So the rescaled sums
// behind a norm cost nothing while the plain sum is in range.
import { type Term, type Terms, isReduction, termsUnder } from './term.ts';

/** A value matters only where the condition has this truth. */
export interface Guard {
  readonly condition: Term;
  readonly holds: boolean;
}

const sameGuard = (a: Guard, b: Guard): boolean => a.condition === b.condition && a.holds === b.holds;

export type Guards = ReadonlyMap<Term, readonly Guard[]>;

/** For each reduction under the roots that has any, the guards on every way to it that do not vary within its result. */
export function guardsOf(roots: readonly Term[]): Guards {
  const onTheWay = new Map<Term, readonly Guard[]>(roots.map((root) => [root, []]));
  const guarded = new Map<Term, readonly Guard[]>();
  for (const term of termsUnder(roots, ({ height }) => height > 0).toReversed()) {
    if (term.height === 0) continue;
    const { form, operands, free } = term;
    const own = onTheWay.get(term) as readonly Guard[];
    const usable = own.filter(({ condition }) => condition.free.every((axis) => free.includes(axis)));
    if (isReduction(term) && usable.length > 0) guarded.set(term, usable);
    const chooses = form.kind === 'apply' && form.operator === 'where';
    operands.forEach((operand, i) => {
      // Inside a loop, an axis may mean something else than it does in the conditions around it.
      const inherited = isReduction(term) ? usable : own;
      const here = chooses && i > 0 ? [...own, { condition: operands[0], holds: i === 1 }] : inherited;
      const before = onTheWay.get(operand);
      onTheWay.set(operand, before ? before.filter((guard) => here.some((other) => sameGuard(guard, other))) : here);
    });
  }
  return guarded;
}

/** A term that is `value` where all the guards hold, and 0 elsewhere: a guarded reduction, fit to be computed apart. */
export function underGuards(terms: Terms, value: Term, guards: readonly Guard[] = []): Term {
  return guards.reduce((inner, { condition, holds }) => {
    const zero = terms.make({ kind: 'constant', value: 0 }, value.dtype);
    return terms.apply('where', condition, ...(holds ? [inner, zero] : [zero, inner]));
  }, value);
}

export function guardKey(guards: readonly Guard[] = []): string {
  return guards.map(({ condition, holds }) => `${holds ? '' : '!'}${condition.id}`).join();
}
