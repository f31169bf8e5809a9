"""How a key was made and judged, in words that could go into a paper."""

from collections.abc import Iterator

from .._arguments import listing, several
from ..builders.selector import ItemSelector
from ..builders.weighter import OptionWeighter
from ..builders.weighting import FIXED
from ..estimates.reliability import ReliabilityEstimate
from ..estimates.validity import ValidityEstimate
from .tables import heading

WEIGHTS = {
    "number_right": "A right answer scored 1, and any other 0.",
    "formula": "A right answer scored 1, and a wrong one lost enough to cancel random guessing.",
    "guttman": "Each option's weight was the mean standing of its choosers (Claudy, 1978).",
    "shrunk": "Each option's weight was the mean standing of its choosers (Claudy, 1978), shrunk: "
    "drawn toward the pattern of the other items, and the further the fewer people chose it.",
    "biserial": "Each option's weight was a biserial correlation of choosing it (Claudy, 1978).",
    "brogden": "Each option's weight was Brogden's biserial correlation (Claudy, 1978).",
    "proportion": "Each option's weight was the share of high scorers who chose it (Claudy, 1978).",
}
JOINT = (
    "All options were weighted together by ridge regression (Hoerl & Kennard, 1970): first each "
    "item's main effect, and then, shrunk further, its options' departures from that."
)
SHRUNK = (
    "Items were added one at a time to maximise a shrunk estimate of the key's validity: the "
    "items' covariances, and their slopes on the criterion, were first drawn toward zero, as "
    "in ridge regression (Hoerl & Kennard, 1970), so that this sample's accidents count less."
)
ITEM_WEIGHTS = {
    "unit": "Each item was added or subtracted",
    "whole": "Items had whole weights from -3 to 3",
    "optimal": "Items had shrunk regression weights",
    "validity": "Each standardised item was weighted by its own validity",
}
THIRDS = "Darlington's three-subsample estimate, which builds a key on each third of the people"
ESTIMATES = {
    "posterior": f"{THIRDS}. That was adjusted by a Bayesian (posterior) estimate of how the final "
    "key differs from those smaller ones, and combined with ten-fold cross-validation",
    "blend": f"{THIRDS}, blended with ten-fold cross-validation",
    "darlington": THIRDS,
    "mosier": "double cross-validation, in which each half's key is tried on the other half",
    "holdout": "building a key on part of the people and trying it on the rest",
    "kfold": "k-fold cross-validation",
    "loo": "leave-one-out cross-validation",
    "tukey": "the squared errors of leave-one-out predictions",
}


def is_learned(builder: object) -> bool:
    return not (isinstance(builder, OptionWeighter) and builder.method in FIXED)


def building(builder: object) -> str:
    if isinstance(builder, OptionWeighter):
        return " ".join(_weighting(builder))
    if isinstance(builder, ItemSelector):
        return " ".join(_selecting(builder))
    return f"Scores came from {getattr(builder, '__name__', type(builder).__name__)}."


def _weighting(weighter: OptionWeighter) -> Iterator[str]:
    """It has been fitted."""
    method = weighter.method
    if method == "shrunk" and weighter.needs_criterion():
        yield JOINT
        if weighter.n_items is not None or weighter.per_content is not None:
            yield "Items were added one at a time."
        return
    yield WEIGHTS.get(method, f"Options were weighted by the {heading(method)} method.")
    if not is_learned(weighter):
        return
    if weighter.needs_criterion():
        yield "People were ranked by the criterion."
    else:
        yield f"People were ranked by the other {'questions' if weighter.testlets_ else 'items'}."
    if weighter.omit == "own":
        yield "A blank had a weight of its own."


def _selecting(selector: ItemSelector) -> Iterator[str]:
    if selector.against == "rest":
        yield "Items were added one at a time, and then exchanged, to maximise Cronbach's alpha."
    elif selector.method == "shrunk":
        yield SHRUNK
    elif selector.n_stages == 1:
        yield "The items that correlated most with the criterion were chosen."
    else:
        yield (
            f"Items were chosen in {selector.n_stages or 3} stages, by their correlation with the "
            "criterion given the items of earlier stages."
        )
    covariates = several(selector.covariates)
    if covariates:
        yield f"The choice held {listing(covariates)} constant."
    if selector.n_items == "auto":
        yield "The length was chosen from the data too."
    yield f"{ITEM_WEIGHTS[selector.weights]}, and a blank counted as the item's mean."


def equating(are_groups_equivalent: bool) -> str:
    link = "groups taken as equivalent" if are_groups_equivalent else "their common items"
    return (
        "The forms were put on one scale by Levine's linear true-score equating (Kolen & Brennan, "
        f"2014), stated by item, through {link}."
    )


def estimating(validity: ValidityEstimate | None) -> str:
    if validity is None or validity.method not in ESTIMATES:
        return ""
    return (
        f"Validity among new people was estimated by {ESTIMATES[validity.method]}. The whole "
        "procedure was repeated inside every split (Stone, 1974)."
    )


def judging_reliability(fit: ReliabilityEstimate | None, is_held_out: bool = True) -> str:
    if fit is None:
        return ""
    if fit.is_split_half:
        text = "Reliability was split-half, stepped up by the Spearman-Brown formula"
    else:
        text = "Reliability was estimated for congeneric items (Gilmer & Feldt, 1983)"
    if fit.testlets:
        text += ", with each testlet as one item"
    return f"{text}, among people held out by cross-validation." if is_held_out else f"{text}."
