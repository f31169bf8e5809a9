"""Data that stand just to one side of a check's threshold. Counts are exact, and not drawn."""

import numpy as np
import pandas as pd

import itemkey as ik


def generator():
    return np.random.default_rng(0)


def flat(low, high, n_each=1):
    return dict.fromkeys(range(low, high + 1), n_each)


def columns(tallies):
    """An item for each tally of responses, in an order of its own, and then blanks."""
    rng = generator()
    items = [[value for value, n in tally.items() for _ in range(n)] for tally in tallies]
    shuffled = [pd.Series(item).iloc[rng.permutation(len(item))] for item in items]
    return pd.DataFrame({f"q{at}": item.reset_index(drop=True) for at, item in enumerate(shuffled)})


def ratings(n_people, n_items):
    return generator().integers(1, 6, (n_people, n_items)).astype(float)


def items(*tallies):
    return ik.Dataset(columns(tallies))


def criterion(tally, blank=None):
    y = columns([tally])["q0"].to_numpy()
    return ik.Dataset(ratings(len(y), 3), y, blank=blank)


def lettered(letters, words=()):
    return items(
        *[dict.fromkeys("ABCD", 30)] * 2, dict.fromkeys(letters, 30) | dict.fromkeys(words, 1)
    )


def texts(n_texts, n_each=1, n_others=0):
    return items({f"name {at}": n_each for at in range(n_texts)} | {"rather not": n_others})


def several_codes(n_codes):
    return items(flat(1, 5, 4) | dict.fromkeys([66, 77, 88, 98, 99][:n_codes], 1))


def past_a_gap(n_each, n_items=3):
    """Items from 1 to 3, of which one has a 5."""
    return items(flat(1, 3, n_each) | {5: 1}, *[flat(1, 3, n_each)] * (n_items - 1))


def skipping(n_skipping, n_past=20):
    """Twelve items with a 9, of which some skip a point."""
    usual, skips = flat(1, 4, 20) | {9: 1}, {1: 30, 2: 30, 4: n_past, 9: 1}
    return items(*[skips] * n_skipping, *[usual] * (12 - n_skipping))


def slips(n_each, n_slips, value):
    """Three items from 1 to 5, of which two have slips."""
    return items(flat(1, 5, n_each), *[flat(1, 5, n_each) | {value: n_slips}] * 2)


def dropouts(n_each=20, n_items=6, top=5, run=6, n_lone=0):
    """Two people have a run of zeros."""
    X = columns([flat(1, top, n_each)] * n_items).to_numpy()
    X = np.vstack([X, np.full((2 + n_lone, n_items), top)])
    X[-2:, :run] = 0
    X[len(X) - 2 - n_lone : -2, 2] = 0
    return ik.Dataset(X)


def zeros_at_the_middle(n_zeros):
    """Five items that agree but for one point, and zeros from people who gave 2 elsewhere."""
    X = np.repeat([1, 2, 3, 4, 5], [6, 60, 60, 60, 6])[:, None].repeat(5, axis=1)
    X[6 + np.arange(n_zeros), np.arange(n_zeros) % 5] = 0
    return ik.Dataset(X)


def exam(n_people, n_items):
    """Guesses among four options, with the right answers."""
    X = generator().integers(1, 5, (n_people, n_items)).astype(float)
    return X, (np.arange(n_items) % 4 + 1).tolist()


def omit_code(code, n_people, n_each, n_items=12):
    X, answers = exam(200, n_items)
    cells = np.arange(n_people * n_each)
    X[cells // n_each, cells % n_items] = code
    return ik.Dataset(X, answers=answers)


def pivoted(n_natural):
    """Of 100 people, some are right by the names' order, and the rest by the columns'."""
    names, answers = [f"q{item}" for item in range(1, 13)], exam(1, 12)[1]
    natural = pd.DataFrame([answers] * n_natural, columns=names)
    others = pd.DataFrame([answers] * (100 - n_natural), columns=sorted(names))
    return ik.Dataset(pd.concat([others, natural], ignore_index=True), answers=answers)


def beside_ratings(column, y=None):
    return ik.Dataset(np.column_stack([ratings(len(column), 3), column]), y)


def total(weights=(1, 1, 1), n_people=300, n_items=6, noise=0.0, width=None):
    """`noise` is a share of the total's variance. With a `width`, extreme totals are left out."""
    X = ratings(n_people, n_items)
    sums = X[:, : len(weights)] @ weights
    sums += np.resize([-1, 1], n_people) * np.sqrt(noise * sums.var())
    kept = np.s_[:] if width is None else (sums >= 6) & (sums <= 6 + width)
    return ik.Dataset(np.column_stack([X, sums])[kept])


def twice(tally):
    column = columns([tally])["q0"]
    return ik.Dataset(np.column_stack([ratings(len(column), 2), column, column]))


def top_of_the_criterion(n_people, n_top):
    y = generator().permutation(n_people) + 0.5
    return beside_ratings(y > n_people - n_top, y)


def near_the_criterion(r, n_changed=200, n_people=200):
    y = generator().normal(size=n_people)
    changes = np.resize([-1.0, 1.0], n_people) * (np.arange(n_people)[::-1] < n_changed)
    changes *= y.std() / changes.std() * np.sqrt(1 / r**2 - 1)
    return beside_ratings(y + changes, y)


def entered_twice(n_repeated, n_people=100, n_items=20, has_neighbours=False):
    """A row's neighbour differs from it on the first item and the last."""
    X = generator().normal(size=(n_people, n_items))
    neighbours = X[: n_repeated if has_neighbours else 0].copy()
    neighbours[:, [0, -1]] += 1
    return ik.Dataset(np.vstack([X, X[:n_repeated], neighbours]))


def blank_at_random(X, counts):
    """Leaves each row of `X` so many blanks."""
    order = generator().random(X.shape).argsort(axis=1)
    X[order < np.resize(counts, len(X))[:, None]] = np.nan


def omitting(*counts):
    """Of 40 items, people in turn leave so many blank."""
    X, answers = exam(200, 40)
    blank_at_random(X, counts)
    return ik.Dataset(X, answers=answers)


def booklet(n_lacking, size, n_people=400, n_items=40, near=(0, 0), skip_next=0, n_omits=0):
    """Some lack a block of items. `near` is how many others lack how many of those. Of the first,
    `skip_next` also skip the next item, and each has `n_omits` among the rest."""
    X, answers = exam(n_people, n_items)
    X[:n_lacking, :size] = np.nan
    X[:skip_next, size] = np.nan
    blank_at_random(X[:n_lacking, size:], n_omits)
    blank_at_random(X[n_lacking : n_lacking + near[0], :size], near[1])
    return ik.Dataset(X, answers=answers)


def subgroup(size, n_omitting=0):
    """Nobody in it answered the first item, and nor did some of the 100 others."""
    X, answers = exam(100 + size, 10)
    X[: size + n_omitting, 0] = np.nan
    return ik.Dataset(X, answers=answers, subgroups=["few"] * size + ["most"] * 100)


def choosing(favourites, shares, n_people):
    """On each item, that share choose the favourite of four options, and the rest the others."""
    rng, cells = generator(), []
    for favourite, share in np.broadcast(favourites, shares):
        n_alike = round(share * n_people)
        steps = np.r_[np.zeros(n_alike), np.arange(n_people - n_alike) % 3 + 1]
        cells.append(rng.permutation((favourite + steps) % 4))
    return np.transpose(cells)


def shuffled_form(n_people=25, n_best=200, right=0.8, agree=0.8, n_kept=0, n_common=0, n_items=32):
    """A second form on which all but the first `n_kept` questions have been moved. It begins with
    the best form's last `n_common` items."""
    answers, start = np.arange(2 * n_items - n_common) % 4, n_items - n_common
    moves = np.where(np.arange(n_items) < n_kept, 0, np.arange(n_items) % 4)
    moves[n_kept:] = generator().permutation(moves[n_kept:])
    X = np.full((n_best + n_people, len(answers)), np.nan)
    X[:n_best, :n_items] = choosing(answers[:n_items], right, n_best)
    X[n_best:, start:] = choosing(answers[start:] + moves, agree, n_people)
    return ik.Dataset(X, answers=answers.tolist(), not_shown=np.nan)


def weak_section(size=16, n_people=200, right=0.85, inside=0.25, outside=None):
    """A second form with the same items, on the first of which its people do badly."""
    answers = np.arange(40) % 4
    shares = np.where(np.arange(40) < size, inside, outside or right)
    X = np.vstack([choosing(answers, right, 200), choosing(answers, shares, n_people)])
    frame = pd.DataFrame(X).add_prefix("q").assign(form=["A"] * 200 + ["B"] * n_people)
    return ik.Dataset(frame, answers=answers.tolist(), form="form")
