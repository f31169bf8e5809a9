//! The formulas that turn one item's tallies into weights.

use super::item::{Item, MOST_RESPONSES, Method};
use super::reference::{End, ReferenceScores};
use super::shrunk::shrink;
use super::{Settings, Weighter};
use crate::kernels::Matrix;
use crate::{Executor, Result, TINY};

/// Weighs the options of some `items`, which are in order, each by itself. `counts` and `table` have
/// a row for every item, blank first.
pub fn weigh_items(
    weighter: &Weighter,
    items: &[usize],
    counts: &Matrix<f64>,
    reference: &impl ReferenceScores,
    table: &mut Matrix<f64>,
    executor: &Executor,
) -> Result<()> {
    let fresh = || reference.clone();
    let width = table.stride();
    let all = table.cells_mut().chunks_mut(width).enumerate();
    let rows = Vec::from_iter(all.filter(|(item, _)| items.binary_search(item).is_ok()));
    executor.share(
        reference.cost() / weighter.items.len() * items.len(),
        rows.into_iter(),
        &mut fresh(),
        fresh,
        |reference, (item, weights), _| {
            let used = ..=weighter.items[item].n_options;
            weigh_item(
                &weighter.settings,
                item,
                &counts.row(item)[used],
                reference,
                &mut weights[used],
            );
            Ok(())
        },
    )
}

/// Completes the weights, once every item has been weighed by itself.
pub fn conclude(
    settings: &Settings,
    items: &[Item],
    counts: &Matrix<f64>,
    table: &mut Matrix<f64>,
) {
    if settings.method == Method::Shrunk {
        shrink(items, counts, settings.own_blank, table);
    }
    finish(settings, items, counts, table);
}

/// Keeps right answers highest if asked, and weighs the responses that were not learned.
pub fn finish(settings: &Settings, items: &[Item], counts: &Matrix<f64>, table: &mut Matrix<f64>) {
    let shrunk = settings.method == Method::Shrunk;
    for (place, item) in items.iter().enumerate() {
        // Where options are ordered, a shrunk one that nobody chose is best left on the line.
        let end = if shrunk && item.right == 0 {
            1
        } else {
            item.n_options + 1
        };
        let counts = &counts.row(place)[..=item.n_options];
        let weights = &mut table.row_mut(place)[..=item.n_options];
        if settings.monotone {
            item.make_monotone(counts, settings.own_blank, weights);
        }
        item.fill(counts, settings.own_blank, end, weights);
    }
}

fn weigh_item(
    settings: &Settings,
    item: usize,
    counts: &[f64],
    reference: &mut impl ReferenceScores,
    weights: &mut [f64],
) {
    let method = settings.method;
    let n = counts.iter().sum::<f64>();
    reference.start_item(item, counts, weights);
    match method {
        Method::NumberRight | Method::Formula => unreachable!("these weights are not learned"),
        // These are weighed together, once every item has its totals.
        Method::Shrunk => {}
        Method::Guttman => weights
            .iter_mut()
            .zip(counts)
            .for_each(|(total, count)| *total /= count.max(1.0)),
        Method::PointBiserial => {
            weights
                .iter_mut()
                .zip(counts)
                .for_each(|(total, count)| *total /= (count * (n - count)).max(1.0).sqrt());
        }
        Method::Biserial | Method::Brogden => {
            // A blank that will be filled in needs no bound.
            for (total, &count) in weights
                .iter_mut()
                .zip(counts)
                .skip(usize::from(!settings.own_blank))
            {
                // Standard scores sum to 0, so the lowest few mirror the highest of all the others.
                let highest = if method == Method::Brogden || *total >= 0.0 {
                    count
                } else {
                    n - count
                };
                let bound = if 0.0 < count && count < n {
                    reference.highest(highest as usize)
                } else {
                    0.0
                };
                *total = if bound > TINY { *total / bound } else { 0.0 };
            }
        }
        Method::Proportion(group) => {
            let size = reference.group(End::Upper, group, counts, weights);
            weights.iter_mut().for_each(|members| *members /= size);
        }
        Method::VerticalPercent(group) | Method::HorizontalPercent(group) => {
            let lower = &mut [0.0; MOST_RESPONSES][..counts.len()];
            let sizes = (
                reference.group(End::Upper, group, counts, weights),
                reference.group(End::Lower, group, counts, lower),
            );
            for (upper, &lower) in weights.iter_mut().zip(&*lower) {
                *upper = match method {
                    Method::VerticalPercent(_) => *upper / sizes.0 - lower / sizes.1,
                    _ if *upper + lower > 0.0 => *upper / (*upper + lower),
                    _ => sizes.0 / (sizes.0 + sizes.1),
                };
            }
        }
    }
}
