// A tensor that a function reaches by itself is a constant. In `grad(() => w.sum())(w)` that would give 0 with no sign.
import { LinfuseError } from '../../core/errors.ts';
import type { Node } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { Handle, pointerOf } from '../../tensor/operands/handle.ts';
import type { Pointer } from '../../tensor/operands/journal.ts';
import { handlesIn } from '../../tensor/operands/structure.ts';
import { observe } from '../../tensor/operands/usage.ts';

export interface Substitution {
  /** The leaves that were passed, the variables that the function gets for them, and the way to each. */
  readonly given: readonly unknown[];
  readonly variables: readonly Handle[];
  readonly paths: readonly string[];
  /** The other arguments. A tensor that is also among them is meant as a constant there. */
  readonly constants: readonly unknown[];
}

/** The tensors that each variable in use stands for: several where it is passed on, as in `grad(grad(f))`. */
const originalsOf = new Map<unknown, readonly Pointer[]>();

/** The place of a variable that is unused though a tensor behind it is used, or -1. */
function lostVariable(
  operation: string,
  { variables, constants }: Substitution,
  unused: ReadonlySet<object>,
  results: readonly Node[],
): number {
  const originals = (variable: Handle): readonly Pointer[] => originalsOf.get(variable) ?? [];
  const [idle, used] = [true, false].map((isIdle) => variables.filter((variable) => unused.has(variable) === isIdle));
  // With no variable in use, the result may be an expression that was built before the call.
  const inputs = new Set(used.length === 0 ? postOrder(results) : []);
  const captured = new Set(idle.flatMap(originals).filter((tensor) => !unused.has(tensor) || inputs.has(tensor.node)));
  if (captured.size === 0) return -1;
  for (const tensor of used.flatMap(originals)) captured.delete(tensor);
  for (const handle of handlesIn(constants)) if (!handle.disposed) captured.delete(pointerOf(operation, handle));
  return variables.findIndex((variable) => originals(variable).some((tensor) => captured.has(tensor)));
}

/** Runs a function, and refuses it if it uses a tensor that was passed, and never the variable that it got for it. */
export function refusingCaptures<T extends { readonly nodes: readonly Node[] }>(
  operation: string,
  substitution: Substitution,
  run: () => T,
): T {
  const { given, variables, paths } = substitution;
  const unused = new Set<object>(variables);
  try {
    given.forEach((leaf, i) => {
      if (!(leaf instanceof Handle)) return;
      const originals = [pointerOf(operation, leaf), ...(originalsOf.get(leaf) ?? [])];
      originalsOf.set(variables[i], originals);
      for (const tensor of originals) unused.add(tensor);
    });
    const output = observe({ unused, countsShapes: false }, run);
    const usesAll = variables.every((variable) => !unused.has(variable));
    const lost = usesAll ? -1 : lostVariable(operation, substitution, unused, output.nodes);
    if (lost < 0) return output;
    throw new LinfuseError(
      `${operation}: the function never uses its argument${paths[lost] && ` at ${paths[lost]}`}. It uses the passed tensor ` +
        'through a closure, where it is a constant: use the parameter, as in (w) => w.sum()',
    );
  } finally {
    for (const variable of variables) originalsOf.delete(variable);
  }
}
