"""A study's page in real Chromium, from a server on this machine."""

import functools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import raingym
from helpers.browser import Tab, is_blank, reachable
from helpers.envs import ROOT
from helpers.states import run_command
from raingym.replay import folder
from raingym.web import pages

pytestmark = pytest.mark.needs("chromium")

ID = "RaindropSurvival-v0"
OLD_STORAGE = json.loads((ROOT / "tests" / "samples" / "study-storage-v1.json").read_bytes())
OLD_POST = "/post?id={participant}"  # release 0.2 stored that sample, in a study of two episodes with this address


@functools.cache
def study(episodes=1, post=None, env_id=ID):
    return pages.study_page([env_id], episodes, post)


@pytest.fixture
def lab():
    """A server with a `page`. It keeps what is `posted`, and answers each post with the next of any `statuses`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.answer(200, reachable(server.page) if self.path.startswith("/study") else "Done")

        def do_POST(self):
            server.posted.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.answer(server.statuses.pop(0) if server.statuses else 200, "")

        def answer(self, status, text):
            self.send_response(status)
            self.send_header("Content-Type", "text/html")
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(text.encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.posted, server.statuses = f"http://127.0.0.1:{server.server_port}", [], []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


def begin_the_test(tab):
    tab.press("Practise")
    tab.key("p", "r")
    tab.press("Begin the test")


def play_briefly(tab, steps):
    """End the test episode that has just been started, after so many steps."""
    tab.inside("(frames) => { while (frames--) activity.tick(); }", 120 + 4 * steps)
    tab.key("p", "r", "y")


def downloaded(tab, label):
    with tab.page.expect_download() as download:
        tab.press(label)
    return json.loads(download.value.path().read_bytes()) | {"name": download.value.suggested_filename}


def lengths(file):
    return [len(episode["actions"]) for episode in file["episodes"]]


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
        tab.rest()
        with tab.page.expect_download() as download:
            tab.double_click("Download")
        assert "Finish" in tab.card
        assert not any("done" in url for _, url in tab.requests)
        assert download.value.suggested_filename.startswith("raingym-anonymous-")
        download.value.save_as(path := download.value.path().with_suffix(".json"))
        chain, rain = map(folder.load, folder.find([path]))
        assert (chain.id, chain.terminated, chain.actions.max() > 0, rain.id) == ("BoomshineClassic-v0", True, True, ID)


def test_a_step_that_cannot_be_stored_is_not_shown_and_a_second_tab_stops_the_first(browser, lab):
    lab.page = study()
    with browser.open(url=f"{lab.url}/study?participant=ann") as tab:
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


def test_another_study_at_the_same_address_keeps_its_own_progress_and_offers_what_was_not_sent(browser, lab):
    def publish(page):
        lab.page = page
        tab.go(tab.page.url)

    lab.page = study(1, "/first")
    with browser.open(url=f"{lab.url}/study?participant=ann") as tab:
        begin_the_test(tab)
        play_briefly(tab, 1)
        tab.page.get_by_text("have been sent").wait_for()
        publish(study(2, OLD_POST))
        assert ("Practise" in tab.card, "earlier" in tab.card) == (True, False)
        begin_the_test(tab)
        play_briefly(tab, 2)

        publish(study(1, "/second"))
        tab.press("Download earlier results")
        half = downloaded(tab, "Download")
        tab.press("Back")
        begin_the_test(tab)
        play_briefly(tab, 3)
        tab.page.get_by_text("have been sent").wait_for()
        assert "Download earlier results" in tab.card
        publish(study(1, "/first", "Flood-v0"))
        assert ("Practise" in tab.card, "agent" in tab.card.lower()) == (True, False)
        publish(study(2, OLD_POST))
        assert "Episode 2 of 2 is next" in tab.card
        publish(study(1, "/first"))
        assert "have been sent" in tab.card
        assert [url.removeprefix(lab.url) for method, url in tab.requests if method == "POST"] == ["/first", "/second"]
    first, second = map(json.loads, lab.posted)
    assert (lengths(first), lengths(half), lengths(second)) == ([1], [2], [3])
    assert first["study"] == second["study"] != half["study"]


@pytest.mark.parametrize("query", ["", "?PROLIFIC_PID={{%PROLIFIC_PID%}}&workerId=${workerId}"])
def test_two_people_with_no_id_on_one_browser_stay_two(browser, lab, query):
    lab.page = study()
    with browser.open(url=f"{lab.url}/study{query}") as tab:
        begin_the_test(tab)
        tab.run(128)
        tab.go(tab.page.url)
        tab.key("Space", "Enter")  # no key answers for them
        tab.press("No, I am new")
        begin_the_test(tab)
        play_briefly(tab, 1)
        second = downloaded(tab, "Download the file")
        tab.go(tab.page.url)
        tab.page.get_by_text("That was me").last.dispatch_event("click")
        tab.press("Go on")
        play_briefly(tab, 1)
        first = downloaded(tab, "Download the file")
    assert (lengths(first), lengths(second)) == ([3], [1])
    assert first["participant"] != second["participant"]
    assert first["participant"].startswith("anonymous-")


def test_different_ids_give_different_files(browser, lab):
    lab.page, files = study(), []
    ids = ["Иван", "Олег", "ann", "Ann", "a/b", "a_b", "x" * 200 + "1", "x" * 200 + "2"]
    with browser.open(url=f"{lab.url}/study?participant={ids[0]}") as tab:
        for each in ids:
            if files:
                tab.go(f"{lab.url}/study?participant={each}")
            files.append(tab.inside("() => [studyLog.fileName(), studyLog.about.participant]"))
    assert len({name.lower() for name, _ in files}) == len({participant for _, participant in files}) == len(ids)
    assert max(len(name.encode()) for name, _ in files) < 255
    assert max(len(participant) for _, participant in files) == 200


def test_progress_that_release_0_2_stored_goes_on_in_its_study_and_is_offered_in_any_other(browser, lab, tmp_path):
    def visit(page, query=""):
        lab.page = page
        tab.go(f"{lab.url}/study{query}")

    lab.page, same = study(), study(2, OLD_POST)
    with browser.open(url=f"{lab.url}/study?participant=nobody") as tab:
        tab.page.evaluate("(stored) => Object.assign(localStorage, stored)", OLD_STORAGE)
        visit(study(), "?participant=bob")  # whose two episodes were sent
        assert ("Practise" in tab.card, "earlier" in tab.card) == (True, False)
        visit(study(), "?participant=ann")
        tab.press("Download earlier results")
        (path := tmp_path / "ann.json").write_text(json.dumps(downloaded(tab, "Download")))
        finished, under_way = map(folder.load, folder.find([path]))
        assert (finished.terminated, len(under_way)) == (True, 20)

        visit(same, "?participant=cy")
        is_adopted = """(edits) => {
          const log = new StudyLog(`${PAGE_PREFIX}"ann"`, { design: UNKNOWN_STUDY }), load = log.load;
          log.load = (...key) => ({ ...load.apply(log, key), ...edits });
          return log.isOfThisStudy();
        }"""
        changes = [{}, {"settings": {"lives": 3}}, {"score": 99}]  # as other settings, or other rules, would leave
        assert [tab.inside(is_adopted, edits) for edits in changes] == [True, False, False]
        visit(same, "?participant=ann")
        assert ("Episode 2 of 2 goes on" in tab.card, place(tab)[1]) == (True, 20)
        tab.press("Go on")
        play_briefly(tab, 1)
        tab.page.get_by_text("have been sent").wait_for()
        visit(same)
        assert tab.card.count("That was me") == 2  # one had no id, and one an unfilled id
        tab.page.get_by_text("2 episodes").dispatch_event("click")
        tab.page.get_by_text("have been sent").wait_for()
    ann, nameless = map(json.loads, lab.posted)
    assert (lengths(ann), lengths(nameless)) == ([len(finished), 21], [5, 3])
    assert nameless["participant"] == OLD_STORAGE["raingym study /study"]
