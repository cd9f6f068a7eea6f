// What a rank works out alone: who launched it, its share of the node, and its stretch of a draw.
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { findLaunch } from '../../src/cluster/mpi/launcher.ts';
import { processorShare } from '../../src/cluster/placement.ts';
import * as lf from '../support/float32.ts';
import { drawingFrom } from '../../src/tensor/operations/random.ts';

const test = suite('placement');
const launchIn = (variables: Record<string, string>): unknown[] | undefined => {
  const launch = findLaunch((name) => variables[name]);
  return launch && [launch.families[0], launch.rank, launch.size];
};

test('launchers are told apart, and a batch script is no launch', () => {
  const step = { SLURM_NTASKS: '8', SLURM_STEP_NUM_TASKS: '8', SLURM_PROCID: '5' };
  assert.is(launchIn({}), undefined);
  assert.is(launchIn({ SLURM_NTASKS: '8', SLURM_PROCID: '0' }), undefined);
  assert.is(launchIn({ SLURM_STEP_NUM_TASKS: '1', SLURM_PROCID: '0' }), undefined);
  assert.equal(launchIn(step), ['MPICH', 5, 8]);
  assert.equal(launchIn({ ...step, PMIX_RANK: '5' }), ['Open MPI', 5, 8]);
  assert.equal(launchIn({ ...step, PMI_RANK: '20', PMI_SIZE: '32' }), ['MPICH', 20, 32]);
  const open = { PMIX_RANK: '20', OMPI_COMM_WORLD_RANK: '20', OMPI_COMM_WORLD_SIZE: '32' };
  assert.equal(launchIn({ ...step, ...open }), ['Open MPI', 20, 32]);
});

test('ranks share the processors that they are not bound apart on', () => {
  const [socket, other] = [0, 6].map((first) => Array.from({ length: 6 }, (_, i) => first + i));
  const threads = (all: number[][], quota = Infinity): number => Math.floor(processorShare(all[0], all, quota));
  assert.is(threads([socket, other]), 6);
  assert.is(threads([socket, socket, socket]), 2);
  assert.is(threads([socket, socket, other, other]), 3);
  assert.is(threads([socket, other], 4), 2);
});

test('a draw of more than 2^32 elements does not repeat, wherever it is cut', async () => {
  const stretch = async (first: number, length: number): Promise<number[]> => {
    const draw = drawingFrom(first, () => lf.random.uniform([length], { seed: 3 }));
    return (await draw.toHost()).toArray<number[]>();
  };
  const [before, after] = [await stretch(2 ** 32 - 4, 4), await stretch(2 ** 32, 4)];
  assert.equal(await stretch(2 ** 32 - 4, 8), [...before, ...after]);
  assert.not.equal(after, await stretch(0, 4));
});

test.run();
