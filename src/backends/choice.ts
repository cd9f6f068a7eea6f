// Which device evaluations use: the one that is pinned, or the first of the default chain.
import { DeviceError, describeValue } from '../core/errors.ts';
import { environment } from '../core/platform.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { type BackendName, type DeviceDescription, backendNames } from '../database/identity.ts';
import { type Attempt, adaptersOf, deviceOf, outcomeOf } from './catalogue.ts';
import { type Adapter, type Device, bufferGranularity } from './device.ts';
import type { Language } from './program.ts';
import { backends } from './registry.ts';

/** A device, or a back end that has none. */
export interface DeviceInfo {
  /** What `useDevice` takes for it: the back end, and its place among that back end's devices, as in `cuda:1`. */
  readonly id: string;
  readonly backend: BackendName;
  readonly name: string;
  readonly vendor: string;
  /** An OpenCL `accelerator`, such as an FPGA, is used only when it is asked for. */
  readonly type: 'gpu' | 'cpu' | 'accelerator';
  /** A GPU interface that runs on the CPU. It is used only when it is asked for. */
  readonly software: boolean;
  readonly available: boolean;
  /** Why it is not available, and the way out. */
  readonly reason?: string;
}

/** A back end (`webgl`), one of its devices (`cuda:1`, or an entry of `devices()`), or `auto` for the default choice. */
export type DeviceChoice = BackendName | `${BackendName}:${number}` | 'auto' | DeviceInfo;

const defaultChain: readonly BackendName[] = ['cuda', 'opencl', 'webgl'];

/** `auto` is no pin. Until `useDevice` is called, the environment decides. */
let pin: Attempt<Device | 'auto'> | undefined;
let preferred: Device | undefined;
let cpu: Device | undefined;
/** Calls of `useDevice` so far, and the latest that took effect. */
let requests = 0;
let granted = 0;
const losses = new Map<Device, DeviceError>();
/** Which of a back end's devices to take where none is named. */
let usualPlace = 0;

/** Has this process take the device at a place, counting round, so that the processes of one machine spread over them. */
export function preferPlace(place: number): void {
  usualPlace = place;
  preferred = undefined;
  if (requests === 0) pin = undefined;
}

const isHardwareGpu = ({ description }: Adapter): boolean => description.type === 'gpu' && !description.software;

/** The hardware GPUs, or else the devices that are no accelerators, or else all, from this process's own on. */
function inTurn(adapters: readonly Adapter[]): Adapter[] {
  const usual = adapters.filter(({ description }) => description.type !== 'accelerator');
  const candidates = [usual.filter(isHardwareGpu), usual].find(({ length }) => length > 0) ?? adapters;
  return candidates.map((_, i) => candidates[(usualPlace + i) % candidates.length]);
}

export function isLost(device: Device): boolean {
  return losses.has(device);
}

/** After a device has failed, finds out whether it is lost: then it refuses even the least work, and is chosen no more. */
export function noteFailure(device: Device, failure: unknown): void {
  if (!(failure instanceof DeviceError) || device === cpu || isLost(device)) return;
  try {
    device.free(device.allocate(bufferGranularity));
  } catch (refusal) {
    if (!(refusal instanceof DeviceError)) return;
    losses.set(device, refusal);
    if (preferred === device) preferred = cpuDevice();
  }
}

/** An attempt to open a device, or the reason why the device was lost since. */
function unlessLost(attempt: Attempt<Device>): Attempt<Device> {
  return losses.get(attempt as Device) ?? attempt;
}

function then<T, U>(attempt: Attempt<T>, next: (outcome: T | DeviceError) => Attempt<U>): Attempt<U> {
  return attempt instanceof Promise ? attempt.then(next) : next(attempt);
}

function openNamed(name: unknown): Attempt<Device | 'auto'> {
  if (name === 'auto') return name;
  const [, backend, place] = (typeof name === 'string' && /^([a-z]+)(?::(\d+))?$/.exec(name)) || [];
  if (!backendNames.includes(backend as BackendName)) {
    return new DeviceError(`it is no device: use ${backendNames.join(', ')} or auto`);
  }
  return then(adaptersOf(backend as BackendName), (adapters) => {
    if (adapters instanceof DeviceError) return adapters;
    const adapter = place === undefined ? inTurn(adapters)[0] : adapters[Number(place)];
    return adapter
      ? unlessLost(deviceOf(adapter))
      : new DeviceError(`the devices of ${backend} are numbered 0 to ${adapters.length - 1}`);
  });
}

function openFirst(
  asker: string,
  names: readonly unknown[],
  reasons: readonly string[] = [],
): Attempt<Device | 'auto'> {
  if (names.length === 0) return new DeviceError(`${asker}: no device could be opened${reasons.join('')}`);
  return then(openNamed(names[0]), (outcome) =>
    outcome instanceof DeviceError
      ? openFirst(asker, names.slice(1), [...reasons, `\n  ${describeValue(names[0])}: ${outcome.message}`])
      : outcome,
  );
}

function currentPin(): Attempt<Device | 'auto'> {
  if (pin) return pin;
  const names = (environment('LINFUSE_DEVICE') ?? 'auto').split(',').map((name) => name.trim().toLowerCase());
  const attempt = openFirst('LINFUSE_DEVICE', names);
  pin = attempt;
  if (attempt instanceof Promise) void attempt.then((outcome) => (pin = pin === attempt ? outcome : pin));
  return attempt;
}

/** A promise while the device that the environment names is still opening. */
export function pinOpening(): Promise<unknown> | undefined {
  const attempt = currentPin();
  return attempt instanceof Promise ? attempt : undefined;
}

export function pinnedDevice(): Device | undefined {
  const attempt = currentPin();
  if (attempt instanceof DeviceError) throw new DeviceError(attempt.message);
  if (attempt instanceof Promise) {
    throw new DeviceError(
      'LINFUSE_DEVICE names a device that opens asynchronously: await synchronize() or toHost() first',
    );
  }
  return attempt === 'auto' ? undefined : attempt;
}

function isReady<T>(attempt: Attempt<T>): attempt is T {
  return !(attempt instanceof DeviceError || attempt instanceof Promise);
}

export function cpuDevice(): Device {
  const device = cpu ?? (openNamed('cpu') as Device | DeviceError);
  if (device instanceof DeviceError) throw device;
  return (cpu = device);
}

/** The first hardware GPU of the default chain that opens, else the CPU. */
export function preferredDevice(): Device {
  for (const backend of preferred ? [] : defaultChain) {
    const adapters = adaptersOf(backend);
    for (const adapter of isReady(adapters) ? inTurn(adapters) : []) {
      const device = isHardwareGpu(adapter) && deviceOf(adapter);
      // A page's WebGL takes a moment to load, and the CPU serves meanwhile.
      if (device instanceof Promise) return cpuDevice();
      if (device && isReady(unlessLost(device))) return (preferred = device as Device);
    }
  }
  return (preferred ??= cpuDevice());
}

/** The device for a user's program: the pinned one if it takes the language, and else the first that does, software too. */
export function deviceTaking(operation: string, language: Language): Device | Promise<Device> {
  const backend = backendNames.find((name) => backends[name].language === language) as BackendName;
  const firstOf = (adapters: readonly Adapter[]): Attempt<Device> =>
    then(unlessLost(deviceOf(adapters[0])), (outcome) =>
      outcome instanceof DeviceError && adapters.length > 1 ? firstOf(adapters.slice(1)) : outcome,
    );
  const attempt = then(currentPin(), (pinned): Attempt<Device> => {
    if (pinned !== 'auto' && !(pinned instanceof DeviceError) && pinned.description.backend === backend) return pinned;
    return then(adaptersOf(backend), (adapters) => (adapters instanceof DeviceError ? adapters : firstOf(adapters)));
  });
  const opened = (outcome: Device | DeviceError): Device => {
    if (!(outcome instanceof DeviceError)) return outcome;
    throw new DeviceError(
      `${operation}: no device here takes a program in ${language} (${outcome.message}); defineKernel runs on any`,
    );
  };
  if (!(attempt instanceof Promise)) return opened(attempt);
  const opening = attempt.then(opened);
  // A caller that cannot wait says so, and leaves this promise behind.
  opening.catch(() => undefined);
  return opening;
}

function infoOf(
  { backend, name, vendor, type, software }: DeviceDescription,
  place: number,
  outcome?: Attempt<Device>,
): DeviceInfo {
  const info = { id: `${backend}:${place}`, backend, name, vendor, type, software };
  const state = outcome && unlessLost(outcome);
  return state instanceof DeviceError
    ? { ...info, available: false, reason: state.message }
    : { ...info, available: true };
}

/** Every device of every back end, and for a back end that has none, an entry with the reason. */
export async function devices(): Promise<DeviceInfo[]> {
  refuseSurplus('devices', arguments, 0);
  const list: DeviceInfo[] = [];
  for (const backend of backendNames) {
    const adapters = await adaptersOf(backend);
    if (adapters instanceof DeviceError) {
      list.push(infoOf({ backend, name: '', vendor: '', type: 'gpu', software: false }, 0, adapters));
    } else {
      list.push(...adapters.map((adapter, place) => infoOf(adapter.description, place, outcomeOf(adapter))));
    }
  }
  return list;
}

/** The device that large work runs on now. With none pinned, this looks for a GPU. */
export function currentDevice(): DeviceInfo {
  refuseSurplus('currentDevice', arguments, 0);
  const device = pinnedDevice() ?? preferredDevice();
  const adapters = adaptersOf(device.description.backend) as Adapter[];
  return infoOf(
    device.description,
    adapters.findIndex((adapter) => outcomeOf(adapter) === device),
    device,
  );
}

/**
 * Pins the device of later evaluations: the one named, or the first of a chain that opens. It then runs all that it can,
 * however small. `auto` takes the pin away. If none opens, this rejects with each reason, and the choice stays as it was.
 */
export async function useDevice(choice: DeviceChoice | readonly DeviceChoice[]): Promise<void> {
  refuseSurplus('useDevice', arguments, 1);
  const names = [choice].flat().map((one: unknown) => (typeof one === 'object' && one && 'id' in one ? one.id : one));
  const request = ++requests;
  const attempt = openFirst('useDevice', names);
  const outcome = attempt instanceof Promise ? await attempt : attempt;
  if (outcome instanceof DeviceError) throw outcome;
  // A device that is slow to open must not undo a later choice.
  if (request < granted) return;
  granted = request;
  pin = outcome;
}

/** The open device that a choice names, for looking things up. */
export function deviceNamed(operation: string, choice: DeviceChoice): Device {
  const outcome = openFirst(operation, [typeof choice === 'object' && choice ? choice.id : choice]);
  if (outcome instanceof DeviceError) throw outcome;
  if (outcome instanceof Promise)
    throw new DeviceError(`${operation}: this device opens asynchronously: await useDevice first`);
  return outcome === 'auto' ? preferredDevice() : outcome;
}
