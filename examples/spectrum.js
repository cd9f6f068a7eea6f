// The spectrum of a signal: two tones under noise, found again by a Fourier transform.
import * as lf from 'linfuse';

const [rate, dtype] = [1000, 'float32'];
const time = lf.arange(2000, { dtype }).div(rate);
const tone = (hertz, amplitude) =>
  time
    .mul(2 * Math.PI * hertz)
    .sin()
    .mul(amplitude);
const signal = tone(50, 1)
  .add(tone(120, 0.5))
  .add(lf.random.normal(time.shape, { std: 0.5, seed: 1, dtype }));

const amplitudes = lf.fft.rfft(signal, { norm: 'forward' }).abs().mul(2);
const frequencies = lf.fft.rfftfreq(signal.size, { d: 1 / rate, dtype });

const { values, indices } = amplitudes.topK(4);
const peaks = await lf.stack([frequencies.take(indices), values], 1).toHost();
for (const [hertz, amplitude] of peaks.toArray()) {
  console.log(`${hertz.toFixed(1).padStart(5)} Hz  ${amplitude.toFixed(2)}  ${'#'.repeat(Math.round(40 * amplitude))}`);
}
