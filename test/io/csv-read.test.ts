import { gzipSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import type { CsvOptions } from '../../src/io/csv/options.ts';
import { decodeCsv } from '../../src/io/csv/read.ts';
import { refuses } from './support.ts';

const test = suite('io: reading CSV');

type Input = string | Uint8Array;

function rowsOf(input: Input, options?: CsvOptions): number[][] {
  const { shape, data } = decodeCsv('t.csv', input, options).data;
  return Array.from({ length: shape[0] }, (_, row) => [...data.subarray(row * shape[1], (row + 1) * shape[1])]);
}

const namesOf = (input: Input, options?: CsvOptions): readonly string[] => decodeCsv('t.csv', input, options).columns;

function refusesText(input: Input, options: CsvOptions, ...parts: string[]): void {
  refuses(() => decodeCsv('t.csv', input, options), 'ParseError', 't.csv', ...parts);
}

const clean = 'größe,b,c\n1.5,-2,1234.5\n0.25,7,12000\n';
const expected = [
  [1.5, -2, 1234.5],
  [0.25, 7, 12000],
];
const variants: Record<string, Input> = {
  clean,
  semicolons: clean.replaceAll(',', ';'),
  tabs: clean.replaceAll(',', '\t'),
  bars: clean.replaceAll(',', ' | '),
  'runs of spaces': '  größe   b\tc \n  1.5    -2  1234.5\n0.25 7 12000  \n',
  'spaces after commas': clean.replaceAll(',', ', '),
  'tabs after commas': clean.replaceAll(',', ',\t'),
  'a sep= line': `sep=:\r\n${clean.replaceAll(',', ':')}`,
  'decimal commas': 'größe;b;c\n1,5;-2;1234,5\n0,25;7;12000\n',
  'decimal commas between spaces': 'größe b c\n1,5 -2 1234,5\n0,25 7 12000\n',
  'decimal commas in quotes': 'größe,b,c\n"1,5",-2,"1234,5"\n"0,25",7,12000\n',
  'thousands commas': 'größe,b,c\n1.5,-2,"1,234.5"\n0.25,7,"12,000"\n',
  'thousands points': 'größe;b;c\n1,5;-2;1.234,5\n0,25;7;12.000\n',
  'thousands spaces': 'größe;b;c\n1,5;-2;1\u00a0234,5\n0,25;7;12 000\n',
  'thousands apostrophes': "größe;b;c\n1.5;-2;1'234.5\n0.25;7;12’000\n",
  'a byte-order mark': Buffer.from(`\ufeff${clean}`),
  'a byte-order mark in a string': `\ufeff${clean}`,
  'UTF-16 LE': Buffer.from(`\ufeff${clean}`, 'utf16le'),
  'UTF-16 BE': Buffer.from(`\ufeff${clean}`, 'utf16le').swap16(),
  'UTF-16 without a mark': Buffer.from(clean, 'utf16le'),
  'Windows-1252': Buffer.from(clean, 'latin1'),
  CRLF: clean.replaceAll('\n', '\r\n'),
  CR: clean.replaceAll('\n', '\r'),
  'no last line end': clean.trimEnd(),
  'Ctrl-Z': `${clean}\x1a`,
  'a code fence': `\`\`\`csv\n${clean}\`\`\`\n`,
  'quotes on all': clean.replace(/[^,\n]+/g, '"$&"'),
  'blank rows': `\n${clean.replaceAll('\n', '\n \n\n')}`,
  'rows of delimiters at the top and the end': `,,\n${clean.replace('\n', '\n,,\n')},,\n"","",""\n`,
  "R's row names": '"größe" "b" "c"\n"1" 1.5 -2 1234.5\n"2" 0.25 7 12000\n',
  "R's row names of text, between semicolons": '"größe";"b";"c"\n"Mazda RX4";1,5;-2;1234,5\n"Fiat";0,25;7;12000\n',
  'trailing delimiters': clean.replaceAll('\n', ',,\n'),
  'trailing delimiters under the names': clean.replace(/\d\n/g, (end) => `${end[0]},\n`),
  'a title': `Report for 2024; part one\n\n${clean}`,
  'a padded title': `Report,,\n,,\nRows,2,\n${clean}`,
  'a title as wide as the table': `Report, May, draft\n\n${clean}`,
  'details of an export': `Station: 12\nYear: 2024\nRows: 2\nVersion: 3\nHeight: 80\n${clean}`,
  comments: '# by "me, 2024\ngröße,b,c\n# 9,9,9\n1.5,-2,1234.5 # checked, twice\n#9,9,9\n0.25,7,12000\n',
  'names in a comment': `# ${clean}`,
  'typographic signs and digits': 'größe,b,c\n１．５,−2,+1.2345E3\n.25,\u00a07.,1.2D+04\n',
};

for (const [name, input] of Object.entries(variants)) {
  test(`a table with ${name} gives the clean one's result`, () => {
    assert.equal(rowsOf(input), expected);
    assert.equal(namesOf(input), ['größe', 'b', 'c']);
  });
}

test('without names, columns are called by their positions', () => {
  for (const text of [
    '1.5,2\n3,4.5',
    '1,5;2\n3;4,5',
    '1,5 2\n3 4,5',
    '1.5, 2\n3, 4.5',
    'A short title\n1.5\t2\n3\t4.5',
    'Title,\n1.5,2,\n3,4.5,',
  ]) {
    assert.equal(
      rowsOf(text),
      [
        [1.5, 2],
        [3, 4.5],
      ],
      text,
    );
    assert.equal(namesOf(text), ['0', '1']);
  }
  assert.equal(rowsOf('2,3,kinds\n1,2,3,4\n5,6,7,8'), [
    [1, 2, 3, 4],
    [5, 6, 7, 8],
  ]);
});

test('one column, one row and no rows keep two axes', () => {
  assert.equal(rowsOf('Sepal length\n1.5\n\n""\n2'), [[1.5], [NaN], [2]]);
  assert.equal(namesOf('My first report\n\nSepal length\n1.5\n2'), ['Sepal length']);
  assert.equal(rowsOf('1 2 3'), [[1, 2, 3]]);
  assert.equal(decodeCsv('t', 'a,b,c\n').data.shape, [0, 3]);
});

test('missing cells are NaN, and infinities are read', () => {
  assert.equal(rowsOf('#N/A,,NA,1\nnan,n/a,NULL,?\ninf,-Infinity,+INF,−∞'), [
    [NaN, NaN, NaN, 1],
    [NaN, NaN, NaN, NaN],
    [Infinity, -Infinity, Infinity, -Infinity],
  ]);
  assert.equal(rowsOf('1,-999.0\n-,NA', { missing: [-999, '-'] }), [
    [1, NaN],
    [NaN, NaN],
  ]);
  assert.equal(rowsOf('a,b,c\n1,2,\n3,,'), [
    [1, 2, NaN],
    [3, NaN, NaN],
  ]);
  assert.equal(rowsOf('1,,\n3,4,5'), [
    [1, NaN, NaN],
    [3, 4, 5],
  ]);
});

test('a last column that is filled only far down is kept', () => {
  const rows = rowsOf(`${'1,2,\n'.repeat(500)}3,4,5\n`);
  assert.equal(
    [rows[0], rows[500]],
    [
      [1, 2, NaN],
      [3, 4, 5],
    ],
  );
});

test('a long file whose rows get shorter is read whole', () => {
  const values = Array.from({ length: 5000 }, (_, i) => [i < 300 ? i / 7 : i % 10, i]);
  assert.equal(rowsOf(values.join('\n')), values);
});

test('quotes hold delimiters, line ends and quotes, and lines are still counted', () => {
  const text = '"a,""b""","two\nlines"\n1,2\n';
  assert.equal(namesOf(text), ['a,"b"', 'two\nlines']);
  refusesText(`${text}3,4\r\n5,x`, {}, 'line 5, column "two\\nlines"');
  refusesText('a,b\n1,"x\n2,y', { categorical: 'auto' }, 'line 2', 'quote');
});

test('names are made distinct, and # may be one', () => {
  assert.equal(namesOf(',a,a,a.1,0\n1,2,3,4,5', { header: true }), ['0.1', 'a', 'a.2', 'a.1', '0']);
  assert.equal(namesOf('#,size\n1,2'), ['#', 'size']);
  assert.equal(namesOf('item #,# of rooms\n1,2'), ['item #', '# of rooms']);
});

test('encodings are told or named', () => {
  assert.equal(namesOf(Buffer.from('\x80 \x96 x,b\n1,2', 'latin1')), ['€ – x', 'b']);
  assert.equal(namesOf(Buffer.from('\xc3\xa9\x80,b\n1,2', 'latin1'), { encoding: 'windows-1252' }), ['Ã©€', 'b']);
  // The second byte of this character is the code of "|".
  assert.equal(namesOf(Buffer.from('\x83\x7c|b\n1|2', 'latin1'), { encoding: 'shift_jis' }), ['ポ', 'b']);
  refusesText(Buffer.from('\ufeff1,2', 'utf16le').subarray(0, 7), {}, 'cut short');
  refusesText(gzipSync('1,2'), {}, 'gzip');
  refusesText(Buffer.from('\xff\xfe\0\0a\0\0\0', 'latin1'), {}, 'UTF-32');
});

test('a file has one encoding, which its last byte may show', () => {
  const text = `n,kind\n${'1,tea\n'.repeat(2000)}2,café`;
  assert.equal(decodeCsv('t', Buffer.from(text, 'latin1'), { categorical: true }).categories.get('kind'), [
    'café',
    'tea',
  ]);
  refusesText(Buffer.from(text, 'latin1'), { encoding: 'utf-8', columns: ['n'] }, 'not valid utf-8', '{ encoding }');
  // Alone, the first name would be valid UTF-8.
  assert.equal(namesOf(Buffer.from('Maß²,año\n1,2', 'latin1')), ['Maß²', 'año']);
  assert.equal(rowsOf(Buffer.from('1,2\n3,4\0')).flat(), [1, 2, 3, 4]);
  const names = ['Температуравоздуха', 'Давление'];
  const wide = Buffer.from(`${names.join('\t')}\n1\t2\n`, 'utf16le');
  for (const bytes of [wide, Buffer.from(wide).swap16()]) assert.equal(namesOf(bytes), names);
});

test('a byte-order mark outweighs the encoding that is named', () => {
  for (const encoding of ['utf8', 'utf16le'] as const) {
    assert.equal(namesOf(Buffer.from('\ufeffgröße\n1', encoding), { encoding: 'shift_jis' }), ['größe']);
  }
});

test('a mark that may be decimal is settled by any other cell, or refused', () => {
  assert.equal(rowsOf('1.234;1\n2;0,5'), [
    [1234, 1],
    [2, 0.5],
  ]);
  assert.equal(rowsOf('1,234\t0.5\n2\t1.5', { columns: [0] }), [[1234], [2]]);
  assert.equal(rowsOf('1.234\t0,5\n2\t1,5', { columns: [0] }), [[1234], [2]]);
  assert.equal(rowsOf('1.234,5.678'), [[1.234, 5.678]]);
  assert.equal(rowsOf('"12,34,567",1'), [[1234567, 1]]);
  for (const text of ['a;b\n1;1.234', 'a\tb\n1\t1,234', 'a,b\n1,"1,234"']) {
    refusesText(text, {}, 'line 2, column "b"', '{ decimal:');
  }
  assert.equal(rowsOf('1;1,234', { decimal: ',' }), [[1, 1.234]]);
  assert.equal(rowsOf('1;1,234', { decimal: '.' }), [[1, 1234]]);
  refusesText('1.5;2\n2,5;3', {}, 'line 2, column 1', 'line 1');
  refusesText(`${'1.234\t1\n'.repeat(2000)}2,5\t1`, {}, 'line 2001', 'decimal');
});

test('one column with decimal commas is never taken for two where anything hints at it', () => {
  for (const text of ['price\n1,5\n2,25', '1,05\n2,25', '1,5\n2\n3,25', '2\n1,5\n3,25', '1,5\n2\n3\n4']) {
    refusesText(text, {}, "{ decimal: ',' }");
  }
  assert.equal(rowsOf('price\n1,5\n2\n3,25', { decimal: ',' }), [[1.5], [2], [3.25]]);
  assert.equal(rowsOf('price\n1,5\n2,25', { delimiter: ',' }), [
    [1, 5],
    [2, 25],
  ]);
  assert.equal(rowsOf('1,5\n2,25'), [
    [1, 5],
    [2, 25],
  ]);
  refusesText('1 234,5\n2 345,5', {}, 'delimiter');
  refusesText('a,b\n1,5,2,5\n3,5,4,5', {}, 'line 1', '2 names stand over 4');
});

test('a first row that may be names or data is refused until header says', () => {
  for (const text of ['id,2019,2020\n1,5,6', 'land,2019,2020\nx,5,6', ',0,1\n0,5,6', 'a,b\nc,d', '5x,1\n6,2']) {
    refusesText(text, { categorical: 'auto' }, 'line 1', '{ header: true }');
  }
  assert.equal(namesOf('id,2019\n1,5', { header: true }), ['id', '2019']);
  assert.equal(namesOf('"2019","2020"\n1,5'), ['2019', '2020']);
  assert.equal(rowsOf('0,1,2\n3,4,5'), [
    [0, 1, 2],
    [3, 4, 5],
  ]);
  assert.equal(rowsOf('a,b\nc,d', { categorical: ['a', 'b'] }), [[0, 0]]);
  refusesText('a,b\n1,2', { header: false }, 'line 1, column 1');
});

test('no row that could be data is dropped', () => {
  refusesText('1,2\n3,4,5\n6,7,8', {}, 'line 1, column 3', 'skipRows: 1');
  refusesText('a,b,c\n1,2,3\n4,5', {}, 'line 3', 'has 2 cells where the table has 3');
  refusesText('1,2\n3,4\n5,6,7', {}, 'line 3', 'has 3 cells');
  refusesText('1;2\n3', {}, 'line 1');
  refusesText('5x,2,,\n1,2,3,4\n5,6,7,8', {}, 'line 1');
  refusesText('1,2,x\n1,2,3,y\n4,5,6,z', { categorical: true }, 'line 1');
  refusesText('Doe, Jo,1,2\nAl,3,4\nBo,5,6', { categorical: true }, 'line 1');
  refusesText('1,2\n3,4\na,b\n5,6', {}, 'line 3');
  refusesText('1,2\n#DIV/0!,4\n5,6', {}, 'line 2', '#DIV/0!');
  refusesText('5%\n1\n2', {}, 'line 1');
  refusesText('a b\n1 5 6\n2 7 8', {}, '2 names stand over 3', '{ rowNames: true }');
  refusesText('colour,n\nred,1\n#00ff00,2', { categorical: 'auto' }, 'line 3', '{ comment: false }');
  refusesText('', {}, 'no rows');
});

test('skipRows, ignoreLines and comment leave lines out', () => {
  const text = 'a,b\ncm,kg\n1,2\n3,4\nTotal,6';
  refusesText(text, {}, 'line 2', 'ignoreLines: [2]');
  assert.equal(rowsOf(text, { ignoreLines: [2, 5] }), [
    [1, 2],
    [3, 4],
  ]);
  assert.equal(rowsOf('9,9\n\n1,2', { skipRows: 2 }), [[1, 2]]);
  assert.equal(rowsOf('// x\n1,n/a// y\n3,4', { comment: '//' }), [
    [1, NaN],
    [3, 4],
  ]);
  assert.equal(rowsOf('#a,1\n#b,2', { comment: false, categorical: [0] }), [
    [0, 1],
    [1, 2],
  ]);
});

const flowers = 'size,kind\n1,virginica\n2," setosa"\n3,\n4,None\n5,cafe\u0301\n6,café\n';

test('text is refused with the ways out', () => {
  refusesText(flowers, {}, 'line 2, column "kind": "virginica" is not a number', 'categorical', 'columns');
  assert.equal(rowsOf(flowers, { columns: ['size'] }).flat(), [1, 2, 3, 4, 5, 6]);
  assert.equal(rowsOf('a,b,c\n1,2,3', { columns: [-1, 'a'] }), [[3, 1]]);
  refuses(() => rowsOf(flowers, { columns: ['width'] }), 'ShapeError', '"width"', '"size", "kind"');
  refuses(() => rowsOf(flowers, { columns: ['size', 0] }), 'ShapeError', 'twice');
});

test('labels become codes in sorted order', () => {
  for (const categorical of ['auto', true, ['kind'], [1]] as const) {
    const table = decodeCsv('t', flowers, { categorical });
    assert.equal([...table.categories], [['kind', ['None', 'café', 'setosa', 'virginica']]]);
    assert.equal(
      rowsOf(flowers, { categorical }).map((row) => row[1]),
      [3, 2, NaN, 0, 1, 1],
    );
  }
  assert.equal(rowsOf('room 12,25\nroom 13,30', { categorical: true }), [
    [0, 25],
    [1, 30],
  ]);
  assert.equal(rowsOf('b, c;1,5\na, c;2,5', { categorical: true }), [
    [1, 1.5],
    [0, 2.5],
  ]);
  assert.equal(rowsOf(`a,b\n${'1,\n'.repeat(500)}2,x`, { categorical: true })[500], [2, 0]);
});

test('numbers with faults never become labels by themselves', () => {
  for (const column of ['1\nx', 'x\n1', '5%\n6%', '$5\n$6', '(5)\n(6)', '5-\n6-']) {
    const text = `a,b\n${column.replace(/^/gm, '1,')}`;
    refusesText(text, { categorical: 'auto' }, 'column "b"');
    assert.is(decodeCsv('t', text, { categorical: ['b'] }).categories.get('b')?.length, 2);
  }
});

test('an integer type takes only what it holds', () => {
  assert.equal(decodeCsv('t', '1,-2.0', { dtype: 'int32' }).data.data, Int32Array.of(1, -2));
  assert.equal(decodeCsv('t', '4294967295', { dtype: 'uint32' }).data.data, Uint32Array.of(2 ** 32 - 1));
  for (const cell of ['1.5', '2147483648', ''])
    refusesText(`1,2\n3,${cell}`, { dtype: 'int32' }, 'line 2, column 2', 'dtype');
  refusesText('0,2', { dtype: 'bool' }, 'does not fit bool');
});

test('a labelled row of totals is refused, unless ignoreLines settles it', () => {
  const text = 'item,price\nnut,1.5\nbolt,2\nTotal,3.5';
  const columns = ['price'];
  refusesText(text, { columns }, 'line 4', '"Total"', 'ignoreLines: [4]');
  refusesText(text.replace('Total', 'Summe:'), { categorical: 'auto' }, 'line 4');
  assert.equal(rowsOf(text, { columns, ignoreLines: [4] }), [[1.5], [2]]);
  assert.equal(rowsOf(text, { columns, ignoreLines: [] }), [[1.5], [2], [3.5]]);
  assert.equal(rowsOf(text.replace('3.5', '9'), { columns }), [[1.5], [2], [9]]);
  assert.equal(rowsOf(text.replace('Total', 'screw'), { columns }), [[1.5], [2], [3.5]]);
});

test("a spreadsheet's error in the first row is no name", () => {
  refusesText('#DIV/0!\n2\n3', {}, 'line 1', '#DIV/0!');
  refusesText('#REF!,#VALUE!\n2,3\n4,5', {}, 'line 1', '#REF!');
});

test('a name is found in any letter case, unless two differ only in that', () => {
  assert.equal(rowsOf('PRICE,N\n1,2', { columns: ['price'] }), [[1]]);
  assert.equal(rowsOf('Ab,aB\n1,2', { columns: ['aB'] }), [[2]]);
  refuses(() => decodeCsv('t.csv', 'Ab,aB\n1,2', { columns: ['ab'] }), 'ShapeError', 'no column "ab"');
});

test('a row of only delimiters between rows of data is a row of NaN', () => {
  for (const gap of [',', '"",""', ' , ', ',,,']) {
    assert.equal(rowsOf(`x,y\n1,2\n${gap}\n\n3,4`).flat(), [1, 2, NaN, NaN, 3, 4], gap);
  }
  assert.equal(rowsOf('1\t2\r\n\t\r\n3\t4\r\n\t\r\n').flat(), [1, 2, NaN, NaN, 3, 4]);
  assert.equal(rowsOf('k,n\nb,1\n,\na,2', { categorical: true }).flat(), [1, 1, NaN, NaN, 0, 2]);
  const long = rowsOf(`1,2\n${',\n'.repeat(5000)}3,4`);
  assert.equal([long.length, long[5000], long[5001]], [5002, [NaN, NaN], [3, 4]]);
  assert.equal(rowsOf('1,2\n,\n3,4', { ignoreLines: [2] }).flat(), [1, 2, 3, 4]);
  refusesText('1,2\n,\n3,4', { dtype: 'int32' }, 'line 2', 'no NaN', 'ignoreLines: [2]');
});

test('too few names are refused, and a title that the delimiter splits is passed over', () => {
  const over = (line: string, delimiter: string): string =>
    `${line}\n${'1.5,2,3,4,5,6\n'.repeat(2).replaceAll(',', delimiter)}`;
  const names = [['a,b,c,d', ','], ['a,b,c,d\n', ','], ['a, b, c, d', ', '], ['Day one;Day two', ';'], ['X Y Z T', ' '], ['Time\tMass', '\t'], ['time mass', ' ']]; // prettier-ignore
  for (const [line, delimiter] of names) {
    for (const header of ['auto', true] as const) {
      refusesText(over(line, delimiter), { header }, 'line 1', 'names stand over 6 columns', 'skipRows: 1');
    }
  }
  const titles = [['Results, May', ','], ['Results of run A', ' '], ['Station,Berlin\n', ','], ['Station,Berlin,,,,', ',']]; // prettier-ignore
  for (const [line, delimiter] of titles) assert.is(rowsOf(over(line, delimiter)).length, 2, line);
});

test('the names of rows are left out where R marks them, or rowNames says so', () => {
  assert.equal([namesOf('"x"\n"1" 1.5\n"2" NA'), rowsOf('"x"\n"1" 1.5\n"2" NA')], [['x'], [[1.5], [NaN]]]);
  assert.equal(rowsOf('"x" "y"\n"1" 1.5 2', { columns: [1, 'x'] }), [[2, 1.5]]);
  assert.equal(rowsOf('"k" "l"\n"1" "b" "c"\n"2" "a" "d"', { categorical: true }).flat(), [1, 0, 0, 1]);
  for (const text of ['x\ty\ngene A\t1\t2', '"","x","y"\n"1",1,2']) {
    assert.equal([namesOf(text, { rowNames: true }), rowsOf(text, { rowNames: true })], [['x', 'y'], [[1, 2]]]);
  }
  refusesText('"x" "y"\n"1" 1.5 2', { rowNames: false }, '2 names stand over 3');
  assert.equal(rowsOf('"Report"\n"1","2.5"\n"2","4"').flat(), [1, 2.5, 2, 4]);
});

test.run();
