// Chooses candidates in rounds. One is taken if it has the highest priority of the undecided ones in the 27 cells around
// it, and those too near to it are then dropped. Cells are hashed, and two in one slot only take turns. A round costs
// the same however crowded a cell is, and its outcome does not depend on the order in which items run.
import { powerOfTwoAbove } from '../core/counts.ts';
import { type KernelScope, defineKernel } from '../custom/index.ts';
import type { Tensor } from '../tensor/tensor.ts';
import type { Candidates } from './candidates.ts';
import { type Integer, type Real, type Vector, perType } from './floats.ts';

export const undecided = 0;
export const taken = 1;
const dropped = 2;

/** Of the cell that holds the point, moved by -1, 0 or 1 along each axis. */
function slotsAround(point: Vector, side: Real, slots: Integer): (offset?: readonly Integer[]) => Integer {
  const cell = point.components.map((x) => x.div(side).floor().astype('int32'));
  return (offset) => {
    const [x, y, z] = cell.map((index, axis) => (offset ? index.add(offset[axis]) : index));
    // Neighbours along z have neighbouring slots.
    const mixed = x.mul(0x2c1b3c6d).add(y.mul(0x297a2d39)).bitcast('uint32');
    const start = mixed.bitXor(mixed.shiftRight(15)).mul(0x85ebca6b).shiftRight(2).bitcast('int32');
    return start.add(z).bitAnd(slots.sub(1));
  };
}

function forNeighbours(k: KernelScope, visit: (offset: Integer[]) => void): void {
  k.for(27, (i) => visit([i.floorDiv(9), i.floorDiv(3).mod(3), i.mod(3)].map((digit) => digit.sub(1))));
}

const bid = perType((dtype) =>
  defineKernel(
    {
      name: 'bid',
      inputs: { points: dtype, priorities: 'int32', states: 'int32' },
      outputs: { highest: 'int32' },
      scalars: { side: dtype },
    },
    (k, { points, priorities, states, highest, side }) => {
      const item = k.globalId();
      k.if(states.get(item).eq(undecided), () => {
        highest.atomicMax(slotsAround(points.vector(item, 3), side, highest.size)(), priorities.get(item));
      });
    },
  ),
);

/** Gives each slot the number of its winner plus 1, or 0. */
const elect = perType((dtype) =>
  defineKernel(
    {
      name: 'elect',
      inputs: { points: dtype, priorities: 'int32', states: 'int32', highest: 'int32' },
      outputs: { winners: 'int32' },
      scalars: { side: dtype },
    },
    (k, { points, priorities, states, highest, winners, side }) => {
      const item = k.globalId();
      k.if(states.get(item).ne(undecided), () => k.return());
      const slotAt = slotsAround(points.vector(item, 3), side, highest.size);
      const priority = priorities.get(item);
      k.if(highest.get(slotAt()).gt(priority), () => k.return());
      forNeighbours(k, (offset) => k.if(highest.get(slotAt(offset)).gt(priority), () => k.return()));
      winners.set(slotAt(), item.add(1));
    },
  ),
);

const settle = perType((dtype) =>
  defineKernel(
    {
      name: 'settle',
      inputs: { points: dtype, states: 'int32', winners: 'int32' },
      outputs: { settled: 'int32' },
      scalars: { side: dtype, radius: dtype },
    },
    (k, { points, states, winners, settled, side, radius }) => {
      const item = k.globalId();
      const state = k.variable(states.get(item));
      k.if(state.get().eq(undecided), () => {
        const point = points.vector(item, 3);
        const slotAt = slotsAround(point, side, winners.size);
        forNeighbours(k, (offset) => {
          const winner = winners.get(slotAt(offset)).sub(1);
          // Another device may have elected it, and rounded it into the cell beside this one.
          k.if(winner.eq(item), () => state.set(taken));
          k.if(winner.ge(0).and(state.get().ne(taken)), () => {
            const apart = points.vector(winner, 3).sub(point).div(radius);
            k.if(apart.dot(apart).lt(1), () => state.set(dropped));
          });
        });
      });
      settled.set(item, state.get());
    },
  ),
);

/** The states after one more round. `side` is that of a cell, and exceeds the radius by more than any rounding. */
export function thin(
  { points, priorities }: Candidates,
  states: Tensor<'int32'>,
  radius: number,
  side: number,
): Tensor<'int32'> {
  const { dtype } = points;
  const range = states.size;
  const slots = Math.max(powerOfTwoAbove(range) / 2, 2 ** 10);
  const shared = { points, states, side };
  const { highest } = bid(dtype)({ ...shared, priorities }, { range, shapes: { highest: slots } });
  const { winners } = elect(dtype)({ ...shared, priorities, highest }, { range, shapes: { winners: slots } });
  return settle(dtype)({ ...shared, winners, radius }, { range }).settled;
}
