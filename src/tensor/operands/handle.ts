// The one mutable thing in the API: a pointer to a node, which it holds until it is repointed or disposed.
import type { DType } from '../../core/dtype.ts';
import { LinfuseError } from '../../core/errors.ts';
import { type Node, release, retain } from '../../expr/node.ts';
import { flushIfDue } from '../../runtime/index.ts';
import { viewOfContents } from './contents.ts';
import { type Pointer, noteChange } from './journal.ts';
import { overloads } from './overloads.ts';
import { type Binding, Subtrace, type Trace, activeRecording, activeTrace } from './trace.ts';
import { noteShapeUse, noteValueUse, observers } from './usage.ts';

/** The handles made so far in each open `scope`, innermost last. */
export const openScopes: Handle[][] = [];

/** What every tensor is. `Tensor` adds the operations. */
export class Handle<out D extends DType = DType> {
  // Private, so that deep equality sees only `contents`.
  #node: Node;
  readonly #madeIn = activeTrace;
  readonly #viewName: string | undefined;
  #disposed = false;
  /** @internal */
  declare readonly contents: object;

  static {
    // A use of a name that no prototype has would reach the proxy of `guardProperties`.
    Object.defineProperty(this.prototype, 'contents', { writable: true });
    Object.defineProperty(this.prototype, overloads, { value: undefined });
    // To show a difference, Jest would otherwise call every getter, and `mT` throws for a vector.
    Object.defineProperty(this.prototype, Symbol.for('@jest/serializableProperties'), { value: ['contents'] });
  }

  /** @internal */
  constructor(node: Node, viewName?: string) {
    if (typeof node?.holders !== 'number') throw new LinfuseError('Tensor: make one with tensor(data), not with new');
    this.#node = retain(node);
    this.#viewName = viewName;
    this.contents = viewOfContents(this);
    if (openScopes.length > 0) openScopes[openScopes.length - 1].push(this);
    if (!activeTrace && !node.traced) flushIfDue(node);
  }

  /** @internal Operations go through `nodeOf`. The shape and the type are right here in any state. */
  get node(): Node {
    return this.#node;
  }

  /** @internal */
  set node(node: Node) {
    this.#node = node;
  }

  /** @internal The trace in which it was made. */
  get madeIn(): Trace | Subtrace | undefined {
    return this.#madeIn;
  }

  /** @internal The operation that made it, if it is a view and so refuses assignment. */
  get viewName(): string | undefined {
    return this.#viewName;
  }

  /** @internal */
  get disposed(): boolean {
    return this.#disposed;
  }

  /** @internal */
  set disposed(disposed: boolean) {
    this.#disposed = disposed;
  }

  /** @internal Vue leaves an object with a tag of its own alone. Its proxy would hide the private fields. */
  get [Symbol.toStringTag](): string {
    return 'Tensor';
  }

  /** The type of the elements. */
  get dtype(): D {
    return describedNode(this).dtype as D;
  }
}

/** The handle's node, for its shape and its type alone. */
export function describedNode(handle: Handle): Node {
  if (observers.length > 0) noteShapeUse(handle);
  return handle.node;
}

function checkUsable(operation: string, handle: Handle): void {
  if (handle.disposed) {
    throw new LinfuseError(
      `${operation}: the tensor was disposed, by dispose(), using or the end of a scope: a scope keeps what it returns`,
    );
  }
  const { madeIn } = handle;
  if (handle.node.traced && !(madeIn?.isOpen && madeIn.recording === activeRecording)) {
    const way = madeIn instanceof Subtrace ? '' : ', or assign it to a tensor made outside';
    throw new LinfuseError(
      `${operation}: the tensor leaked from a ${madeIn?.operation ?? 'jit'} function and has no value: return it${way}`,
    );
  }
}

/** While tracing, the state of a tensor from outside the trace. */
function bindingOf(operation: string, handle: Handle): Binding | undefined {
  const known = activeRecording?.bindings.get(handle);
  if (known) return known;
  checkUsable(operation, handle);
  return activeRecording && handle.madeIn?.recording !== activeRecording ? activeRecording.capture(handle) : undefined;
}

/** What holds a handle's node now. In a trace, an argument's stand-in and the argument itself have the same. */
export function pointerOf(operation: string, handle: Handle): Pointer {
  return bindingOf(operation, handle) ?? handle;
}

/** The node that a handle stands for now. */
export function nodeOf(operation: string, handle: Handle): Node {
  if (!activeTrace && observers.length === 0 && !handle.disposed && !handle.node.traced) return handle.node;
  const pointer = pointerOf(operation, handle);
  noteValueUse(pointer);
  return pointer.node;
}

export function checkAssignable(operation: string, handle: Handle): void {
  if (handle.viewName !== undefined) {
    const write = { '.re': 'z.assign(complex(re, z.im))', '.im': 'z.assign(complex(z.re, im))' }[handle.viewName];
    throw new LinfuseError(
      `${operation}: this tensor is a view made by ${handle.viewName}, and its source would not change: ` +
        `write to the source with ${write ?? 'x.at(...).assign(value)'}, or take clone() for a tensor of your own`,
    );
  }
  if (activeTrace instanceof Subtrace && handle.madeIn !== activeTrace) {
    throw new LinfuseError(
      `${operation}: a ${activeTrace.operation} function is only traced, and cannot change a tensor from outside: return the new value`,
    );
  }
  if (handle.madeIn && handle.madeIn !== activeTrace) {
    throw new LinfuseError(
      `${operation}: the tensor was made inside a ${handle.madeIn.operation} function, which would not see the change: make it outside`,
    );
  }
}

/** Points a handle at a node, and evaluates nothing. */
export function repoint(operation: string, handle: Handle, node: Node): void {
  const pointer = pointerOf(operation, handle);
  noteChange(pointer);
  const old = pointer.node;
  pointer.node = retain(node);
  release(old);
}

/** A traced function cannot free a tensor from outside: it reads that tensor at every call. */
export function disposeHandle(handle: Handle): void {
  if (handle.disposed || (activeTrace && handle.madeIn !== activeTrace)) return;
  noteChange(handle);
  handle.disposed = true;
  release(handle.node);
}
