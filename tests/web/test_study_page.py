"""A study's page in real Chromium, from a server on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import raingym
from helpers.browser import Tab, is_blank, reachable
from helpers.states import run_command
from raingym.replay import folder
from raingym.web import pages

pytestmark = pytest.mark.needs("chromium")

ID = "RaindropSurvival-v0"


@pytest.fixture
def lab():
    """A server with a `page`. It keeps what is `posted`, and answers each post with the next of its `statuses`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200, reachable(server.page) if self.path.startswith("/study") else "Done")

        def do_POST(self):
            server.posted.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(server.statuses.pop(0), "")

        def answer(self, status, text):
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posted = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def begin_the_test(tab):
    tab.press("Practise")
    tab.key("p", "r")
    tab.press("Begin the test")


def place(tab):
    return tab.inside("() => [Number(activity.engine.seed), activity.engine.steps, activity.engine.record.join()]")


def test_a_participant_plays_each_episode_once_across_reloads_and_the_lab_gets_the_file(browser, lab, tmp_path, capsys):
    other_site = f"http://localhost:{lab.server_port}"
    lab.page = pages.study_page([ID], 2, other_site + "/post?id={participant}", "/done?id={participant}")
    lab.statuses = [500, 200]
    with browser.open(url=f"{lab.url}/study", query="?participant=%3Cb%3E%C3%A9+1") as tab:
        assert "2 test episodes" in tab.card
        begin_the_test(tab)
        tab.run(100)
        assert is_blank(tab.picture()[:200])  # the countdown
        tab.page.keyboard.down("ArrowLeft")
        tab.run(100)
        tab.page.keyboard.up("ArrowLeft")
        assert not is_blank(tab.picture()[:200])
        before = place(tab)
        assert before[:2] == [raingym.TEST_SEEDS[0], 20]

        tab.go(tab.page.url)
        assert (place(tab), is_blank(tab.picture())) == (before, True)
        tab.key("Space", "Escape", "r", "r", "Enter", "Escape", "Escape")  # none of which ends it
        assert (place(tab), is_blank(tab.picture()), "Paused" in tab.card) == (before, True, True)
        tab.key("Escape")
        tab.run_to_card()
        tab.go(tab.page.url)
        assert "Episode 2 of 2 is next" in tab.card
        tab.key("Space")
        tab.run(140)
        tab.key("p", "r", "y")

        tab.page.get_by_text("status 500").wait_for()
        assert not any("/done" in url for _, url in tab.requests)
        tab.press("Try again")
        tab.page.wait_for_url("**/done?id=%3Cb%3E%C3%A9%201")
        assert {url.split("?")[0].removeprefix(lab.url) for _, url in tab.requests if url.startswith("http")} <= {
            *("/study", f"{other_site}/post", "/done", "/favicon.ico")
        }
        assert ("POST", f"{other_site}/post?id=%3Cb%3E%C3%A9%201") in tab.requests

    (path := tmp_path / "ann.json").write_bytes(lab.posted[-1])
    first, second = map(folder.load, folder.find([path]))
    assert [each.episode_seed for each in (first, second)] == list(raingym.TEST_SEEDS[:2])
    assert (first.player, first.terminated, second.terminated, len(second)) == ("<b>é 1", True, False, 5)
    assert first.actions[:21].tolist() == [0] * 20 + [1]
    stored = json.loads(lab.posted[-1])["episodes"][0]
    assert (stored["reloads"], stored["pauses"], stored["frame_times"].keys()) == (1, 3, {"83"})  # a reload pauses too
    assert run_command("replay", path, "--report", "--json") == 0
    assert json.loads(capsys.readouterr().out)["returns"] == [first.score, second.score]


def test_without_a_server_the_file_is_downloaded_before_the_finish_is_offered(browser):
    with browser.open(pages.study_page(["BoomshineClassic-v0", ID], 1, finish="./done.html")) as tab:
        for label in ("Next game", None):
            begin_the_test(tab)
            tab.run(125)
            tab.page.mouse.click(*tab.at(300, 300))
            tab.run_to_card()
            if label:
                tab.press(label)
        assert "Finish" not in tab.card
        with tab.page.expect_download() as download:
            tab.press("Download")
        assert "Finish" in tab.card
        assert download.value.suggested_filename.startswith("raingym-anonymous-")
        download.value.save_as(path := download.value.path().with_suffix(".json"))
        chain, rain = map(folder.load, folder.find([path]))
        assert (chain.id, chain.terminated, chain.actions.max() > 0, rain.id) == ("BoomshineClassic-v0", True, True, ID)


def test_a_step_that_cannot_be_stored_is_not_shown_and_a_second_tab_stops_the_first(browser, lab):
    lab.page = pages.study_page([ID], 1)
    with browser.open(url=f"{lab.url}/study") as tab:
        begin_the_test(tab)
        tab.page.evaluate(
            "() => { window.works = Storage.prototype.setItem; Storage.prototype.setItem = () => { throw 'full'; }; }"
        )
        tab.run(130)
        assert ("Cannot save" in tab.card, place(tab)[1], is_blank(tab.picture())) == (True, 0, True)
        tab.page.evaluate("() => { Storage.prototype.setItem = works; }")
        tab.press("Try again")
        tab.run(140)
        assert place(tab)[1] == 5

        other = Tab(tab.page.context.new_page())
        other.go(tab.page.url)
        assert "goes on from where you left it" in other.card
        tab.page.get_by_text("Open in another tab").wait_for()
