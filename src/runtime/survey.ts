// The rare things in a graph that call for more than a plain evaluation, found in one pass.
import type { Node } from '../expr/node.ts';
import { isLargeUpdate } from './updates/versions.ts';
import { isWide } from './wide-joins.ts';

export interface Survey {
  hasWideJoin: boolean;
  hasLargeUpdate: boolean;
  /** Whether a call has several. */
  hasResults: boolean;
  /** Whether an earlier evaluation computed any node in passing. */
  repeats: boolean;
}

export function emptySurvey(): Survey {
  return { hasWideJoin: false, hasLargeUpdate: false, hasResults: false, repeats: false };
}

export function addToSurvey(survey: Survey, node: Node): void {
  const { kind } = node;
  if (node.timesComputed > 0) survey.repeats = true;
  if (kind === 'call') survey.hasResults ||= node.results !== undefined;
  else if (kind === 'concat') survey.hasWideJoin ||= isWide(node);
  else if (kind === 'update' || kind === 'scatter') survey.hasLargeUpdate ||= isLargeUpdate(node);
}

export function surveyOf(order: readonly Node[]): Survey {
  const survey = emptySurvey();
  for (let place = 0; place < order.length; place++) addToSurvey(survey, order[place]);
  return survey;
}
