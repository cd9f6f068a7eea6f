// A finished plot. It holds its data only until it is drawn, which is at once unless a device has to be waited for.
import {
  type Inspection,
  type MimeBundle,
  type Output,
  type PageElement,
  elementOf,
  showInTslab,
} from '../core/display/hosts.ts';
import { escapeText, heading, outputBlock } from '../core/display/markup.ts';
import { numbersOf } from '../core/elements.ts';
import { DeviceError, LinfuseError, describeValue, messageOf } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { refuseSurplusInMethods } from '../core/surplus.ts';
import { type Node, release, retain } from '../expr/node.ts';
import { evaluate, fetchToHost, isReadable, read } from '../runtime/index.ts';
import type { Drawing } from './drawing/frame.ts';
import type { Reader, Values } from './series.ts';

/** How `toSvg` draws a figure. */
export interface SvgOptions {
  /** Fixed colours on a solid background. By default a figure takes those of its page, or as a file the viewer's. */
  theme?: 'auto' | 'light' | 'dark';
}

const themes = { light: ['#1f2328', '#ffffff'], dark: ['#e3e6ea', '#16181d'] };

/** What the functions of `plot` give. It shows itself in a notebook, and is a snapshot: later assignments leave it alone. */
export class Figure {
  static {
    refuseSurplusInMethods(this.prototype);
  }

  private readonly summary: string;
  private state: Drawing | { readonly nodes: readonly Node[]; readonly draw: (read: Reader) => Drawing };

  /** @internal */
  constructor(kind: string, title: string | undefined, nodes: readonly Node[], draw: (read: Reader) => Drawing) {
    if (typeof draw !== 'function')
      throw new LinfuseError('Figure: make one with plot.line and the like, not with new');
    this.summary = title ? `${kind}: ${title}` : kind;
    this.state = { nodes: [...new Set(nodes)].map(retain), draw };
    this.drawIfReadable();
  }

  /** Fetches the data and draws it. Only a device that reads asynchronously needs it. */
  async toHost(): Promise<this> {
    if ('nodes' in this.state) await fetchToHost(this.state.nodes);
    this.drawIfReadable();
    return this;
  }

  /** A whole SVG document, for a file or a page. */
  toSvg(options?: SvgOptions): string {
    const { theme = 'auto' } = checkOptions('toSvg', options, ['theme']);
    if (theme === 'auto') {
      // The rule holds only where the SVG is a document of its own.
      return this.svg('toSvg', '', '<style>svg:root{color-scheme:light dark;background:Canvas}</style>');
    }
    if (theme !== 'light' && theme !== 'dark') {
      throw new LinfuseError(`toSvg: theme is "auto", "light" or "dark", not ${describeValue(theme)}`);
    }
    const [color, background] = themes[theme];
    return this.svg('toSvg', ` color="${color}"`, `<rect width="100%" height="100%" fill="${background}"/>`);
  }

  /** The SVG inside an HTML block, which shrinks to fit a narrow page. */
  toHtml(): string {
    return outputBlock('figure', this.svg('toHtml', ' style="max-width:100%;height:auto"', ''));
  }

  /** `toHtml()` as an element, for Observable or any web page. It fills itself when the data arrives. */
  toElement(): PageElement {
    return elementOf(() => this.output());
  }

  /** The kind of plot and its title. */
  toString(): string {
    return `Figure (${this.summary})`;
  }

  /** @internal */
  [Symbol.for('Jupyter.display')](): Output {
    return this.output();
  }

  /** @internal */
  [Symbol.for('nodejs.util.inspect.custom')](...inspection: Inspection): string {
    return showInTslab(inspection, () => this.output()) ? '' : this.toString();
  }

  private drawIfReadable(): Drawing | undefined {
    if (!('nodes' in this.state)) return this.state;
    const { nodes, draw } = this.state;
    const filled = nodes.filter(({ size }) => size > 0);
    if (!evaluate(filled) || !filled.every(isReadable)) return undefined;
    const values = new Map<Node, Values>(filled.map((node) => [node, numbersOf(node.dtype, read(node))]));
    this.state = draw((node) => values.get(node) ?? []);
    nodes.forEach(release);
    return this.state;
  }

  private svg(operation: string, attributes: string, backdrop: string): string {
    const drawing = this.drawIfReadable();
    if (!drawing) {
      throw new DeviceError(
        `${operation}: the data is on a device that reads asynchronously: await figure.toHost() first`,
      );
    }
    const { width, height, content } = drawing;
    return (
      `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}" ` +
      `role="img" aria-label="${escapeText(this.summary)}" font-family="system-ui,sans-serif" font-size="12" ` +
      `fill="currentColor"${attributes}>${backdrop}${content}</svg>`
    );
  }

  private output(): Output {
    const text = this.toString();
    const bundle = (): MimeBundle => ({
      'text/plain': text,
      'text/html': this.toHtml(),
      'image/svg+xml': this.toSvg(),
    });
    if (!('nodes' in this.state)) return bundle();
    return this.toHost().then(bundle, (thrown: unknown) => ({
      'text/plain': `${text}: ${messageOf(thrown)}`,
      'text/html': outputBlock('figure', heading(this.summary, messageOf(thrown))),
    }));
  }
}
