// One step of gradient descent on a 784-256-10 network with a cross-entropy loss. The size is the batch.
import { input } from '../inputs.js';

const rate = 0.125;
const weights = (...shape) => input(shape, -1 / 16, 1 / 8);

export const training = {
  name: 'training',
  sizes: { gpu: 128, cpu: 128, tiny: 4 },
  inputs: (batch) => [
    input([batch, 784]),
    input([batch, 10]),
    weights(784, 256),
    weights(256),
    weights(256, 10),
    weights(10),
  ],
  small: true,
  gradients: true,
  peers: ['tfjs-wasm', 'tfjs-webgpu', 'torch'],
  torch: `
    def prepare(_task, x, scores, *start):
        labels = scores.argmax(1)
        parameters = w1, b1, w2, b2 = [value.clone().requires_grad_() for value in start]
        optimizer = xp.optim.SGD(parameters, lr=${rate})

        def step(*_inputs):
            with xp.enable_grad():
                optimizer.zero_grad()
                logits = xp.addmm(b2, xp.addmm(b1, x, w1).relu(), w2)
                xp.nn.functional.cross_entropy(logits, labels).backward()
            optimizer.step()
            return w2.detach()

        return step`,
  linfuse(lf) {
    let step;
    let parameters;
    return (x, scores, ...start) => {
      if (!step) {
        parameters = start.map((value) => value.clone());
        const targets = lf.oneHot(scores.argmax(1), 10, { dtype: x.dtype });
        const optimizer = lf.optimize.sgd(parameters, { rate });
        const loss = ([w1, b1, w2, b2]) =>
          x.matmul(w1).add(b1).relu().matmul(w2).add(b2).logSoftmax().mul(targets).sum(1).mean().neg();
        step = lf.jit(() => optimizer.step(lf.grad(loss)(parameters)));
      }
      step();
      return parameters[2];
    };
  },
  tfjs(tf) {
    const optimizer = tf.train.sgd(rate);
    let targets;
    let variables;
    return (x, scores, ...start) => {
      targets ??= tf.keep(tf.cast(tf.oneHot(tf.argMax(scores, 1), 10), 'float32'));
      const [w1, b1, w2, b2] = (variables ??= start.map((value) => tf.variable(value)));
      optimizer.minimize(() => {
        const hidden = tf.fused.matMul({ a: x, b: w1, bias: b1, activation: 'relu' });
        return tf.losses.softmaxCrossEntropy(targets, tf.fused.matMul({ a: hidden, b: w2, bias: b2 }));
      });
      return tf.clone(w2);
    };
  },
};
