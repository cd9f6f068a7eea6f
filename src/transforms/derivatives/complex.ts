// The chain rule at the operators that are not analytic on complex numbers. The cotangent of a complex node holds the
// derivatives by its real and its imaginary part, so reverse mode is the transpose of forward mode as a map of the plane.
import { isComplex } from '../../core/dtype.ts';
import { conjugate, fromParts } from '../../expr/complex.ts';
import { apply, partsOf } from '../../expr/elementwise.ts';
import { constant } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import type { OperatorName } from '../../expr/operators.ts';
import type { Entry } from '../../expr/tape.ts';
import { timesPartial } from './elementwise.ts';

/** From a change at one end of an operator to that at the other, for the operand at `position`. Undefined is 0. */
type Rule = (change: Node, entry: Entry, position: number) => Node | undefined;

interface Rules {
  readonly forward: Rule;
  readonly reverse: Rule;
}

const zeroLike = ({ dtype }: Node): Node => constant(0, dtype);

/** A real change as that of the real (0) or the imaginary (1) part alone. */
export function asPart(part: number, change: Node): Node {
  return fromParts([change, change].with(1 - part, zeroLike(change)));
}

function ofPart(part: number): Rules {
  return { forward: (change) => partsOf(change)[part], reverse: (change) => asPart(part, change) };
}

/** A real operator whose operands are these parts. */
function onParts(operator: OperatorName, order: readonly number[]): Rules {
  const timesSlopes = (changes: readonly Node[], entry: Entry): Node[] => {
    const parts = partsOf(entry.inputs[0]);
    const real = { ...entry, inputs: order.map((part) => parts[part]) };
    return changes.map((change, part) => timesPartial(operator, real, order.indexOf(part), change) as Node);
  };
  return {
    forward: (change, entry) => apply('add', ...timesSlopes(partsOf(change), entry)),
    reverse: (change, entry) => fromParts(timesSlopes([change, change], entry)),
  };
}

/** A direction moves along the unit circle, by the part of the change that is tangent to it. At 0 it is taken as flat. */
const alongCircle: Rule = (change, { node: direction, inputs: [z] }) => {
  const [, across] = partsOf(apply('mul', change, conjugate(direction)));
  const turn = apply('where', apply('eq', z, zeroLike(z)), zeroLike(across), apply('div', across, apply('abs', z)));
  return apply('mul', direction, asPart(1, turn));
};

const table: Partial<Record<OperatorName, Rules>> = {
  re: ofPart(0),
  im: ofPart(1),
  conj: { forward: conjugate, reverse: conjugate },
  abs: onParts('hypot', [0, 1]),
  angle: onParts('atan2', [1, 0]),
  sign: { forward: alongCircle, reverse: alongCircle },
  complex: {
    forward: (change, _, position) => asPart(position, change),
    reverse: (change, _, position) => partsOf(change)[position],
  },
};

/** A change carried through any operator, from or to its operand at `position`. Undefined is 0. */
export function throughOperator(
  mode: keyof Rules,
  operator: OperatorName,
  entry: Entry,
  position: number,
  change: Node,
): Node | undefined {
  const rules = isComplex(entry.node.dtype) || isComplex(entry.inputs[0].dtype) ? table[operator] : undefined;
  return rules
    ? rules[mode](change, entry, position)
    : timesPartial(operator, entry, position, change, mode === 'reverse');
}
