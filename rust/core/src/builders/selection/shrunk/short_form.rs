//! The items with the highest alpha. Where a search starts decides which cluster of items it finds,
//! so it is run from several.

use super::super::merits::first_best;
use super::search::{Search, Stepwise};
use super::unit::{Aim, UnitScale};
use crate::{Result, TINY};

/// Each start costs a whole search, so only the few most promising items are tried.
const N_STARTS: usize = 4;

/// The chosen items and their signs.
pub fn key(search: &mut Search, directions: &[f64]) -> Result<Vec<(usize, f64)>> {
    let variances = search.pool.variances.clone();
    // Beside items that have a direction, it matters which way a first item without one is keyed.
    let signs: &[f64] = if directions.is_empty() {
        &[1.0]
    } else {
        &[1.0, -1.0]
    };
    let mut alphas = Vec::new();
    let mut keys = Vec::new();
    for first in starts(search)? {
        for &sign in signs {
            let mut scale = UnitScale::new(Aim::Alpha { first, sign }, &variances, directions);
            search.grow_and_exchange(&mut scale)?;
            alphas.push(scale.explained());
            keys.push(scale.weights());
        }
    }
    let mut key = keys.swap_remove(first_best(&alphas));
    key.sort_by_key(|&(item, _)| item);
    orient(&mut key, directions);
    Ok(key)
}

/// Makes high scores go the way of the declared items, or else of most items, or else of the first.
fn orient(key: &mut [(usize, f64)], directions: &[f64]) {
    let is_free = key
        .iter()
        .all(|&(item, _)| directions.get(item).is_none_or(|&way| way == 0.0));
    let majority: f64 = key.iter().map(|&(_, sign)| sign).sum();
    let (_, first_sign) = key[0];
    if is_free && majority + first_sign / 2.0 < 0.0 {
        key.iter_mut().for_each(|(_, sign)| *sign = -*sign);
    }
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
        let variance = search.pool.variances[item];
        if variance > 0.0 {
            let mut shared = search.column(item)?;
            shared[item] = 0.0;
            for (shared, other) in shared.iter_mut().zip(&*search.pool.variances) {
                *shared = shared.abs() / (variance + other);
            }
            let (best, ..) = shared.select_nth_unstable_by(n_partners, |a, b| b.total_cmp(a));
            promise[item] = best.iter().sum();
        }
    }
    let mut firsts = Vec::new();
    while firsts.len() < N_STARTS {
        let item = search.tally.best(&mut promise, search.longest);
        let is_usable = promise[item] > -TINY;
        if !is_usable {
            break;
        }
        promise[item] = f64::NEG_INFINITY;
        firsts.push(item);
    }
    Ok(firsts)
}
