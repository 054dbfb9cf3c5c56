"""Takes the README's picture from `minutebook demo --ui`.

python benchmarks/screenshot.py [FILE [VIEW [light|dark [WIDTH]]]]
"""

import shutil
import subprocess
import sys

from playwright.sync_api import sync_playwright


def main(file: str = "docs/queue.png", view: str = "queue", theme: str = "light", width: str = "1360") -> None:
    command = [sys.executable, "-m", "minutebook.cli", "demo", "--ui", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo, sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"))
            size = {"width": int(width), "height": 860}
            page = browser.new_page(viewport=size, color_scheme=theme, device_scale_factor=1.5)
            page.goto(demo.stdout.readline().strip())
            page.get_by_text("Live", exact=True).wait_for()
            page.evaluate("view => { location.hash = `#/shop/${view}` }", view)
            page.wait_for_timeout(2000)  # the page keeps asking, so the network is never idle
            page.screenshot(path=file)
        finally:
            demo.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
