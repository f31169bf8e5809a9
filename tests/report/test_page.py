import base64
import json
import re
import shutil
from html import escape, unescape
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from tests.cli.data import SELECT, WEIGH, exam, read, survey

MARKUP = "<b>x</b>"
SCRIPT = "<script>document.title = 'run'</script> & co"


def plot_texts(page):
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)
    return ["|".join(ElementTree.fromstring(base64.b64decode(i)).itertext()) for i in images]


def test_a_selections_page(run):
    words = ["$a$", "_b", "<i>", "很多", "All"]
    frame = survey().replace(dict(enumerate(words, 1)))
    frame.rename(columns={"q1": MARKUP}).to_csv("survey.csv")
    pd.DataFrame({"text": [SCRIPT], "name": [MARKUP]}).to_csv("wording.csv", index=False)
    command = f"{SELECT} -k 2 --include '{MARKUP}' --order '{','.join(words)}' --json"
    command += f" --items '{MARKUP},q*'"
    found = json.loads(run(f"{command} --wording wording.csv --report page.html"))
    assert not run.warnings
    page = read("page.html")
    assert all(text not in page and text in unescape(page) for text in (MARKUP, SCRIPT, "<i>"))
    assert all(f"<b>{found['validity'][name]:.3f}</b>" in page for name in ("estimate", "apparent"))
    _, lengths, frequencies = plot_texts(page)
    assert "Items in the key" in lengths
    assert MARKUP in frequencies
    assert set(re.findall(r'<span class="c\d">([^<]*)</span>', page)) >= set(map(escape, words))


def test_a_key_of_one_item_gives_the_same_page_each_time(run):
    survey()
    for name in "first", "second":
        run(f"{SELECT} -k 1 --report {name}.html")
    assert read("first.html") == read("second.html")


@pytest.fixture
def browser():
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        names = [
            "chromium",
            "chromium-browser",
            "google-chrome",
            playwright.chromium.executable_path,
        ]
        path = next(filter(None, map(shutil.which, names)), None)
        if path is None:
            pytest.skip("no Chromium or Chrome is installed")
        yield playwright.chromium.launch(executable_path=path)


def test_a_weightings_page_in_a_browser(run, browser):
    frame, answers = exam(n_people=600, n_items=5)
    frame.rename(columns={"q1": MARKUP}).to_csv("exam.csv")
    answers.rename({"q1": MARKUP}).to_csv("answers.csv")
    found = json.loads(run(f"{WEIGH} --criterion y --json --report page.html"))

    page, requests, complaints = browser.new_page(viewport={"width": 400, "height": 800}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address := Path("page.html").resolve().as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [address]
    assert not complaints
    assert page.locator(".honest b").all_inner_texts() == [
        f"{found[name]['estimate']:.3f}" for name in ("reliability", "validity")
    ]
    assert page.locator("summary").first.inner_text().strip() == MARKUP
    assert page.get_by_role("cell", name="number right").is_visible()
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    page.locator("summary").first.click()
    assert page.locator("polyline").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


@pytest.mark.parametrize("command", ["select -k 2", "weigh --items q1:q3"])
def test_value_labels_stand_beside_their_codes(run, command):
    labels = {1: "Never", 5: MARKUP}
    frame = survey().astype(float)
    pytest.importorskip("pyreadstat").write_sav(
        frame, "survey.sav", variable_value_labels=dict.fromkeys(frame.columns[:-1], labels)
    )
    run(f"{command} --criterion y --report page.html".replace(" ", " survey.sav ", 1))
    page = read("page.html")
    assert "<td>1</td><td>Never</td>" in page
    assert "<td>5</td><td>&lt;b&gt;x&lt;/b&gt;</td>" in page
