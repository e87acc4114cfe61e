"""The explorer as a Flask app, and its server."""

import logging
import math
import os
import socket
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from flask import Flask, Response, g, render_template, request
from werkzeug.exceptions import HTTPException, SecurityError
from werkzeug.serving import BaseWSGIServer, make_server

from simstore.errors import LockedError, SimstoreError, format_option, use_interface
from simstore.explorer.database import ExplorerDatabase
from simstore.explorer.descriptions import describe_model
from simstore.explorer.pages import (
    category,
    documents,
    evaluation,
    graph,
    home,
    pair,
    search,
    senses,
    word,
    word_map,
)

HOST = "127.0.0.1"
PAGE_MODULES = (home, search, word, senses, category, pair, graph, word_map, documents, evaluation)

# A view may list the hashes of its inline style sheets in `g.style_sources`.
_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src {style_sources}; connect-src 'self'; "
    "img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _ExplorerApp(Flask):
    def wsgi_app(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        """Word messages for the CLI. A request's thread does not inherit the server's context."""
        with use_interface("cli"):
            return super().wsgi_app(environ, start_response)


def create_app(path: str | os.PathLike[str] | None = None) -> Flask:
    app = _ExplorerApp(__name__)
    # Prevents DNS rebinding, by which another site could read the store through the browser.
    app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
    app.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
    for module in PAGE_MODULES:
        app.register_blueprint(module.blueprint)
    app.add_template_global(describe_model)
    app.add_template_filter(_format_cell, "cell")
    database = ExplorerDatabase(path)

    @app.before_request
    def attach_database() -> None:
        g.database = database

    @app.after_request
    def add_headers(response: Response) -> Response:
        policy = _SECURITY_POLICY.format(style_sources=" ".join(["'self'", *g.get("style_sources", ())]))
        response.headers.update({**_HEADERS, "Content-Security-Policy": policy})
        return response

    @app.errorhandler(SecurityError)
    def reject_host(_: SecurityError) -> Response:
        return Response(f"The explorer answers only as {HOST} or localhost.\n", 400, mimetype="text/plain")

    @app.errorhandler(HTTPException)
    def show_http_error(error: HTTPException) -> tuple[str, int]:
        return _render_message(error.name, error.description or ""), error.code or 500

    @app.errorhandler(SimstoreError)
    def show_error(error: SimstoreError) -> tuple[str, int]:
        return _render_message("That cannot be shown", str(error)), 400

    @app.errorhandler(LockedError)
    def show_busy(_: LockedError) -> tuple[str, int, dict[str, str]]:
        text = "Another program is writing to the store. This page comes back by itself when it has finished."
        return _render_message("One moment", text), 503, {"Refresh": "1", "Retry-After": "1"}

    return app


def create_server(path: str | os.PathLike[str] | None = None, port: int = 0) -> BaseWSGIServer:
    """Return a listening server, to run with `serve_forever()`. A `port` of 0 selects a free port."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    try:
        listener = socket.create_server((HOST, port))  # Werkzeug would exit the program on failure.
    except OSError as error:
        raise SimstoreError(
            f"Cannot use port {port}: {os.strerror(error.errno or 0)}. "
            f"Pass another {format_option('port')}, or {format_option('port', 0)} for any free port."
        ) from None
    with listener:
        return make_server(HOST, port, create_app(path), threaded=True, fd=listener.fileno())


def _render_message(title: str, text: str) -> str:
    template = "parts/message.html" if request.path.startswith("/part/") else "message.html"
    return render_template(template, title=title, text=text)


def _format_cell(value: object) -> str:
    """Format an integer in full, and a float to four significant digits."""
    if isinstance(value, bool | str | None) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    return (f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 1000 else f"{value:#.4g}").replace(
        "-", "−", value < 0
    )
