"""The editor in the browser: a local server, and the page in `static/` that it serves."""
