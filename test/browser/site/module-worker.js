import { answer } from './exercise.js';
import * as lf from './linfuse/linfuse.js';

answer(lf);
