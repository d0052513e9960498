"""The example notebook runs from top to bottom."""

import nbformat
from local_runs import EXAMPLES
from nbclient import NotebookClient


class Watcher(NotebookClient):
    """It keeps all that was ever shown, since a bar is gone by the end."""

    shown = ()

    def process_message(self, message, cell, cell_index):
        self.shown += (message["content"].get("data", {}).get("text/html", ""),)
        return super().process_message(message, cell, cell_index)


def test_tour(tmp_path, monkeypatch):
    for folder in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(folder, str(tmp_path / folder))
    notebook = nbformat.read(EXAMPLES / "tour.ipynb", as_version=4)
    client = Watcher(notebook, timeout=600, resources={"metadata": {"path": tmp_path}})
    client.execute()
    assert any("━" in html and "Generation" in html for html in client.shown)
    assert any("<table>" in html and ">timid</td>" in html for html in client.shown)
    assert len(list(tmp_path.rglob("*.onnx"))) == 1
