"""Runs the manual's notebook in a real kernel, and then an error and an interrupt."""

import base64
import re
import sys

import nbformat
from nbclient import NotebookClient

notebook = nbformat.read(sys.argv[1], 4)
for text in [
    "%%dslc\nprint(absent);",
    "%%dslc\ninput real y = 1; real x = y; while (x > 0) { x = 1 + sin(x)^2; } print(x);",
]:
    notebook.cells.append(nbformat.v4.new_code_cell(text))
    notebook.cells[-1].metadata.tags = ["raises-exception"]


def seconds_for(cell):
    return 3 if cell is notebook.cells[-1] else 200


NotebookClient(notebook, timeout_func=seconds_for, interrupt_on_timeout=True).execute()
smooth, edges, _, check, training, error, endless = (
    cell.outputs for cell in notebook.cells if cell.cell_type == "code"
)
for shown in smooth[-1], edges[-1]:
    assert base64.b64decode(shown.data["image/png"]).startswith(b"\x89PNG")
assert re.search(r"slope is \d+ for", "".join(part.get("text", "") for part in edges)), edges
assert check[-1].data["text/plain"] == "True"
assert float(re.search(r"fell to (\S+)", training[-1].text)[1]) < 0.02, training
assert error[-1].traceback[0].startswith("<stdin>:1:7: error: unknown name 'absent'"), error
assert "elapsed" in endless[0].text and endless[-1].ename == "KeyboardInterrupt", endless
