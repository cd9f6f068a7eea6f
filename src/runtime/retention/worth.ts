import { type Node, bytesOf } from '../../expr/node.ts';

/** The bytes that small pending results may keep alive before any is computed unasked. */
export const mostStranded = 2 ** 24;

/** Fewer bytes than this are never too many to keep alive. */
export const leastPinned = 2 ** 13;

/** Whether a node is so small beside the bytes that it keeps alive that it is better computed. */
export function pinsTooMuch(node: Node, pinnedBytes: number): boolean {
  return pinnedBytes >= leastPinned && 64 * bytesOf(node) <= pinnedBytes;
}
