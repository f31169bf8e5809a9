//! Option weights that follow the sample only as far as it warrants.
//!
//! Each option's mean standard score is split into the item's line on its starting weights (right
//! against wrong, or the options' order) and a departure from it. Slopes shrink toward the test's
//! mean slope. Departures shrink toward one trend: popular wrong answers tend to draw abler people.

use super::item::{Item, MOST_RESPONSES, Method};
use crate::TINY;
use crate::kernels::Matrix;

/// Fewer people than this tell too little of how far to shrink, so their weights are drawn further
/// toward the starting ones. It was chosen on five exams.
const ENOUGH_PEOPLE: f64 = 150.0;

#[derive(Clone, Copy, Default)]
struct OptionEffect {
    /// 0 for a blank that has no weight of its own. Such an option, or one that nobody chose, lies
    /// on the line.
    count: f64,
    /// The starting weight, about its mean.
    start: f64,
    /// Off the line: the option's effect, whose variance is 1 / count, and the log of its count.
    departure: f64,
    popularity: f64,
}

/// An item's regression on its starting weights.
struct ItemLine {
    people: f64,
    /// The starting weights' sum of squares, which is the precision of the slope.
    spread: f64,
    level: f64,
    slope: f64,
}

/// 0 where there is nothing to divide by.
fn ratio(top: f64, bottom: f64) -> f64 {
    if bottom > TINY { top / bottom } else { 0.0 }
}

fn total(options: &[OptionEffect], value: impl Fn(&OptionEffect) -> f64) -> f64 {
    options
        .iter()
        .map(|option| option.count * value(option))
        .sum()
}

/// Fits a line to one field of an item's options, and leaves the residuals there.
fn detrend(
    options: &mut [OptionEffect],
    field: impl Fn(&mut OptionEffect) -> &mut f64,
) -> ItemLine {
    let value = |option: &OptionEffect| *field(&mut { *option });
    let people = total(options, |_| 1.0);
    let spread = total(options, |option| option.start.powi(2));
    let level = ratio(total(options, value), people);
    let slope = ratio(
        total(options, |option| option.start * value(option)),
        spread,
    );
    for option in options {
        *field(option) = if option.count > 0.0 {
            value(option) - level - slope * option.start
        } else {
            0.0
        };
    }
    ItemLine {
        people,
        spread,
        level,
        slope,
    }
}

/// Appends an item's options, from the `totals` of their choosers' standard scores.
fn describe(
    item: Item,
    counts: &[f64],
    totals: &[f64],
    own_blank: bool,
    all: &mut Vec<OptionEffect>,
) -> ItemLine {
    let n = counts.iter().sum::<f64>();
    let starts = &mut [0.0; MOST_RESPONSES][..=item.n_options];
    item.start(Method::Shrunk, counts, starts);
    let explained: f64 = totals
        .iter()
        .zip(counts)
        .map(|(total, &count)| ratio(total * total, count))
        .sum();
    let scale = (1.0 - ratio(explained, n)).max(n.recip()).sqrt().recip();
    let first = all.len();
    all.extend(
        starts
            .iter()
            .enumerate()
            .map(|(option, &start)| OptionEffect {
                count: if option > 0 || own_blank {
                    counts[option]
                } else {
                    0.0
                },
                start,
                departure: ratio(totals[option], counts[option]) * scale,
                popularity: (1.0 + counts[option]).ln(),
            }),
    );
    let options = &mut all[first..];
    let middle = ratio(
        total(options, |option| option.start),
        total(options, |_| 1.0),
    );
    options.iter_mut().for_each(|option| option.start -= middle);
    detrend(options, |option| &mut option.popularity);
    detrend(options, |option| &mut option.departure)
}

/// How the items' slopes vary in the population. The variance is DerSimonian and Laird's: the
/// scatter beyond what sampling would give.
struct SlopePrior {
    mean: f64,
    variance: f64,
}

impl SlopePrior {
    fn of(lines: &[ItemLine]) -> Self {
        let over_lines = |value: &dyn Fn(&ItemLine) -> f64| lines.iter().map(value).sum::<f64>();
        let precision = over_lines(&|line| line.spread);
        let mean = ratio(over_lines(&|line| line.spread * line.slope), precision);
        // Cochran's Q, less its degrees of freedom: one for each slope, but for that of their mean.
        let excess = 1.0
            + over_lines(&|line| {
                let freedom = if line.spread > TINY { 1.0 } else { 0.0 };
                line.spread * (line.slope - mean).powi(2) - freedom
            });
        let size = precision - ratio(over_lines(&|line| line.spread.powi(2)), precision);
        Self {
            mean,
            variance: ratio(excess.max(0.0), size),
        }
    }
}

/// The departures' regression on popularity, and their variance about it, by the same rule.
struct DeparturePrior {
    trend: f64,
    variance: f64,
}

impl DeparturePrior {
    /// `freedom` is the departures' degrees of freedom, and `size` the same weighted by their counts.
    fn of(options: &[OptionEffect], freedom: f64, size: f64) -> Self {
        let information = total(options, |option| option.popularity.powi(2));
        let products = total(options, |option| option.popularity * option.departure);
        let trend = ratio(products, information);
        let scatter = total(options, |option| {
            (option.departure - trend * option.popularity).powi(2)
        });
        let trend_freedom = if information > TINY { 1.0 } else { 0.0 };
        let excess = scatter - freedom + trend_freedom;
        Self {
            trend,
            variance: ratio(excess.max(0.0), size),
        }
    }
}

/// The posterior mean of an `observed` value. `odds` is the prior's variance over its own.
fn posterior_mean(prior_mean: f64, observed: f64, odds: f64) -> f64 {
    prior_mean + (observed - prior_mean) * odds / (1.0 + odds)
}

/// Turns `table` from each option's total standard score into its weight.
pub fn shrink(items: &[Item], counts: &Matrix<f64>, own_blank: bool, table: &mut Matrix<f64>) {
    let mut options = Vec::new();
    let mut lines = Vec::new();
    let mut freedom = 0.0;
    let mut size = 0.0;
    for (place, &item) in items.iter().enumerate() {
        let first = options.len();
        let counts = &counts.row(place)[..=item.n_options];
        let totals = &table.row(place)[..=item.n_options];
        let line = describe(item, counts, totals, own_blank, &mut options);
        let given = options[first..].iter().filter(|option| option.count > 0.0);
        for OptionEffect { count, start, .. } in given {
            // 1 less the option's leverage on its item's line.
            let free = 1.0 - count / line.people - ratio(count * start * start, line.spread);
            freedom += free;
            size += count * free;
        }
        lines.push(line);
    }
    let slopes = SlopePrior::of(&lines);
    let departures = DeparturePrior::of(&options, freedom, size);

    let mut options = options.iter();
    for (place, (item, line)) in items.iter().zip(&lines).enumerate() {
        let n: f64 = counts.row(place)[..=item.n_options].iter().sum();
        let share = (n / ENOUGH_PEOPLE).min(1.0).sqrt();
        let slope = posterior_mean(slopes.mean, line.slope, line.spread * slopes.variance);
        let slope = slope + (1.0 - share) * (slopes.mean - slope);
        let weights = &mut table.row_mut(place)[..=item.n_options];
        for (weight, option) in weights.iter_mut().zip(&mut options) {
            let expected = departures.trend * option.popularity;
            let odds = option.count * departures.variance;
            let departure = posterior_mean(expected, option.departure, odds);
            *weight = line.level + slope * option.start + share * departure;
        }
    }
}
