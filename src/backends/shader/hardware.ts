// What WebGL and WebGPU leave unsaid about a device.
import { inNode, nodeModule } from '../../core/platform.ts';
import { identify } from '../../database/architectures.ts';
import type { DeviceDescription } from '../../database/identity.ts';

const softwareRenderers = /llvmpipe|lavapipe|softpipe|swrast|swiftshader|software|basic render|\bwarp\b/i;

export function isSoftwareRenderer(name: string): boolean {
  return softwareRenderers.test(name);
}

/** Neither interface tells the size of memory. A software device shares the host's, and no Hopper has under 80 GB. */
export function estimateMemory(description: DeviceDescription): number {
  if (!inNode) return 2 ** 31;
  if (description.software) return Math.floor(nodeModule('os').totalmem() / 2);
  return identify(description).architecture === 'hopper' ? 2 ** 36 : 2 ** 33;
}

/**
 * Mesa's software renderers end all loops of an item after 65535 passes, in silence. The test that leaves a loop counts
 * as a pass, and so do those of a neighbouring item and of the loop in `fmod`, hence the margin.
 */
export const mesaLoops = { maxIterations: 2 ** 12, loopCutoff: 65535 } as const;

export function cutsLoops(name: string): boolean {
  return /llvmpipe|lavapipe|softpipe|swrast/i.test(name);
}
