// WGSL cannot view one array as both scalars and vectors, so each array's element is chosen from how the kernel uses it.
import { forEachStatement, type Kernel, type Memory } from '../../kernel/ir.ts';

export interface ArrayShape {
  /** Lanes of one element: 1, 2 or 4. */
  readonly width: number;
  readonly atomic: boolean;
}

interface Usage {
  widest: number;
  narrowestStore: number;
  atomic: boolean;
}

export function arrayName({ space, index }: Memory): string {
  return `${space}${index}`;
}

/**
 * By `arrayName`, the shape of each array that the kernel uses. WGSL lets a store to one lane rewrite its whole vector,
 * racing with other items, so without `laneStores` no element is wider than the narrowest store.
 */
export function arrayShapes(kernel: Kernel, laneStores: boolean): Map<string, ArrayShape> {
  const usages = new Map<string, Usage>();
  const usageOf = (memory: Memory): Usage => {
    const usage = usages.get(arrayName(memory)) ?? { widest: 1, narrowestStore: 4, atomic: false };
    usages.set(arrayName(memory), usage);
    return usage;
  };
  forEachStatement(kernel.body, (statement) => {
    if (statement.kind === 'atomic') usageOf(statement.memory).atomic = true;
    const stores = statement.kind === 'store';
    if (!stores && statement.kind !== 'define') return;
    const access = stores ? statement : statement.expression;
    if (access.kind !== 'store' && access.kind !== 'load') return;
    const { lanes } = stores ? statement.value : statement.result;
    const width =
      access.aligned && access.memory.space !== 'private' && access.index.lanes === 1 ? Math.min(lanes, 4) : 1;
    const usage = usageOf(access.memory);
    usage.widest = Math.max(usage.widest, width);
    if (stores) usage.narrowestStore = Math.min(usage.narrowestStore, width);
  });
  const shapeOf = ({ widest, narrowestStore, atomic }: Usage): ArrayShape => ({
    width: atomic ? 1 : laneStores ? widest : Math.min(widest, narrowestStore),
    atomic,
  });
  return new Map([...usages].map(([name, usage]) => [name, shapeOf(usage)]));
}
