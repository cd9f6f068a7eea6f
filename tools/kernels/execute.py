"""python3 execute.py KERNEL NOTEBOOK: runs a notebook on `deno` or `tslab`, in its folder, and prints it with its outputs."""

import json
import os
import sys
import tempfile
from pathlib import Path
from queue import Empty

import nbformat
from nbclient import NotebookClient

packages = Path(__file__).resolve().parent / "node_modules"
commands = {
    "deno": ["node", str(packages / "deno/bin.cjs"), "jupyter", "--kernel", "--conn", "{connection_file}"],
    "tslab": ["node", str(packages / "tslab/bin/tslab"), "kernel", "--config-path", "{connection_file}"],
}


class PatientClient(NotebookClient):
    """Deno's kernel may report that it is idle before it sends a cell's outputs, which nbclient would then drop."""

    async def _async_poll_output_msg(self, parent_msg_id, cell, cell_index):
        await super()._async_poll_output_msg(parent_msg_id, cell, cell_index)
        while not any(output.output_type in ("execute_result", "error") for output in cell.outputs):
            try:
                message = await self.kc.iopub_channel.get_msg(timeout=3)
            except Empty:
                return
            if message["parent_header"].get("msg_id") == parent_msg_id:
                self.process_message(message, cell, cell_index)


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
    client = (PatientClient if kernel == "deno" else NotebookClient)(
        notebook, kernel_name=kernel, timeout=120, allow_errors=True, shutdown_kernel="immediate", resources=resources
    )
    client.execute(stdout=sys.stderr)

json.dump(notebook, sys.stdout)
