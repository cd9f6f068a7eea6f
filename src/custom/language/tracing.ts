// What is recorded while the body of a user's kernel runs, once, on values that stand for those of the device.
import type { DType } from '../../core/dtype.ts';
import { LinfuseError } from '../../core/errors.ts';
import type { Shape } from '../../core/shape.ts';
import { Builder } from '../../kernel/builder.ts';
import type { Register } from '../../kernel/ir.ts';
import type { KernelArray } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';

/**
 * The scalars of a traced kernel, which a launch replaces: ids and the range by axis, the user's scalars by position, and
 * the size of an input or output, whole or along an axis.
 */
export type Unknown =
  `${'global' | 'local' | 'group' | 'range' | 'scalar' | 'size'}${number}` | `size${number}.${number}`;

/** A block of the user's code. What is made in it can be used while it is open. */
export interface Region {
  open: boolean;
}

/** What the kernel assumes of an input or an output, and what it does to it. */
export interface ArrayUse {
  /** The numbers of indices that it is given, apart from one, which suits any shape. */
  readonly ranks: Set<number>;
  leastRank: number;
  /** The lengths of the vectors and matrices that it is taken to hold. */
  readonly widths: Set<number>;
  read: boolean;
  readonly writes: Write[];
}

interface Write {
  /** The first of `width` elements. */
  readonly index: Register;
  readonly width: number;
  /** The index along each axis, if several were given. */
  readonly axes: readonly Register[];
  /** Whether every item makes it. */
  readonly always: boolean;
}

/** An access that the debug option checks. */
export interface Site {
  readonly action: string;
  readonly label: string;
  /** That of a fixed array, or the position of an input or output. */
  readonly shape: Shape | number;
  readonly indices: number;
  readonly width: number;
}

/** Places in the array to which the debug option writes the first index out of range. */
export const fault = { found: 0, site: 1, item: 2, index: 5, length: 13 } as const;

/** A JavaScript loop on a device value never ends, and neither would the compiler on a kernel this long. */
const maxOperations = 100_000;

export class Tracing {
  readonly name: string;
  readonly k = new Builder();
  readonly unknowns = new Map<Unknown, Value>();
  readonly sites: Site[] = [];
  /** Under the debug option. */
  faults: KernelArray | undefined;
  /** Conditions that nothing has used yet, each with an error whose stack is where it was made. */
  readonly unusedConditions = new Map<object, Error>();
  /** The same for each barrier, in order. */
  readonly barriers: Error[] = [];
  /** How many axes of the range it uses. */
  rank = 0;
  /** Whether an item may have returned by now. */
  mayHaveReturned = false;
  readonly top: Region = { open: true };
  region = this.top;
  private readonly root = this.k.scope;
  private operations = 0;

  constructor(name: string) {
    this.name = name;
  }

  error(message: string, kind: new (message: string) => Error = LinfuseError): Error {
    return new kind(`${this.name}: ${message}`);
  }

  unknown(name: Unknown, dtype: DType = 'int32'): Value {
    if (!this.unknowns.has(name)) this.unknowns.set(name, this.k.scalar(dtype));
    return this.unknowns.get(name)!;
  }

  /** Computes something of unknowns alone at the top of the kernel. */
  once(compute: () => Value): Value {
    return this.k.within(this.root, compute);
  }

  /** Every operation of the user's starts here. `regions` are those of what it uses. */
  enter(operation: string, ...regions: Region[]): void {
    if (!this.top.open) {
      throw this.error(`${operation} is used after the kernel was defined: its values exist only in its body`);
    }
    if (regions.some((region) => !region.open)) {
      throw this.error(
        `${operation} uses a value outside the block that made it: make a k.variable before the block, and set it inside`,
      );
    }
    if (++this.operations > maxOperations) {
      throw this.error(
        `the kernel has more than ${maxOperations} operations: a JavaScript loop is unrolled, and never ends if its ` +
          'condition is a device value: use k.for or k.while',
      );
    }
  }

  inRegion<T>(body: () => T): T {
    const outer = this.region;
    const region: Region = (this.region = { open: true });
    try {
      return body();
    } finally {
      region.open = false;
      this.region = outer;
    }
  }
}
