// The key of a graph's structure, written as numbers. Joining it from pieces of text would take longer than running a small graph.
import type { Shape } from '../core/shape.ts';
import type { MovingStart, Operation } from '../expr/node.ts';
import { operationKey } from '../expr/operation-key.ts';

const mostNames = 2 ** 14;
/** The most arguments that one call is given. */
const chunkLength = 2 ** 13;

/** A number for each text. None is given twice, so forgetting them only changes the keys. */
const names = new Map<string, number>();
let namesGiven = 0;

export class StructureKey {
  private readonly units: number[] = [];
  private text = '';

  /** Any safe integer, in one 16-bit unit for each 15 bits. */
  integer(value: number): void {
    let rest = value < 0 ? -2 * value - 1 : 2 * value;
    for (; rest >= 0x8000; rest = Math.floor(rest / 0x8000)) this.units.push(0x8000 + (rest % 0x8000));
    if (this.units.push(rest) >= chunkLength) this.text += String.fromCharCode(...this.units.splice(0));
  }

  name(text: string): void {
    let number = names.get(text);
    if (number === undefined) {
      if (names.size === mostNames) names.clear();
      names.set(text, (number = namesGiven++));
    }
    this.integer(number);
  }

  shape(shape: Shape): void {
    this.integer(shape.length);
    for (let axis = 0; axis < shape.length; axis++) this.integer(shape[axis]);
  }

  /** Equal where `operationKey` is. */
  operation(operation: Operation): void {
    if (operation.kind === 'view') {
      this.name('view');
      this.integer(operation.axes.length);
      for (const { start, moving, step, axis } of operation.axes) {
        this.place(start, moving, step);
        this.integer(axis);
      }
    } else if (operation.kind === 'update') {
      const { start, moving, step } = operation;
      this.name('update');
      this.integer(start.length);
      for (let axis = 0; axis < start.length; axis++) this.place(start[axis], moving?.[axis], step[axis]);
    } else {
      this.name(operationKey(operation));
    }
  }

  toString(): string {
    return this.text + String.fromCharCode.apply(null, this.units);
  }

  private place(start: number, moving: MovingStart | undefined, step: number): void {
    this.integer(start);
    this.integer(step);
    this.integer(moving ? moving.scale : 0);
    if (moving) this.integer(moving.slot);
  }
}
