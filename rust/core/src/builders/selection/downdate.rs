//! Leave-one-out without refitting: each sum is the whole sample's, less one person's share.
//!
//! Keys that lack one person differ little from each other. So the products of the first key of
//! each length are kept as an anchor, and later keys add only their difference from it.

use super::evidence::{Evidence, LinearKey};
use super::moments::{ItemStats, Moments};
use super::products::{Products, Term, weigh};
use super::{Chooser, Selector};
use crate::builders::{Builder, DOWNDATE_TASK, LEAST_REMAINDER, LeftOut};
use crate::kernels::{ColumnSums, add_scaled, padded, vectorized};
use crate::responses::{Criterion, Responses};
use crate::{Crew, Result};

pub fn leave_each_out(
    selector: &Selector,
    criterion: &Criterion,
    rows: &[u32],
    out: &mut [Option<LeftOut>],
    crew: &Crew,
) -> Result<()> {
    let products = Products::new(&selector.responses, rows, crew)?;
    let totals = Moments::of(&selector.responses, criterion, rows);
    let first = Downdater::new(selector, &products, &totals, crew)?;
    let fresh = || first.clone();
    let tasks = rows
        .chunks(DOWNDATE_TASK)
        .zip(out.chunks_mut(DOWNDATE_TASK));
    let effort = rows.len() * selector.effort(0) / 2;
    crew.share(
        effort,
        tasks,
        &mut fresh(),
        fresh,
        |downdater, (rows, out), crew| {
            for (&row, out) in rows.iter().zip(out) {
                *out = downdater.leave_out(row, criterion.value(row), crew)?;
            }
            Ok(())
        },
    )
}

#[derive(Clone)]
struct Downdater<'a> {
    selector: &'a Selector,
    totals: &'a Moments,
    whole: ItemStats,
    moments: Moments,
    stats: ItemStats,
    chooser: Chooser,
    key: LinearKey,
    rest: Rest<'a>,
}

impl<'a> Downdater<'a> {
    fn new(
        selector: &'a Selector,
        products: &'a Products,
        totals: &'a Moments,
        crew: &Crew,
    ) -> Result<Self> {
        let responses = &*selector.responses;
        let mut whole = ItemStats::new(responses);
        whole.describe(totals);
        let zeros = vec![0.0; products.n_columns()];
        let mut rest = Rest {
            products,
            person: zeros.clone(),
            anchors: Vec::new(),
            absent: None,
            terms: Vec::new(),
            changes: Vec::new(),
            dense: zeros,
            sums: ColumnSums::new(responses.n_items()),
        };
        // Anchors come from the whole sample's key, so that every thread has the same ones.
        let (mut chooser, mut key) = (Chooser::new(responses), LinearKey::default());
        chooser.choose(&selector.settings, &whole, &mut rest, &mut key, crew)?;
        rest.compare(&key);
        Ok(Self {
            selector,
            totals,
            stats: whole.clone(),
            whole,
            moments: totals.clone(),
            chooser,
            key,
            rest,
        })
    }

    /// None for a person who accounts for so much of some variance that too few digits are left.
    fn leave_out(&mut self, row: u32, criterion: f64, crew: &Crew) -> Result<Option<LeftOut>> {
        let (responses, products) = (&*self.selector.responses, self.rest.products);
        let totals = self.totals;
        self.rest.absent = Some(row);
        let (values, answered) = self.rest.person.split_at_mut(padded(responses.n_items()));
        responses.person(row as usize, values, answered);
        self.moments.downdate(totals, values, answered, criterion);
        self.stats.describe(&self.moments);
        let variances = self.stats.variance.iter().zip(&self.whole.variance);
        let lost = vectorized!(variances.fold(false, |lost, (left, whole)| lost
            | (*left < LEAST_REMAINDER * whole)));
        if lost || self.moments.criterion_spread() <= LEAST_REMAINDER * totals.criterion_squares {
            return Ok(None);
        }
        self.chooser.choose(
            &self.selector.settings,
            &self.stats,
            &mut self.rest,
            &mut self.key,
            crew,
        )?;
        let (score, squares) = self.rest.score_and_squares(&self.key);
        let builders = products.pair(&self.rest.terms, squares - score * score, &self.moments);
        Ok(Some(LeftOut::new(score, &builders)))
    }
}

/// A key's terms, its score's products with every column, and its sum of squares.
#[derive(Clone)]
struct Anchor {
    terms: Vec<Term>,
    products: Vec<f64>,
    squares: f64,
}

/// Everyone but one person.
#[derive(Clone)]
struct Rest<'a> {
    products: &'a Products,
    /// That person's row, and their value in each column. There is none while anchors are found.
    absent: Option<u32>,
    person: Vec<f64>,
    anchors: Vec<Anchor>,
    terms: Vec<Term>,
    changes: Vec<Term>,
    /// A zero for each column, between uses.
    dense: Vec<f64>,
    sums: ColumnSums,
}

impl Rest<'_> {
    /// Finds the key's terms and how they differ from the nearest anchor's, and returns its place.
    fn compare(&mut self, key: &LinearKey) -> usize {
        self.products.terms(key, &mut self.terms);
        if self.absent.is_none() {
            let mut products = vec![0.0; self.products.n_columns()];
            for &(column, weight) in &self.terms {
                add_scaled(&mut products, weight, self.products.row(column as usize));
            }
            self.anchors.push(Anchor {
                terms: self.terms.clone(),
                squares: weigh(&self.terms, &products),
                products,
            });
        }
        let shorter = self
            .anchors
            .partition_point(|anchor| anchor.terms.len() < self.terms.len());
        let place = shorter.min(self.anchors.len() - 1);
        let (anchor, dense) = (&self.anchors[place], &mut self.dense[..]);
        anchor
            .terms
            .iter()
            .for_each(|&(column, weight)| dense[column as usize] = weight);
        self.changes.clear();
        for &(column, weight) in &self.terms {
            let change = weight - std::mem::take(&mut dense[column as usize]);
            self.changes
                .extend((change != 0.0).then_some((column, change)));
        }
        for &(column, _) in &anchor.terms {
            let dropped = std::mem::take(&mut dense[column as usize]);
            self.changes
                .extend((dropped != 0.0).then_some((column, -dropped)));
        }
        place
    }

    /// The left-out person's score, and the sum of everyone's squared scores, theirs included.
    fn score_and_squares(&mut self, key: &LinearKey) -> (f64, f64) {
        let place = self.compare(key);
        let anchor = &self.anchors[place];
        let squares = anchor.squares
            + 2.0 * weigh(&self.changes, &anchor.products)
            + self.products.squares(&self.changes);
        (weigh(&self.terms, &self.person), squares)
    }
}

impl Evidence for Rest<'_> {
    fn overlap(&mut self, stats: &ItemStats, key: &LinearKey, out: &mut [f64]) {
        let place = self.compare(key);
        let (score, stride) = (weigh(&self.terms, &self.person), out.len());
        let planes = [&mut self.sums.weighted, &mut self.sums.weighted_answered];
        for (sums, start) in planes
            .into_iter()
            .zip((0..self.person.len()).step_by(stride))
        {
            sums.copy_from_slice(&self.anchors[place].products[start..start + stride]);
            add_scaled(sums, -score, &self.person[start..]);
            for &(column, change) in &self.changes {
                add_scaled(sums, change, &self.products.row(column as usize)[start..]);
            }
        }
        // The scores' total matters only where nobody is blank, and then the key has no other terms.
        stats.covariances(&self.sums, stats.n_people * key.dot(&stats.mean), out);
    }

    fn products(&self, stats: &ItemStats, items: &[u32], _: &Crew) -> Result<Vec<f64>> {
        Ok(self
            .products
            .centred(items, &stats.means(items), stats.n_people, &self.person))
    }

    fn people(&self) -> (&Responses, impl Iterator<Item = u32>) {
        let (responses, rows) = self.products.people();
        (
            responses,
            rows.iter().copied().filter(|&row| Some(row) != self.absent),
        )
    }
}
