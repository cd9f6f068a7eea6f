// What `jit` tells calls apart by.
import { isTypedArray } from './operands/data.ts';
import { Handle, nodeOf } from './operands/handle.ts';
import { nodeFrom } from './operands/operand.ts';
import { checkDepth, isComposite, isRecord, tensorFields } from './operands/structure.ts';
import type { SlotValue } from './operands/trace.ts';

/** Tokens that no user's value equals. */
const marks = { array: {}, record: {}, composite: {}, number: {}, tensor: {}, repeat: {} };

/** The arguments of one call, taken apart. */
export class Signature {
  /** Structure, shapes, types and static values. Calls with equal tokens can share a trace. */
  readonly tokens: unknown[] = [];
  /** What varies: each number, each typed array's node and each distinct tensor, in the order met. */
  readonly values: SlotValue[] = [];
  readonly slots = new Map<Handle, number>();

  constructor(receiver: unknown, args: readonly unknown[], statics: readonly number[]) {
    this.tokens.push(receiver);
    for (let i = 0; i < args.length; i++) this.add(args[i], statics.includes(i), 0);
  }

  matches(tokens: readonly unknown[]): boolean {
    if (tokens.length !== this.tokens.length) return false;
    for (let i = 0; i < tokens.length; i++) if (!Object.is(tokens[i], this.tokens[i])) return false;
    return true;
  }

  private add(value: unknown, isStatic: boolean, depth: number): void {
    checkDepth('jit', depth);
    const { tokens, values } = this;
    if (!isStatic && value instanceof Handle) {
      const earlier = this.slots.get(value);
      if (earlier !== undefined) {
        tokens.push(marks.repeat, earlier);
        return;
      }
      const { dtype, shape } = nodeOf('jit', value);
      tokens.push(marks.tensor, dtype, shape.length, ...shape);
      this.slots.set(value, values.push(value) - 1);
    } else if (!isStatic && typeof value === 'number') {
      tokens.push(marks.number);
      values.push(value);
    } else if (!isStatic && isTypedArray(value)) {
      const node = nodeFrom('jit', value);
      tokens.push(marks.tensor, node.dtype, 1, node.size);
      values.push(node);
    } else if (Array.isArray(value) || isTypedArray(value)) {
      tokens.push(marks.array, value.constructor, value.length);
      for (const item of value) this.add(item, isStatic, depth + 1);
    } else if (isComposite(value)) {
      const fields = value[tensorFields];
      tokens.push(marks.composite, Object.getPrototypeOf(value));
      for (const key of fields) this.add(value[key], isStatic, depth + 1);
      for (const key of Object.keys(value)) if (!fields.includes(key)) this.add(value[key], true, depth + 1);
    } else if (isRecord(value)) {
      const keys = Object.keys(value);
      tokens.push(marks.record, keys.length, ...keys);
      for (const key of keys) this.add(value[key], isStatic, depth + 1);
    } else {
      tokens.push(value);
    }
  }
}
