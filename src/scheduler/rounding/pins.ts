// One tensor has one value. A node that a kernel computes without storing it may be computed again, so it is pinned to
// all that decided its bits: the device and, for a reduction, the order.
import type { Device } from '../../backends/device.ts';
import { type Node, type Pin, rewire } from '../../expr/node.ts';
import { type Order, orderKey } from '../terms/order.ts';
import { factorsOf } from './fused-sums.ts';

export interface Rounding extends Pin {
  readonly device: Device;
  /** False only inside the expansion of a primitive that has not run yet, where the pin just names the device. */
  readonly repeats: boolean;
  readonly order?: Order;
  /** The order is that of reduced axes which were padded to these lengths, or 0 for one that was not. */
  readonly padding?: readonly number[];
  /** Why the expansion that holds the node is not on the chosen device. */
  readonly refusal?: string;
}

const deviceNumbers = new Map<Device, number>();

export function pinTo(device: Device, repeats: boolean, order?: Order): Rounding {
  if (!deviceNumbers.has(device)) deviceNumbers.set(device, deviceNumbers.size);
  return {
    key: `^${deviceNumbers.get(device)}${repeats ? '' : '?'}${order ? orderKey(order) : ''}`,
    device,
    repeats,
    order,
  };
}

export function withPadding(pin: Rounding, padding: readonly number[] | undefined): Rounding {
  return padding && pin.order ? { ...pin, key: `${pin.key}+${padding}`, padding } : pin;
}

export function pinOf({ pin }: Node): Rounding | undefined {
  return pin as Rounding | undefined;
}

/** How a plan computes the node at one place of the graph that it was made from. */
export interface Pinning {
  readonly place: number;
  readonly pin: Rounding;
  /** It is a sum that multiplies and adds in one step. */
  readonly fused: boolean;
}

/** Pins those of a graph's nodes that are pending, and have no pin yet. */
export function applyPins(order: readonly Node[], pinnings: readonly Pinning[]): void {
  for (let i = 0; i < pinnings.length; i++) {
    const { place, pin, fused } = pinnings[i];
    const node = order[place];
    if (node.inputs.length === 0 || node.pin) continue;
    node.pin = pin;
    // The product may be stored later, and would then drop the factors that the sum needs.
    if (fused) rewire(node, factorsOf(node.inputs[0]) ?? node.inputs);
  }
}
