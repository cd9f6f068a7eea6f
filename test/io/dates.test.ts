import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { suiteOnCpu } from '../tensor/on-cpu.ts';
import { refuses, savedBy } from './support.ts';

const test = suiteOnCpu('io: dates in tables');

function saved(value: Parameters<typeof lf.saveCsv>[1], options?: lf.SaveCsvOptions): string {
  return savedBy((path) => lf.saveCsv(path, value, options)).toString();
}

test('each ISO spelling gives milliseconds since 1970', () => {
  const noon = Date.UTC(2024, 1, 29, 12);
  const spellings: [string, number, lf.DateKind][] = [
    ['2024-02-29', Date.UTC(2024, 1, 29), 'date'],
    ['0001-01-01', -62135596800000, 'date'],
    ['2024-02-29T12:00', noon, 'datetime'],
    ['2024-02-29 12:00:01', noon + 1000, 'datetime'],
    ['2024-02-28T24:00:00', Date.UTC(2024, 1, 29), 'datetime'],
    ['2024-02-29T12:00:00.5Z', noon + 500, 'instant'],
    ['"2024-02-29T12:00:00,00025Z"', noon + 0.25, 'instant'],
    ['2024-02-29T17:30:00+05:30', noon, 'instant'],
    ['2024-02-29 08:30:00 -0330', noon, 'instant'],
    ['2024-02-29 13:00:00+01', noon, 'instant'],
    ['2024-02-29 12:00:00 UTC', noon, 'instant'],
    ['1969-12-31T23:59:59.999Z', -1, 'instant'],
  ];
  for (const [text, time, kind] of spellings) {
    const table = lf.parseCsv(`when,n\n,1\n${text},2\nNaT,3`);
    assert.equal([table.column('when').toArray(), table.dates], [[NaN, time, NaN], { when: kind }], text);
    for (const head of ['', 'when\n']) {
      assert.equal(lf.parseCsv(`${head}${text}\n${text}`, { delimiter: ',' }).data.toArray(), [[time], [time]], text);
    }
  }
});

test('what is no date, or has no room, is refused', () => {
  for (const text of ['2023-02-29', '2024-13-01', '2024-01-00', '2024-01-01T25:00', '17', 'soon']) {
    refuses(() => lf.parseCsv(`d,n\n2024-01-01,1\n${text},2\n2024-01-02,3`), 'ParseError', 'line 3', 'not a date');
  }
  refuses(() => lf.parseCsv('d,n\n01/02/2024,1'), 'ParseError', 'ISO 8601');
  refuses(() => lf.parseCsv('d,n\n2024-01-01,1', { dtype: 'float32' }), 'ParseError', 'do not fit float32');
  refuses(() => saved({ ...lf.parseCsv('d\n1e20'), dates: { d: 'date' } }), 'DTypeError', 'holds dates');
});

test('dates are labels where categorical takes them', () => {
  const text = 'day,city,n\n2024-01-02,Oslo,1\n2024-01-01,Rome,2';
  const kinds = (options: lf.CsvOptions): string[][] => {
    const { categories, dates } = lf.parseCsv(text, options);
    return [Object.keys(categories), Object.keys(dates)];
  };
  assert.equal(kinds({ categorical: 'auto' }), [['day', 'city'], []]);
  assert.equal(kinds({ categorical: ['day', 'city'], dates: true }), [['day', 'city'], []]);
  assert.equal(kinds({ categorical: 'auto', dates: true }), [['city'], ['day']]);
  assert.equal(kinds({ categorical: ['city'] }), [['city'], ['day']]);
});

test('dates are saved as they were written, and offsets as UTC', () => {
  const text =
    'day,local,utc,fine\n2024-02-29,2024-02-29T00:00:00,2024-02-29T12:00:00.250Z,2024-02-29T12:00:00.123456\n' +
    '1900-01-01,NaT,1969-12-31T23:59:59.999Z,1969-12-31T23:59:59.999999\n';
  const table = lf.parseCsv(text);
  assert.is(saved(table), text);
  assert.is(saved(table.column('day')), '2024-02-29\n1900-01-01\n');
  assert.is(saved(lf.parseCsv('t\n2024-01-01 01:00+01:00'), { columns: ['u'] }), 'u\n2024-01-01T00:00:00Z\n');
  assert.is(saved({ data: lf.tensor([[1500]]), columns: ['t'], dates: { t: 'date' } }), 't\n1970-01-01T00:00:01.500\n');
});

test('times of this era read back exactly', () => {
  const random = seeded(1);
  const times = Float64Array.from({ length: 500 }, () => 1e12 + random() * 2e12);
  const table = { data: lf.tensor(times), columns: ['t'], dates: { t: 'instant' } } as const;
  assert.equal(lf.parseCsv(saved({ ...table, columns: ['t'] })).data.data(), times);
});

test.run();
