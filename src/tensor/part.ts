import { DTypeError } from '../core/errors.ts';
import { guardProperties } from '../core/properties.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import type { Handle } from './operands/handle.ts';
import type { TensorLike } from './operands/types.ts';
import { assign } from './operations/assignment.ts';
import type { Selection } from './operations/indexing.ts';

/** A part of a tensor, from `x.at(...)`. Each method changes the tensor and returns it; the value broadcasts to the part. */
export class Part<out Target extends Handle> {
  static {
    refuseSurplusInMethods(this.prototype);
    guardProperties(this.prototype, 'a part', 'give the whole index to at(...)');
  }

  private readonly target: Target;
  private readonly selection: Selection;

  /** @internal */
  constructor(target: Target, selection: Selection) {
    this.target = target;
    this.selection = selection;
  }

  /** Replaces the part with the value. */
  assign(value: TensorLike): Target {
    assign('assign', this.target, value, this.selection);
    return this.target;
  }

  /** Adds the value to the part. Of equal indices only the last counts, as in NumPy. */
  addAssign(value: TensorLike): Target {
    assign('addAssign', this.target, value, this.selection);
    return this.target;
  }

  /** Subtracts the value from the part. */
  subAssign(value: TensorLike): Target {
    assign('subAssign', this.target, value, this.selection);
    return this.target;
  }

  /** Multiplies the part by the value. */
  mulAssign(value: TensorLike): Target {
    assign('mulAssign', this.target, value, this.selection);
    return this.target;
  }

  /** Divides the part by the value. */
  divAssign(value: TensorLike): Target {
    assign('divAssign', this.target, value, this.selection);
    return this.target;
  }

  /** @internal An array's `at` reads, so `x.at(0) > 1` is a likely slip, and would be false with no sign. */
  [Symbol.toPrimitive](): never {
    throw new DTypeError('at: it gives a part to assign to, not a value: read with x.get(i) or x.index(...)');
  }
}
