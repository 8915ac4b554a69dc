"""The script that lays out the site's tables, with its style, in real Chromium."""

import pytest

from helpers.envs import ROOT

pytestmark = pytest.mark.needs("chromium")

SCRIPT, STYLE = ((ROOT / "docs" / name).read_text("utf-8") for name in ("site.js", "site.css"))
# At a font size of 20 px, the block of 20 em is 360 px wide in the plain layout, and 320 px in the tight one.
# A column of prose takes at least 13 em more.
PAGE = f"""<style>{STYLE} body {{ margin: 0; font-size: 20px }} div {{ overflow-x: auto }}</style>
<body><div><table class="docutils">
<thead><tr><th> id </th><th>meaning</th></tr></thead>
<tr><td><span style="display: block; width: 20em"></span></td><td><p>1.5 [-0.5, 3.5]</p></td></tr>
<tr><td>x</td><td><p>{"a " * 21}</p></td></tr>
</table></div><script>{SCRIPT}</script>
</body>"""


def test_a_table_gets_the_first_layout_that_fits_and_its_cells_are_labelled(browser):
    with browser.open(PAGE, script="") as tab:
        cells = tab.page.locator("td").evaluate_all("(all) => all.map((td) => [td.dataset.label, td.className])")
        assert cells == [["id", ""], ["meaning", "prose"]] * 2
        assert tab.page.locator("td p").first.text_content() == "1.5 [-0.5,\u00a03.5]"
        for width, layout in ((570, "tight"), (390, "stacked"), (640, "plain")):  # plain needs 594 px, and tight 528
            tab.page.set_viewport_size({"width": width, "height": 600})
            tab.page.locator(f"table[data-layout={layout}]").wait_for()
