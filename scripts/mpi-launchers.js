// The mpirun of each MPI that is installed, with the options that keep a job on this machine and off the network.
import { spawnSync } from 'node:child_process';

const families = {
  'Open MPI': {
    programs: ['mpirun.openmpi', 'mpirun'],
    banner: /Open ?(MPI|RTE)/,
    options: (ranks) => [
      ...(process.getuid?.() === 0 ? ['--allow-run-as-root'] : []),
      ...`--host localhost:${ranks} --oversubscribe --bind-to none`.split(' '),
      ...['pml ob1', 'btl self,vader', 'oob_tcp_if_include lo'].flatMap((setting) => ['--mca', ...setting.split(' ')]),
    ],
  },
  MPICH: {
    programs: ['mpirun.mpich', 'mpirun'],
    banner: /HYDRA/,
    options: () => '-launcher fork -hosts localhost -localhost localhost -genv UCX_TLS self,sm'.split(' '),
  },
};

/** The launcher of an MPICH 5 under a prefix, whose ranks use the standard binary interface. */
export function standardAbiLauncher(prefix) {
  const library = ['-genv', 'LINFUSE_MPI', `${prefix}/lib/libmpi_abi.so`];
  const command = (ranks) => [`${prefix}/bin/mpirun`, ...families.MPICH.options(), ...library, '-n', String(ranks)];
  return { name: 'MPICH', command };
}

/** By the name of each family, its `name` and the `command` for so many ranks, or undefined where it is not installed. */
export function findLaunchers() {
  const versionOf = (program) => spawnSync(program, ['--version'], { encoding: 'utf8' }).stdout ?? '';
  return Object.fromEntries(
    Object.entries(families).map(([name, { programs, banner, options }]) => {
      const program = programs.find((candidate) => banner.test(versionOf(candidate)));
      return [name, program && { name, command: (ranks) => [program, ...options(ranks), '-n', String(ranks)] }];
    }),
  );
}
