// The statement tree of a plan, with the kernel that computes each operation.
import type { DType } from '../core/dtype.ts';
import { formatNumber } from '../core/format.ts';
import type { Shape } from '../core/shape.ts';
import { isUniform } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import type { Plan } from '../scheduler/plan.ts';

/** One line of a statement tree, as it is after simplifying. Its operands follow it, one level deeper. */
export interface TreeRow {
  readonly depth: number;
  /** Such as `mul`, `sum over axis 1`, `input 2`, or a number. */
  readonly operation: string;
  readonly dtype: DType;
  readonly shape: Shape;
  /** The index in `kernels` of the one that computes it. An input or a number has none. */
  readonly kernel?: number;
  /** Whether that kernel writes it to memory. */
  readonly stored: boolean;
  /** The index of an earlier row for the same operation. Its operands are listed only there. */
  readonly sameAs?: number;
}

function nameOf(node: Node, numbers: readonly number[]): string {
  const { operation, dtype } = node;
  switch (operation.kind) {
    case 'constant':
      return formatNumber(operation.value, dtype);
    case 'parameter':
      return operation.scalar ? formatNumber(numbers[operation.slot], dtype) : `input ${operation.slot + 1}`;
    case 'unary':
    case 'binary':
    case 'ternary':
      return operation.operator;
    case 'convert':
      return 'astype';
    case 'index':
      return 'arange';
    case 'reduce': {
      const { reducer, axes } = operation;
      return `${reducer} over ${axes.length === 1 ? 'axis' : 'axes'} ${axes.join(', ')}`;
    }
    case 'call':
      return operation.primitive.name;
    case 'result': {
      const call = node.inputs[0].operation;
      const several = call.kind === 'call' && call.primitive.outputs.length > 1;
      return nameOf(node.inputs[0], numbers) + (several ? `, output ${operation.output + 1}` : '');
    }
    default:
      return operation.kind;
  }
}

/** `numbers` are the values of the plan's scalar parameters. */
export function treeOf({ roots, steps }: Plan, numbers: readonly number[]): TreeRow[] {
  const storedBy = new Map(steps.flatMap(({ group }, index) => group.outputs.map((node) => [node, index] as const)));
  // A cheap operation may be computed by several kernels, and then has a row in each.
  const listed = steps.map(() => new Map<Node, number>());
  const rows: TreeRow[] = [];
  const stack: { node: Node; depth: number; reader?: number }[] = roots.map((node) => ({ node, depth: 0 })).reverse();
  for (let next = stack.pop(); next; next = stack.pop()) {
    const { node, depth, reader } = next;
    const fused = reader !== undefined && steps[reader].group.members.has(node) && !isUniform(node);
    const kernel = fused ? reader : storedBy.get(node);
    const computed = node.operation.kind === 'result' ? node.inputs[0] : node;
    const sameAs = kernel === undefined ? undefined : listed[kernel].get(computed);
    rows.push({
      depth,
      operation: nameOf(node, numbers),
      dtype: node.dtype,
      shape: node.shape.slice(),
      ...(kernel !== undefined && { kernel }),
      stored: kernel !== undefined && storedBy.get(node) === kernel,
      ...(sameAs !== undefined && { sameAs }),
    });
    if (sameAs !== undefined) continue;
    if (kernel !== undefined) listed[kernel].set(computed, rows.length - 1);
    for (const input of computed.inputs.toReversed()) stack.push({ node: input, depth: depth + 1, reader: kernel });
  }
  return rows;
}
