"""Pages in real Chromium, on a clock that the test turns."""

import base64
import contextlib
import io
import itertools
import re

import numpy as np
import pygame
from playwright.sync_api import sync_playwright

from helpers.needs import CHROMIUM

DESKTOP = {"viewport": {"width": 1280, "height": 680}}  # the field is then 640 pixels a side
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}

# Chromium's own toolbar is made of web pages, which double the cost of ours. This flag replaces Playwright's own list.
UNWANTED_FEATURES = """InitialWebUI WebUIOmniboxPopup WebUIOmniboxAimPopup WebUIOmniboxFullPopup WebUIReloadButton
RenderDocument SpareRendererForSitePerProcess AimEnabled AvoidUnnecessaryBeforeUnloadCheckSync HttpsUpgrades
HttpsFirstBalancedModeAutoEnable LensOverlay MediaRouter NetworkTimeServiceQuerying OptimizationHints PaintHolding
PreconnectToSearch ThirdPartyStoragePartitioning"""
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    f"--disable-features={','.join(UNWANTED_FEATURES.split())}",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",  # it can reach only this machine
]
CLOCK = """{
  let onRefresh, now = 0;
  window.requestAnimationFrame = (callback) => (onRefresh = callback);
  performance.now = () => now;
  window.refresh = (count, rate) => { while (count-- > 0) onRefresh((now += 1000 / rate)); };
}"""
# A page's modules are joined into one, so a line at its end can reach all of their names.
INSIDES = """
const fromHex = (text) => Uint8Array.from(text.match(/../g), (pair) => parseInt(pair, 16));
window.inside = (source, argument) => eval(source)(argument);
"""
_numbers = itertools.count()


@contextlib.contextmanager
def chromium(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)
        with contextlib.closing(browser):
            yield Browser(browser, folder)


def reachable(page):
    """The page, with `INSIDES`. That needs `eval`, which the page's own policy forbids."""
    page = page.replace("script-src ", "script-src &#x27;unsafe-eval&#x27; ", 1)
    page = page.replace("<style>", "<style>html { opacity: 0 }", 1)  # tests read canvases, so nothing need be composed
    return page.replace("</script>\n</body>", f"{INSIDES}</script>\n</body>")


class Browser:
    def __init__(self, browser, folder):
        self._browser, self._folder = browser, folder

    def url_of(self, page):
        (path := self._folder / f"{next(_numbers)}.html").write_text(reachable(page), "utf-8")
        return path.as_uri()

    @contextlib.contextmanager
    def open(self, page=None, device=DESKTOP, query="", url=None, script=CLOCK):
        """A tab with this HTML from a file, or with a `url`. An error in the page fails the test."""
        with contextlib.closing(self._browser.new_context(**device)) as context:
            context.add_init_script(script)
            tab = Tab(context.new_page())
            tab.go((url or self.url_of(page)) + query)
            yield tab
            assert tab.errors == []


class Tab:
    def __init__(self, page):
        self.page, self.errors, self.requests = page, [], []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("request", lambda request: self.requests.append((request.method, request.url)))

    def go(self, url):
        self.page.goto(url)
        self.page.wait_for_function("() => window.inside", polling=20)

    def inside(self, function, argument=None):
        """Call a JavaScript function among the page's own names."""
        return self.page.evaluate("([source, argument]) => inside(source, argument)", [function, argument])

    def run(self, frames):
        """Let so many sixtieths of a second pass. A picture is drawn for every fifth."""
        self.page.evaluate("(frames) => (refresh(Math.floor(frames / 5), 12), refresh(frames % 5, 60))", frames)

    def run_to_card(self):
        self.inside("() => { for (let n = 0; cardElement.hidden && n < 1e5; n++) activity.tick(); activity.draw(); }")

    def rest(self):
        """Unless a game or a replay is in view, let so much time pass that no input is taken for a stray one."""
        self.inside("() => isPlaying || activity?.slider || refresh(15, 10)")

    def press(self, label):
        """Press the button whose text begins so."""
        self.rest()
        self.page.locator("button:visible", has_text=re.compile(f"^{re.escape(label)}")).first.dispatch_event("click")

    def key(self, *keys):
        for key in keys:
            self.rest()
            self.page.keyboard.press(key)

    def type_key(self, key, code, kinds=("keyDown", "keyUp"), **more):
        """Press the key in the place `code`, on a layout in which it types `key`."""
        session = self.page.context.new_cdp_session(self.page)
        for kind in kinds:
            session.send("Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code, **more})

    def middle_of(self, label):
        """The place on the screen of the button whose text begins so."""
        box = self.page.locator("button:visible", has_text=re.compile(f"^{re.escape(label)}")).first.bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def double_click(self, label):
        place = self.middle_of(label)
        for _ in range(2):
            self.page.mouse.click(*place)
            self.run(10)

    @property
    def card(self):
        return self.page.evaluate("() => (card.hidden ? '' : card.innerText)")

    def box(self, selector):
        return self.page.locator(selector).bounding_box()

    def at(self, x, y):
        """The place on the screen of a point of the field."""
        box = self.box("#own canvas")
        return box["x"] + x * box["width"] / 640, box["y"] + y * box["width"] / 640

    @contextlib.contextmanager
    def finger(self, *points):
        """A finger that goes down at the first point, and is dragged through the rest."""
        session = self.page.context.new_cdp_session(self.page)
        for number, (x, y) in enumerate(points):
            kind = "touchMove" if number else "touchStart"
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
            self.run(1)
        yield
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def picture(self, pane="own"):
        """A field's pixels, as `render()` gives them."""
        return pixels_of(self.page.evaluate(f"() => document.querySelector('#{pane} canvas').toDataURL()"))


def pixels_of(data_url):
    image = pygame.image.load(io.BytesIO(base64.b64decode(data_url.partition(",")[2])))
    return pygame.surfarray.array3d(image).swapaxes(0, 1)


def is_blank(picture):
    return len(np.unique(picture[::4, ::4].reshape(-1, 3), axis=0)) == 1
