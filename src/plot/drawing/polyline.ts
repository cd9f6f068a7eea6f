// A series as a line whose size does not grow with the data.
import type { Area } from './frame.ts';
import type { Raster } from './raster.ts';
import { hasPlace } from './scale.ts';
import { pixels } from './text.ts';

export interface Points {
  readonly x: ArrayLike<number>;
  readonly y: ArrayLike<number>;
}

interface Pen {
  moveTo(x: number, y: number): void;
  lineTo(x: number, y: number): void;
}

/** Far enough outside any figure, and small enough that differences stay exact to a pixel. */
const bounded = (place: number): number => Math.min(Math.max(place, -1e12), 1e12);

/** Draws the parts of the line that are inside the area, by Liang and Barsky's clipping. A point with no place is a gap. */
function trace({ x, y }: Points, area: Area, pen: Pen): void {
  let [fromX, fromY, penIsThere] = [NaN, NaN, false];
  for (let i = 0; i < y.length; i++) {
    const toX = hasPlace(area.x(x[i]), false) ? bounded(area.x(x[i])) : NaN;
    const toY = hasPlace(area.y(y[i]), false) ? bounded(area.y(y[i])) : NaN;
    const inside = toX >= 0 && toX <= area.width && toY >= 0 && toY <= area.height;
    if (inside && penIsThere) pen.lineTo(toX, toY);
    else if (Number.isNaN(fromX + fromY + toX + toY)) {
      if (inside) pen.moveTo(toX, toY);
    } else {
      const [dx, dy] = [toX - fromX, toY - fromY];
      const [enterX, leaveX] = crossings(fromX, dx, area.width);
      const [enterY, leaveY] = crossings(fromY, dy, area.height);
      const [enter, leave] = [Math.max(0, enterX, enterY), Math.min(1, leaveX, leaveY)];
      if (enter <= leave || inside) {
        if (!penIsThere) pen.moveTo(fromX + enter * dx, fromY + enter * dy);
        pen.lineTo(fromX + leave * dx, fromY + leave * dy);
      }
    }
    fromX = toX;
    fromY = toY;
    penIsThere = inside;
  }
}

/** The times between which `start + time * step` lies from 0 to `end`. */
function crossings(start: number, step: number, end: number): [number, number] {
  if (step === 0) return start >= 0 && start <= end ? [0, 1] : [1, 0];
  return step > 0 ? [-start / step, (end - start) / step] : [(end - start) / step, -start / step];
}

export interface Polyline {
  /** SVG path data for the line, and for the points that have a gap on both sides. */
  readonly path: string;
  readonly dots: string;
  readonly vertices: number;
}

/**
 * Of the successive points in one column of pixels, the first, lowest, highest and last draw the same picture as all (the
 * M4 rule). Gives undefined if that still leaves over `most` vertices, as a line that doubles back may.
 */
export function polylineOf(points: Points, area: Area, most: number): Polyline | undefined {
  let [path, dots, vertices] = ['', '', 0];
  let piece: string[] = [];
  let column = NaN;
  let kept: { x: number; y: number; order: number }[] = [];
  const endColumn = (): void => {
    for (const { x, y } of new Set(kept.sort((a, b) => a.order - b.order))) {
      const vertex = `${pixels(x)} ${pixels(y)}`;
      if (vertex !== piece.at(-1) && ++vertices <= most) piece.push(vertex);
    }
    kept = [];
  };
  const endPiece = (): void => {
    endColumn();
    if (piece.length === 1) dots += `M${piece[0]}h0`;
    else if (piece.length > 1) path += `M${piece.join('L')}`;
    piece = [];
  };
  let order = 0;
  const lineTo = (x: number, y: number): void => {
    if (vertices > most) return;
    const point = { x, y, order: order++ };
    if (Math.floor(x) !== column) endColumn();
    column = Math.floor(x);
    if (kept.length === 0) kept = [point, point, point, point];
    if (y < kept[1].y) kept[1] = point;
    if (y > kept[2].y) kept[2] = point;
    kept[3] = point;
  };
  const moveTo = (x: number, y: number): void => {
    endPiece();
    lineTo(x, y);
  };
  trace(points, area, { moveTo, lineTo });
  endPiece();
  return vertices > most ? undefined : { path, dots, vertices };
}

/** Sets each cell that the line passes. */
export function paintLine(points: Points, area: Area, { width, height, cells }: Raster, color: number): void {
  let [atX, atY] = [0, 0];
  const moveTo = (x: number, y: number): void => {
    atX = Math.min(Math.max(x, 0), width - 0.5);
    atY = Math.min(Math.max(y, 0), height - 0.5);
    cells[(atY | 0) * width + (atX | 0)] = color;
  };
  const lineTo = (x: number, y: number): void => {
    const [fromX, fromY] = [atX, atY];
    moveTo(x, y);
    const steps = Math.ceil(Math.max(Math.abs(atX - fromX), Math.abs(atY - fromY)));
    const [dx, dy] = [(atX - fromX) / steps, (atY - fromY) / steps];
    for (let step = 1; step < steps; step++)
      cells[((fromY + step * dy) | 0) * width + ((fromX + step * dx) | 0)] = color;
  };
  trace(points, area, { moveTo, lineTo });
}
