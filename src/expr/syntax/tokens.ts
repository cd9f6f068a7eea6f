import { ParseError, describeValue } from '../../core/errors.ts';
import { caretAt } from './messages.ts';

export interface Token {
  readonly kind: 'number' | 'name' | 'text' | 'symbol' | 'end';
  /** In its plain spelling. */
  readonly text: string;
  readonly at: number;
}

/** What people type, and what editors and papers put, in place of the plain spelling. */
// prettier-ignore
const spellings: ReadonlyMap<string, string> = new Map([
  ['**', '^'], ['−', '-'], ['–', '-'], ['×', '*'], ['·', '*'], ['⋅', '*'], ['∗', '*'], ['÷', '/'], ['≤', '<='], ['≥', '>='],
  ['≠', '!='], ['===', '=='], ['!==', '!='], ['’', "'"], ['′', "'"], ['π', 'pi'],
]);

const kinds = ['number', 'name', 'text', 'symbol'] as const;

/** One group for each kind. `${1}` is how the `math` tag names its first value. */
function tokenPattern(withValues: boolean): RegExp {
  const number = String.raw`(?:\d+\.?\d*|\.\d+)(?:[eE][-+−]?\d+)?`;
  const name = String.raw`[\p{L}_][\p{L}\p{M}\p{Nd}_₀-₉]*${withValues ? String.raw`|\$\{\d+\}` : ''}`;
  const symbol = String.raw`\*\*|[=!]==?|[<>]=|&&|\|\||[-+*/%^@'<>?:!=,()\[\]−–×·⋅∗÷≤≥≠’′²³]`;
  return new RegExp(String.raw`\s*(?:(${number})|(${name})|("[^"\n]*")|(${symbol}))?`, 'uy');
}

export function syntaxError(operation: string, text: string, at: number, cause: string): ParseError {
  return new ParseError(`${operation}: ${cause}${caretAt(text, at)}`);
}

/** The last token is the end. */
export function tokenize(operation: string, text: string, withValues: boolean): Token[] {
  const pattern = tokenPattern(withValues);
  const tokens: Token[] = [];
  for (;;) {
    const match = pattern.exec(text) as RegExpExecArray;
    const group = kinds.findIndex((_, i) => match[i + 1] !== undefined);
    if (group < 0) break;
    const [kind, given] = [kinds[group], match[group + 1]];
    const at = pattern.lastIndex - given.length;
    if (given === '²' || given === '³') {
      tokens.push({ kind, text: '^', at }, { kind: 'number', text: given.normalize('NFKC'), at });
    } else {
      tokens.push({ kind, text: kind === 'number' ? given.replace('−', '-') : (spellings.get(given) ?? given), at });
    }
  }
  const at = pattern.lastIndex;
  if (at === text.length) return [...tokens, { kind: 'end', text: '', at }];
  const [character] = text.slice(at, at + 2);
  const cause = character === '"' ? 'this text has no closing "' : `${describeValue(character)} has no meaning here`;
  throw syntaxError(operation, text, at, cause);
}
