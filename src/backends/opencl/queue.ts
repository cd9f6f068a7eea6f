import { DeviceError, OutOfMemoryError } from '../../core/errors.ts';
import type { Pointer } from '../native/library.ts';
import { drainAtEnd } from '../native/thread-end.ts';
import { type Api, constants, describeFailure, statuses } from './api.ts';
import type { Traits } from './survey.ts';

const memoryStatuses: readonly number[] = [
  statuses.MEM_OBJECT_ALLOCATION_FAILURE,
  statuses.OUT_OF_HOST_MEMORY,
  statuses.INVALID_BUFFER_SIZE,
];

/** The context and the in-order queue of one device, and whether they still work. */
export class Queue {
  readonly api: Api;
  /** Opens each error message. */
  readonly label: string;
  readonly context: Pointer;
  readonly handle: Pointer;
  private loss: string | undefined;

  constructor(api: Api, { platform, device, description }: Traits) {
    this.api = api;
    this.label = `opencl (${description.name})`;
    const status = new Int32Array(1);
    const opened = (call: string, handle: Pointer | null): Pointer => {
      if (handle) return handle;
      const failure = describeFailure(call, status[0]);
      throw new DeviceError(`${this.label}: ${failure}: see whether another process holds or fills the device`);
    };
    const properties = BigUint64Array.of(BigInt(constants.CONTEXT_PLATFORM), platform, 0n);
    const devices = BigUint64Array.of(device);
    this.context = opened('clCreateContext', api.createContext(properties, 1, devices, null, null, status));
    this.handle = opened('clCreateCommandQueue', api.createCommandQueue(this.context, device, 0, status));
    drainAtEnd(() => this.lost, [api.finish, this.handle]);
  }

  get lost(): boolean {
    return this.loss !== undefined;
  }

  /** Precedes every use. */
  enter(): Api {
    if (this.loss !== undefined) throw new DeviceError(this.loss);
    return this.api;
  }

  /** For a call that does not wait: it was refused, and the device is sound if its earlier work still finishes. */
  check(call: string, status: number): void {
    if (status === statuses.SUCCESS) return;
    const failure = describeFailure(call, status);
    if (this.api.finish(this.handle) !== statuses.SUCCESS) throw this.lose(failure);
    if (!memoryStatuses.includes(status)) throw new DeviceError(`${this.label}: ${failure}`);
    throw new OutOfMemoryError(`${this.label}: ${failure}: use smaller tensors, or dispose of some`);
  }

  /** As `check`, where a want of resources can only be a want of memory. */
  checkAllocation(call: string, status: number): void {
    this.check(call, status === statuses.OUT_OF_RESOURCES ? statuses.MEM_OBJECT_ALLOCATION_FAILURE : status);
  }

  /** For a call that waits: its failure may be that of any earlier kernel, so no buffer can be trusted after it. */
  checkWait(call: string, status: number): void {
    if (status === statuses.SUCCESS || status === statuses.INVALID_VALUE) return this.check(call, status);
    throw this.lose(describeFailure(call, status));
  }

  /** The object that a `clCreate…` call makes. */
  create(call: string, create: (status: Int32Array) => Pointer | null): Pointer {
    const status = new Int32Array(1);
    const handle = create(status);
    this.checkAllocation(call, status[0]);
    if (!handle) throw new DeviceError(`${this.label}: ${call} gave nothing`);
    return handle;
  }

  finish(): void {
    this.checkWait('clFinish', this.enter().finish(this.handle));
  }

  private lose(failure: string): DeviceError {
    this.loss = `${this.label}: the device is lost, since ${failure}: use another device, or restart the process`;
    return new DeviceError(this.loss);
  }
}
