"""The training step of perf/workloads/training.js, in eager PyTorch."""


def training(torch, inputs):
    x, scores, *start = inputs
    labels = scores.argmax(1)
    parameters = w1, b1, w2, b2 = [value.clone().requires_grad_() for value in start]
    optimizer = torch.optim.SGD(parameters, lr=0.125)

    def step(*_):
        with torch.enable_grad():
            optimizer.zero_grad()
            logits = torch.addmm(b2, torch.addmm(b1, x, w1).relu(), w2)
            torch.nn.functional.cross_entropy(logits, labels).backward()
        optimizer.step()
        return w2.detach()

    return step
