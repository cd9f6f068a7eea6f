importScripts('linfuse/linfuse.classic.js');

// The first message may come before the module does.
self.onmessage = async (message) => {
  (await import('./exercise.js')).answer(self.linfuse);
  self.onmessage(message);
};
