import { DeviceError, messageOf } from '../../core/errors.ts';
import type { Backend } from '../device.ts';
import { openclLock } from '../native/process-lock.ts';
import { openApi } from './api.ts';
import { OpenclDevice } from './device.ts';
import { surveyDevices } from './survey.ts';

/** The devices of every OpenCL platform, through the system's loader. */
export const openclBackend: Backend = {
  language: 'opencl',
  adapters() {
    try {
      const api = openApi();
      return openclLock
        .hold('exclusive', () => surveyDevices(api))
        .map((traits) => ({
          description: traits.description,
          open: () => openclLock.hold('exclusive', () => new OpenclDevice(api, traits)),
        }));
    } catch (thrown) {
      throw new DeviceError(`opencl: ${messageOf(thrown)}`, { cause: thrown });
    }
  },
};
