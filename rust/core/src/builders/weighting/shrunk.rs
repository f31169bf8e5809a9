//! Option weights that follow the sample only as far as it warrants.
//!
//! Each option's mean standard score is split into the item's line on its starting weights (right
//! against wrong, or the options' order) and a departure from it. Slopes shrink toward the test's
//! mean slope. Departures shrink toward one trend: popular wrong answers tend to draw abler people.

use super::item::{Item, Method};
use crate::TINY;
use crate::kernels::Matrix;

/// Fewer people than this tell too little of how far to shrink, so their weights are drawn further
/// toward the starting ones. It was chosen on five exams.
const ENOUGH_PEOPLE: f64 = 150.0;

#[derive(Clone, Copy, Default)]
struct Choice {
    /// 0 for an option that does not speak for itself, and so lies on the line.
    count: f64,
    /// The starting weight, about its mean.
    start: f64,
    /// Off the line: the option's effect, whose variance is 1 / count, and the log of its count.
    departure: f64,
    popularity: f64,
}

struct Line {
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

fn total(choices: &[Choice], value: impl Fn(&Choice) -> f64) -> f64 {
    choices
        .iter()
        .map(|choice| choice.count * value(choice))
        .sum()
}

/// Fits a line to one field of an item's choices, and leaves the residuals there.
fn detrend(choices: &mut [Choice], field: impl Fn(&mut Choice) -> &mut f64) -> Line {
    let value = |choice: &Choice| *field(&mut { *choice });
    let people = total(choices, |_| 1.0);
    let spread = total(choices, |choice| choice.start.powi(2));
    let level = ratio(total(choices, value), people);
    let slope = ratio(
        total(choices, |choice| choice.start * value(choice)),
        spread,
    );
    for choice in choices {
        *field(choice) = if choice.count > 0.0 {
            value(choice) - level - slope * choice.start
        } else {
            0.0
        };
    }
    Line {
        people,
        spread,
        level,
        slope,
    }
}

/// Appends an item's choices, from the `totals` of their choosers' standard scores.
fn describe(
    item: Item,
    counts: &[f64],
    totals: &[f64],
    own_blank: bool,
    all: &mut Vec<Choice>,
) -> Line {
    let n = counts.iter().sum::<f64>();
    let starts = &mut [0.0; 128][..=item.n_options];
    item.start(Method::Shrunk, counts, starts);
    let explained: f64 = totals
        .iter()
        .zip(counts)
        .map(|(total, &count)| ratio(total * total, count))
        .sum();
    let scale = (1.0 - ratio(explained, n)).max(n.recip()).sqrt().recip();
    let first = all.len();
    all.extend(starts.iter().enumerate().map(|(option, &start)| Choice {
        count: if option > 0 || own_blank {
            counts[option]
        } else {
            0.0
        },
        start,
        departure: ratio(totals[option], counts[option]) * scale,
        popularity: (1.0 + counts[option]).ln(),
    }));
    let choices = &mut all[first..];
    let middle = ratio(
        total(choices, |choice| choice.start),
        total(choices, |_| 1.0),
    );
    choices.iter_mut().for_each(|choice| choice.start -= middle);
    detrend(choices, |choice| &mut choice.popularity);
    detrend(choices, |choice| &mut choice.departure)
}

/// Turns `table` from each option's total standard score into its weight.
pub fn shrink(items: &[Item], counts: &Matrix<f64>, own_blank: bool, table: &mut Matrix<f64>) {
    let mut choices = Vec::new();
    let mut lines = Vec::new();
    let mut freedom = 0.0;
    let mut size = 0.0;
    for (place, &item) in items.iter().enumerate() {
        let first = choices.len();
        let options = ..=item.n_options;
        let line = describe(
            item,
            &counts.row(place)[options],
            &table.row(place)[options],
            own_blank,
            &mut choices,
        );
        for Choice { count, start, .. } in
            choices[first..].iter().filter(|choice| choice.count > 0.0)
        {
            let free = 1.0 - count / line.people - ratio(count * start * start, line.spread);
            freedom += free;
            size += count * free;
        }
        lines.push(line);
    }
    // Both variances are DerSimonian and Laird's: the scatter beyond what sampling would give.
    let over_lines = |value: &dyn Fn(&Line) -> f64| lines.iter().map(value).sum::<f64>();
    let precision = over_lines(&|line| line.spread);
    let mean = ratio(over_lines(&|line| line.spread * line.slope), precision);
    let surplus = 1.0
        + over_lines(&|line| {
            line.spread * (line.slope - mean).powi(2) - f64::from(line.spread > TINY)
        });
    let between = ratio(
        surplus.max(0.0),
        precision - ratio(over_lines(&|line| line.spread.powi(2)), precision),
    );

    let information = total(&choices, |choice| choice.popularity.powi(2));
    let trend = ratio(
        total(&choices, |choice| choice.popularity * choice.departure),
        information,
    );
    let scatter = total(&choices, |choice| {
        (choice.departure - trend * choice.popularity).powi(2)
    });
    let within = ratio(
        (scatter - freedom + f64::from(information > TINY)).max(0.0),
        size,
    );

    let toward =
        |centre: f64, value: f64, odds: f64| centre + (value - centre) * odds / (1.0 + odds);
    let mut choices = choices.iter();
    for (place, (item, line)) in items.iter().zip(&lines).enumerate() {
        let n: f64 = counts.row(place)[..=item.n_options].iter().sum();
        let share = (n / ENOUGH_PEOPLE).min(1.0).sqrt();
        let slope = toward(mean, line.slope, line.spread * between);
        let slope = slope + (1.0 - share) * (mean - slope);
        for (weight, choice) in table.row_mut(place)[..=item.n_options]
            .iter_mut()
            .zip(&mut choices)
        {
            let departure = toward(
                trend * choice.popularity,
                choice.departure,
                choice.count * within,
            );
            *weight = line.level + slope * choice.start + share * departure;
        }
    }
}
