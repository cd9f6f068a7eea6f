// The memory of this process, as the system counts it.
import { readFileSync, writeFileSync } from 'node:fs';

const bytesOf = (field) => 1024 * new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync('/proc/self/status', 'utf8'))[1];
const forgetPeak = () => writeFileSync('/proc/self/clear_refs', '5');

/** `peak()` is the most that has been held beyond what is held now. Only Linux can forget an earlier peak. */
export function watchResident() {
  try {
    forgetPeak();
    const start = bytesOf('VmRSS');
    return { peak: () => Math.max(0, bytesOf('VmHWM') - start), forgetPeak };
  } catch {
    const start = process.memoryUsage.rss();
    return { peak: () => Math.max(0, process.memoryUsage.rss() - start), atLeast: true };
  }
}
