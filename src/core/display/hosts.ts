// How a value reaches each kind of notebook. All of them start from the MIME bundle that Deno's kernel asks for.
import { LinfuseError } from '../errors.ts';

/** One output in several media types. */
export interface MimeBundle {
  readonly 'text/plain': string;
  readonly 'text/html': string;
  readonly 'image/svg+xml'?: string;
}

/** A promise only where a device has to be waited for. It never fails: the reason is shown in place of the value. */
export type Output = MimeBundle | Promise<MimeBundle>;

/** `HTMLElement`, named so that a program without the DOM's types still compiles. */
export type PageElement = typeof globalThis extends { HTMLElement: { prototype: infer Element } } ? Element : never;

/** The arguments of Node's inspect hook. */
export type Inspection = [depth?: number | null, options?: { depth?: number | null }];

interface Tslab {
  newDisplay(): { html(markup: string): void };
}

const waiting = '<div style="opacity:.72">Waiting for the device…</div>';

function deliver(output: Output, write: (html: string) => void): void {
  if (!(output instanceof Promise)) return write(output['text/html']);
  write(waiting);
  void output.then((bundle) => write(bundle['text/html']));
}

/** Observable shows a DOM element, and has no hook for other values. */
export function elementOf(output: () => Output): PageElement {
  if (typeof document === 'undefined') {
    throw new LinfuseError('toElement: there is no document here, as there is in a web page: use toHtml()');
  }
  const element = document.createElement('div');
  deliver(output(), (html) => (element.innerHTML = html));
  return element;
}

/** tslab prints a cell's value with `console.log`, so only the caller tells it from the user's own logging. */
function isLoggedByTslab(): boolean {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 20;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = limit;
  return /console\.log .*\n.*tslab[\\/]dist[\\/]executor\.js/.test(stack);
}

/** For an inspect hook. If the value is that of a tslab cell, this shows it and gives true, and no text is wanted. */
export function showInTslab([depth, options]: Inspection, output: () => Output): boolean {
  const kernel = (globalThis as { __tslab__?: { require(name: 'tslab'): Tslab } }).__tslab__;
  if (!kernel || depth !== options?.depth || !isLoggedByTslab()) return false;
  const display = kernel.require('tslab').newDisplay();
  deliver(output(), (html) => display.html(html));
  return true;
}
