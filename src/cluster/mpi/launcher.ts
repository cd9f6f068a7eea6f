// Whether a launcher started this process as one of a job, told from the variables that launchers set.

/** Each has its own launcher and binary interface. Intel MPI, MVAPICH and Cray's MPI have MPICH's. */
export type Family = 'Open MPI' | 'MPICH';

export interface Launch {
  /** The variable that gave the launcher away. */
  readonly evidence: string;
  /** The families that it can start, the likelier first. */
  readonly families: readonly Family[];
  /** What the launcher says of this process, where it does. The library must agree. */
  readonly rank: number | undefined;
  readonly size: number | undefined;
}

/** `mpirun` comes before Slurm, since it starts its daemons with `srun` and their variables are inherited. */
const launchers: readonly (readonly [rank: string, size: string | undefined, ...families: Family[]])[] = [
  ['OMPI_COMM_WORLD_RANK', 'OMPI_COMM_WORLD_SIZE', 'Open MPI'],
  ['MV2_COMM_WORLD_RANK', 'MV2_COMM_WORLD_SIZE', 'MPICH'],
  ['PMI_RANK', 'PMI_SIZE', 'MPICH', 'Open MPI'],
  ['PMI_ID', undefined, 'MPICH'],
  ['PALS_RANKID', undefined, 'MPICH', 'Open MPI'],
  ['ALPS_APP_PE', undefined, 'MPICH'],
  ['PMIX_RANK', 'SLURM_STEP_NUM_TASKS', 'Open MPI', 'MPICH'],
];

export function findLaunch(variable: (name: string) => string | undefined): Launch | undefined {
  const numberIn = (name: string | undefined): number | undefined => {
    const text = name && variable(name);
    return text && /^\d+$/.test(text) ? Number(text) : undefined;
  };
  for (const [evidence, size, ...families] of launchers) {
    const rank = numberIn(evidence);
    if (rank !== undefined) return { evidence, families, rank, size: numberIn(size) };
  }
  // A batch script has SLURM_NTASKS too, and is one process. Only the tasks of `srun` have a step.
  const evidence = 'SLURM_STEP_NUM_TASKS';
  const size = numberIn(evidence) ?? 1;
  return size > 1 ? { evidence, families: ['MPICH', 'Open MPI'], rank: numberIn('SLURM_PROCID'), size } : undefined;
}
