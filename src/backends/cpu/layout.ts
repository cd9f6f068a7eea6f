// The fixed start of the wasm memory, which kernels and the driver agree on.

export const maxBuffers = 256;
export const maxScalars = 1024;

/**
 * A launch's arguments are slots from address 0: the address of the kernel's tables, that of the threads' scratch
 * memory, the address of each buffer, and each scalar in its own type.
 */
export const slotBytes = 8;
export const tablesSlot = 0;
export const scratchSlot = 1;
export const firstBufferSlot = 2;

/** The largest constant part of an address that a load or a store may carry as its immediate offset. */
export const maxImmediateOffset = 32768;

/** Buffers lie above this. An immediate offset does not wrap, so the rest of an address must never be negative. */
export const heapStart = 65536;
