"""Makes editor.png: `python docs/editor_picture.py`. It needs Playwright and Chromium."""

import io
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from playwright.sync_api import Page, sync_playwright

from floorwave.analysis import edit

PICTURE = Path(__file__).resolve().with_name("editor.png")
SIZE = {"width": 1100, "height": 600}


def click_symbol(page: Page, selector: str) -> None:
    """Clicks the middle of something that is drawn on the plan."""
    box = page.locator(selector).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


def take_screenshot(url: str) -> bytes:
    """The office, with one door deleted and an anchor selected."""
    with sync_playwright() as driver:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        page = driver.chromium.launch(executable_path=chromium).new_page(viewport=SIZE)
        page.goto(url)
        page.wait_for_selector("#legend")
        click_symbol(page, ".door >> nth=2")
        page.keyboard.press("Delete")
        click_symbol(page, ".anchor >> nth=1")
        page.wait_for_selector("#marks .badge")
        return page.screenshot()


if __name__ == "__main__":
    with TemporaryDirectory() as folder, chdir(folder), edit("office", browser=False) as editor:
        screenshot = Image.open(io.BytesIO(take_screenshot(editor.url)))
    screenshot.convert("RGB").quantize(kmeans=1).save(PICTURE, optimize=True)
