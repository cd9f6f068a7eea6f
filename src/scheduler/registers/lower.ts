// The launches of a region.
import { cpuDevice } from '../../backends/choice.ts';
import { powerOfTwoBelow } from '../../core/counts.ts';
import { bytesPerRegister, createStorage } from '../../core/dtype.ts';
import { primitiveOf } from '../../expr/calls.ts';
import type { Node } from '../../expr/node.ts';
import { kernelKey } from '../../kernel/key.ts';
import type { Group } from '../partition.ts';
import { bodyOf } from '../primitives/body.ts';
import { launcherFor } from '../primitives/lower-call.ts';
import type { Launch } from '../templates/launch.ts';
import type { Lowering } from '../templates/lower.ts';
import type { Slot } from '../terms/term.ts';
import { type Check, clearRecords, raiseFirst } from './faults.ts';
import { registerKernel } from './kernel.ts';
import { vectorBytes } from './limits.ts';
import type { Region } from './regions.ts';

/** A CPU takes several vectors of entries through so few instructions, or each turn of a loop would wait for the last. */
const instructionsInFlight = 400;
const mostLanes = 16;

function lanesFor(outputs: readonly Node[], { graph, batch, device }: Region): number {
  if (device.limits.model !== 'scatter') return 1;
  const arrays = [...outputs, ...graph.loads.map(({ node }) => node)];
  const inVector = vectorBytes / Math.max(4, ...arrays.map(({ dtype }) => bytesPerRegister(dtype)));
  // Each turn reads its row from another cache line, of which more lanes use more.
  const inFlight = instructionsInFlight * (graph.loads.some(({ outer }) => outer > 1) ? 2 : 1);
  const vectors = graph.iterations > 0 ? Math.max(1, inFlight / graph.instructions) : 1;
  return powerOfTwoBelow(Math.min(inVector * vectors, mostLanes, batch));
}

/**
 * Adds the kernel to `lowering`. If that has checks, it gives the launch that must follow on the host, whose one buffer
 * the kernel writes.
 */
export function lowerRegion(
  { call, members, outputs }: Group,
  region: Region,
  ownSlotOf: (node: Node) => Slot,
  newRecords: (words: number) => Slot,
  lowering: Lowering,
): Launch | undefined {
  const { graph, batch, base } = region;
  // The first output starts as the base, and may be the same memory.
  const slotOf = (node: Node): Slot => ownSlotOf(base && ownSlotOf(node) === ownSlotOf(base) ? outputs[0] : node);
  const [{ limits }, lanes] = [region.device, lanesFor(outputs, region)];
  const { faults, ...invocation } = registerKernel(graph, { batch, lanes, limits, slotOf, newRecords });
  const template = call && bodyOf(call)?.kind === 'loop' ? primitiveOf(call)?.name : undefined;
  const tuning = { template: template ?? 'registers', parameters: {}, from: 'its own kernels' };
  if (faults && batch > 1)
    clearRecords(launcherFor({ name: tuning.template, work: 0 }, lowering).launch, faults.records, limits);
  const stored = outputs.slice(base ? 1 : 0).reduce((sum, { size }) => sum + size, 0);
  const work = batch * (graph.work + members.size) + 2 * stored;
  lowering.launches.push({ ...invocation, key: kernelKey(invocation.kernel), tuning, work });
  return faults && raisingLaunch(faults.checks, faults.records);
}

function raisingLaunch(checks: readonly Check[], records: Slot): Launch {
  const template = checks[checks.length - 1].name;
  const source = `// ${template}: JavaScript\n`;
  const words = createStorage('int32', records.size);
  const run = ([buffer]: readonly unknown[]): void => {
    void cpuDevice().download(buffer, words, 0);
    raiseFirst(checks, words);
  };
  const tuning = { template, parameters: {}, from: 'its own kernels' };
  return { source, run, buffers: [records], scalars: [], key: source, tuning, work: records.size };
}
