//! Choosing some of a scale's items to stand for all of them, from their covariances.

use crate::reliability::alpha;
use crate::{Executor, Result, TINY};

/// Where a search starts decides which cluster of items it finds, so it is run from so many.
const N_STARTS: usize = 16;

/// What the short form should have most of.
#[derive(Clone, Copy)]
pub enum Goal {
    /// The correlation with the long scale, times the root of alpha.
    Balanced,
    Alpha,
    Correlation,
}

pub struct LongScale<'a> {
    /// Items by items, of their scores.
    covariances: &'a [f64],
    /// Each item's covariance with the total, in units of the total's SD.
    with_total: Vec<f64>,
    goal: Goal,
}

impl<'a> LongScale<'a> {
    pub fn new(covariances: &'a [f64], n_items: usize, goal: Goal) -> Self {
        let variance: f64 = covariances.iter().sum();
        let sd = variance.max(f64::MIN_POSITIVE).sqrt();
        let with_total = |row: &[f64]| row.iter().sum::<f64>() / sd;
        Self {
            covariances,
            with_total: covariances.chunks(n_items).map(with_total).collect(),
            goal,
        }
    }

    /// The `forced` items and the best of the `free` ones, `length` in all, in their order.
    pub fn shorten(
        &self,
        length: usize,
        forced: &[usize],
        free: &[usize],
        executor: &Executor,
    ) -> Result<Vec<usize>> {
        let mut base = ShortForm::new(self);
        forced.iter().for_each(|&item| base.add(item));
        let mut starts = free.to_vec();
        starts.sort_by(|&a, &b| self.item_total_r(b).total_cmp(&self.item_total_r(a)));
        starts.truncate(if length > forced.len() { N_STARTS } else { 0 });

        let mut best: Option<ShortForm> = None;
        for first in starts {
            executor.check()?;
            let mut form = base.clone();
            form.add(first);
            form.grow(length, free);
            while form.exchange(free) {}
            if (best.as_ref()).is_none_or(|best| form.merit() > best.merit() + TINY) {
                best = Some(form);
            }
        }
        let is_member = best.unwrap_or(base).is_member;
        Ok((0..is_member.len()).filter(|&i| is_member[i]).collect())
    }

    fn row(&self, item: usize) -> &[f64] {
        let n_items = self.with_total.len();
        &self.covariances[item * n_items..][..n_items]
    }

    fn item_total_r(&self, item: usize) -> f64 {
        self.with_total[item] / self.row(item)[item].max(f64::MIN_POSITIVE).sqrt()
    }

    fn merit(&self, moments: FormMoments) -> f64 {
        // A form whose items cancel is constant, and measures nothing.
        if moments.variance <= TINY * moments.trace {
            return -1.0;
        }
        let r = moments.with_total / moments.variance.sqrt();
        let alpha = alpha(moments.n_items, moments.trace, moments.variance);
        match self.goal {
            Goal::Correlation => r,
            _ if moments.n_items == 1 => r,
            Goal::Alpha => alpha,
            Goal::Balanced if alpha > 0.0 => r * alpha.sqrt(),
            Goal::Balanced => alpha,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct FormMoments {
    n_items: usize,
    variance: f64,
    /// The sum of the items' variances.
    trace: f64,
    with_total: f64,
}

#[derive(Clone)]
struct ShortForm<'a> {
    long: &'a LongScale<'a>,
    is_member: Vec<bool>,
    /// The form's covariance with each item.
    overlap: Vec<f64>,
    moments: FormMoments,
}

impl<'a> ShortForm<'a> {
    fn new(long: &'a LongScale<'a>) -> Self {
        let n_items = long.with_total.len();
        Self {
            long,
            is_member: vec![false; n_items],
            overlap: vec![0.0; n_items],
            moments: FormMoments::default(),
        }
    }

    fn merit(&self) -> f64 {
        self.long.merit(self.moments)
    }

    /// The moments, were an item to be added (with a `sign` of 1) or removed (-1).
    fn with(&self, item: usize, sign: f64) -> FormMoments {
        let variance = self.long.row(item)[item];
        FormMoments {
            n_items: self.moments.n_items.wrapping_add_signed(sign as isize),
            variance: self.moments.variance + 2.0 * sign * self.overlap[item] + variance,
            trace: self.moments.trace + sign * variance,
            with_total: self.moments.with_total + sign * self.long.with_total[item],
        }
    }

    fn change(&mut self, item: usize, sign: f64) {
        self.moments = self.with(item, sign);
        self.is_member[item] = sign > 0.0;
        for (overlap, covariance) in self.overlap.iter_mut().zip(self.long.row(item)) {
            *overlap += sign * covariance;
        }
    }

    fn add(&mut self, item: usize) {
        self.change(item, 1.0);
    }

    /// The best of the `candidates` to add. A tie goes to the earlier.
    fn best(&self, candidates: impl Iterator<Item = usize>) -> Option<usize> {
        candidates
            .filter(|&item| !self.is_member[item])
            .map(|item| (item, self.long.merit(self.with(item, 1.0))))
            .reduce(|best @ (_, best_merit), next @ (_, merit)| {
                if merit > best_merit + TINY {
                    next
                } else {
                    best
                }
            })
            .map(|(item, _)| item)
    }

    fn grow(&mut self, length: usize, free: &[usize]) {
        for _ in self.moments.n_items..length {
            if let Some(item) = self.best(free.iter().copied()) {
                self.add(item);
            }
        }
    }

    /// Lets each member in turn give way to a better item. Returns whether any did.
    fn exchange(&mut self, free: &[usize]) -> bool {
        let mut has_changed = false;
        for &member in free {
            if self.is_member[member] {
                self.change(member, -1.0);
                let candidates = [member].into_iter().chain(free.iter().copied());
                let best = self.best(candidates).unwrap_or(member);
                self.add(best);
                has_changed |= best != member;
            }
        }
        has_changed
    }
}
