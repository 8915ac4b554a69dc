"""The addresses to which a study posts its file and sends its participants."""

import re
from urllib.parse import urlsplit

from raingym.checks import brief

_HOST = re.compile(r"([a-z0-9-]+(?:\.[a-z0-9-]+)*\.?)(?::(\d+))?")  # all that a page's security policy can name
_LOOPBACK = re.compile(r"(.+\.)?localhost\.?|127(\.\d+){3}")  # where a page on https may still fetch http
# The "bad ports" of the Fetch standard.
_BLOCKED_PORTS = """0 1 7 9 11 13 15 17 19 20 21 22 23 25 37 42 43 53 69 77 79 87 95 101 102 103 104 109 110 111 113 115
117 119 123 135 137 139 143 161 179 389 427 465 512 513 514 515 526 530 531 532 540 548 554 556 563 587 601 636 989 990
993 995 1719 1720 1723 2049 3659 4045 4190 5060 5061 6000 6566 6665 6666 6667 6668 6669 6679 6697 10080"""


def origin_of(flag: str, url: str, is_fetched: bool = False) -> str:
    """The site that an address leads to, as a security policy names it. One that a browser would block is refused."""
    scheme, site, path, _, _ = urlsplit(url if url.isprintable() and not re.search(r"[ \\]", url) else "")
    if not scheme and not url.startswith("//") and path.startswith(("/", "./", "../")):
        return "'self'"
    own_site = "a path on the page's own site that begins with / or ./"
    if scheme not in ("http", "https") or not (match := _HOST.fullmatch(site.lower())):
        raise ValueError(f"{flag} must be an address such as https://lab.example/path, or {own_site}, not {brief(url)}")
    host, port = match[1], int(match[2] or 80)
    if str(port) in _BLOCKED_PORTS.split() or port >= 2**16:
        raise ValueError(f"{flag} has the port {port}, to which browsers do not connect")
    if is_fetched and scheme == "http" and not _LOOPBACK.fullmatch(host):
        raise ValueError(f"A page on https cannot post to {brief(url)}. Give {flag} an https address, or {own_site}")
    return f"{scheme}://{site}"
