// Every difference between the programs of release 0.1 and those that the test runs, in the order of the changelog.
// An entry is { step: 'words of the step', edits: [{ file: 'manual/solvers.md', from: 'old text', to: 'new text' }] }.
import type { Upgrade } from '../release.ts';

export const upgrades: readonly Upgrade[] = [
  {
    step: 'pass `{ check: false }` to get the result',
    edits: [
      {
        file: 'manual/solvers.md',
        from: 'bicgstab(rotation, [1, 0])',
        to: 'bicgstab(rotation, [1, 0], { check: false })',
      },
      { file: 'examples/solve.js', from: 'maxIterations: 24 }', to: 'maxIterations: 24, check: false }' },
      {
        file: 'examples/solve.js',
        from: '{ preconditioner, maxIterations })',
        to: '{ preconditioner, maxIterations, check: false })',
      },
    ],
  },
];
