// A loop that evaluates something in each turn computes its state in passing, and the next turn computes that again to store it.
// Each turn makes its nodes in the same order, so from then on the small ones are known by their serials, and stored at once.
import { type Node, bytesOf } from '../../expr/node.ts';
import { mayStore } from '../../scheduler/storable.ts';
import { smallBytes } from '../memory/shelf.ts';

/** The serial of the last evaluation's first root, and how long before it each node was made that the next would reach. */
let lastSerial = 0;
let ages: number[] = [];

/** The roots, with the nodes of a post-order that are like those which it carries over from the evaluation before. */
export function withCarried(order: readonly Node[], roots: readonly Node[], asked: number): readonly Node[] {
  const [before, { serial }] = [lastSerial, roots[0]];
  lastSerial = serial;
  if (ages.length === 0 && roots.length === asked) return roots;
  const carried: number[] = [];
  for (let i = asked; i < roots.length; i++)
    if (bytesOf(roots[i]) <= smallBytes) carried.push(before - roots[i].serial);
  for (let place = 0; place < order.length; place++)
    if (order[place].value && ages.includes(before - order[place].serial)) carried.push(before - order[place].serial);
  const all = roots.slice();
  ages = [];
  for (let place = 0; carried.length > 0 && place < order.length; place++) {
    const node = order[place];
    if (node.serial <= before || node.inputs.length === 0 || !carried.includes(serial - node.serial)) continue;
    if (bytesOf(node) > smallBytes || !mayStore(node) || all.includes(node)) continue;
    all.push(node);
    ages.push(serial - node.serial);
  }
  return all;
}
