// An application for a bundler.
import { explain, tensor, useDevice } from 'linfuse';
import { ask, exercise } from './exercise.js';

const worker = location.search && new Worker(new URL('./app-worker.js', import.meta.url), { type: 'module' });
window.run = (backend) => (worker ? ask(worker, backend) : exercise({ explain, tensor, useDevice }, backend));
