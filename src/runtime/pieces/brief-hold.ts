// A list that holds nodes strongly keeps their arrays alive, and a program may never come back for them.
import { bytesEverStored } from '../memory/stored.ts';

const longestMilliseconds = 1000;
const mostBytes = 2 ** 28;

/** Limits such a hold in time, and in the bytes that are made meanwhile. */
export class BriefHold {
  private readonly letGo: () => void;
  private bytesBefore = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  /** `letGo` is called when the time is up. */
  constructor(letGo: () => void) {
    this.letGo = letGo;
  }

  begin(): void {
    this.bytesBefore = bytesEverStored();
    if (this.timer) return;
    this.timer = setTimeout(() => ((this.timer = undefined), this.letGo()), longestMilliseconds);
    this.timer.unref?.();
  }

  isOver(): boolean {
    return bytesEverStored() - this.bytesBefore > mostBytes;
  }
}
