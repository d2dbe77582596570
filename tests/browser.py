"""Finding Chromium for the page's tests. Run as a module, it fetches one if there is none."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

MISSING = (
    "The page's tests need Chromium: `apt-get install chromium` or `playwright install chromium`."
)
# Left alone, Chromium calls its maker's servers.
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def find_chromium(playwright):
    on_path = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    found = [*filter(None, on_path), playwright.chromium.executable_path]
    return found[0] if Path(found[0]).exists() else None


if __name__ == "__main__":
    with sync_playwright() as playwright:
        if find_chromium(playwright) is None:
            fetch = [sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]
            if subprocess.run(fetch, capture_output=True).returncode != 0:
                print(MISSING, file=sys.stderr)
