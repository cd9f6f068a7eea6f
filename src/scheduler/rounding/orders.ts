// Gives each reduction of a plan one order. The templates choose freely, and only a reduction for which they chose
// otherwise than before is lowered again, with its order forced.
import type { DeviceLimits } from '../../backends/device.ts';
import { roundUp } from '../../core/counts.ts';
import { isInexact } from '../../core/dtype.ts';
import type { Node } from '../../expr/node.ts';
import type { Group } from '../partition.ts';
import { shortExtent } from '../templates/access.ts';
import { blockFor } from '../templates/loops.ts';
import type { Lowering } from '../templates/lower.ts';
import { longestRun, longestSlab } from '../templates/product/lower-product.ts';
import { type Order, type Origin, type Pass, orderKey, sequential } from '../terms/order.ts';
import type { Reduction } from '../terms/term.ts';
import { pinOf } from './pins.ts';

/** Whether a node's bits depend on the order of its loop. Off the CPU, an extreme of 0 and -0 may be either. */
export function isOrdered({ operation, dtype }: Node, { model }: DeviceLimits): boolean {
  if (operation.kind !== 'reduce') return operation.kind === 'matmul' && isInexact(dtype);
  return isInexact(dtype) && (model !== 'scatter' || operation.reducer === 'sum' || operation.reducer === 'prod');
}

/** From this many multiplications on, a product must stay fit for tiles. */
const largeProduct = 2 ** 22;

/** An order that tiles can follow, for a large product of which a kernel needs only a part. The rest may be read later. */
function orderForTiles({ operation, shape, size, inputs }: Node, limits: DeviceLimits): Order | undefined {
  const depth = inputs[0].shape[inputs[0].shape.length - 1];
  if (operation.kind !== 'matmul' || Math.min(...shape.slice(-2)) < shortExtent || size * depth < largeProduct)
    return undefined;
  const parts = Math.max(1, Math.floor(Math.min(depth / 256, largeProduct / size)));
  const length = roundUp(Math.min(depth / parts, longestRun, limits.maxIterations / 16), longestSlab);
  const loops = sequential(limits.model === 'scatter' ? blockFor(Math.min(length, depth), 256) : 0);
  return [{ extents: [depth], cut: length < depth ? { innermost: 0, whole: 0, length } : undefined, loops }];
}

const isAmong = (node: Node, forms: readonly Reduction[]): boolean =>
  forms.some(({ origin }) => origin?.node === node.serial);

/** For each pass of a node, what each kernel that computes it did. */
function passesOf({ serial }: Node, { orders }: Lowering): Pass[][] {
  const passes: Pass[][] = [];
  for (const [{ origin, axes }, loops] of orders) {
    if (origin?.node !== serial) continue;
    (passes[origin.pass] ??= []).push({ extents: axes.map(({ extent }) => extent), ...origin.split, loops });
  }
  return passes;
}

export class Orders {
  /** The order of each reduction that has been lowered, and those that a vendor's library computes. */
  readonly chosen = new Map<Node, Order>();
  readonly byLibrary = new Set<Node>();
  private readonly mayRepeat: (node: Node) => boolean;

  /** `mayRepeat` tells the nodes that a later evaluation may compute again. */
  constructor(mayRepeat: (node: Node) => boolean) {
    this.mayRepeat = mayRepeat;
  }

  /** Has `lower` write a step until each of its reductions has the order that it has everywhere else. */
  reconcile(
    group: Group,
    limits: DeviceLimits,
    lower: (originOf: (node: Node) => Origin | undefined) => Lowering,
  ): Lowering {
    const reductions = [...group.members].filter((node) => isOrdered(node, limits));
    const forced = new Map<Node, Order>();
    const originOf = (node: Node): Origin | undefined =>
      isOrdered(node, limits)
        ? { node: node.serial, pass: 0, forced: forced.get(node), repeats: pinOf(node)?.repeats === true }
        : undefined;
    for (;;) {
      const lowering = lower(originOf);
      const verdicts = reductions.map((node) => this.judge(node, group, lowering));
      if (verdicts.every(({ agrees }) => agrees)) return lowering;
      reductions.forEach((node, i) => {
        const { agrees, order } = verdicts[i];
        if (agrees) return;
        if ((forced.get(node)?.length ?? 0) >= order.length)
          throw new TypeError(`no kernel can follow ${orderKey(order)}`);
        forced.set(node, order);
      });
    }
  }

  /** Takes note of the orders of a step that the plan keeps. */
  accept(group: Group, lowering: Lowering): void {
    for (const node of group.members) {
      const passes = passesOf(node, lowering);
      if (passes.length > 0)
        this.chosen.set(
          node,
          passes.map(([pass]) => pass),
        );
      if (isAmong(node, lowering.byLibrary)) this.byLibrary.add(node);
    }
  }

  /** The order that a node must have, as far as that is known, and whether the step's kernels all give it that. */
  private judge(node: Node, group: Group, lowering: Lowering): { agrees: boolean; order: Order } {
    const { device } = lowering;
    const passes = passesOf(node, lowering);
    const pin = pinOf(node);
    const partial = this.mayRepeat(node) && !group.outputs.includes(node) && !isAmong(node, lowering.tiled);
    const known =
      (pin?.device === device && pin.order) ||
      this.chosen.get(node) ||
      (partial && orderForTiles(node, device.limits)) ||
      [];
    const order = passes.map(([first], i) => known[i] ?? first);
    const differs = passes.findIndex((some, i) => some.some((pass) => orderKey([pass]) !== orderKey([order[i]])));
    if (differs < 0) return { agrees: true, order };
    return { agrees: false, order: differs < known.length ? known : order.slice(0, differs + 1) };
  }
}
