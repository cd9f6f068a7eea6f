// The index checks of a traced graph. At each run their faults are further results, and each result takes on the checks
// that it depends on: those inside the trace, and those of its arguments.
import { type IndexCheck, type IndexChecks, indexCheck, joinChecks } from '../expr/index-checks.ts';
import { isArrayParameter } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';

/** Results that depend on the same checks and arguments share one list. */
interface Dependence {
  readonly checks: readonly number[];
  readonly slots: readonly number[];
  readonly results: number[];
}

export class ReplayedChecks {
  private readonly faults: Node[];
  private readonly checks: readonly Omit<IndexCheck, 'fault'>[];
  private readonly own: readonly (readonly number[])[];
  private dependences: Dependence[] | undefined;

  constructor(traced: readonly Node[]) {
    const open = traced.map(({ checks = [] }) => checks.filter(({ fault }) => fault));
    const all = [...new Set(open.flat())];
    this.faults = all.map(({ fault }) => fault as Node);
    this.checks = all.map((check) => ({ ...check, fault: undefined }));
    this.own = open.map((checks) => checks.map((check) => all.indexOf(check)));
  }

  /** The traced faults, which are to be computed after the results. They are not kept. */
  takeFaults(): Node[] {
    return this.faults.splice(0);
  }

  /** The checks of each result of one run of the graph `roots`, from its arguments and the nodes that it gave for the faults. */
  ofResults(roots: readonly Node[], args: readonly Node[], faults: readonly Node[]): (IndexChecks | undefined)[] {
    if (faults.length === 0 && !args.some((arg) => arg.checks)) return [];
    const made = faults.map((fault, i) => indexCheck(this.checks[i], fault));
    const lists: (IndexChecks | undefined)[] = [];
    this.dependences ??= this.dependencesOf(roots);
    for (const { checks, slots, results } of this.dependences) {
      const inner = checks.length > 0 ? checks.map((i) => made[i]) : undefined;
      const given = slots.reduce(
        (list, slot) => joinChecks(list, args[slot].checks),
        undefined as IndexChecks | undefined,
      );
      const list = joinChecks(given, inner);
      for (const result of results) lists[result] = list;
    }
    return lists;
  }

  private dependencesOf(roots: readonly Node[]): Dependence[] {
    const distinct = new Map<string, Dependence>();
    this.own.forEach((checks, result) => {
      const slots = postOrder([roots[result]])
        .flatMap((node) => (isArrayParameter(node) && 'slot' in node.operation ? [node.operation.slot] : []))
        .sort((a, b) => a - b);
      const key = `${checks.toSorted()}/${slots}`;
      if (!distinct.has(key)) distinct.set(key, { checks, slots, results: [] });
      distinct.get(key)?.results.push(result);
    });
    return [...distinct.values()];
  }
}
