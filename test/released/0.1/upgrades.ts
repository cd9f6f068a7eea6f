// Every difference between the programs of release 0.1 and those that the test runs, in the order of the changelog.
// An entry is { step: 'words of the step', edits: [{ file: 'manual/solvers.md', from: 'old text', to: 'new text' }] }.
import type { Upgrade } from '../release.ts';

const float32 = "dtype: 'float32'";
const tour = 'examples/notebooks/tour.ipynb';

export const upgrades: readonly Upgrade[] = [
  {
    step: "Pass `{ dtype: 'float32' }` or a `Float32Array`",
    edits: [
      { file: 'manual/files.md', from: '    [3, 4],\n  ]),', to: `    [3, 4],\n  ], { ${float32} }),` },
      { file: 'manual/fourier.md', from: 'lf.complex([1, 3], ', to: 'lf.complex(Float32Array.of(1, 3), ' },
      { file: 'manual/tensors.md', from: '  [3, 4],\n]);\nconst y', to: `  [3, 4],\n], { ${float32} });\nconst y` },
      { file: 'examples/spectrum.js', from: 'seed: 1 }', to: `seed: 1, ${float32} }` },
      { file: 'examples/kernels/histogram.js', from: 'seed: 1 }', to: `seed: 1, ${float32} }` },
      { file: 'examples/kernels/n-body.js', from: 'seed: 1 }', to: `seed: 1, ${float32} }` },
      { file: 'examples/kernels/n-body.js', from: 'zeros([n, 3])', to: `zeros([n, 3], { ${float32} })` },
      { file: 'examples/kmeans/fluent.js', from: 'centres.shape[0])', to: `centres.shape[0], { ${float32} })` },
      { file: tour, from: '[3, 4]]);', to: `[3, 4]], { ${float32} });` },
      { file: tour, from: 'seed: 1 }', to: `seed: 1, ${float32} }` },
      { file: tour, from: 'fft([1, 2, 3, 4])', to: 'fft(Float32Array.of(1, 2, 3, 4))' },
    ],
  },
  {
    step: "take the makers from `withDType('float32')`",
    edits: [
      { file: 'examples/train.js', from: 'lf.random.normal', to: "lf.withDType('float32').random.normal" },
      { file: 'examples/train.js', from: 'lf.zeros', to: "lf.withDType('float32').zeros" },
    ],
  },
  {
    step: "Pass `{ dtype: 'int32' }`",
    edits: [{ file: tour, from: 'arange(1, 20001)', to: "arange(1, 20001, { dtype: 'int32' })" }],
  },
  {
    step: 'Expect the text `tensor(…, dtype=complex64)`',
    edits: [
      {
        file: 'manual/fourier.md',
        from: 'complex([ 5 + 1i, 25 + 1i], shape=[2], dtype=float32)',
        to: 'tensor([ 5 + 1i, 25 + 1i], shape=[2], dtype=complex64)',
      },
      {
        file: 'examples.txt',
        from: 'complex([10 + 0i, -2 + 2i, -2 + 0i, -2 - 2i], shape=[4], dtype=float32)',
        to: 'tensor([10 + 0i, -2 + 2i, -2 + 0i, -2 - 2i], shape=[4], dtype=complex64)',
      },
    ],
  },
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
