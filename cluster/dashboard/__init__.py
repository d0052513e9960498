"""The dashboard: a web server that reads runs and hosts a person's games, and its page.

`server.py` lists every route. Each is a blocking function that takes the `Site` and the request's
`Arguments`, and returns data for JSON. The browser's side is in `static/`, from `router.js` on.
"""
