// An OpenCL compiler may find that a kernel runs only in smaller groups than the device's largest, as when it needs many
// registers. That is known only after compiling, so a plan is compiled before its first run, and made anew if need be.
import { noteFailure } from '../backends/choice.ts';
import { type Device, GroupTooLarge } from '../backends/device.ts';
import { type Plan, allSteps } from '../scheduler/plan.ts';
import { programFor } from './programs.ts';

/** The limit of the first kernel whose groups exceed it, if there is one. */
function exceededLimit(plan: Plan, device: Device): number | undefined {
  try {
    for (const step of allSteps(plan))
      for (const launch of step.device === device ? step.launches : []) programFor(launch, device);
    return undefined;
  } catch (error) {
    if (error instanceof GroupTooLarge) return error.limit;
    noteFailure(device, error);
    throw error;
  }
}

/** `first`, or a plan from `build` whose kernels all run. Other plans keep the device's own limit. */
export function withGroupsThatFit(first: Plan, device: Device, build: () => Plan): Plan {
  const { limits } = device;
  if (!limits.kernelsLimitGroups) return first;
  let plan = first;
  try {
    // A kernel that ignores the lowered limit ends the search, and throws when it is launched.
    for (let limit; (limit = exceededLimit(plan, device)) && limit < device.limits.maxGroupSize;) {
      Object.assign(device, { limits: { ...limits, maxGroupSize: limit } });
      plan = build();
    }
  } finally {
    Object.assign(device, { limits });
  }
  return plan;
}
