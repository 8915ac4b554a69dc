"""One HTML file, from a page's data and the script and style in `static/`."""

import base64
import gzip
import html
import json
import posixpath
import re
import struct
from importlib import resources
from typing import Any

STATIC = resources.files("raingym.web") / "static"

_IMPORT = re.compile(r'^import [^;]*? from "(.+?)";\n', re.MULTILINE)
_COMMENT = re.compile(r"^ */\*\*((?!\*/).)*\*/\n", re.MULTILINE | re.DOTALL)
# The browser itself then refuses any request, except to where a study posts its file.
_POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; img-src data:"


def document(title: str, script: str, data: dict[str, Any], may_reach: str = "'none'") -> str:
    """A page that runs this module of `static/` on `data`, which is JSON that may also hold bytes."""
    parts = {
        "policy": html.escape(f"{_POLICY}; connect-src {may_reach}"),
        "title": html.escape(title),
        "style": _read("style.css"),
        "data": base64.b64encode(_packed(data)).decode(),
        "script": "".join(_modules(script, {}).values()),
    }
    return _read("page.html").format_map(parts)


def _read(path: str) -> str:
    return STATIC.joinpath(path).read_text("utf-8")


def _modules(path: str, found: dict[str, str]) -> dict[str, str]:
    """A module after all that it imports. They are joined into one, so no two may declare the same name."""
    if path not in found:
        source = _read(path)
        for imported in _IMPORT.findall(source):
            _modules(posixpath.normpath(posixpath.join(path, "..", imported)), found)
        found[path] = _COMMENT.sub("", _IMPORT.sub("", source))
    return found


def _packed(data: dict[str, Any]) -> bytes:
    """gzip of the JSON's length, the JSON, and the runs of bytes to which it points. `static/data.js` reads it."""
    body, places = bytearray(), dict[bytes, int]()

    def pointer(run: bytes) -> dict[str, list[int]]:
        if run not in places:
            places[run] = len(body)
            body.extend(run)
        return {"$bytes": [places[run], len(run)]}

    text = json.dumps(data, default=pointer, separators=(",", ":"), allow_nan=False).encode()
    return gzip.compress(struct.pack("<I", len(text)) + text + body, 6, mtime=0)
