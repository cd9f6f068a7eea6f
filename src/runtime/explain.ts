import { type Inspection, type MimeBundle, type PageElement, elementOf, showInTslab } from '../core/display/hosts.ts';
import { type DType, isComplex } from '../core/dtype.ts';
import { formatShape } from '../core/shape.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import type { BackendName } from '../database/identity.ts';
import type { Node } from '../expr/node.ts';
import { postOrder } from '../expr/walk.ts';
import { uses } from '../kernel/legalize/index.ts';
import type { Plan as Schedule } from '../scheduler/plan.ts';
import { pendingOf, prepareEvaluation } from './evaluate.ts';
import { Census } from './pieces/census.ts';
import { isLong } from './pieces/lengths.ts';
import { courseFor } from './pieces/long-graphs.ts';
import { deviceFor } from './pieces/relay.ts';
import { bodiesOf, planHtml } from './plan-html.ts';
import { sourceOf } from './programs.ts';
import { bodyOf } from '../scheduler/primitives/body.ts';
import type { Step } from '../scheduler/steps.ts';
import { type TreeRow, treeOf } from './tree.ts';

/** One fused step of a plan. */
export interface PlannedKernel {
  /** The template that does most of its work, or the name of an operation that has kernels of its own. */
  readonly template: string;
  readonly backend: BackendName;
  /** Why it is not on the chosen device, and why its result is stored for a later kernel, where either is so. */
  readonly reason?: string;
  /** Says which of its types the device emulates, and how to avoid that. */
  readonly emulation?: string;
  /** The vendor's library that does its work, if one does. It then has no parameters. */
  readonly library?: string;
  /** The template's parameters, and the row of the database that gave them. */
  readonly parameters: Readonly<Record<string, number>>;
  readonly parametersFrom: string;
  /** More than one where a reduction takes passes, and 0 where it only runs its `bodies`. */
  readonly launches: number;
  /** The type and shape of each array that it stores. */
  readonly outputs: readonly string[];
  /** The generated code of all its launches. */
  readonly source: string;
  /** Of a loop: its turns, or the most that it may take. */
  readonly turns?: number;
  /** Of a loop that is not one kernel, the kernels of one turn. Of a `cond`, those of each branch. */
  readonly bodies?: readonly (readonly PlannedKernel[])[];
}

function linesOf(kernel: PlannedKernel, place: number): string[] {
  const { template, backend, reason, emulation, library, parameters, parametersFrom, launches, outputs } = kernel;
  const values = Object.entries(parameters).map(([name, value]) => `${name} ${value}`);
  const inner = bodiesOf(kernel).flatMap(([title, kernels]) => [
    `${title}:`,
    ...kernels.flatMap(linesOf).map((line) => `  ${line}`),
  ]);
  return [
    `${place + 1}. ${template} on ${backend}${outputs.length > 0 ? ` -> ${outputs.join(', ')}` : ''}${launches > 1 ? `, in ${launches} launches` : ''}`,
    ...(library ? [`   by ${library}`] : []),
    ...(values.length > 0 ? [`   ${values.join(', ')}`, `   from ${parametersFrom}`] : []),
    ...[reason, emulation].flatMap((text) => (text ? `   ${text}` : [])),
    ...inner.map((line) => `   ${line}`),
  ];
}

/** What an evaluation would run. */
export class Plan {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  /** The fused steps, in the order in which they would run. */
  readonly kernels: readonly PlannedKernel[];
  /** The statement tree from the results down, with the kernel of each operation. */
  readonly tree: readonly TreeRow[];

  /** @internal */
  constructor(kernels: readonly PlannedKernel[], tree: readonly TreeRow[]) {
    this.kernels = kernels;
    this.tree = tree;
  }

  /** A few lines for each kernel: its template, device, outputs and parameters. */
  toString(): string {
    const lines = this.kernels.flatMap(linesOf);
    return [`${this.kernels.length} ${this.kernels.length === 1 ? 'kernel' : 'kernels'}`, ...lines].join('\n');
  }

  /** The statement tree with each fused kernel marked, and each kernel's parameters and source. */
  toHtml(): string {
    return planHtml(this.kernels, this.tree);
  }

  /** `toHtml()` as an element, for Observable or any web page. */
  toElement(): PageElement {
    return elementOf(() => bundleOf(this));
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): MimeBundle {
    return bundleOf(this);
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](...inspection: Inspection): string {
    return showInTslab(inspection, () => bundleOf(this)) ? '' : this.toString();
  }
}

function bundleOf(plan: Plan): MimeBundle {
  return { 'text/plain': plan.toString(), 'text/html': plan.toHtml() };
}

function emulationIn(launches: Step['launches'], { limits, description }: Step['device']): string | undefined {
  const isUsed = (dtype: DType): boolean =>
    launches.some((launch) => 'kernel' in launch && uses(launch.kernel, (used) => used === dtype));
  const emulated = limits.emulated?.findLast(isUsed);
  if (!emulated) return undefined;
  const single = isComplex(emulated) ? 'complex64' : 'float32';
  return (
    `${description.backend} emulates ${emulated}, which is slow: for ${single}, ` +
    `make tensors with { dtype: '${single}' } or withDType('float32'), or call astype('${single}')`
  );
}

const outputsOf = (results: readonly Node[]): string[] =>
  results.map(({ dtype, shape }) => `${dtype} ${formatShape(shape)}`);

function describeBodies(
  name: string,
  steps: readonly (readonly Step[])[],
  turns: number | undefined,
  { device, results, fallback }: Pick<Step, 'device' | 'results' | 'fallback'>,
): PlannedKernel {
  const bodies = steps.map((some) => some.map(describe));
  return {
    template: name,
    backend: device.description.backend,
    ...(fallback && { reason: fallback }),
    parameters: {},
    parametersFrom: 'its own kernels',
    launches: 0,
    outputs: outputsOf(results),
    source: bodies.flatMap((kernels) => kernels.map(({ source }) => source)).join('\n'),
    ...(turns !== undefined && { turns }),
    bodies,
  };
}

function describe(step: Step): PlannedKernel {
  const { device, launches, control, results, reason, fallback } = step;
  if (control) {
    const turns = control.body.kind === 'loop' ? control.body.length : undefined;
    return describeBodies(
      control.name,
      control.plans.map(({ steps }) => steps),
      turns,
      step,
    );
  }
  const main = launches.reduce((heaviest, launch) => (launch.work > heaviest.work ? launch : heaviest));
  const { tuning } = main;
  const distinct = new Map(launches.map((launch) => [launch.key, launch]));
  const reasons = [fallback, reason].filter((text) => text !== undefined);
  const body = step.group.call && bodyOf(step.group.call);
  const emulation = emulationIn([...distinct.values()], device);
  return {
    template: tuning.template,
    backend: device.description.backend,
    ...(reasons.length > 0 && { reason: reasons.join('; ') }),
    ...(emulation && { emulation }),
    ...('run' in main && main.library && { library: main.library }),
    parameters: { ...tuning.parameters },
    parametersFrom: tuning.from,
    launches: launches.length,
    outputs: outputsOf(results),
    source: [...distinct.values()].map((launch) => sourceOf(launch, device)).join('\n'),
    ...(body?.kind === 'loop' && { turns: body.length }),
  };
}

/** A plan, and how often it runs with no other between. */
interface Repeat {
  readonly plan: Schedule;
  readonly numbers: readonly number[];
  turns: number;
}

function repeatsOf(roots: readonly Node[]): Repeat[] {
  const order = postOrder(roots);
  const inPieces = isLong(order) && !roots.some(({ traced }) => traced);
  const course = inPieces ? courseFor({ roots, census: new Census(order), sideResults: [], part: 'whole' }) : undefined;
  if (!course) return [{ ...prepareEvaluation(order, roots, false), turns: 1 }];
  const device = deviceFor(course, false);
  const repeats: Repeat[] = [];
  for (const { structure, numbers } of course.pieces) {
    const plan = structure.planFor(device);
    if (repeats.at(-1)?.plan === plan) repeats[repeats.length - 1].turns++;
    else repeats.push({ plan, numbers, turns: 1 });
  }
  return repeats;
}

function describeRepeat({ plan: { steps, roots }, turns }: Repeat): PlannedKernel[] {
  if (turns === 1 || steps.length === 0) return steps.map(describe);
  return [describeBodies('loop', [steps], turns, { device: steps[0].device, results: roots })];
}

export function explain(nodes: readonly Node[]): Plan {
  const roots = pendingOf(nodes);
  if (roots.length === 0) return new Plan([], []);
  const repeats = repeatsOf(roots);
  const kernels = repeats.map(describeRepeat);
  // The tree is that of the last plan, whose inputs the others give.
  const { plan, numbers, turns } = repeats[repeats.length - 1];
  const before = kernels.slice(0, -1).flat().length;
  const numbered = (row: TreeRow): TreeRow =>
    row.kernel === undefined ? row : { ...row, kernel: before + (turns > 1 ? 0 : row.kernel) };
  return new Plan(kernels.flat(), treeOf(plan, numbers).map(numbered));
}
