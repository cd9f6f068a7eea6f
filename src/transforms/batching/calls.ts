// A primitive in all lanes: by its own rule, or else by a loop over them.
import { callPrimitive } from '../../expr/calls.ts';
import type { Lanes, Node, Primitive } from '../../expr/node.ts';
import type { Implemented } from '../../scheduler/primitives/body.ts';
import { Subtrace, record } from '../../tensor/operands/trace.ts';
import { chosen, spread } from '../control/lists.ts';
import { loop } from '../control/loop.ts';
import { batchBranch, batchLoop } from './control.ts';

/** The general rule: one turn of a loop for each lane. */
export function laneByLane(
  name: string,
  inputs: readonly Node[],
  { count, mapped }: Pick<Lanes, 'count' | 'mapped'>,
  build: (inputs: readonly Node[]) => readonly Node[],
): Node[] {
  const rows = chosen(inputs, mapped);
  return loop({ name, state: [], rows, length: count, reverse: false, conditional: false }, (_, __, lane) =>
    build(spread(lane, mapped).map((input, i) => input ?? inputs[i])),
  );
}

export function batchCall(primitive: Primitive, inputs: readonly Node[], lanes: Lanes): Node[] {
  if (!lanes.mapped.includes(true)) return callPrimitive(primitive, inputs);
  const { name, body, batch } = primitive as Implemented;
  if (body.kind === 'loop') return batchLoop(name, body, inputs, lanes);
  if (body.kind === 'branch') return batchBranch(name, body, inputs, lanes);
  // A rule on tensors must evaluate nothing, since nothing holds the nodes that it makes on the way.
  const results = batch && record(new Subtrace('vmap', undefined), () => batch(inputs, lanes));
  return results ?? laneByLane(`vmap of ${name}`, inputs, lanes, (lane) => callPrimitive(primitive, lane));
}
