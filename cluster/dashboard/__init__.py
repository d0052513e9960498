"""The web page: a server that only reads runs, and the browser's side of it in `static/`."""
