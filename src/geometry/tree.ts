// Builds the octree as the radix tree of the triangles' sorted Morton codes, in which a cell splits in eight by three
// halvings. Every node finds its own triangles and children (Karras 2012), so nothing waits and nothing is read back.
import type { FloatType } from '../core/dtype.ts';
import { type KernelScope, defineKernel } from '../custom/index.ts';
import type { Tensor } from '../tensor/tensor.ts';
import { type Condition, type Integer, type Vector, allOf, perType, precision } from './floats.ts';
import type { Triangles } from './triangles.ts';

/** Node 0 is the root. */
export type Tree = {
  readonly triangles: Tensor<FloatType>;
  /** [nodes, 2]: another node, or `-1 - face`. */
  readonly children: Tensor<'int32'>;
  /** [nodes, 12]: the box of each child. */
  readonly bounds: Tensor<FloatType>;
};

const levelsPerWord = 10;
/** A node's depth is at most the bits of a code and those of a position, which parts equal codes. */
export const maxDepth = 2 * 3 * levelsPerWord + 28;
/** How many boxes make one of the next coarser list. */
const fanIn = 32;

/** Ten bits, each with two zeros before it. */
function spread(bits: Integer): Integer {
  const steps = [
    [16, 0x030000ff],
    [8, 0x0300f00f],
    [4, 0x030c30c3],
    [2, 0x09249249],
  ];
  return steps.reduce((word, [shift, mask]) => word.bitOr(word.shiftLeft(shift)).bitAnd(mask), bits.bitAnd(0x3ff));
}

const mortonCodes = perType((dtype) =>
  defineKernel(
    { name: 'mortonCodes', inputs: { boxes: dtype, whole: dtype }, outputs: { coarse: 'int32', fine: 'int32' } },
    (k, { boxes, whole, coarse, fine }) => {
      const face = k.globalId();
      const cells = 2 ** (2 * levelsPerWord);
      // In quarters, so that no difference overflows.
      const [box, all] = [boxes.vector(face, 6).mul(0.25), whole.vector(0, 6).mul(0.25)];
      const side = all.slice(0, 3).add(all.slice(3)).neg().max().maximum(precision[dtype].tiny);
      const place = box.slice(0, 3).sub(box.slice(3)).mul(0.5).sub(all.slice(0, 3)).div(side);
      const cell = place.components.map((x) =>
        box.x
          .isFinite()
          .where(x.mul(cells), cells)
          .astype('int32')
          .clamp(0, cells - 1),
      );
      const word = (shift: number): Integer =>
        cell.map((index) => spread(index.shiftRight(shift))).reduce((a, b) => a.shiftLeft(1).bitOr(b));
      coarse.set(face, word(levelsPerWord));
      fine.set(face, word(0));
    },
  ),
);

/** A triangle that repeats the one before it could only tie with that, so it gets an empty box and costs no time. */
const sortBoxes = perType((dtype) =>
  defineKernel(
    { name: 'sortBoxes', inputs: { boxes: dtype, triangles: dtype, order: 'int32' }, outputs: { sorted: dtype } },
    (k, { boxes, triangles, order, sorted }) => {
      const position = k.globalId();
      const [face, before] = [order.get(position), order.get(position.sub(1))];
      const [own, other] = [face, before].map((each) => triangles.vector(each, 12).components);
      const repeats = allOf([position.gt(0), boxes.get(before, 0).isFinite(), ...own.map((x, i) => x.eq(other[i]))]);
      sorted.set(
        position,
        boxes.vector(face, 6).map((bound) => repeats.where(Infinity, bound)),
      );
    },
  ),
);

const mergeBoxes = perType((dtype) =>
  defineKernel({ name: 'mergeBoxes', inputs: { boxes: dtype }, outputs: { merged: dtype } }, (k, { boxes, merged }) => {
    const first = k.globalId().mul(fanIn);
    const box = k.variable(boxes.vector(first, 6));
    // Past the end, a read gives the last box again.
    k.for(1, fanIn, (i) => box.set(box.get().minimum(boxes.vector(first.add(i), 6))));
    merged.set(k.globalId(), box.get());
  }),
);

function coarser(boxes: Tensor<FloatType>): Tensor<FloatType> {
  const range = Math.ceil(boxes.shape[0] / fanIn);
  return mergeBoxes(boxes.dtype)({ boxes }, { range, shapes: { merged: [range, 6] } }).merged;
}

/** The greatest count of steps for which the test holds. It holds for 0, and for none after one for which it fails. */
function farthest(k: KernelScope, holds: (steps: Integer) => Condition): Integer {
  const [stride, steps] = [k.variable('int32', 1), k.variable('int32', 0)];
  k.while(
    () => holds(stride.get()),
    () => stride.mulAssign(2),
  );
  k.while(
    () => stride.get().gt(1),
    () => {
      stride.set(stride.get().shiftRight(1));
      const further = steps.get().add(stride.get());
      steps.set(holds(further).where(further, steps.get()));
    },
  );
  return steps.get();
}

/** Whether a number of several words, the most significant first, has fewer bits than another. */
function isShorter(a: readonly Integer[], b: readonly Integer[]): Condition {
  const shorter = a[0].lt(b[0]).and(a[0].lt(a[0].bitXor(b[0])));
  return a.length === 1
    ? shorter
    : shorter.or(
        a[0]
          .bitOr(b[0])
          .eq(0)
          .and(isShorter(a.slice(1), b.slice(1))),
      );
}

const linkNodes = perType((dtype) =>
  defineKernel(
    {
      name: 'linkNodes',
      inputs: { coarse: 'int32', fine: 'int32', order: 'int32', boxes: dtype, runs: dtype, longRuns: dtype },
      outputs: { children: 'int32', bounds: dtype },
    },
    (k, { coarse, fine, order, boxes, runs, longRuns, children, bounds }) => {
      const node = k.globalId();
      const keyAt = (position: Integer): Integer[] => [
        coarse.get(order.get(position)),
        fine.get(order.get(position)),
        position,
      ];
      const own = keyAt(node);
      // The fewer bits this has, the longer is the prefix that the two keys share. Outside the list they share none.
      const difference = (position: Integer): Integer[] => {
        const [first, ...rest] = keyAt(position).map((word, i) => word.bitXor(own[i]));
        return [
          position
            .ge(0)
            .and(position.lt(order.size))
            .where(first, 2 ** 30),
          ...rest,
        ];
      };
      const forwards = isShorter(difference(node.add(1)), difference(node.sub(1)));
      const after = (steps: Integer): Integer => forwards.where(node.add(steps), node.sub(steps));
      const closerThan = (other: Integer): Integer => {
        const bound = difference(other);
        return after(farthest(k, (steps) => isShorter(difference(after(steps)), bound)));
      };
      const end = closerThan(after(k.constant('int32', -1)));
      const split = closerThan(end).sub(forwards.not().astype('int32'));

      const boxOf = (first: Integer, last: Integer): Vector => {
        const [box, next] = [k.variable(boxes.vector(first, 6)), k.variable(first)];
        k.while(
          () => next.get().le(last),
          () => {
            const at = next.get();
            const [run, longRun] = [fanIn, fanIn ** 2].map((n) =>
              at
                .mod(n)
                .eq(0)
                .and(at.add(n - 1).le(last)),
            );
            const short = k.where(run, runs.vector(at.floorDiv(fanIn), 6), boxes.vector(at, 6));
            box.set(box.get().minimum(k.where(longRun, longRuns.vector(at.floorDiv(fanIn ** 2), 6), short)));
            next.addAssign(longRun.where(fanIn ** 2, run.where(k.constant('int32', fanIn), 1)));
          },
        );
        return box.get();
      };
      const childOf = (position: Integer, limit: Integer): Integer =>
        position.eq(limit).where(order.get(position).bitXor(-1), position);
      const [first, last] = [node.minimum(end), node.maximum(end)];
      children.set(node, k.vector(childOf(split, first), childOf(split.add(1), last)));
      bounds.set(node, k.vector(...boxOf(first, split).components, ...boxOf(split.add(1), last).components));
    },
  ),
);

export function buildTree({ triangles, boxes }: Triangles): Tree {
  const { dtype } = boxes;
  const range = boxes.shape[0];
  const { coarse, fine } = mortonCodes(dtype)({ boxes, whole: boxes.min(0) }, { range });
  const byFine = fine.argsort();
  const order = byFine.take(coarse.take(byFine).argsort());
  const { sorted } = sortBoxes(dtype)({ boxes, triangles, order }, { range, shapes: { sorted: boxes.shape } });
  const runs = coarser(sorted);
  const nodes = range - 1;
  const links = linkNodes(dtype)(
    { coarse, fine, order, boxes: sorted, runs, longRuns: coarser(runs) },
    { range: nodes, shapes: { children: [nodes, 2], bounds: [nodes, 12] } },
  );
  return { triangles, ...links };
}
