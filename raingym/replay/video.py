"""From entity tables to pictures to a GIF or an MP4. Everything streams, so length costs no memory."""

import contextlib
import itertools
import math
import subprocess
from collections.abc import Iterable, Iterator

import numpy as np

from raingym.checks import real_number, require_extra, whole_number
from raingym.engine.episode import FIELD, FRAME_RATE
from raingym.envs.rendering.viewer import Viewer
from raingym.files import AnyPath, publish
from raingym.games.game import Game

MIN_SIZE, FULL_SIZE = 64, FIELD  # pixels a side
MIN_SPEED, MAX_SPEED = 0.1, 100
MAX_SECONDS = 10**7
GIF_RATE = 30  # a GIF cannot show 60 pictures a second, and of the rates that it can this is the best even one


def sample(
    tables: Iterable[np.ndarray], rate: float, speed: float = 1, start: float = 0, seconds: float | None = None
) -> Iterator[np.ndarray]:
    """Of one table a frame, those to show at `rate` a second. The last always shows, since it has the outcome."""
    stride = FRAME_RATE * real_number("speed", speed, MIN_SPEED, MAX_SPEED) / rate
    first = round(real_number("start", start, 0, MAX_SECONDS) * FRAME_RATE)
    length = math.inf if seconds is None else real_number("seconds", seconds, 0.1, MAX_SECONDS) * FRAME_RATE
    shown, left_out = 0, None
    for frame, table in enumerate(itertools.islice(tables, first, None)):
        if frame >= length:
            return
        left_out = table
        while shown * stride < frame + 1:
            yield table
            shown, left_out = shown + 1, None
    if not shown:
        raise ValueError(f"start is {start:g} seconds, and the replay is over by then")
    if left_out is not None:
        yield left_out


def pictures(game: Game, tables: Iterable[np.ndarray], size: int = FULL_SIZE) -> Iterator[np.ndarray]:
    """Each table as the game's window would show it, `size` pixels a side."""
    size = whole_number("size", size, MIN_SIZE, FULL_SIZE)
    for picture in map(Viewer(game).picture, tables):
        yield picture if size == FULL_SIZE else _shrunk(picture, size)


def write_gif(path: AnyPath, pictures: Iterable[np.ndarray], rate: float = GIF_RATE) -> None:
    """Write uint8 RGB pictures of one size as a looping GIF, at `rate` pictures a second."""
    with publish(path) as draft, draft.open("wb") as file:
        file.writelines(encode_gif(pictures, rate))


def encode_gif(pictures: Iterable[np.ndarray], rate: float = GIF_RATE) -> Iterator[bytes]:
    require_extra("A GIF", "video", "PIL")
    from raingym.replay import gif

    return gif.encode(pictures, rate)


def write_mp4(path: AnyPath, pictures: Iterable[np.ndarray], rate: float = FRAME_RATE) -> None:
    """Write uint8 RGB pictures of one size as H.264, at `rate` pictures a second."""
    require_extra("An MP4", "video", "imageio_ffmpeg", "PIL")
    import imageio_ffmpeg

    with publish(path) as draft:
        draft.touch()  # a folder that is missing or closed is then refused in plainer words than ffmpeg's
        stream = iter(pictures)
        first = next(stream)
        command = [
            *(imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-loglevel", "error"),
            *("-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{first.shape[1]}x{first.shape[0]}", "-r", str(rate)),
            *("-i", "-", "-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2"),  # players want even sides
            *("-c:v", "libx264", "-preset", "veryfast", "-crf", "20", "-pix_fmt", "yuv420p"),
            *("-movflags", "+faststart", "-f", "mp4", str(draft)),
        ]
        # imageio-ffmpeg's own writer does not tell when ffmpeg fails at the end, as it does on a full disk.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin is not None
            with contextlib.suppress(BrokenPipeError):
                ffmpeg.stdin.writelines(picture.tobytes() for picture in itertools.chain([first], stream))
            complaint = ffmpeg.communicate()[1].decode(errors="replace").strip()
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg could not write {path}: {complaint or f'status {ffmpeg.returncode}'}")


def _shrunk(picture: np.ndarray, size: int) -> np.ndarray:
    from PIL import Image

    image = Image.fromarray(picture)
    if FULL_SIZE % size == 0:
        return np.asarray(image.reduce(FULL_SIZE // size))
    return np.asarray(image.resize((size, size), Image.Resampling.HAMMING))
