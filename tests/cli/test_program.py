import os
import re
import subprocess
import sys
from typing import get_args

import pytest

from itemkey.builders.weighter import METHODS
from itemkey.cli import COMMANDS, terminal
from itemkey.cli.options import Estimate
from itemkey.cli.terminal import worded
from itemkey.cli.weigh import Method
from itemkey.errors import Argument, InputError, Setting
from itemkey.estimates import plans

from .data import SELECT, WEIGH, exam, survey, write


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("frobnicate", "frobnicate"),
        ("select survey.csv", "--criterion"),
        (f"{SELECT} -k many", "many"),
        (f"{SELECT} --seed -1", "--seed"),
        ("select absent.csv --criterion y", "absent.csv"),
        ("validate survey.csv --id id --criterion y --success 99", "--success is 99"),
        ("simulate model:ratings --grid n_items=0", "itemkey: n_items must"),
        ("simulate model:ratings --grid n_items=0,20", "itemkey: n_items must"),
        (f"{SELECT} --fixed id", "--fixed"),
        (f"{SELECT} --long item", "--long"),
        (f"{SELECT} --encoding klingon", "klingon"),
        (f"{SELECT} -o survey.csv", "one of the inputs"),
        (f"{WEIGH} --weights answers.csv", "one of the inputs"),
        (f"{SELECT} -o same --report same", "a file of their own"),
        (f"{SELECT} -o key.json --report absent/page.html", "no folder"),
        ("score answers.csv exam.csv -o exam.csv", "one of the inputs"),
        ("score survey.csv exam.csv", "'item'"),
    ],
)
def test_errors_are_one_line(run, command, message):
    survey(), exam()
    assert message in run.error(command)


def test_a_missing_extra_is_named_before_any_work(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in run.error(
        "select absent.csv --criterion y --report page.html"
    )


@pytest.mark.parametrize(
    ("argument", "flag"),
    [
        (Argument("blank", -9), "--blank=-9"),
        (Argument("check", False), "--no-check"),
        (Argument("key_row", "a key"), "--key-row='a key'"),
        (Argument("blank", "it's $x"), "--blank='it'\"'\"'s $x'"),
        (Argument("order"), "--order"),
        (Argument("n_stages", 1), "--stages=1"),
        (Argument("blank", {"X": 9, "y": []}), "--criterion-blank=none"),
        (Setting("n_jobs"), "--threads"),
        (Setting("n_folds"), "n_folds"),
    ],
)
def test_messages_name_flags_and_leave_users_text_alone(argument, flag):
    assert worded(InputError("argument", "my id=1 needs ", argument)) == f"my id=1 needs {flag}"


def test_every_flag_that_a_setting_is_spelled_as_exists(run):
    helps = " ".join(run(f"{command.__name__} --help") for command in COMMANDS)
    settings = [*terminal._RENAMED, *terminal._SAME_NAME]
    flags = {worded(InputError("setting", Setting(name))) for name in settings}
    assert flags <= set(re.findall(r"--[a-z-]+", helps))


def test_every_method_is_offered():
    assert set(get_args(Method)) == set(METHODS)
    assert {*get_args(Estimate), "apparent"} == set(plans.METHODS)


def test_control_characters_are_shown_and_not_obeyed(run):
    survey().rename(columns={"q1": "q\x1b[2J"}).to_csv("survey.csv")
    assert r"q\x1b[2J" in run(f"{SELECT} -k 10")


def test_an_interrupt_ends_quietly(run, monkeypatch, capsys):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("itemkey.cli.scoring.load_key", interrupt)
    with pytest.raises(SystemExit, match="130"):
        run("score key.json data.csv")
    assert capsys.readouterr() == ("", "")


def start(command, without="", **options):
    """In a process of its own, where the libraries in `without` cannot be imported."""
    code = f"import sys; sys.modules.update(dict.fromkeys({without.split()})); "
    code += "from itemkey.cli import main; main()"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run([sys.executable, "-c", code, *command.split()], **options)


def test_help_imports_no_data_library():
    assert b"--criterion" in start("select --help", "numpy pandas sklearn pyarrow").stdout


def test_the_base_install_on_an_ascii_terminal(run):
    survey().rename(columns={"q1": "qé"}, index={"000": "Zoë"}).to_csv("survey.csv")
    extras, env = "matplotlib jinja2 pyreadstat python_calamine", dict(os.environ)
    env["PYTHONIOENCODING"] = "ascii"
    assert rb"q\xe9" in start(f"{SELECT} -k 10 -o key.json", extras, env=env).stdout
    scored = start("score key.json survey.csv --id id", f"{extras} sklearn", env=env)
    assert "\nZoë," in scored.stdout.decode()
    assert not start("scales key.json survey.csv --id id", f"{extras} sklearn", env=env).returncode


def test_a_closed_pipe_ends_quietly(run):
    write("weights.csv", "item,response,weight\nq,A,1\n")
    write("data.csv", "q\nA\n")
    reader, writer = os.pipe()
    os.close(reader)
    ended = start("score weights.csv data.csv", stdout=writer)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (141, b"")


@pytest.mark.parametrize(
    "command", ["describe", "select", "weigh", "validate", "scales", "score", "shorten", "equate"]
)
def test_help_leads_with_the_few_options_that_most_people_need(run, command):
    panels = run(f"{command} --help").split("╭─ ")[1:]
    titles = [panel.split(" ─")[0] for panel in panels]
    assert titles[:2] == ["Files", "What most people need"]
    assert "Parameters" not in titles  # Where an option without a group would be.
    assert 3 <= len(re.findall(r"^│ [ *]{0,3}--", panels[1], re.MULTILINE)) <= 12


def test_describing_and_scoring_do_not_load_scikit_learn(run):
    survey()
    exam()
    run(f"{SELECT} -k 3 -o survey.json")
    run(f"{WEIGH} -o exam.json")
    commands = ["describe survey.csv", "describe exam.csv"]
    commands += ["score survey.json survey.csv", "score exam.json exam.csv"]
    code = f"""
import sys
from itemkey.cli import main
for command in {commands}:
    main(command.split())
assert "sklearn" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
