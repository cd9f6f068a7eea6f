// The Python literals of a .npy header: dictionaries, lists, tuples, strings, whole numbers and booleans.

/** Python 2 wrote a u before a string, and an L after a long integer. */
const token = /u?(['"])((?:(?!\1)[^\\]|\\.)*)\1?|(\d+)L?|True|False|[()]|,(?=\s*[)\]}])/gs;
const inJson: Readonly<Record<string, string>> = { True: 'true', False: 'false', '(': '[', ')': ']', ',': '' };
const escapes: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

function unescaped(text: string): string {
  return text.replace(/\\(x\w{2}|u\w{4}|U\w{8}|.)/gs, (_, code: string) =>
    code.length > 1 ? String.fromCodePoint(Number(`0x${code.slice(1)}`)) : (escapes[code] ?? code),
  );
}

/** Its value, with arrays for tuples, or undefined where the text is no such literal. */
export function parseLiteral(text: string): unknown {
  try {
    return JSON.parse(
      text.replace(token, (word, quote?: string, content = '', digits?: string) =>
        quote ? JSON.stringify(unescaped(content)) : (digits ?? inJson[word]),
      ),
    );
  } catch {
    return undefined;
  }
}

/** A string, or a tuple of strings and numbers. */
export function formatLiteral(value: string | number | readonly (string | number)[]): string {
  if (typeof value === 'number') return String(value);
  if (typeof value !== 'string') return `(${value.map(formatLiteral).join(', ')}${value.length === 1 ? ',' : ''})`;
  const inHex = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `'${value.replace(/['\\]/g, '\\$&').replace(/[\p{Cc}\p{Surrogate}]/gu, inHex)}'`;
}
