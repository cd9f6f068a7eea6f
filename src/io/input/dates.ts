// Dates of ISO 8601 to milliseconds since 1970, and back.
import { DTypeError } from '../../core/errors.ts';

/** How dates are written: as days, with a time of day, or with a time and its offset from UTC. */
export type DateKind = 'date' | 'datetime' | 'instant';

/** Each says more than those before it. */
export const dateKinds: readonly DateKind[] = ['date', 'datetime', 'instant'];

/** How NumPy and pandas write a missing date. */
export const notATime = 'NaT';

export const millisecondsPerDay = 86_400_000;
const pattern =
  /^(\d{4}|[+-]\d{6})-(\d\d)-(\d\d)(?:[T ](\d\d):([0-5]\d)(?::([0-5]\d|60)(?:[.,](\d+))?)? ?(Z|UTC|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?)?)?$/i;

/** Whether the text is spelled as a date, though the calendar may have no such day. */
export function isDate(text: string): boolean {
  return pattern.test(text);
}

/** A time with no offset is taken as UTC, so that a file gives the same numbers in every time zone. */
export function parseDate(text: string): { readonly time: number; readonly kind: DateKind } | undefined {
  const parts = pattern.exec(text);
  if (!parts) return undefined;
  const [
    ,
    year,
    month,
    day,
    hours,
    minutes = 0,
    seconds = 0,
    fraction = '',
    zone,
    sign,
    zoneHours = 0,
    zoneMinutes = 0,
  ] = parts;
  const date = new Date(0);
  const midnight = date.setUTCFullYear(Number(year), Number(month) - 1, Number(day));
  const clock = ((Number(hours ?? 0) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  if (date.getUTCMonth() !== Number(month) - 1 || clock > millisecondsPerDay) return undefined;
  const offset = (sign === '-' ? -1 : 1) * (Number(zoneHours) * 60 + Number(zoneMinutes)) * 60_000;
  const whole = midnight + clock - offset + Number(fraction.slice(0, 3).padEnd(3, '0'));
  const time = fraction.length > 3 ? whole + Number(`0.${fraction.slice(3)}`) : whole;
  return { time, kind: zone ? 'instant' : hours ? 'datetime' : 'date' };
}

/** Whether JavaScript has a date for so many milliseconds. */
export function isTime(value: number): boolean {
  return Math.abs(value) <= 1e8 * millisecondsPerDay;
}

/** The times that are not missing, once all are known to be dates. `place` is what an error calls their column. */
export function checkTimes(place: string, times: Float64Array): Float64Array {
  const present = times.filter((time) => !Number.isNaN(time));
  const misfit = present.find((time) => !isTime(time));
  if (misfit === undefined) return present;
  throw new DTypeError(`${place} holds dates, and ${misfit} is none: save { ...table, dates: {} } for plain numbers`);
}

/** Writes each of these times in UTC, with the fewest digits that give all of them back, up to nanoseconds. */
export function dateFormat(place: string, times: Float64Array, kind: DateKind): (time: number) => string {
  const fractionOf = (time: number, digits: number): string => (time - Math.floor(time)).toFixed(digits - 3).slice(2);
  const holds = (digits: number, time: number): boolean =>
    digits === 0 ? time % 1000 === 0 : Math.floor(time) + Number(`0.${fractionOf(time, digits)}`) === time;
  const present = checkTimes(place, times);
  const inDays = kind === 'date' && present.every((time) => time % millisecondsPerDay === 0);
  const digits = [0, 3, 6].find((count) => present.every((time) => holds(count, time))) ?? 9;
  return (time) => {
    if (Number.isNaN(time)) return notATime;
    // Close to 1970 a fraction can round up to the next millisecond.
    const rounded = digits === 9 && time - Math.floor(time) >= 1 - 5e-7 ? Math.ceil(time) : time;
    const text = new Date(Math.floor(rounded)).toISOString();
    if (inDays) return text.slice(0, text.indexOf('T'));
    const seconds = digits === 0 ? text.slice(0, -5) : text.slice(0, -1) + fractionOf(rounded, digits);
    return kind === 'instant' ? `${seconds}Z` : seconds;
  };
}
