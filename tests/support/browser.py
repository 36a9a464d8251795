"""Opens paretobot's pages in Chromium."""

from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from support.outside import program

HOSTILE = "</script><img src=x onerror=\"document.title='owned'\"> <b>bold</b>"
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextmanager
def browser(html):
    """Yields the open page. The test fails if the page logs an error, asks for anything, or obeys `HOSTILE`."""
    chromium, faults = program("chromium"), []
    path = Path("page.html").resolve()
    path.write_text(html)

    def note_request(request):
        if request.url != path.as_uri():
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
