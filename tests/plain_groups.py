"""Equating and differential item functioning in plain NumPy.

Scores are people by items, with NaN for an item that was not shown.
"""

import numpy as np

PRIOR_PEOPLE = 10
LEAST_LOADING = 0.05


def levine(scores, second):
    """The textbook's true-score equating of two forms, to the total on all the items."""
    common = ~np.isnan(scores).any(axis=0)
    total, anchor = np.nansum(scores, axis=1), scores[:, common].sum(axis=1)
    true_anchor, lines = np.empty(len(scores)), []
    for group in second, ~second:
        gamma = total[group].var(ddof=1) / np.cov(total[group], anchor[group])[0, 1]
        true_anchor[group] = anchor[group].mean() + (total[group] - total[group].mean()) / gamma
        lines.append([gamma, total[group].mean() - gamma * anchor[group].mean()])
    return sum(np.polyval(line, true_anchor) for line in lines) - true_anchor


def links(scores, equivalent=False):
    """Each item's mean, loading and error variance."""
    scores = scores[~np.isnan(scores).all(axis=1)]
    shown, filled = ~np.isnan(scores), np.nan_to_num(scores)
    n_viewers, sds = shown.sum(axis=0), np.nanstd(scores, axis=0)
    means, loadings, least = np.nanmean(scores, axis=0), sds, LEAST_LOADING * sds.mean()
    for _ in range(1000):
        reach = np.maximum(shown @ loadings, least * shown.sum(axis=1))
        traits = np.nansum(scores - means, axis=1) / reach
        traits -= np.average(traits, weights=reach)
        overall = np.average(traits**2, weights=reach)

        shares = shown * reach[:, None] / (reach @ shown)
        levels, observed = traits @ shares, (filled * shares).sum(axis=0)
        variances = traits**2 @ shares - levels**2
        covariances = traits @ (filled * shares) - levels * observed
        spreads = np.sqrt(variances * overall) if equivalent else variances
        prior = PRIOR_PEOPLE * overall
        slopes = (n_viewers * covariances + prior * sds) / (n_viewers * spreads + prior)
        loadings = slopes * sds.sum() / slopes.sum()
        means = observed if equivalent else observed - loadings * levels
    residuals = filled - observed - (traits[:, None] - levels) * loadings
    errors = (residuals**2 * shares).sum(axis=0) / (1 - loadings * n_viewers / (reach @ shown))
    return np.column_stack([means, np.maximum(loadings, least), errors])


def equated(scores, links):
    means, loadings, _ = np.transpose(links)
    reach = ~np.isnan(scores) @ loadings
    return means.sum() + np.nansum(scores - means, axis=1) * loadings.sum() / reach


def dif(scores, focal, links=None):
    """Each right-or-wrong item's delta, chi-square and class, against a purified total."""
    n_items, left_out = scores.shape[1], []
    for _ in range(5):
        found = []
        for item in range(n_items):
            counted = [other for other in range(n_items) if other == item or other not in left_out]
            part = scores[:, counted]
            totals = (
                part.sum(axis=1) if links is None else equated(part, np.take(links, counted, 0))
            )
            found.append(mantel_haenszel(scores[:, item], focal, np.rint(totals - totals.min())))
        flagged = [item for item in range(n_items) if found[item][2] != "A"]
        left_out = sorted(flagged, key=lambda item: -abs(found[item][0]))[: n_items // 2]
    return found


def mantel_haenszel(right, focal, strata):
    cells = [(group & (right == score)) for group in (~focal, focal) for score in (1, 0)]
    tables = np.array([np.bincount(strata.astype(int), cell) for cell in cells])
    a, b, c, d = tables[:, tables.sum(axis=0) > 1]
    n = a + b + c + d
    excess = abs((a - (a + b) * (a + c) / n).sum())
    variance = ((a + b) * (c + d) * (a + c) * (b + d) / (n * n * (n - 1))).sum()
    chi_square = (excess - 0.5 if excess >= 0.5 else excess) ** 2 / variance
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    delta = -2.35 * np.log(r.sum() / s.sum())
    error = 2.35 * np.sqrt((r / r.sum() + s / s.sum()) @ (p / r.sum() + q / s.sum()) / 2)
    if abs(delta) < 1 or chi_square < 3.841459:
        return delta, chi_square, "A"
    return delta, chi_square, "C" if abs(delta) >= max(1.5, 1 + 1.644854 * error) else "B"
