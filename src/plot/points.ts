// The axes of a line or a scatter plot.
import { type Frame, omissionNote } from './drawing/frame.ts';
import type { Points } from './drawing/polyline.ts';
import { type Extent, axisScale, hasPlace } from './drawing/scale.ts';
import type { AxesOptions } from './options.ts';

const margin = 0.04;

const within = (value: number, range: Extent | undefined): boolean =>
  !range || (value >= range[0] && value <= range[1]);

/** An axis with no range holds the points that are inside the other's. A line needs no margin at its ends. */
export function frameOfPoints(series: readonly Points[], options: AxesOptions, isLine: boolean): Frame {
  const { logX, logY, dateX, dateY, xRange, yRange } = options;
  let [left, right, bottom, top] = [Infinity, -Infinity, Infinity, -Infinity];
  let [placed, omitted, wholeX] = [0, 0, true];
  for (const { x, y } of series) {
    for (let i = 0; i < y.length; i++) {
      const isPlaced = hasPlace(x[i], logX) && hasPlace(y[i], logY);
      if (isPlaced) placed++;
      else omitted++;
      // A gap at the end of a line is part of it.
      if (isLine ? hasPlace(x[i], logX) : isPlaced && within(y[i], yRange)) {
        left = Math.min(left, x[i]);
        right = Math.max(right, x[i]);
        wholeX &&= Number.isInteger(x[i]);
      }
      if (isPlaced && within(x[i], xRange)) {
        bottom = Math.min(bottom, y[i]);
        top = Math.max(top, y[i]);
      }
    }
  }
  const whole = wholeX && !xRange && left < right;
  return {
    x: axisScale(xRange, left <= right ? [left, right] : undefined, {
      log: logX,
      margin: isLine ? 0 : margin,
      whole,
      dates: dateX,
    }),
    y: axisScale(yRange, bottom <= top ? [bottom, top] : undefined, { log: logY, margin, dates: dateY }),
    empty: placed === 0,
    note: omissionNote(omitted, 'point', logX || logY),
  };
}
