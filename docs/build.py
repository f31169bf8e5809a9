"""Build the manual as a searchable site: python -m docs.build [serve]

It gathers docs/, the README and a page for each public name under site/pages, and Zensical turns
them into site/html. A broken link is an error.
"""

import json
import shutil
import subprocess
import sys

from tests.public import LINK, ROOT, public_names

SITE = ROOT / "site"
OUTSIDE = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "CITATION.cff": "CITATION.cff"}
MENU = {
    "Tutorials": "selecting shortening weighting planning simulating",
    "Guides": "building validating scoring analysis files codebook large-studies choosing psych",
    "Reference": "command-line methods evidence formats performance architecture",
}

DOCSTRINGS = {
    "docstring_style": "numpy",
    "docstring_section_style": "list",
    "extensions": [str(ROOT / "docs" / "docstrings.py")],
    "heading_level": 1,
    "inherited_members": True,
    "line_length": 80,
    "separate_signature": True,
    "show_bases": False,
    "show_labels": False,
    "show_root_full_path": False,
    "show_root_heading": True,
    "show_source": False,
}
SETTINGS = {
    "site_name": "itemkey",
    "docs_dir": "pages",
    "site_dir": "html",
    "extra_css": ["site.css"],
    "theme": {
        "font": False,
        "features": ["content.code.copy", "navigation.footer", "navigation.sections"],
    },
    "validation": {"invalid_links": True, "invalid_link_anchors": True},
    "markdown_extensions": ["admonition", "pymdownx.highlight", "pymdownx.superfences", "tables"],
    "plugins": {
        "search": {},
        "mkdocstrings": {"handlers": {"python": {"paths": ["../python"], "options": DOCSTRINGS}}},
    },
}


def page_of(name):
    """Two folders, because some file systems take `reliability` and `Reliability` for one name."""
    return f"api/{'functions' if name.islower() else 'classes'}/{name}.md"


def gather(pages):
    """Copy the pages that GitHub shows, with their links turned to where things are in the site."""
    shutil.copytree(ROOT / "docs", pages, ignore=shutil.ignore_patterns("*.py", "__pycache__"))
    for name, page in OUTSIDE.items():
        shutil.copy(ROOT / name, pages / page)
    for page in pages.glob("*.md"):
        text = page.read_text(encoding="utf-8").replace("](docs/", "](")
        for name, moved in OUTSIDE.items():
            text = text.replace(f"](../{name}", f"]({moved}")
        text = LINK.sub(lambda link: f"[`{link[1]}`]({page_of(link[1])})", text)
        page.write_text(text, encoding="utf-8")


def write_reference(pages):
    """Returns its menu, which has the sections of docs/api.md."""
    sections = {}
    for public in public_names():
        name = public.name
        thing = public.thing
        options = {"heading": name, "members": list(public.members)}
        options["merge_init_into_class"] = public.is_called
        text = f"::: {thing.__module__}.{thing.__name__}\n    options: {json.dumps(options)}\n"
        page = pages / page_of(name)
        page.parent.mkdir(parents=True, exist_ok=True)
        page.write_text(text, encoding="utf-8")
        sections.setdefault(public.section, []).append({name: page_of(name)})
    return [{"Inputs and index": "api.md"}, *({title: names} for title, names in sections.items())]


def main(command="build"):
    manual = {title: [f"{name}.md" for name in names.split()] for title, names in MENU.items()}
    listed = {"api.md", *(page for names in manual.values() for page in names)}
    astray = listed ^ {page.name for page in ROOT.glob("docs/*.md")}
    if astray:
        sys.exit(f"MENU in docs/build.py and the pages in docs/ differ by {sorted(astray)}")
    shutil.rmtree(SITE, ignore_errors=True)
    gather(SITE / "pages")
    menu = {"Home": "index.md", **manual, "API": write_reference(SITE / "pages")}
    nav = [{title: pages} for title, pages in (menu | {"Changelog": "CHANGELOG.md"}).items()]
    (SITE / "mkdocs.yml").write_text(json.dumps(SETTINGS | {"nav": nav}), encoding="utf-8")
    strict = ["--strict"] if command == "build" else []
    return subprocess.call([sys.executable, "-m", "zensical", command, *strict], cwd=SITE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
