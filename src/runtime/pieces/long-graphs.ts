// Evaluates a graph that is too long for one plan: all of it when it is asked for, and its past while it is still growing.
import { DeviceError, LinfuseError } from '../../core/errors.ts';
import { pendingResults } from '../../expr/calls.ts';
import { type Node, bytesOf, whileHeld } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { workOfNode } from '../../expr/work.ts';
import type { Donation } from '../execution/workspace.ts';
import { withLoans } from '../updates/in-place.ts';
import { versionsIn } from '../updates/versions.ts';
import { Census } from './census.ts';
import { type Course, courseOf } from './course.ts';
import { type Span, olderPart, piecesOf } from './cuts.ts';
import { hoistInvariants } from './invariants.ts';
import { noteLongGraph } from './lengths.ts';
import { Relay, deviceFor, plansFor } from './relay.ts';
import { beginSequel, endSequel } from './sequel.ts';
import { type Growth, dropComputedResults, forgetSideResults, growthOf } from './side-results.ts';
import { Timeline } from './timeline.ts';

/** What to run of a graph. */
export interface Request extends Growth {
  /** For all but `whole` the newest nodes are left pending. An `urgent` graph is cut though it is short. */
  readonly part: 'whole' | 'past' | 'urgent';
}

/** The bytes that can be copied in the time that it takes to find and save what one operation overwrites. */
const copiedPerOperation = 2048;

/** Whether a copy of each stored array costs little beside the work of some operations. An array that is copied stays as it is. */
function isCheapToCopy(arrays: readonly Node[], operations: readonly Node[]): boolean {
  const largest = arrays.reduce((most, array) => Math.max(most, bytesOf(array)), 0);
  return (
    largest <= copiedPerOperation * operations.length ||
    largest <= operations.reduce((work, node) => work + workOfNode(node), 0)
  );
}

function spansOf(timeline: Timeline, part: Request['part']): Span[] {
  const spans = piecesOf(timeline, part === 'whole');
  if (part === 'whole') return spans;
  // A short inner loop is left for later with what leads to it, whose other readers are yet to come.
  const lead = spans.findLastIndex(({ period }) => period === undefined);
  const isRecent = lead > 0 && spans.at(-1)?.period && 2 * spans[lead].start > timeline.nodes.length;
  if (isRecent) return spans.slice(0, lead);
  return spans.length === 0 && part === 'urgent' ? [olderPart(timeline)] : spans;
}

/** A call runs once for all its results, so those that the graph lacks join it. */
function withResults(census: Census, results: readonly Node[]): Census {
  const { order } = census;
  return results.every((result) => order[result.place] === result)
    ? census
    : new Census(postOrder([...order, ...results]));
}

function cut(request: Request, hoists: boolean = true): [Course, Timeline] | undefined {
  const { roots, census, sideResults, part } = request;
  const results = census.survey.hasResults ? census.order.filter((node) => node.results).flatMap(pendingResults) : [];
  const wanted = [...(part === 'whole' ? roots : []), ...sideResults, ...results];
  const timeline = new Timeline(withResults(census, results), wanted);
  const spans = spansOf(timeline, part);
  if (hoists && hoistInvariants(timeline, spans))
    return cut({ ...request, census: new Census(postOrder([...roots, ...sideResults])) }, false);
  return spans.length > 0 ? [courseOf(timeline, spans, wanted), timeline] : undefined;
}

export function courseFor(request: Request): Course | undefined {
  return cut(request)?.[0];
}

function evaluateRequest(request: Request, asked: readonly Node[]): boolean {
  endSequel();
  const [course, timeline] = cut(request) ?? [];
  if (!course || !timeline || course.pieces.length === 0) return false;
  const { nodes, pieces } = course;
  noteLongGraph(nodes[0].serial, nodes[nodes.length - 1].serial);
  if (request.part === 'past') beginSequel(course, timeline);
  const device = deviceFor(course, true);
  const plans = plansFor(course, device);
  const past = nodes.slice(0, pieces[pieces.length - 1].span.end);
  const writer =
    timeline.hasLargeUpdate &&
    !isCheapToCopy(course.arrays, past) &&
    plans.flatMap(({ steps }) => steps).find(({ base }) => base);
  const arrays = writer ? versionsIn(postOrder(past)) : [];
  const run = (donations: readonly Donation[]): boolean => new Relay(course, donations).run(plans, device) > 0;
  return whileHeld(request.sideResults, () => withLoans(arrays, asked, writer ? writer.device : undefined, run));
}

/** An error of a side result belongs to whoever reads that. A device that has failed would only fail again. */
const mayBeOfSideResult = (error: unknown): boolean => error instanceof LinfuseError && !(error instanceof DeviceError);

/** Gives whether anything ran. The `asked` nodes keep the values that they have. */
export function evaluateLong(request: Request, asked: readonly Node[]): boolean {
  try {
    return evaluateRequest(request, asked);
  } catch (error) {
    if (!mayBeOfSideResult(error) || request.sideResults.length === 0) throw error;
    forgetSideResults();
    return evaluateLong({ ...request, ...growthOf(request.roots) }, asked);
  }
}

/** What it cannot run is left to a timeline. */
export function evaluateSequel(course: Course): void {
  try {
    const device = deviceFor(course, true);
    if (new Relay(course, []).run(plansFor(course, device), device) < course.pieces.length) endSequel();
    dropComputedResults();
  } catch (error) {
    endSequel();
    if (!mayBeOfSideResult(error)) throw error;
  }
}
