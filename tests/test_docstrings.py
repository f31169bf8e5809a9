"""Every public name has a NumPy-style docstring. pytest runs the examples, as doctests."""

import ast
import builtins
import doctest
import inspect
import re
from typing import Any, get_args

import pytest

import itemkey as ik
from tests.public import ROOT, public_names

PUBLIC = list(public_names())
CLASSES = [public for public in PUBLIC if inspect.isclass(public.thing)]
MEMBERS = {f"{c.name}.{name}": member for c in CLASSES for name, member in c.members.items()}
METHODS = {name: member for name, member in MEMBERS.items() if callable(member)}
CALLED = {public.name: public.thing for public in PUBLIC if public.is_called} | METHODS
EVERYTHING = {public.name: public.thing for public in PUBLIC} | MEMBERS


def entries(thing, section):
    """The first lines of a section's entries, each of which must have a description."""
    parts = re.split(r"^(\w+)\n-+\n", inspect.cleandoc(thing.__doc__), flags=re.M)
    text = dict(zip(parts[1::2], parts[2::2], strict=True)).get(section, "")
    heads = re.findall(r"^(\S.*)(\n    \S)?", text, re.M)
    assert [head for head, described in heads if not described] == []
    return [head for head, _ in heads]


def names(thing, section):
    heads = [head.split(" : ")[0] for head in entries(thing, section)]
    return [name.lstrip("*") for head in heads for name in head.split(", ")]


def example(thing):
    return "".join(e.source for e in doctest.DocTestParser().get_examples(thing.__doc__ or ""))


def within(annotation):
    return [annotation, *(each for part in get_args(annotation) for each in within(part))]


def test_the_index_lists_every_function_and_class_once():
    exported = [getattr(module, name) for module in (ik, ik.files) for name in module.__all__]
    exported += [getattr(ik.synthetic, name) for name in ik.synthetic.__all__]
    listed = [public.thing for public in PUBLIC]
    assert len(set(listed)) == len(listed)
    assert set(filter(callable, exported)) - set(listed) == set()


def test_the_index_lists_every_class_that_is_returned():
    returned = [getattr(thing, "fget", thing) for thing in EVERYTHING.values()]
    annotations = [inspect.get_annotations(f).get("return") for f in returned]
    for public in CLASSES:
        # A builder's fields are its parameters, which hold only what the user gave.
        fields = {} if hasattr(public.thing, "fit") else inspect.get_annotations(public.thing)
        annotations += [fields[name] for name in fields if public.is_shown(name)]
    found = {each for a in annotations for each in within(a) if inspect.isclass(each)}
    ours = {each for each in found if each.__module__.startswith("itemkey")}
    assert ours - {public.thing for public in PUBLIC} == set()


@pytest.mark.parametrize("name", EVERYTHING)
def test_it_starts_with_a_sentence_and_names_only_pages_that_exist(name):
    text = inspect.cleandoc(EVERYTHING[name].__doc__ or "")
    assert text.partition("\n")[0].endswith(".")
    assert all((ROOT / page).exists() for page in re.findall(r"docs/\S+\.md", text))


@pytest.mark.parametrize("name", CALLED)
def test_each_parameter_is_described_and_typed(name):
    parameters = dict(inspect.signature(CALLED[name]).parameters)
    parameters.pop("self", None)
    assert sorted(names(CALLED[name], "Parameters")) == sorted(parameters)
    # Keywords that are only passed on have their types where they arrive.
    named = [each for each in parameters.values() if each.kind != each.VAR_KEYWORD]
    assert [each.name for each in named if each.annotation in (Any, object)] == []


@pytest.mark.parametrize("name", [n for n, thing in CALLED.items() if not inspect.isclass(thing)])
def test_what_is_returned_is_described_and_typed(name):
    returned = inspect.signature(CALLED[name]).return_annotation
    assert returned is not Any
    assert bool(entries(CALLED[name], "Returns")) == (returned is not None)


@pytest.mark.parametrize("public", CLASSES, ids=lambda public: public.name)
def test_each_field_is_described(public):
    fields = set(filter(public.is_shown, inspect.get_annotations(public.thing)))
    assert (
        fields - {*names(public.thing, "Attributes"), *names(public.thing, "Parameters")} == set()
    )


@pytest.mark.parametrize("builder", [ik.ItemSelector(3), ik.OptionWeighter()], ids=repr)
def test_all_that_a_builder_learns_is_described(builder):
    people = ik.synthetic.interests(100, 10)
    learned = [name for name in vars(builder.fit(people.X, people.y)) if name.endswith("_")]
    assert sorted(names(type(builder), "Attributes")) == sorted(learned)


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.name)
def test_it_has_an_example_that_calls_each_method_without_its_own(public):
    assert (shown := example(public.thing))
    for name, member in public.members.items():
        if callable(member):
            assert f".{name}(" in shown + example(member)


@pytest.mark.parametrize("name", [name for name, thing in EVERYTHING.items() if example(thing)])
def test_an_example_can_be_pasted_into_a_new_session(name):
    """A doctest also sees the names of its module, which a reader does not."""

    nodes = list(ast.walk(ast.parse(example(EVERYTHING[name]))))
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    bound = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    bound |= {getattr(n, field, None) for n in nodes for field in ("name", "asname", "arg")}
    assert used - bound - set(dir(builtins)) == set()
