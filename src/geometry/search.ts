// The walk through the tree that rays and points share: nearer boxes first, and none that lies beyond the best so far.
import type { FloatType } from '../core/dtype.ts';
import type { KernelScope, ReadableArray } from '../custom/index.ts';
import { type Condition, type Integer, type Real, type Vector, lesser, precision } from './floats.ts';
import { maxDepth } from './tree.ts';
import { type Triangle, readTriangle } from './triangles.ts';

interface TreeArrays {
  readonly triangles: ReadableArray<FloatType>;
  readonly children: ReadableArray<'int32'>;
  readonly bounds: ReadableArray<FloatType>;
}

interface Query {
  /** If not, nothing is found. */
  readonly isValid: Condition;
  readonly maxDistance: Real;
  /** The least distance that anything in a box can have, and perhaps the greatest. */
  toBox(low: Vector, high: Vector): { readonly near: Real; readonly far?: Real };
  /** Offers the distance, if there is one. */
  toTriangle(triangle: Triangle, offer: (distance: Real) => void): void;
}

const finished = -(2 ** 31);

/** Of faces at the same distance, the first is found. With none, the face is -1 and the distance Infinity. */
export function search(k: KernelScope, tree: TreeArrays, query: Query): { distance: Real; face: Integer } {
  const { rounding, huge } = precision[tree.bounds.dtype];
  // Rounding must not hide a box that is only touched, or that holds a tie.
  const caution = 1 - 32 * rounding;
  const best = k.variable(lesser(query.maxDistance, 2 * huge));
  const found = k.variable('int32', -1);
  const next = k.variable(query.isValid.and(query.maxDistance.ge(0)).where(k.constant('int32', 0), finished));
  const waiting = k.private('int32', maxDepth + 1);
  const waitingNear = k.private(tree.bounds.dtype, maxDepth + 1);
  const top = k.variable('int32', 0);
  waiting.set(0, finished);

  // What has come to lie beyond the best is skipped. The bottom of the stack is at distance 0, and so never is.
  const pop = (): void => {
    k.while(
      () => waitingNear.get(top.get()).gt(best.get()),
      () => top.subAssign(1),
    );
    next.set(waiting.get(top.get()));
    top.subAssign(1);
  };
  const descend = (): void => {
    const node = next.get();
    const bounds = k.vector(...[0, 1, 2].flatMap((i) => tree.bounds.vector(node.mul(3).add(i), 4).components));
    const { x: leftChild, y: rightChild } = tree.children.vector(node, 2);
    const [left, right] = [0, 6].map((at) => {
      const { near, far } = query.toBox(bounds.slice(at, at + 3), bounds.slice(at + 3, at + 6).neg());
      return { near, isOpen: near.mul(caution).le(far ? lesser(far, best.get()) : best.get()) };
    });
    const leftFirst = left.isOpen.and(right.isOpen.not().or(left.near.le(right.near)));
    next.set(leftFirst.where(leftChild, rightChild));
    k.if(left.isOpen.and(right.isOpen), () => {
      top.addAssign(1);
      waiting.set(top.get(), leftFirst.where(rightChild, leftChild));
      waitingNear.set(top.get(), leftFirst.where(right.near, left.near).mul(caution));
    });
    k.if(left.isOpen.or(right.isOpen).not(), pop);
  };
  const visitLeaf = (): void => {
    const face = next.get().bitXor(-1);
    query.toTriangle(readTriangle(k, tree.triangles, face), (distance) => {
      const isEarlier = face.bitcast('uint32').lt(found.get().bitcast('uint32'));
      k.if(distance.lt(best.get()).or(distance.eq(best.get()).and(isEarlier)), () => {
        best.set(distance);
        found.set(face);
      });
    });
    pop();
  };
  // Items that run together all reach a leaf before any tests one (Aila and Laine 2009).
  k.while(
    () => next.get().ne(finished),
    () => {
      k.while(() => next.get().ge(0), descend);
      k.if(next.get().ne(finished), visitLeaf);
    },
  );
  return { distance: found.get().ge(0).where(best.get(), Infinity), face: found.get() };
}
