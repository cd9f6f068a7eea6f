// Every difference between the programs of release 0.1 and those that the test runs, in the order of the changelog.
// An entry is { step: 'words of the step', edits: [{ file: 'manual/solvers.md', from: 'old text', to: 'new text' }] }.
import type { Upgrade } from '../release.ts';

export const upgrades: readonly Upgrade[] = [];
