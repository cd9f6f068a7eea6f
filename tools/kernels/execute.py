"""python3 execute.py KERNEL NOTEBOOK: runs a notebook on `deno` or `tslab`, in its folder, and prints it with its outputs."""

import json
import os
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

packages = Path(__file__).resolve().parent / "node_modules"
commands = {
    "deno": ["node", str(packages / "deno/bin.cjs"), "jupyter", "--kernel", "--conn", "{connection_file}"],
    "tslab": ["node", str(packages / "tslab/bin/tslab"), "kernel", "--config-path", "{connection_file}"],
}

kernel, path = sys.argv[1:]
notebook = nbformat.read(path, as_version=4)
nbformat.validate(notebook)

# The kernel is registered for this run alone, so the user's own list of kernels stays as it is.
with tempfile.TemporaryDirectory() as home:
    folder = Path(home, "kernels", kernel)
    folder.mkdir(parents=True)
    spec = {"argv": commands[kernel], "display_name": kernel, "language": "typescript"}
    (folder / "kernel.json").write_text(json.dumps(spec))
    os.environ.update(JUPYTER_PATH=home, DENO_NO_UPDATE_CHECK="1", NO_COLOR="1")
    resources = {"metadata": {"path": str(Path(path).parent)}}
    client = NotebookClient(
        notebook, kernel_name=kernel, timeout=120, allow_errors=True, shutdown_kernel="immediate", resources=resources
    )
    client.execute(stdout=sys.stderr)

json.dump(notebook, sys.stdout)
