"""Draw Mermaid source in Chromium with real Mermaid releases, as GitHub and Streamlit do."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

# Read on import, because tests may move the user's folders.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lextrace-checks"

DRAW = """async ([source, htmlLabels, theme]) => {
  mermaid.initialize({
    securityLevel: "strict", suppressErrorRendering: true, startOnLoad: false,
    theme, look: "classic", htmlLabels, flowchart: {htmlLabels},
  });
  document.body.replaceChildren();
  const drawn = await mermaid.render("drawn", source);
  document.body.innerHTML = drawn.svg;
  const labels = document.querySelectorAll("svg :is(text, foreignObject)");
  return [drawn.svg, Array.from(labels, label => label.textContent).join("")];
}"""


class Viewer(NamedTuple):
    name: str
    version: str
    html_labels: bool


VIEWERS = (
    Viewer("github", "11.17.2", html_labels=True),
    Viewer("mermaid-12", "12.4.1", html_labels=True),
    Viewer("streamlit", "12.4.1", html_labels=False),
)


def release(version):
    script = CACHE / f"mermaid-{version}.min.js"
    if script.exists():
        return script
    if shutil.which("npm") is None:
        pytest.skip("npm is not on PATH, so Mermaid cannot be fetched")
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as folder:
        packed = subprocess.check_output(
            ["npm", "pack", "--silent", f"mermaid@{version}"], cwd=folder, text=True
        )
        shutil.unpack_archive(Path(folder, packed.strip()), folder, filter="data")
        Path(folder, "package/dist/mermaid.min.js").replace(script)
    return script


@contextmanager
def opened(browser, viewer):
    """Yield `draw(source)`, which returns the text that the viewer shows, squeezed."""
    with browser.new_page(offline=True) as page:
        page.add_script_tag(path=release(viewer.version))

        def draw(source, theme="default"):
            svg, text = page.evaluate(DRAW, [source, viewer.html_labels, theme])
            if not viewer.html_labels:
                ElementTree.fromstring(svg)  # Streamlit shows it as an image, which must be XML.
            return squeeze(text)

        draw.page = page
        yield draw


def rendered_texts(browser, source):
    texts = {}
    for viewer in VIEWERS:
        with opened(browser, viewer) as draw:
            texts[viewer.name] = draw(source)
    return texts


def svg_text(svg):
    texts = ElementTree.fromstring(svg).findall(".//{*}text")
    return squeeze("".join(part for text in texts for part in text.itertext()))


def squeeze(text):
    """Viewers wrap lines as they like, and zero-width spaces cannot be seen."""
    return re.sub(r"[\s\u200b]+", "", text)
