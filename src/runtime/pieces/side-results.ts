// A turn of a loop may make results that no later turn reads, such as the entries of a history. No walk from the newest node
// finds them, so they are noted as they are made, and computed with the loop. Left pending, they would run it a second time.
import { type Node, bytesOf } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { mayStore } from '../../scheduler/storable.ts';
import { faultsOf } from '../index-faults.ts';
import { isWide } from '../wide-joins.ts';
import { BriefHold } from './brief-hold.ts';
import { Census } from './census.ts';
import { mostPending } from './lengths.ts';
import { motifOf } from './timeline.ts';

/** A shorter graph is no loop yet. */
const fewestOperations = 32;
/** A result is small if it has at most so many bytes, or this share of the largest array of its loop. */
const small = { bytes: 1024, share: 1 / 16 };

/** What a node rests on. A wide join has to be taken apart before any plan holds it. */
const [sharesWork, joins] = [1, 2];

let noted: Node[] = [];
const hold = new BriefHold(forgetSideResults);

const isUnread = ({ hasReader, holders, inputs }: Node): boolean => !hasReader && holders > 0 && inputs.length > 0;

export function forgetSideResults(): void {
  if (noted.length > 0) noted = [];
}

export function dropComputedResults(): void {
  noted = noted.filter(isUnread);
}

/** To be called with each node that a handle takes. */
export function noteResult(node: Node): void {
  if (node.pendingCount < fewestOperations) return;
  if (noted.length === 0) hold.begin();
  while (noted.length > 0 && noted[noted.length - 1].hasReader) noted.pop();
  if (noted.push(node) > 2 * mostPending) noted = noted.slice(-mostPending);
  if (hold.isOver()) noted = [];
}

/** A growing graph: some roots and their side results. */
export interface Growth {
  readonly roots: readonly Node[];
  readonly sideResults: readonly Node[];
  readonly census: Census;
}

/** The noted nodes that rest on the pending work of some roots, which takes up the first `own` places of a post-order. */
function relatedIn(order: readonly Node[], own: number): Node[] {
  const shares = new Uint8Array(order.length);
  const sharesOf = ({ place, inputs }: Node): number =>
    place < own ? (inputs.length > 0 ? sharesWork : 0) : shares[place];
  for (let place = own; place < order.length; place++) {
    const { inputs } = order[place];
    if (isWide(order[place])) shares[place] = joins;
    else for (let i = 0; i < inputs.length; i++) shares[place] |= sharesOf(inputs[i]);
  }
  return noted.filter((node) => sharesOf(node) === sharesWork);
}

/** All the small ones, and the last of each kind of the others, which may be a state of the loop. */
function worthComputing(related: Node[], order: readonly Node[]): Node[] {
  if (related.every((node) => bytesOf(node) <= small.bytes)) return related;
  let largest = 0;
  for (const { inputs, compactSize } of order) if (inputs.length > 0 && compactSize > largest) largest = compactSize;
  const isSmall = (node: Node): boolean => bytesOf(node) <= small.bytes || node.size <= small.share * largest;
  const large = related.filter((node) => !isSmall(node) && mayStore(node));
  const latest = new Map(large.map((node) => [`${motifOf(node)} ${node.size}`, node]));
  return [...related.filter(isSmall), ...latest.values()];
}

/** The side results of some roots are unread nodes that rest on their pending work. */
export function growthOf(roots: readonly Node[]): Growth {
  hold.begin();
  // No handle points at the fault of an index, and nothing but a read would compute it.
  noted = [...new Set([...noted, ...faultsOf(roots)].filter(isUnread))];
  const order = postOrder(roots.concat(noted));
  const own = roots.reduce((count, { place }) => Math.max(count, place + 1), 0);
  if (order.length === own) return { roots, sideResults: [], census: new Census(order) };
  const related = relatedIn(order, own);
  const isWhole = related.length === noted.length;
  noted = worthComputing(related, order);
  return { roots, sideResults: noted.slice(), census: new Census(isWhole ? order : postOrder(roots.concat(noted))) };
}
