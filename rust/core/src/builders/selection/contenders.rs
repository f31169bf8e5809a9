//! The items that could be among the most valid when any one person is left out.
//!
//! One person moves an item's validity only so far. Most of a pool is then out of the running
//! whoever it is, and leave-one-out need never look at it.

use super::moments::{ItemStats, Moments};
use super::{Method, Selector};
use crate::kernels::extremes;
use crate::responses::Span;

/// Correlations this close to the cut stay in, so that rounding and ties are judged as ever.
const MARGIN: f64 = 1e-7;

/// Picking them out is not worth while unless they are at most this share of the pool.
const MOST_KEPT: f64 = 0.75;

/// In order. None unless the selector takes just the most valid items, and many cannot be those.
pub fn contenders(selector: &Selector, criterion: &[f64], moments: &Moments) -> Option<Vec<usize>> {
    let settings = &selector.settings;
    let is_free = settings.include.is_empty()
        && settings.exclude.is_empty()
        && settings.directions.is_empty()
        && settings.quotas.areas.is_empty();
    let is_one_stage = matches!(settings.method, Method::Staged { n_stages: 1 });
    let length = settings.n_items.filter(|_| is_free && is_one_stage)?;
    let (mut least, most) = bounds(selector, criterion, moments);
    if !(1..least.len()).contains(&length) {
        return None;
    }
    let cut = *least
        .select_nth_unstable_by(length - 1, |a, b| b.total_cmp(a))
        .1
        - MARGIN;
    let kept = Vec::from_iter((0..most.len()).filter(|&item| most[item] >= cut));
    (cut > 0.0 && kept.len() as f64 <= MOST_KEPT * most.len() as f64).then_some(kept)
}

/// The least and the most that the size of each item's validity can become, but for a factor that
/// all items share.
fn bounds(selector: &Selector, criterion: &[f64], moments: &Moments) -> (Vec<f64>, Vec<f64>) {
    let responses = &*selector.responses;
    let mut stats = ItemStats::new(responses);
    stats.describe(moments);
    let (lowest, highest) = extremes(criterion);
    let criterion_length = moments.criterion_spread().sqrt();
    let bound = |(item, span): (usize, Span)| {
        let squares = stats.squares[item];
        let size = stats.covariance[item].abs();
        if squares == 0.0 {
            return (0.0, 0.0);
        }
        let (count, usual) = moments.among_answering(item);
        let mean = responses.origin(item) + stats.mean[item];
        // An item far from 0 has its ends rounded coarsely.
        let reach = (span.high - mean).max(mean - span.low) + 4.0 * f64::EPSILON * mean.abs();
        let leverage = reach * count / (count - 1.0);
        let shift = leverage * (highest - usual).max(usual - lowest) / criterion_length;
        let left = squares - leverage * reach;
        if left > MARGIN * squares {
            (
                (size - shift).max(0.0) / squares.sqrt(),
                (size + shift) / left.sqrt(),
            )
        } else {
            (0.0, f64::INFINITY)
        }
    };
    responses.spans().into_iter().enumerate().map(bound).unzip()
}
