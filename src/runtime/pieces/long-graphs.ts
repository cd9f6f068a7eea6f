// Evaluates a graph that is too long for one plan: all of it when it is asked for, and its past while it is still growing.
import { DeviceError, LinfuseError } from '../../core/errors.ts';
import { type Node, bytesOf, whileHeld } from '../../expr/node.ts';
import { postOrder } from '../../expr/walk.ts';
import { workOfNode } from '../../expr/work.ts';
import { capacityOf } from '../../scheduler/settings.ts';
import type { Donation } from '../execution/workspace.ts';
import { withLoans } from '../updates/in-place.ts';
import { versionsIn } from '../updates/versions.ts';
import { Census } from './census.ts';
import { type Course, courseOf } from './course.ts';
import { type Span, olderPart, piecesOf } from './cuts.ts';
import { hoistInvariants } from './invariants.ts';
import { noteLongGraph } from './lengths.ts';
import { Relay, deviceFor, plansFor } from './relay.ts';
import { type Growth, forgetSideResults, growthOf } from './side-results.ts';
import { Timeline } from './timeline.ts';

/** What to run of a graph. */
export interface Request extends Growth {
  /** For all but `whole` the newest nodes are left pending. An `urgent` graph is cut though it is short. */
  readonly part: 'whole' | 'past' | 'urgent';
}

/** The bytes that can be copied in the time that it takes to find what one operation overwrites. */
const copiedPerOperation = 1024;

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
function withAllResults(census: Census): Census {
  const { order, results } = census;
  return results.every((result) => order[result.place] === result) ? census : new Census(postOrder([...order, ...results]));
}

export function courseFor(request: Request, hoists: boolean = true): Course | undefined {
  const { roots, census, sideResults, part } = request;
  const wanted = [...(part === 'whole' ? roots : []), ...sideResults, ...census.results];
  const timeline = new Timeline(withAllResults(census), wanted);
  const spans = spansOf(timeline, part);
  if (hoists && hoistInvariants(timeline, spans))
    return courseFor({ ...request, census: new Census(postOrder([...roots, ...sideResults])) }, false);
  return spans.length > 0 ? courseOf(timeline, spans, wanted) : undefined;
}

function evaluateRequest(request: Request, asked: readonly Node[]): boolean {
  const course = courseFor(request);
  if (!course || course.pieces.length === 0) return false;
  const { timeline, pieces } = course;
  noteLongGraph(timeline.nodes[0], timeline.nodes[timeline.nodes.length - 1]);
  const device = deviceFor(course, true);
  const plans = plansFor(course, device);
  const past = timeline.nodes.slice(0, pieces[pieces.length - 1].span.end);
  const writer =
    timeline.hasLargeUpdate &&
    !isCheapToCopy(timeline.arrays, past) &&
    plans.flatMap(({ steps }) => steps).find(({ base }) => base);
  const arrays = writer ? versionsIn(postOrder(past)) : [];
  const mostBytes = capacityOf(device) / 8;
  const run = (donations: readonly Donation[]): boolean =>
    new Relay(course, donations).run(plans, device, mostBytes) > 0;
  return whileHeld(request.sideResults, () => withLoans(arrays, asked, writer ? writer.device : undefined, run));
}

/** Gives whether anything ran. The `asked` nodes keep the values that they have. */
export function evaluateLong(request: Request, asked: readonly Node[]): boolean {
  try {
    return evaluateRequest(request, asked);
  } catch (error) {
    // An error of a side result belongs to whoever reads that. A device that has failed would only fail again.
    if (!(error instanceof LinfuseError) || error instanceof DeviceError || request.sideResults.length === 0)
      throw error;
    forgetSideResults();
    return evaluateLong({ ...request, ...growthOf(request.roots) }, asked);
  }
}
