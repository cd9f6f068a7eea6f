// What a new process does about devices, given its LINFUSE_DEVICE.
import { openDevices } from '../../../src/backends/catalogue.ts';
import * as lf from '../../support/float32.ts';

const open = (): string[] => openDevices().map(({ description }) => description.backend);
async function outcomeOf<T>(work: () => T | Promise<T>): Promise<T | string> {
  try {
    return await work();
  } catch (error) {
    return `${(error as Error).name}: ${(error as Error).message}`;
  }
}

const openAtImport = open();
const y = lf.tensor([1, 2]).neg();
const atOnce = await outcomeOf(() => y.toArray());
const awaited = await outcomeOf(async () => (await y.toHost()).toArray());
const openAfterSmall = open();
const current = await outcomeOf(lf.currentDevice);
// The first call may still be opening its device when the second is made.
await Promise.allSettled([lf.useDevice('webgpu'), lf.useDevice('cpu')]);
const afterChoosing = [lf.currentDevice().backend, y.toArray()];

const report = { openAtImport, atOnce, awaited, openAfterSmall, current, afterChoosing };
export type StartReport = typeof report;
console.log(JSON.stringify(report));
