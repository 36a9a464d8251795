"""Renews the README's picture of the demo's report: `python benchmarks/picture.py`. It needs Chromium."""

import subprocess
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from common import PARETOBOT, ROOT
from support.browser import browser

PICTURE = ROOT / "docs/report.png"


def main():
    with TemporaryDirectory() as folder, chdir(folder):
        subprocess.run([PARETOBOT, "demo"], check=True, capture_output=True)
        with browser(Path("paretobot-demo/report.html").read_text()) as page:
            page.set_viewport_size({"width": 1000, "height": 785})
            page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}: {PICTURE.stat().st_size:,} bytes.")


if __name__ == "__main__":
    main()
