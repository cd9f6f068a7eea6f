// The order in which a reduction of floats combines its elements, as data. It decides every bit of the result.

/** The loops of one kernel over a reduction's axes. */
export interface LoopOrder {
  /** The place of the axis that the innermost loop walks. The others keep their order around it. */
  readonly innermost: number;
  /** Element i of that axis goes to partial result i mod (lanes × threads × unroll). */
  readonly lanes: number;
  readonly threads: number;
  readonly unroll: number;
  /** For each axis, the steps after which its loop starts a new partial sum, or 0 if it never does. */
  readonly blocks: readonly number[];
  /** It takes rows four at a time, as `streaming.ts` does: rows that lie far apart, or neighbours. */
  readonly streamed: false | 'apart' | 'adjacent';
}

/** How a reduction is split into parts that run side by side. */
export interface Cut {
  /** The place of the axis that is moved innermost. */
  readonly innermost: number;
  /** So many of the outer axes go to the parts whole, and the next is cut into ranges of `length`. */
  readonly whole: number;
  readonly length: number;
}

export interface Pass {
  /** Of the reduced axes, with those merged that are walked as one. */
  readonly extents: readonly number[];
  /** With a cut, the loops are those of one part, and the next pass reduces the parts' results. */
  readonly cut?: Cut;
  readonly loops: LoopOrder;
}

export type Order = readonly Pass[];

/** Ties a reduction's term to the node that it computes. */
export interface Origin {
  /** The node's serial number, and which of its passes the term is. */
  readonly node: number;
  readonly pass: number;
  /** The order that it must have. Without one, the templates choose. */
  readonly forced?: Order;
  /** It was computed before by a generated kernel, which no vendor's library can match. */
  readonly repeats: boolean;
  /** For a part of a split reduction, what it was cut from. */
  readonly split?: Pick<Pass, 'extents' | 'cut'>;
}

/** One thread adds one element after another: the only order that a tiled product can have. */
export function sequential(block: number): LoopOrder {
  return { innermost: 0, lanes: 1, threads: 1, unroll: 1, blocks: [block], streamed: false };
}

export function isSequential({ lanes, threads, unroll, streamed }: LoopOrder): boolean {
  return lanes * threads * unroll === 1 && !streamed;
}

/** Equal for equal orders. */
export function orderKey(order: Order): string {
  const passKey = ({ extents, cut, loops: { innermost, lanes, threads, unroll, blocks, streamed } }: Pass): string =>
    [extents, cut && [cut.innermost, cut.whole, cut.length], innermost, lanes, threads, unroll, blocks, streamed].join(
      ':',
    );
  return order.map(passKey).join('/');
}
