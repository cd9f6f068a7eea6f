// A column of dates is a tensor of plain numbers. Plots and `saveCsv` know it by its node, until it is computed with.
import type { Node } from '../expr/node.ts';
import type { DateKind } from './input/dates.ts';

export const dateColumns = new WeakMap<Node, DateKind>();
