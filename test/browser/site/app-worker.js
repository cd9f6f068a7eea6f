import { explain, tensor, useDevice } from 'linfuse';
import { answer } from './exercise.js';

answer({ explain, tensor, useDevice });
