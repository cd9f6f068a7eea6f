"""What the Python peers share: the exchange of JSON lines with perf/processes.js, and the formula of perf/inputs.js."""

import json
import os
import sys
import time

RATE = 0.02
VOLATILITY = 0.3
DRIFT = RATE + VOLATILITY**2 / 2


def hashed_bits(positions, number):
    """24 bits for each of an array of int64 positions."""
    mixed = ((positions + (number + 1) * 0x1234567) * 0x2C1B3C6D) & 0xFFFFFFFF
    return (((mixed ^ (mixed >> 15)) * 0x297A2D39) & 0xFFFFFFFF) >> 8


def with_ridge(values, ridge):
    if ridge:
        values[ridge["start"] : ridge["stop"] : ridge["step"]] += ridge["height"]
    return values


def timed(batch, calls):
    start = time.perf_counter()
    batch(calls)
    return (time.perf_counter() - start) / calls


def serve(prepare, release=lambda: None):
    """`prepare(task, name)` gives the reply and a function that makes a number of calls and waits for them."""
    batches = {}

    def answer(request):
        name = request.get("contestant")
        if request["command"] == "prepare":
            reply, batches[name] = prepare(request["task"], name)
            return reply
        if request["command"] == "time":
            return timed(batches[name], request["calls"])
        batches.clear()
        return release()

    serve_lines(answer)


def serve_lines(answer):
    # Libraries may print; only replies go to the real standard output.
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        try:
            text = json.dumps({"reply": answer(json.loads(line))}, allow_nan=False)
        except ModuleNotFoundError as error:
            text = json.dumps({"missing": f"{error} in {sys.executable}; PYTHON names another interpreter"})
        except Exception as error:
            text = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(text, file=replies, flush=True)
