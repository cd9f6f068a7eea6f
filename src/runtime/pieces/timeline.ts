// A long graph's operations in the order in which they were made, which is the order of the program that made them.
import { type Node, type OperationOf, isView, sourceOf } from '../../expr/node.ts';
import { mayStore } from '../../scheduler/storable.ts';
import type { Census } from './census.ts';

/** The same at the same place in each turn of a loop, whatever its sizes and starts, and whether its inputs are stored. */
export function motifOf({ kind, operation, shape }: Node): number {
  const name =
    kind === 'binary' || kind === 'unary' ? (operation as OperationOf<'unary' | 'binary' | 'ternary'>).operator : kind;
  const letters = (name.charCodeAt(0) << 14) | (name.charCodeAt(1) << 7) | name.charCodeAt(name.length - 1);
  return (letters << 8) | ((name.length & 15) << 4) | shape.length;
}

/** Whether a view is a small part of a pending array, and so is better stored than the whole. */
function isExcerpt(view: Node): boolean {
  const source = sourceOf(view);
  return source.inputs.length > 0 && 16 * view.size <= source.size;
}

/** The `time` of each operation is its place in `nodes`, and the stored arrays are numbered after them. */
export class Timeline {
  readonly nodes: readonly Node[];
  readonly arrays: readonly Node[];
  readonly hasLargeUpdate: boolean;
  readonly motifs: Int32Array;
  /** Whether a node's value may be handed from one piece to another. Otherwise each piece that reads it computes it. */
  readonly storable: Uint8Array;
  /** The last time at which each is read, also through nodes that are not storable. */
  readonly lastRead: Int32Array;

  /** The places of the census must still be valid. The `wanted` nodes are storable, whatever they are. */
  constructor(census: Census, wanted: readonly Node[]) {
    const { order, arrays } = census;
    const places = census.inOrderOfMaking();
    const { length } = places;
    const nodes = new Array<Node>(length);
    const motifs = new Int32Array(length);
    const storable = new Uint8Array(length);
    const lastRead = new Int32Array(length);
    const byPlace = { wanted: new Uint8Array(order.length), lastRead: new Int32Array(order.length) };
    for (const node of wanted) if (node.inputs.length > 0) byPlace.wanted[node.place] = 1;
    for (let time = length - 1; time >= 0; time--) {
      const place = places[time];
      const node = (nodes[time] = order[place]);
      const { inputs } = node;
      node.time = time;
      motifs[time] = motifOf(node);
      lastRead[time] = byPlace.lastRead[place];
      if (byPlace.wanted[place] || (isView(node) ? isExcerpt(node) : mayStore(node))) storable[time] = 1;
      const until = storable[time] ? time : Math.max(time, lastRead[time]);
      for (let i = 0; i < inputs.length; i++)
        if (byPlace.lastRead[inputs[i].place] < until) byPlace.lastRead[inputs[i].place] = until;
    }
    for (let i = 0; i < arrays.length; i++) arrays[i].time = length + i;
    this.nodes = nodes;
    this.arrays = arrays;
    this.hasLargeUpdate = census.survey.hasLargeUpdate;
    this.motifs = motifs;
    this.storable = storable;
    this.lastRead = lastRead;
  }
}
