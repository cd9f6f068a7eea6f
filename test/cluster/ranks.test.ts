// Real jobs, against the built package. A launch takes seconds, so each runs many checks: see ranks/all.js.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import { standardAbiLauncher } from '../../scripts/mpi-launchers.js';
import { testDevices } from '../support/backends.ts';
import { sharedData } from '../support/shared-data.ts';
import { type Launcher, alone, launch, launchers } from './launch.ts';

const test = suite('ranks');
const data = sharedData('.') ?? 'none';
const everyPart = 'world,dense,types,sparse,files';
/** These make every call that reaches MPI, in a third of the time. */
const transportParts = 'world,files';

function runChecks(launcher: Launcher, ranks: number, pieceBytes: number, parts: string = everyPart): void {
  const folder = mkdtempSync(join(tmpdir(), 'linfuse-ranks-'));
  try {
    const { status, stdout, stderr } = launch(launcher, ranks, [
      'ranks/all.js',
      folder,
      data,
      String(pieceBytes),
      parts,
    ]);
    assert.is(status, 0, `${stdout}${stderr}`);
    assert.match(stdout, `all passed on ${ranks} under ${launcher === alone ? undefined : launcher.name}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

function assertStops(result: ReturnType<typeof launch>, message: RegExp): void {
  assert.ok(result.status, `the job ended with ${result.status}: ${result.stderr}`);
  assert.match(result.stderr, message, `${message} is not in: ${result.stderr}`);
  assert.not.match(result.stdout, 'the sum is');
}

test('with no launcher, the script is the only rank', () => runChecks(alone, 1, 2 ** 30));

for (const launcher of launchers) {
  const { name } = launcher;
  const [onTwo, onThree] = [0, -1].map((end) => (launcher === launchers.at(end) ? everyPart : transportParts));
  test(`two ranks of ${name} agree with one process`, () => runChecks(launcher, 2, 2 ** 30, onTwo));
  test(`three ranks of ${name} do, with an empty shard and short messages`, () =>
    runChecks(launcher, 3, 1000, onThree));

  if (process.platform === 'linux') {
    test(`${name} takes nothing from a heap that cannot grow`, () => {
      const { status, stdout, stderr } = launch(launcher, 1, ['ranks/walled-heap.js']);
      assert.equal([status, stdout], [0, 'filled\n'], stderr);
    });
  }

  test(`under ${name}, a rank that fails or leaves ends the job`, () => {
    assertStops(launch(launcher, 3, ['ranks/ending.js', 'throws']), /rank 2 of 3 ends the job: ShapeError: add/);
    assertStops(launch(launcher, 2, ['ranks/ending.js', 'returns']), /rank 1 has ended without a collective/);
    assertStops(launch(launcher, 2, ['ranks/ending.js', 'unloadable']), /no MPI library loads[^]*nowhere\/libmpi/);
  });
}

if (process.env.TEST_MPICH5) {
  const standard = standardAbiLauncher(process.env.TEST_MPICH5);
  test("ranks on MPI 5's standard interface agree with one process, and one that fails ends the job", () => {
    runChecks(standard, 3, 1000, transportParts);
    assertStops(launch(standard, 2, ['ranks/ending.js', 'throws']), /rank 1 of 2 ends the job: ShapeError: add/);
  });
} else {
  console.log("skipped: the test of MPI 5's standard interface: name the prefix of an MPICH 5 in TEST_MPICH5");
}

const [launcher] = launchers.toReversed();
if (launcher) {
  test('so do a rejection and an exit code', () => {
    assertStops(launch(launcher, 2, ['ranks/ending.js', 'rejects']), /ends the job: Error: nobody waits/);
    assertStops(launch(launcher, 2, ['ranks/ending.js', 'exits']), /rank 1 of 2 ends the job: .* exit code 7/);
  });

  if (launcher.name === 'MPICH') {
    test('a task of srun whose library does not see the others stops, and does not run alone', () => {
      const step = { SLURM_STEP_NUM_TASKS: '4', SLURM_PROCID: '0', UCX_TLS: 'self,sm' };
      assertStops(launch(alone, 1, ['ranks/ending.js'], step), /rank 0 of 4.*rank 0 of 1/);
    });
  }

  // PoCL offers as many devices as it is asked for.
  if (
    testDevices.some(({ backend, device }) => backend === 'opencl' && device.description.name.startsWith('pthread'))
  ) {
    test('ranks take the devices of their node in turn', () => {
      const variables = { LINFUSE_DEVICE: 'opencl', POCL_DEVICES: 'pthread pthread' };
      const { stdout, stderr } = launch(launcher, 3, ['ranks/devices.js'], variables);
      assert.is(stdout, '0,1,0\n'.repeat(3), stderr);
    });
  }

  test('the k-means example finds the clusters of one process', () => {
    const [one, three] = [
      launch(alone, 1, ['../../examples/kmeans.js']),
      launch(launcher, 3, ['../../examples/cluster/kmeans.js']),
    ];
    const sizes = Array.from(one.stdout.matchAll(/^ +[012] +(\d+) /gm), ([, size]) => size);
    const steps = /settled (after \d+ steps)/.exec(one.stdout)?.[1];
    assert.match(three.stdout, `on 3 ranks\nSettled ${steps}, with clusters of ${sizes.join(', ')} rows`, three.stderr);
  });

  test('the Poisson example is within the error of its grid', () => {
    const { stdout, stderr } = launch(launchers[0], 2, ['../../examples/cluster/poisson.js', '49']);
    assert.match(stdout, /2401 unknowns[^]*cg: converged/, stderr);
    assert.ok(Number(/largest error is (\S+);/.exec(stdout)?.[1]) < 0.2 / 50 ** 2, stdout);
  });
}

test.run();
