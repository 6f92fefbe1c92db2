"""The manual is tested: its examples run, its links lead somewhere, and no option is left out."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from lextrace_cli.main import COMMANDS, app
from lextrace_collectors.wording import catalogue

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("*/README.md")])
PAGES = [page for page in PAGES if not page.parent.name.startswith(".")]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
CODE = re.compile(r"^```.*?^```|`[^`\n]+`", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(text_of(p))], ids=name_of)
def test_the_examples_of_a_page_run_in_order(page, tmp_path):
    script = tmp_path / "examples.py"
    script.write_text("\n".join(EXAMPLE.findall(text_of(page))), encoding="utf-8")
    done = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_link_within_the_project_leads_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", CODE.sub("", text_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_leads_to_every_page():
    readme = text_of(ROOT / "README.md")
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name}" not in readme] == []


def test_every_command_and_every_option_of_serve_is_in_the_manual():
    manual = "".join(map(text_of, PAGES))
    assert [
        name for name, _, _ in COMMANDS if f"`{name}`" not in text_of(ROOT / "docs/cli.md")
    ] == []
    flags = {
        argument.name for argument in app["serve"].assemble_argument_collection() if argument.show
    }
    spellings = {
        flag: (flag, f"--no-{flag[2:]}", f"LEXTRACE_{flag[2:].upper().replace('-', '_')}")
        for flag in flags
    }
    assert len(flags) > 20
    assert [
        flag for flag, names in spellings.items() if not any(name in manual for name in names)
    ] == []


def test_every_rule_is_in_the_manual():
    manual = "".join(map(text_of, PAGES))
    rules = {key.split(".")[1] for key in catalogue() if key.startswith("rule.")}
    assert [rule for rule in sorted(rules) if f"`{rule}`" not in manual] == []


@pytest.mark.parametrize(
    "package", ["", ".recorder", ".envelope", ".streams", ".tools", ".legal", ".diagrams"]
)
def test_every_public_name_is_in_the_reference(package):
    reference = text_of(ROOT / "docs/python.md")
    names = import_module(f"lextrace{package}").__all__
    assert [name for name in names if f"`{name}`" not in reference] == []
