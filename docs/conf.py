"""Builds the manual as a site: `sphinx-build --fail-on-warning docs site`. It needs the docs extra.

The pages are written to be read in the repository. The site adds the README as its home page, and games to play.
A broken link or anchor is a warning, and so is a page that index.md leaves out.
"""

import functools
import re
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.errors import ConfigError
from sphinx.util.nodes import make_id

import raingym
from raingym.render.pygame_loader import load_with_pygame
from raingym_cli.web_command import races_of

project, release = "raingym", raingym.__version__
extensions = ["myst_parser"]
myst_heading_anchors = 4  # the anchors that GitHub gives to headings
smartquotes = False  # which would turn --flag into a dash
html_theme, html_title = "furo", f"raingym {release}"
html_static_path, html_css_files, html_js_files = ["site.css", "site.js"], ["site.css"], ["site.js"]
html_copy_source = html_show_copyright = html_use_index = False

README = Path(__file__).parents[1] / "README.md"
PLAYABLE = {
    "games/raindrop": ("Raindrop-v0", "RaindropSurvival-v0", "RaindropStory-v0"),
    "games/flood": ("Flood-v0", "FloodStorm-v0"),
    "games/boomshine": ("Boomshine-v0", "BoomshineClassic-v0"),
    "games/night": ("RaindropNight-v0", "FloodNight-v0"),
}
NAME = re.compile(r'"?([-\w.]+)"?(\(.*\)| [A-Z][^ ]*)?')  # such as frameskip, "pixels", reset(seed) or --post URL
RACES = 1  # for each agent, since a planner takes seconds for each
PLAYER = """\
<iframe class="game" src="{url}" title="Play the game"></iframe>
<p><a href="{url}">Play it in the whole window</a></p>"""


def edit_page(app: Sphinx, name: str, source: list[str]) -> None:
    if name == "index":
        app.env.note_dependency(README)
        from_docs = re.sub(r"\]\((?!\w+:|#)", "](../", README.read_text("utf-8")).replace("](../docs/", "](")
        source[0] = f"{from_docs}\n{source[0]}"
    elif name in PLAYABLE:  # the game takes the place of the page's animations
        source[0] = re.sub(r"(?m)^!\[.*", PLAYER.format(url=f"{Path(name).name}-play.html"), source[0], count=1)


def index_definitions(app: Sphinx, page: nodes.document) -> None:
    """Make a search for a name lead with what defines it: a heading that is the name, or a row that explains it."""
    definitions = [(section, names_in(section[0])) for section in page.findall(nodes.section)]
    for body in page.findall(nodes.tbody):
        # The shortest entry wins, so a keyword, which has a default, comes before an attribute of the same name.
        has_defaults = "default" in body.parent[-2].astext().lower()
        for row in body.children:
            if any(len(re.findall(r"[a-z]{2,}", cell.astext())) >= 2 for cell in row[1:]):  # not a row of figures
                names = names_in(row[0], has_defaults) or names_in(row[1])
                definitions.append((row, names if has_defaults else [f"{name}." for name in names]))
    for place, names in definitions:
        if names and not place["ids"]:
            place["ids"].append(make_id(app.env, page, "term", names[0].strip("-.")))
            page.ids[place["ids"][0]] = place
        for name in names:
            page.append(addnodes.index(entries=[("single", name, place["ids"][0], "main", None)]))


def names_in(cell: nodes.Element, has_defaults: bool = False) -> list[str]:
    """The names in a cell or a heading that has no other words. With `has_defaults`, frameskip=4 is a name too."""
    code = [literal.astext() for literal in cell.findall(nodes.literal)]
    matches = [NAME.fullmatch(re.sub(r"^(\w+)=.*", r"\1", each) if has_defaults else each) for each in code]
    prose = "".join(text for text in cell.findall(nodes.Text) if not isinstance(text.parent, nodes.literal))
    return [match[1] for match in matches] if all(matches) and not re.search("[A-Za-z]", prose) else []


def write_games(app: Sphinx, problem: Exception | None) -> None:
    if problem is None and app.builder.format == "html":
        for name, ids in PLAYABLE.items():
            page = load_with_pygame("raingym.web.pages").play_page(ids, functools.partial(races_of, count=RACES))
            Path(app.outdir, f"{name}-play.html").write_text(page, "utf-8")


def setup(app: Sphinx) -> None:
    if missing := set(raingym.IDS).difference(*PLAYABLE.values()):
        raise ConfigError(f"No page plays {', '.join(sorted(missing))}. Add it to PLAYABLE in docs/conf.py")
    app.connect("source-read", edit_page)
    app.connect("doctree-read", index_definitions)
    app.connect("build-finished", write_games)
