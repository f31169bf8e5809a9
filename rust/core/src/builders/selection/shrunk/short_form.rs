//! The items with the highest alpha. Where a search starts decides which cluster of items it finds,
//! so it is run from several.

use super::search::{Search, Stepwise, first_best};
use super::unit::{Aim, Test};
use crate::{Result, TINY};

const N_STARTS: usize = 4;

/// The chosen items and their signs.
pub fn key(search: &mut Search, directions: &[f64]) -> Result<Vec<(usize, f64)>> {
    let variances = search.pool.variances.clone();
    // Beside items that have a direction, it matters which way a first item without one is keyed.
    let signs = &[1.0, -1.0][..1 + usize::from(!directions.is_empty())];
    let mut alphas = Vec::new();
    let mut keys = Vec::new();
    for first in starts(search)? {
        for &sign in signs {
            let mut test = Test::new(Aim::Alpha { first, sign }, &variances, directions);
            search.grow_and_exchange(&mut test)?;
            alphas.push(test.explained());
            keys.push(test.weights());
        }
    }
    let mut key = keys.swap_remove(first_best(&alphas));
    key.sort_by_key(|member| member.0);
    // High scores go the way of the declared items, or else of most items, or else of the first.
    let is_free = key
        .iter()
        .all(|&(item, _)| directions.get(item).is_none_or(|&way| way == 0.0));
    if is_free && key.iter().map(|member| member.1).sum::<f64>() + key[0].1 / 2.0 < 0.0 {
        key.iter_mut().for_each(|member| member.1 = -member.1);
    }
    Ok(key)
}

/// The items that would make the most reliable pairs with as many others as the key needs.
fn starts(search: &mut Search) -> Result<Vec<usize>> {
    if let Some(&first) = search.forced.first() {
        return Ok(vec![first]);
    }
    let n_items = search.pool.stats.n_items;
    let n_partners = search.longest - 1;
    let mut promise = vec![f64::NEG_INFINITY; n_items];
    for item in 0..n_items {
        let own = search.pool.variances[item];
        if own > 0.0 {
            let mut shared = search.column(item)?;
            shared[item] = 0.0;
            for (shared, other) in shared.iter_mut().zip(&*search.pool.variances) {
                *shared = shared.abs() / (own + other);
            }
            let best = shared
                .select_nth_unstable_by(n_partners, |a, b| b.total_cmp(a))
                .0;
            promise[item] = best.iter().sum();
        }
    }
    let next = |_| {
        let item = search.tally.best(&mut promise, search.longest);
        (std::mem::replace(&mut promise[item], f64::NEG_INFINITY) > -TINY).then_some(item)
    };
    Ok((0..N_STARTS).map_while(next).collect())
}
