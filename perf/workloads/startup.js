// From the start of a process to its first small result, against a process that does nothing.
import { fileURLToPath } from 'node:url';
import { isCpu } from '../peers.js';
import { target } from '../targets.js';

export const startup = {
  name: 'startup',
  sizes: { cpu: 0, tiny: 0 },
  inputs: () => [],
  runsOn: isCpu,
  targets: target('cpu', 1 / 4, 'node'),
  linfuse: [fileURLToPath(new URL('../first-result.js', import.meta.url))],
  scripts: { node: ['-e', '0'] },
};
