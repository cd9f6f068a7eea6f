"""What the Python processes share: the exchange of JSON lines with perf/processes.js, and the formula of perf/inputs.js."""

import json
import os
import sys


def hashed_bits(positions, number):
    """24 bits for each of an array of int64 positions, or for one."""
    mixed = ((positions + (number + 1) * 0x1234567) * 0x2C1B3C6D) & 0xFFFFFFFF
    return (((mixed ^ (mixed >> 15)) * 0x297A2D39) & 0xFFFFFFFF) >> 8


def sample_positions(size):
    """As in perf/digest.js."""
    return [0, size - 1] + [int(hashed_bits(i, 7) / 2**24 * size) for i in range(254)]


def serve(answer):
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
