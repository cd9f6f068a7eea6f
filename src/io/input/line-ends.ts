// Every text format here ends a line with either of these bytes, or with both.
export const lineFeed = 0x0a;
export const carriageReturn = 0x0d;

export const endsLine = (byte: number): boolean => byte === lineFeed || byte === carriageReturn;
