"""Opens paretobot's pages in Chromium."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from support.outside import program

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"> <b>bold</b>"
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_WIDTHS = (390, 1280)
_FIND_LAYOUT_FAULTS = Path(__file__).with_name("layout.js").read_text()


@contextmanager
def browser(html):
    """Yields the open page. The test fails if the page logs an error, asks for anything, or obeys `HOSTILE`."""
    chromium, faults = program("chromium"), []
    path = Path("page.html").resolve()
    path.write_text(html)

    def note_request(request):
        if request.url.partition("#")[0] != path.as_uri():
            faults.append(request.url)

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE).new_page()
        page.on("request", note_request)
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        assert page.locator("img, b").count() == 0
        yield page
        assert page.locator("img").count() == 0
    assert faults == []


def assert_readable(page, widths=_WIDTHS):
    """Fails if any text is clipped, off the page, overprinted or under 12 px, on a phone or on a laptop.

    Text that can be reached only by scrolling a box sideways counts as clipped.
    """
    faults = []
    for width in widths:
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"At {width} px, {fault}" for fault in page.evaluate(_FIND_LAYOUT_FAULTS)]
    assert faults == [], "\n".join(faults[:20])
