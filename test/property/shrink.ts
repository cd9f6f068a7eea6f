// Cuts a failing program down to the lines that matter.
import { type Prediction, type Predictions, type Program, type Statement } from './program.ts';
import { dataCode, namesIn, predictAll, targetsOf } from './program.ts';

export interface Failure {
  readonly program: Program;
  readonly states: readonly Predictions[];
  readonly fault: string;
}

/** Without the statements, and the names in lists, that use a tensor which is no longer defined. */
function withoutOrphans(program: Program): Program {
  const defined = new Set<string>();
  return program.flatMap((statement): Statement[] => {
    const names = namesIn(statement).filter((name) => defined.has(name));
    if (!('code' in statement)) return names.length > 0 ? [{ ...statement, names }] : [];
    if (names.length < namesIn(statement).length) return [];
    targetsOf(statement).forEach((name) => defined.add(name));
    return [statement];
  });
}

/** Programs that are simpler at one line: it is dropped, lists a tensor less, reads an operand, or is plain data. */
function* simplifications({ program, states }: Failure, line: number): Generator<Program> {
  const statement = program[line];
  yield withoutOrphans(program.toSpliced(line, 1));
  if (statement.kind === 'define' && namesIn(statement).length > 0) {
    const { dtype, shape } = states[line].get(statement.name) as Prediction;
    yield [...program.slice(0, line), { kind: 'read', names: namesIn(statement) }];
    yield withoutOrphans(
      program.with(line, { kind: 'define', name: statement.name, code: dataCode(dtype, shape, line) }),
    );
  }
  if (!('names' in statement) || statement.names.length === 1) return;
  for (const i of statement.names.keys()) {
    yield program.with(line, { ...statement, names: statement.names.toSpliced(i, 1) });
  }
}

type Trial = (program: Program, states: readonly Predictions[]) => Promise<string | undefined>;

/** Each trial may compile kernels, so their number is bounded. */
export async function shrink(failure: Failure, trial: Trial, trials = 150): Promise<Failure> {
  const simplerAt = async (from: Failure, line: number): Promise<Failure | undefined> => {
    for (const program of simplifications(from, line)) {
      const states = trials-- > 0 ? predictAll(program) : undefined;
      const fault = states && (await trial(program, states));
      if (fault) return { program, states, fault };
    }
    return undefined;
  };
  let smallest = failure;
  for (let before: Failure | undefined; before !== smallest;) {
    before = smallest;
    for (let line = smallest.program.length - 1; line >= 0; line = Math.min(line, smallest.program.length) - 1) {
      smallest = (await simplerAt(smallest, line)) ?? smallest;
    }
  }
  return smallest;
}
