// Where each claim about memory and growth draws its line.
const mebibyte = 2 ** 20;

/** Beyond the algorithm's order. Time gets more, since the larger size leaves the caches. */
export const mostGrowth = { seconds: 2, bytes: 1.25 };

/** A GPU's buffers are rounded up by at most a sixteenth, and a reduction stores its partial results. */
export const allowedBytes = (resultBytes, inputBytes) => (resultBytes * 17) / 16 + inputBytes / 100 + 4096;

/** `early` and `late` are of a loop's two halves: the most that devices held, and the JS heap at the end. */
export const isFlat = (early, late) =>
  late.deviceBytes <= 1.25 * early.deviceBytes + mebibyte && late.heapBytes <= early.heapBytes + 2 * mebibyte;

/** The steps in which a loop may compile. They cover the first few flushes of one that reads nothing. */
export const firstSteps = 500;
