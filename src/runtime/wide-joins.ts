// A join of very many parts, such as the stacked history of a loop, is made in pieces. One plan for all of it would take
// far longer to make than to run, and serve no other length.
import { isCpu } from '../backends/device.ts';
import type { StorageArray } from '../core/dtype.ts';
import { hostStorage } from '../core/elements.ts';
import { sizeOf } from '../core/shape.ts';
import { type Node, rewire, settle, whileHeld } from '../expr/node.ts';
import { concat } from '../expr/views.ts';
import { underReshapes } from '../scheduler/partition.ts';
import { Stored } from './memory/stored.ts';
import { readPart } from './memory/transfer.ts';

const mostParts = 128;
const partsInPiece = 64;

export const isWide = ({ kind, inputs }: Node): boolean => kind === 'concat' && inputs.length > mostParts;

/** The elements of a part that lies in the host's memory. */
function onHost(part: Node): StorageArray | undefined {
  const value = underReshapes(part).value as Stored | undefined;
  if (value?.host && value.size === part.size) return value.host;
  return value?.host || value?.copies.some(({ device }) => isCpu(device)) ? readPart(value, 0, part.size) : undefined;
}

/** Parts that all lie in the host's memory are joined there. Gives false if they do not. */
function joinOnHost(node: Node, axis: number): boolean {
  const { dtype, shape, size, inputs } = node;
  if (!onHost(inputs[0]) || !onHost(inputs[inputs.length - 1])) return false;
  const joined = hostStorage(dtype, size);
  const rows = sizeOf(shape.slice(0, axis));
  const rowLength = joined.length / rows;
  let start = 0;
  for (const part of inputs) {
    const data = onHost(part);
    if (!data) return false;
    const length = data.length / rows;
    for (let row = 0; row < rows; row++)
      joined.set(rows === 1 ? data : data.subarray(row * length, (row + 1) * length), row * rowLength + start);
    start += length;
  }
  settle(node, new Stored(dtype, size, joined));
  return true;
}

function narrow(node: Node, evaluate: (nodes: readonly Node[]) => boolean): void {
  // Parts that come one from another, as the states of a loop do, are computed in one go.
  const deep = node.pendingCount > partsInPiece ? node.inputs.filter(({ pendingCount }) => pendingCount > 0) : [];
  const parts = deep.map(underReshapes).filter(({ pendingCount }) => pendingCount > partsInPiece);
  let runs = parts.length === 0 || whileHeld(parts, evaluate);
  while (isWide(node) && node.operation.kind === 'concat') {
    const { axis } = node.operation;
    if (joinOnHost(node, axis)) return;
    const pieces = Array.from({ length: Math.ceil(node.inputs.length / partsInPiece) }, (_, i) =>
      concat('concat', node.inputs.slice(i * partsInPiece, (i + 1) * partsInPiece), axis),
    );
    const joins = pieces.filter((piece) => piece !== node.inputs.at(-1));
    rewire(node, pieces);
    runs &&= joins.every((piece) => joinOnHost(piece, axis) || evaluate([piece]));
  }
}

/** Evaluates the wide joins of a post-order, or makes them joins of a few pieces. */
export function narrowJoins(order: readonly Node[], evaluate: (nodes: readonly Node[]) => boolean): void {
  whileHeld(order.filter(isWide), (joins) => joins.forEach((join) => narrow(join, evaluate)));
}
