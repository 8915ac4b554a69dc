"""GIFs, MP4s and notebook animations, opened again with other readers."""

import base64
import io
import os
import sys
import weakref

import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import run_python
from raingym import games
from raingym.replay import video


@pytest.fixture(scope="module")
def replay():
    """One second in three steps, with the catcher on the move throughout."""
    return raingym.record(lambda _: 2, "Raindrop-v0", seeds=[0], duration=60, frameskip=20, thrust=0.1)[0]


def read_gif(source):
    from PIL import Image, ImageSequence

    with Image.open(source) as image:
        frames = [(np.array(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(image)]
    return np.array([picture for picture, _ in frames]), [duration for _, duration in frames]


def test_tables_cover_every_frame_fast_forwarded_ones_too():
    (replay,) = raingym.record(lambda _: 120, "BoomshineClassic-v0", seeds=[0])
    tables = np.array(list(replay.tables()))
    assert len(replay) == 1
    assert len(tables) == replay.frames + 1 > 200
    assert (tables[1:] != tables[:-1]).any(axis=(1, 2)).all()
    assert np.array_equal(tables[-1], list(replay.observations(obs_type="entities"))[-1])


@pytest.mark.parametrize(
    ("keywords", "wanted"),
    [
        ({"rate": 60}, range(13)),
        ({"rate": 30}, range(0, 13, 2)),
        ({"rate": 30, "speed": 2.5}, [0, 5, 10, 12]),
        ({"rate": 60, "speed": 0.5, "start": 0.15}, [9, 9, 10, 10, 11, 11, 12, 12]),
        ({"rate": 30, "start": 0.05, "seconds": 0.1}, [3, 5, 7]),
    ],
)
def test_which_frames_a_video_shows(keywords, wanted):
    assert list(video.sample(range(13), **keywords)) == list(wanted)


@pytest.mark.needs("data")
def test_a_gif_of_few_colours_is_exact_and_keeps_time(tmp_path):
    pictures = np.random.default_rng(0).integers(0, 6, (6, 20, 30, 3), np.uint8) * 50
    pictures[2], pictures[4] = pictures[1], pictures[3]
    pictures[4, 5:9, 20:22] = 7
    canvas = np.empty_like(pictures[0])
    video.write_gif(tmp_path / "a.gif", (np.copyto(canvas, picture) or canvas for picture in pictures))
    read, durations = read_gif(tmp_path / "a.gif")
    assert np.array_equal(read, pictures)
    assert durations == [30, 40, 30] * 2


@pytest.mark.needs("data")
@pytest.mark.parametrize("write", [video.write_gif, video.write_mp4])
def test_pictures_are_streamed(write, tmp_path):

    made = []

    def pictures():
        for shade in range(30):
            assert sum(each() is not None for each in made) <= 3
            picture = np.full((33, 33, 3), shade, np.uint8)
            made.append(weakref.ref(picture))
            yield picture

    write(tmp_path / "video", pictures())
    assert len(made) == 30


@pytest.mark.needs("data")
def test_a_replays_gif_is_smooth_and_true_to_the_picture(replay, tmp_path):

    replay.export(tmp_path / "Ça va.GIF")
    read, durations = read_gif(tmp_path / "Ça va.GIF")
    assert read.shape == (31, 640, 640, 3)
    assert sum(durations[:30]) == 1000
    assert (read[5:] != read[4:-1]).any(axis=(1, 2, 3)).all()
    true = replay.resume(len(replay), render_mode="rgb_array")[0].render()
    assert np.abs(read[-1].astype(int) - true).mean() < 0.5


@pytest.mark.needs("data")
def test_a_replays_mp4_has_every_frame(replay, tmp_path, monkeypatch):
    import imageio_ffmpeg

    monkeypatch.chdir(tmp_path)
    name = "-a é.mp4" if os.name == "nt" else "-a: é.mp4"  # what ffmpeg might take for an option, or a protocol
    replay.export(name, size=160)
    facts, *frames = imageio_ffmpeg.read_frames(str(tmp_path / name))
    assert (facts["size"], facts["fps"], len(frames)) == ((160, 160), 60, 61)
    (true,) = video.pictures(games.load(replay.id), list(replay.tables())[-1:], 160)
    assert np.abs(np.frombuffer(frames[-1], np.uint8) - true.ravel().astype(int)).mean() < 4


@pytest.mark.needs("data")
@pytest.mark.parametrize("suffix", [".gif", ".mp4"])
@pytest.mark.parametrize("keywords", [{"size": 9}, {"speed": 0}, {"start": 5}, {"seconds": -1}], ids=str)
def test_a_failed_export_is_explained_and_leaves_the_old_file(replay, tmp_path, suffix, keywords):

    path = tmp_path / f"old{suffix}"
    path.write_text("old")
    with pytest.raises(ValueError, match=next(iter(keywords))):
        replay.export(path, **keywords)
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]


@pytest.mark.needs("data")
def test_a_failure_of_ffmpeg_is_reported(replay, tmp_path, monkeypatch):
    import imageio_ffmpeg

    monkeypatch.setattr(imageio_ffmpeg, "get_ffmpeg_exe", lambda: sys.executable)
    with pytest.raises(OSError, match="ffmpeg could not write"):
        replay.export(tmp_path / "a.mp4")
    assert not list(tmp_path.iterdir())


@pytest.mark.needs("data")
def test_show_gives_an_inline_animation(env_id, tmp_path):

    animation = raingym.show(raingym_agents.make("random", env_id), env_id, seed=4, seconds=0.2, size=80)
    inline = base64.b64decode(animation._repr_html_().partition("base64,")[2].removesuffix('">'))
    assert read_gif(io.BytesIO(inline))[0].shape == (6, 80, 80, 3)
    assert animation.replay.episode_seed == 4
    animation.save(tmp_path / "shown.gif")
    assert (tmp_path / "shown.gif").read_bytes() == inline


@pytest.mark.needs("data")
def test_show_needs_no_display():

    code = "import raingym; print(raingym.show(lambda _: 0, 'Raindrop-v0', seconds=0.1))"
    assert run_python(code, DISPLAY=None, WAYLAND_DISPLAY=None, SDL_VIDEODRIVER=None).startswith("<Animation")
