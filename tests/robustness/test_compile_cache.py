"""The compile cache survives damage, edits, crowds and folders that cannot be written."""

import os
import shutil
import sys
import tempfile
import types

import numba
import numpy as np
import pytest

from helpers.envs import ROOT, run_python
from helpers.kernels import afresh
from raingym.engine import rng
from raingym.engine.jit import cache
from raingym.engine.jit.build import type_of

KERNEL = f"""
import sys
sys.path.append({str(ROOT / "tests")!r})
from helpers.kernels import afresh
from raingym.engine import rng
from raingym.engine.jit.build import INDEX

def scramble(word):
    return rng.advance(word, 1)

def build():
    kernel, origin = afresh(scramble, INDEX)
    return kernel(0), origin
"""
ANSWER = int(np.int64(rng._STEP))


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Builds a small kernel afresh, as a new process would. Returns its answer, and where its code came from."""
    source = tmp_path / "install" / "toy.py"
    source.parent.mkdir()
    source.write_text(KERNEL)
    monkeypatch.setenv("RAINGYM_CACHE", str(tmp_path / "caché folder"))
    monkeypatch.setitem(sys.modules, "toy", types.ModuleType("toy"))
    toy = {"__name__": "toy"}
    exec(compile(KERNEL, source, "exec"), toy)
    return toy["build"]


def flip_a_byte(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0xFF
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [flip_a_byte, os.remove, lambda path: path.write_bytes(b""), lambda path: path.write_bytes(path.read_bytes()[:-9])],
    ids=["altered", "missing", "empty", "cut short"],
)
def test_a_damaged_cache_is_compiled_again_and_mended(build, tmp_path, damage):
    assert build() == (ANSWER, "compiled")
    (path,) = tmp_path.glob("*/*/scramble_*")
    damage(path)
    assert [build(), build()] == [(ANSWER, "compiled"), (ANSWER, "loaded")]


@pytest.fixture
def unwritable(tmp_path, monkeypatch):
    """A folder that not even root can write to, as the home and as the chosen cache."""
    (tmp_path / "file").touch()
    monkeypatch.setenv("RAINGYM_CACHE", str(tmp_path / "file" / "folder"))
    monkeypatch.setattr("platformdirs.user_cache_path", lambda: tmp_path / "file" / "folder")
    return tmp_path / "file" / "folder"


def test_with_a_read_only_home_the_temporary_folder_is_used(build, unwritable, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert [build(), build()] == [(ANSWER, "compiled"), (ANSWER, "loaded")]
    assert [path.name for path in (tmp_path / "install").iterdir()] == ["toy.py"]


def test_with_nowhere_to_write_kernels_are_compiled_in_memory(build, unwritable, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(unwritable))
    assert [build(), build()] == [(ANSWER, "compiled")] * 2


@pytest.mark.needs("posix")
def test_a_temporary_folder_that_others_can_write_is_not_trusted(build, unwritable, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    build()
    (tmp_path / f"raingym-{os.getuid()}").chmod(0o777)
    assert build() == (ANSWER, "compiled")


def test_what_has_not_been_used_for_a_month_is_removed(build, tmp_path):
    root = tmp_path / "caché folder" / "raingym-kernels"
    (root / "old folder").mkdir(parents=True)
    for name in ("old file", "recent"):
        (root / name).touch()
    for path in root.glob("old*"):
        os.utime(path, (0, 0))
    build()
    assert sorted(path.name[:8] for path in root.iterdir()) == ["recent", "scramble"]


def test_a_full_disk_costs_only_the_cache(build, monkeypatch):
    def full(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(cache, "write_atomically", full)
    assert build() == (ANSWER, "compiled")


def test_a_warm_start_does_not_import_numba_and_can_still_raise_and_compile():
    code = """
        import sys, gymnasium, numpy as np, raingym
        from raingym.engine.jit import build

        for keywords in ({}, {"obs_type": "pixels"}):
            env = gymnasium.make("Raindrop-v0", **keywords).unwrapped
            env.reset(seed=0), env.step(0)
        print("numba" in sys.modules)
        env.core.batch.games["drop_count"] = 16
        env.core.batch.games["drop_at"] = 0
        try:
            env.step(0)
        except IndexError as problem:
            print(problem)
        import numba
        from raingym.authoring import clip, rule

        print(numba.njit(rule(lambda x: clip(x, 0, 2)))(5))
    """
    run_python(code.partition("print")[0])  # which fills the cache
    assert run_python(code).splitlines() == ["False", "there is no room for another drop", "2.0"]


BIG = np.arange(200_000)


def from_a_large_table(index):
    return BIG[index]


def test_code_that_points_into_this_processs_memory_is_not_cached(build):
    found = [afresh(from_a_large_table, type_of(7)) for _ in range(2)]
    assert [(kernel(7), origin) for kernel, origin in found] == [(7, "compiled")] * 2


def test_a_loaded_kernel_can_print(build, capsys):
    for _ in range(2):
        kernel, origin = afresh(lambda numbers: print("it has", numbers), type_of(BIG))
    kernel(BIG[:2])
    assert (origin, capsys.readouterr().out) == ("loaded", "it has [0 1]\n")


@pytest.mark.needs("fork")
def test_eight_processes_start_cold_at_once(build, tmp_path):
    code = """
        import multiprocessing, numba, toy

        def start(_):
            together.wait()
            return toy.build()[0]

        numba.njit(lambda: 0)()  # Numba's own start-up, once for all
        context = multiprocessing.get_context("fork")
        together = context.Barrier(8)
        with context.Pool(8) as pool:
            print(*set(pool.map(start, range(8), chunksize=1)), toy.build()[1])
    """
    assert run_python(code, cwd=tmp_path / "install") == f"{ANSWER} loaded"
    assert len(list(tmp_path.glob("*/raingym-kernels/*"))) == 1


def test_an_edit_to_a_shared_helper_takes_effect_in_the_next_process(build, tmp_path):
    install = tmp_path / "install"
    shutil.copytree(ROOT / "raingym", install / "raingym", ignore=shutil.ignore_patterns("__pycache__"))
    # The first process makes the edit between importing the helper and compiling it, which is the hardest case.
    edit = "open(toy.rng.__file__, 'a').write('_STEP = 7')"
    assert run_python(f"import toy; {edit}; print(*toy.build())", cwd=install) == f"{ANSWER} compiled"
    assert run_python("import toy; print(*toy.build())", cwd=install) == "7 compiled"


def test_an_edit_to_a_message_or_a_comment_compiles_nothing(build, tmp_path):
    install = tmp_path / "install"
    assert build() == (ANSWER, "compiled")
    shutil.copytree(ROOT / "raingym", install / "raingym", ignore=shutil.ignore_patterns("__pycache__"))
    for path in (install / "raingym" / "checks.py", install / "raingym" / "engine" / "rng.py", install / "toy.py"):
        path.write_text(
            "# a note\n" + path.read_text("utf-8").replace("must be", "has to be").replace("so many", "any"), "utf-8"
        )
    assert run_python("import toy; print(*toy.build())", cwd=install) == f"{ANSWER} loaded"


HELPERS = {
    "a rule": "@rule\ndef pay(): return VALUE",
    "a rare rule": "@rare_rule\ndef pay(): return VALUE",
    "numba.njit": "@numba.njit\ndef pay(): return VALUE",
    "numba.vectorize": "f = numba.vectorize(lambda n: n + VALUE)\n@rule\ndef pay(): return f(0)",
    "a constant": "N = VALUE\n@rule\ndef pay(): return N",
    "an array": "N = np.arange(2000) * 0; N[1000] = VALUE\n@rule\ndef pay(): return N[1000]",
    "a named tuple": "N = collections.namedtuple('N', 'n')(VALUE)\n@rule\ndef pay(): return N.n",
    "an enum": "class N(enum.IntEnum): n = VALUE\n@rule\ndef pay(): return N.n.value",
    "a default": "@rule\ndef pay(n=VALUE): return n",
    "a closure": "def make(n): return rule(lambda: n)\npay = make(VALUE)",
    "an overload": "def pay(): pass\nnumba.extending.overload(pay)(lambda: lambda: VALUE)",
}


@pytest.mark.parametrize("helper", HELPERS.values(), ids=HELPERS)
def test_whatever_a_rule_reaches_in_another_module_names_its_kernel(helper, build):
    def paid(value):
        module = types.ModuleType("elsewhere")
        imports = "import collections, enum, numba, numpy as np; from raingym.authoring import rare_rule, rule\n"
        exec(imports + helper.replace("VALUE", str(value)), vars(module))
        caller = {"__name__": __name__, "elsewhere": module}
        exec("def kernel(): return elsewhere.pay()", caller)
        kernel, origin = afresh(caller["kernel"])
        return kernel(), origin

    assert [paid(1), paid(100), paid(1)] == [(1, "compiled"), (100, "compiled"), (1, "loaded")]


def test_switching_the_compiler_off_is_explained(build, monkeypatch):
    monkeypatch.setattr(numba.config, "DISABLE_JIT", 1)
    with pytest.raises(ValueError, match="NUMBA_DISABLE_JIT"):
        build()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_compiling_is_announced_once_and_on_a_terminal_only(build, is_terminal, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    cache.announce_compiling.cache_clear()
    for folder in ("first", "second"):
        monkeypatch.setenv("RAINGYM_CACHE", str(tmp_path / folder))
        assert build()[1] == "compiled"
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("compiling"), printed.err.count("\n")) == ("", is_terminal, is_terminal)
    cache.announce_compiling.cache_clear()
    assert (build()[1], capsys.readouterr().err) == ("loaded", "")
