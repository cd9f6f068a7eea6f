// Devices round functions and sums each in their own way, so such a node is computed on one device only.
import type { Device } from '../../backends/device.ts';
import { isComplex, isInexact } from '../../core/dtype.ts';
import { type Node } from '../../expr/node.ts';
import { type OperatorName, operators } from '../../expr/operators.ts';
import { Builder } from '../../kernel/builder.ts';
import { type Instruction, someStatement } from '../../kernel/ir.ts';
import type { Step } from '../steps.ts';
import { pinOf } from './pins.ts';

/** What IEEE 754 leaves open, or the IR does: how often `mad` rounds, and the sign of an extreme of two zeros. */
const openInstructions: readonly Instruction[] = ['mad', 'rsqrt', 'minimum', 'maximum'];
/** A complex root takes a `hypot`. */
const openForComplex: readonly Instruction[] = [...openInstructions, 'sqrt'];
const standardised = new Map<string, boolean>();

/** Whether an operator on floats, or on complex numbers, is made only of instructions whose results IEEE 754 fixes. */
function isStandardised(name: OperatorName, onComplex: boolean): boolean {
  const key = name + onComplex;
  if (!standardised.has(key)) {
    const { conditional, lower } = operators[name];
    const [dtype, instructions] = onComplex
      ? (['complex64', openForComplex] as const)
      : (['float32', openInstructions] as const);
    const { body } = Builder.function(name, [conditional ? 'bool' : dtype, dtype, dtype], (k, a, b, c) =>
      lower(k, a, b, c, dtype),
    );
    const open = someStatement(body, (statement) => {
      const expression = statement.kind === 'define' ? statement.expression : undefined;
      return (
        expression?.kind === 'maths' || (expression?.kind === 'instruction' && instructions.includes(expression.name))
      );
    });
    standardised.set(key, !open);
  }
  return standardised.get(key) as boolean;
}

/** Whether a node computes with floats. Any other gives the same bits wherever and however it runs. */
export function rounds({ operation, dtype, inputs }: Node): boolean {
  if (operation.kind === 'call')
    return [...inputs, ...operation.primitive.outputs].some((array) => isInexact(array.dtype));
  if (!isInexact(dtype)) return false;
  return 'operator' in operation
    ? operation.operator !== 'where'
    : operation.kind === 'reduce' || operation.kind === 'matmul';
}

/** Whether two devices could give a node different bits from the same inputs. */
function mayDiffer(node: Node, one: Device, other: Device): boolean {
  const { operation, inputs } = node;
  const alike = one.limits.roundsCorrectly && other.limits.roundsCorrectly;
  return (
    one !== other &&
    rounds(node) &&
    !(alike && 'operator' in operation && isStandardised(operation.operator, isComplex(inputs[0].dtype)))
  );
}

/** A node that a step computes on the wrong device. */
export interface Stray {
  readonly node: Node;
  readonly step: Step;
  readonly home: Device;
}

/** The topmost strays of each step. A node with no pin belongs to the chosen device if any step there computes it. */
export function straysOf(steps: readonly Step[], chosen: Device): Stray[] {
  const onChosen = new Set(steps.flatMap(({ device, group }) => (device === chosen ? [...group.members] : [])));
  return steps.flatMap((step) => {
    const { group, device } = step;
    const strays: Stray[] = [];
    const reached = new Set(group.call ? [] : group.outputs);
    for (const node of reached) {
      const home = pinOf(node)?.device ?? (onChosen.has(node) ? chosen : device);
      if (mayDiffer(node, home, device)) strays.push({ node, step, home });
      else for (const input of node.inputs) if (group.members.has(input)) reached.add(input);
    }
    return strays;
  });
}
