"""One HTML file, from a page's data and the script and style in `static/`."""

import base64
import gzip
import html
import json
import re
import struct
from pathlib import Path
from typing import Any

STATIC = Path(__file__).with_name("static")

_IMPORT = re.compile(r'^import [^;]*? from "(.+?)";\n', re.MULTILINE)
_COMMENT = re.compile(r"^ */\*\*.*?\*/\n", re.MULTILINE | re.DOTALL)
# The browser itself then refuses any request, except to where a study posts its file.
_POLICY = "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; img-src data:"


def document(title: str, script: str, data: dict[str, Any], may_reach: str = "'none'") -> str:
    """A page that runs this module of `static/` on `data`, which is JSON that may also hold bytes."""
    parts = {
        "policy": html.escape(f"{_POLICY}; connect-src {may_reach}"),
        "title": html.escape(title),
        "style": (STATIC / "style.css").read_text("utf-8"),
        "data": base64.b64encode(_packed(data)).decode(),
        "script": "".join(_modules(STATIC / script, {}).values()),
    }
    return (STATIC / "page.html").read_text("utf-8").format_map(parts)


def _modules(path: Path, found: dict[Path, str]) -> dict[Path, str]:
    """A module after all that it imports. They are joined into one, so no two may declare the same name."""
    if (path := path.resolve()) not in found:
        source = path.read_text("utf-8")
        for imported in _IMPORT.findall(source):
            _modules(path.parent / imported, found)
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
