// The form and its output. The work is done in a worker, so the page stays alive however long a formula takes.
import { examples } from './examples.js';

/** A worker that has spent this many milliseconds on a run that is out of date is replaced, not waited for. */
const patience = 3000;
const typingPause = 250;

const element = (id) => document.getElementById(id);
const fields = ['formula', 'variables'];
const withText = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

let worker;
let running = false;
/** The timer of a run that waits for the one in progress. */
let waiting;
let typing;

function startWorker() {
  worker?.terminate();
  running = false;
  worker = new Worker(new URL('worker.js', import.meta.url), { type: 'module' });
  worker.onmessage = ({ data }) => (data.devices ? listDevices(data.devices) : finish(data));
  worker.onerror = () => {
    worker = undefined;
    finish({ error: { message: 'The library did not load: is the server still running?' } });
  };
}

function run() {
  for (const timer of [typing, running ? undefined : waiting]) clearTimeout(timer);
  element('output').ariaBusy = 'true';
  element('status').textContent = 'Running…';
  typing = undefined;
  if (running) {
    waiting ??= setTimeout(() => (startWorker(), run()), patience);
    return;
  }
  if (!worker) startWorker();
  [running, waiting] = [true, undefined];
  worker.postMessage(Object.fromEntries([...fields, 'device'].map((id) => [id, element(id).value])));
}

function finish({ error, report }) {
  running = false;
  if (waiting) return run();
  showError(error);
  if (report) showReport(report);
  element('status').textContent = report ? `Ran on ${report.ranOn}` : '';
  element('output').ariaBusy = String(typing !== undefined);
}

function listDevices(devices) {
  const chosen = element('device').value;
  const options = devices.map(({ backend, name, software, available, reason }) => {
    const label = available ? `${name}${software ? ' (software)' : ''}` : 'not in this browser';
    const option = new Option(`${backend}: ${label}`, backend, false, backend === chosen);
    return Object.assign(option, { disabled: !available, title: reason ?? '' });
  });
  element('device').replaceChildren(...options);
}

function showError(error) {
  const [first, ...rest] = error?.message.split('\n') ?? [''];
  element('error').replaceChildren(withText('span', first), withText('code', rest.join('\n')));
  element('error').hidden = !error;
  element('output').classList.toggle('stale', Boolean(error));
  for (const id of fields) element(id).ariaInvalid = String(error?.field === id);
}

function duration(milliseconds) {
  const [value, unit] = milliseconds < 1 ? [milliseconds * 1000, 'µs'] : [milliseconds, 'ms'];
  return `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`;
}

function showReport({ html, times }) {
  // Only markup that the library wrote is set as HTML, and it escapes the names in it.
  for (const [id, markup] of Object.entries(html)) element(id).innerHTML = markup;
  element('plan').querySelector('details')?.setAttribute('open', '');
  const rows = times.map(({ label, milliseconds }) => {
    const row = document.createElement('tr');
    row.append(withText('th', label), withText('td', duration(milliseconds)));
    return row;
  });
  element('times').replaceChildren(...rows);
}

function load({ formula, variables }) {
  element('formula').value = formula;
  element('variables').value = variables.join('\n');
  run();
}

for (const example of examples) {
  element('examples').append(Object.assign(withText('button', example.name), { onclick: () => load(example) }));
}
for (const id of fields) {
  element(id).oninput = () => {
    element('output').ariaBusy = 'true';
    clearTimeout(typing);
    typing = setTimeout(run, typingPause);
  };
}
element('device').onchange = run;
element('input').onsubmit = (event) => (event.preventDefault(), run());
element('theme').onchange = ({ target }) => (document.documentElement.style.colorScheme = target.value);
load(examples[0]);
