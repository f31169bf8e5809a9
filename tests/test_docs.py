import os
import re
from pathlib import Path

import pytest

import itemkey as ik
from tests.examples import BLOCK, run, stand_ins
from tests.public import ROOT

PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize(
    "page", [page for page, text in PAGES.items() if BLOCK.search(text)], ids=lambda page: page.name
)
def test_examples_print_what_the_page_shows(page):
    assert run(page, **stand_ins(page)).split() == PAGES[page].split()


@pytest.mark.skipif("ITEMKEY_DATA" not in os.environ, reason="needs ITEMKEY_DATA/sat12.csv")
def test_the_exam_tutorial_shows_what_its_commands_print_on_the_real_data():
    page = ROOT / "docs" / "weighting.md"
    data = Path(os.environ["ITEMKEY_DATA"], "sat12.csv")
    assert run(page, {data.name: data.read_text()}).split() == PAGES[page].split()


@pytest.mark.parametrize(
    "block",
    [
        "console\n$ itemkey describe survey.csv\nRead 251 people ...\n",
        "console\n$ itemkey describe survey.csv --no-such-option\n...\n",
        "sh\nitemkey describe absent.csv\n",
    ],
)
def test_a_command_that_differs_from_its_page_is_caught(block, tmp_path):
    (tmp_path / "page.md").write_text(f"```{block}```")
    with pytest.raises(AssertionError, match="now prints"):
        run(tmp_path / "page.md")


def test_no_example_escapes_under_another_language():
    """The Rust block is a doctest of the core."""
    found = {name for text in PAGES.values() for name in re.findall(r"^ *```(\w+)", text, re.M)}
    assert found <= {"python", "text", "console", "sh", "rust"}


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (page.parent / path).resolve() if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", PAGES[target], re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
                ]


def test_the_index_names_everything_public():
    """test_docstrings.py holds each function and class that it links to a full docstring."""
    for name in ik.__all__:
        assert f"`{name}" in PAGES[ROOT / "docs" / "api.md"]
