"""The envelope of our binary files: a kind, a version, a JSON header, a compressed body and a checksum.

b"raingym <kind> <version>\\n"
three little-endian uint64: the sizes of the header, of the packed body, and of the body unpacked
the CRC-32 of all the above, a little-endian uint32, which tells an altered size from a file cut short
the header, UTF-8 JSON
the body, packed by zlib
the SHA-256 of all the above
"""

import hashlib
import json
import os
import re
import struct
import zlib
from dataclasses import dataclass
from typing import Any

from raingym.files import as_path

_TITLE = re.compile(rb"raingym ([a-z]{1,20}) (\d{1,9})\n")
_SIZES = struct.Struct("<QQQ")
_CRC = struct.Struct("<I")
_CHECKSUM_SIZE = hashlib.sha256().digest_size
MAX_HEADER = 2**20  # bytes


class FormatError(ValueError):
    """A stored file cannot be read. The message says why."""


@dataclass(frozen=True)
class Format:
    """One kind of file."""

    kind: str
    version: int  # the newest that this release reads, and the one that it writes
    max_bytes: int  # of the file, and of its body once unpacked

    def pack(self, header: dict[str, Any], body: bytes) -> bytes:
        text, packed = json.dumps(header, allow_nan=False, separators=(",", ":")).encode(), zlib.compress(body)
        front = f"raingym {self.kind} {self.version}\n".encode() + _SIZES.pack(len(text), len(packed), len(body))
        data = front + _CRC.pack(zlib.crc32(front)) + text + packed
        self._check_size(len(text), max(len(body), len(data) + _CHECKSUM_SIZE))
        return data + hashlib.sha256(data).digest()

    def unpack(self, data: bytes) -> tuple[dict[str, Any], bytes]:
        """The header and the body, or FormatError."""
        sizes_at = self._check_title(data)
        header_at = sizes_at + _SIZES.size + _CRC.size
        if len(data) < header_at:
            raise self.error("is cut short")
        if _CRC.unpack_from(data, header_at - _CRC.size)[0] != zlib.crc32(data[: header_at - _CRC.size]):
            raise self.error("has been altered or damaged: its sizes fail their checksum")
        header_size, packed_size, body_size = _SIZES.unpack_from(data, sizes_at)
        self._check_size(header_size, max(packed_size, body_size))
        body_at = header_at + header_size
        end = body_at + packed_size
        if len(data) < end + _CHECKSUM_SIZE:
            raise self.error(f"is cut short: it has {len(data):,} of its {end + _CHECKSUM_SIZE:,} bytes")
        if data[end:] != hashlib.sha256(data[:end]).digest():
            raise self.error("has been altered or damaged: its checksum does not match")
        try:
            header = json.loads(data[header_at:body_at])
            body = zlib.decompressobj().decompress(data[body_at:end], body_size + 1)
        except (ValueError, RecursionError, zlib.error) as problem:
            raise self.error(f"is damaged: {problem}") from None
        if not isinstance(header, dict) or len(body) != body_size:
            raise self.error("is damaged: its contents are not as announced")
        return header, body

    def read(self, path: str | os.PathLike[str]) -> bytes:
        """A file's bytes. One that is too large is refused unread."""
        with as_path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            self._check_size(0, size)
            return file.read(size or MAX_HEADER)  # a pipe reports no size

    def error(self, problem: str) -> FormatError:
        return FormatError(f"The {self.kind} {problem}")

    def _check_title(self, data: bytes) -> int:
        title = _TITLE.match(data)
        if title is None:
            if f"raingym {self.kind} {self.version}\n".encode().startswith(data):
                raise self.error("is cut short" if data else "is empty")
            raise FormatError(f"This is not a raingym {self.kind}, or its first line has been altered")
        if title[1].decode() != self.kind:
            raise FormatError(f"This is a raingym {title[1].decode()}, not a {self.kind}")
        if int(title[2]) > self.version:
            raise self.error(
                f"is from a newer raingym: it has format version {int(title[2])}, and this release reads up to "
                f"{self.version}. Upgrade raingym to open it"
            )
        return title.end()

    def _check_size(self, header_size: int, size: int) -> None:
        if size > self.max_bytes:
            raise self.error(f"is too large: {size:,} bytes, and the limit is {self.max_bytes // 2**20:,} MiB")
        if header_size > MAX_HEADER:
            raise self.error(f"is too large: its header has {header_size:,} bytes, and the limit is 1 MiB")
