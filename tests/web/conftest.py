import pytest


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """One for this folder, and no longer: while it lives, no other test could run an event loop."""
    from helpers.browser import chromium

    with chromium(tmp_path_factory.mktemp("pages")) as opened:
        yield opened
