// Ticks on round dates and times, in UTC.
import { utcTicks } from 'd3-time';
import type { Extent, Ticks } from './scale.ts';

/** What is cut from the end of each label where all have it: milliseconds, seconds, the time, the day and the month. */
const roundEnds = ['.000', ':00', ' 00:00', '-01', '-01'];

export function dateTicks([low, high]: Extent, count: number): Ticks {
  const dates = utcTicks(new Date(Math.ceil(low)), new Date(Math.floor(high)), count);
  let labels = dates.map((date) => date.toISOString().replace('T', ' ').slice(0, -1));
  for (const end of roundEnds) {
    if (!labels.every((label) => label.endsWith(end))) break;
    labels = labels.map((label) => label.slice(0, -end.length));
  }
  // Times of one day have their date under the axis. Over several days, midnight shows the date.
  const days = new Set(labels.map((label) => label.split(' ')[0]));
  const offset = days.size === 1 && labels[0].includes(' ') ? [...days][0] : undefined;
  const shorten = (label: string): string => {
    const [day, time] = label.split(' ');
    return time === undefined || (!offset && /^[0:.]+$/.test(time)) ? day : time;
  };
  return { marks: dates.map((date, i) => ({ value: date.getTime(), label: shorten(labels[i]) })), offset };
}
