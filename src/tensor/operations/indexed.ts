// Reading what NumPy's brackets read.
import type { Node } from '../../expr/node.ts';
import { reshape, slice } from '../../expr/views.ts';
import { nodeFrom } from '../operands/operand.ts';
import { gatherAxis } from './gathers.ts';
import { select } from './indexing.ts';
import { mergePicks, pickedNodes } from './picks.ts';

export function indexed(x: unknown, index: readonly unknown[]): Node {
  const source = nodeFrom('index', x);
  const selection = select('index', source.shape, index, true);
  const region = reshape(slice(source, selection.ranges), selection.shape);
  if (selection.picks.length === 0) return region;
  const nodes = pickedNodes('index', selection);
  const { base, positions, axis, shape } = mergePicks('index', region, selection, nodes);
  return reshape(gatherAxis('index', base, positions, axis, selection.mode), shape);
}
