"""The editor answers its own page alone.

Any site that is open in the same browser can send requests to a port on this machine, and can
point a name of its own at it. So a request must carry the token, name this host, and come from no
other origin.
"""

from secrets import compare_digest

from flask import Flask, Response, abort, request

LOOPBACK = "127.0.0.1"

_PAGE_POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'"
)
# A report has scripts of its own. In a sandbox it is of no origin, and so cannot use the editor.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads allow-modals allow-popups; connect-src 'none'; "
    "frame-ancestors 'none'"
)


def guard(app: Flask, token: str) -> None:
    """Has the app refuse every request that is not its page's, whose path begins with `token`."""

    @app.before_request
    def refuse_strangers() -> None:
        host = f"{LOOPBACK}:{request.environ['SERVER_PORT']}"
        own_origin = f"http://{host}"
        # A browser states the origin of all but plain reads.
        origin = request.headers.get("Origin", own_origin if request.method == "GET" else None)
        given = request.path.split("/")[1]
        has_token = compare_digest(given.encode(), token.encode())
        if not has_token or request.headers.get("Host") != host or origin != own_origin:
            abort(403, "Open the editor by the address that it printed.")

    @app.after_request
    def confine(response: Response) -> Response:
        is_report = request.endpoint == "editor.report"
        response.headers["Content-Security-Policy"] = _REPORT_POLICY if is_report else _PAGE_POLICY
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response
