import inspect
import re
from pathlib import Path

import pytest

import itemkey as ik
from tests.examples import EXAMPLE, run

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}


@pytest.mark.parametrize(
    "page",
    [page for page, text in PAGES.items() if "```python" in text],
    ids=lambda page: page.name,
)
def test_examples_print_what_the_page_shows(page):
    assert len(EXAMPLE.findall(PAGES[page])) == PAGES[page].count("```python")
    assert run(page).split() == PAGES[page].split()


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


def test_the_reference_names_everything_public():
    reference = PAGES[ROOT / "docs" / "api.md"]
    for name in ik.__all__:
        assert f"`{name}" in reference
        if callable(thing := getattr(ik, name)) and name not in ("Key", "read_responses"):
            for parameter in inspect.signature(thing).parameters:
                assert re.search(rf"\b{parameter}\b", reference), (name, parameter)
