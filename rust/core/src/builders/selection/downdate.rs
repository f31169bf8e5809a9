//! Leave-one-out without refitting: each sum is the whole sample's, less one person's share.
//!
//! Keys that lack one person differ little from each other. So the whole sample's key at each stage
//! is kept as an anchor, with its products, and later keys add only their difference from it.

use std::sync::Arc;

use fearless_simd::{f64x8, prelude::*, u64x8};

use super::contenders::contenders;
use super::evidence::Evidence;
use super::linear::LinearKey;
use super::moments::{ItemStats, Moments};
use super::products::{Mixture, Products};
use super::without::Without;
use super::{Chooser, Selector, Variables};
use crate::builders::{Builder, LeftOut};
use crate::kernels::{Vector, columnwise, combine, dot, vectorized};
use crate::responses::Criterion;
use crate::{Executor, Result};

/// The people downdated in one task.
const DOWNDATE_TASK: usize = 16;

pub fn leave_each_out(
    selector: &Selector,
    criterion: &Criterion,
    rows: &[u32],
    out: &mut [Option<LeftOut>],
    executor: &Executor,
) -> Result<()> {
    let moments = Moments::of(&selector.responses, criterion, rows);
    let known = Vec::from_iter(criterion.values(rows));
    let Some(items) = contenders(selector, &known, &moments) else {
        return downdate(selector, &moments, rows, &known, out, executor);
    };
    let responses = Arc::new(selector.responses.part(rows, &items));
    let narrowed = Selector::new(responses, selector.settings.clone(), Variables::default());
    let rows = Vec::from_iter(0..rows.len() as u32);
    downdate(
        &narrowed,
        &moments.of_items(&items),
        &rows,
        &known,
        out,
        executor,
    )
}

/// The people in `rows` have these `moments`, and a `known` criterion.
fn downdate(
    selector: &Selector,
    moments: &Moments,
    rows: &[u32],
    known: &[f64],
    out: &mut [Option<LeftOut>],
    executor: &Executor,
) -> Result<()> {
    let products = Products::new(&selector.responses, rows, executor)?;
    let first = Downdater::new(selector, &products, moments, executor)?;
    let fresh = || first.clone();
    let tasks = rows
        .chunks(DOWNDATE_TASK)
        .zip(known.chunks(DOWNDATE_TASK))
        .zip(out.chunks_mut(DOWNDATE_TASK));
    let cost = rows.len() * selector.cost(0) / 2;
    executor.share(
        cost,
        tasks,
        &mut fresh(),
        fresh,
        |downdater, ((rows, known), out), executor| {
            for ((&row, &known), out) in rows.iter().zip(known).zip(out) {
                *out = downdater.leave_out(row, known, executor)?;
            }
            Ok(())
        },
    )
}

#[derive(Clone)]
struct Downdater<'a> {
    selector: &'a Selector,
    without: Without,
    chooser: Chooser,
    key: LinearKey,
    rest: Rest<'a>,
}

impl<'a> Downdater<'a> {
    fn new(
        selector: &'a Selector,
        products: &'a Products,
        moments: &'a Moments,
        executor: &Executor,
    ) -> Result<Self> {
        let responses = &*selector.responses;
        let mut whole = ItemStats::new(responses);
        whole.describe(moments);
        let zeros = Vector::zeros(products.n_columns());
        let mut rest = Rest {
            products,
            absent: None,
            person: zeros.clone(),
            anchors: vec![Anchor::empty(products.n_columns())],
            asked: 0,
            weights: zeros.clone(),
            score: 0.0,
            totals: &moments.sums.total,
            difference: zeros.clone(),
            change: Mixture::default(),
            sums: zeros,
        };
        let mut chooser = Chooser::new(responses);
        let mut key = LinearKey::new(responses.n_items());
        chooser.choose(&selector.settings, &whole, &mut rest, &mut key, executor)?;
        rest.compare(key.weights(), &whole);
        Ok(Self {
            selector,
            without: Without::new(whole, moments),
            chooser,
            key,
            rest,
        })
    }

    /// None for a person who must be refitted.
    fn leave_out(
        &mut self,
        row: u32,
        criterion: f64,
        executor: &Executor,
    ) -> Result<Option<LeftOut>> {
        let Self {
            selector,
            without,
            chooser,
            key,
            rest,
        } = self;
        rest.absent = Some(row);
        rest.asked = 0;
        let (values, answered) = rest.person.split_at_mut(key.weights().len());
        selector.responses.person(row as usize, values, answered);
        if !without.leave_out(values, answered, criterion) {
            return Ok(None);
        }
        chooser.choose(&selector.settings, &without.stats, rest, key, executor)?;
        rest.asked = rest.anchors.len();
        let place = rest.compare(key.weights(), &without.stats);
        let anchor = &rest.anchors[place];
        let score = rest.score;
        let shared: f64 = rest
            .change
            .terms
            .iter()
            .map(|term| term.weight * anchor.products[term.number])
            .sum();
        let squares =
            anchor.squares + 2.0 * shared + rest.change.squares(&rest.difference) - score * score;
        Ok(Some(LeftOut::new(
            score,
            &without.pair(key.weights(), squares, selector.responses.has_blanks()),
        )))
    }
}

/// A key's weights for the columns, its score's products with each, and its sum of squares.
#[derive(Clone)]
struct Anchor {
    weights: Vector,
    products: Vector,
    squares: f64,
    /// Its scores' total, which matters only where nobody is blank.
    total: f64,
    /// How many of its weights are not 0.
    n_terms: usize,
}

impl Anchor {
    fn empty(n_columns: usize) -> Self {
        Self {
            weights: Vector::zeros(n_columns),
            products: Vector::zeros(n_columns),
            squares: 0.0,
            total: 0.0,
            n_terms: 0,
        }
    }
}

/// Everyone but one person.
#[derive(Clone)]
struct Rest<'a> {
    products: &'a Products,
    /// That person's row, and their value in each column. There is none while anchors are found.
    absent: Option<u32>,
    person: Vector,
    /// The empty key, and then the whole sample's keys in the order that they were asked about.
    anchors: Vec<Anchor>,
    /// How many keys have been compared for this person, which says which anchor is nearest.
    asked: usize,
    /// The items' totals in the whole sample.
    totals: &'a [f64],
    /// The last key's weights for the columns, if there are blanks; the person's score on it; and
    /// its difference from its anchor.
    weights: Vector,
    score: f64,
    difference: Vector,
    change: Mixture<'a>,
    sums: Vector,
}

impl Rest<'_> {
    /// Finds how a key differs from its anchor, and returns the anchor's place.
    fn compare(&mut self, key: &[f64], stats: &ItemStats) -> usize {
        let weights = self.products.weigh_columns(key, stats, &mut self.weights);
        if self.absent.is_none() {
            let mut products = Vector::zeros(weights.len());
            self.change.find_terms(self.products, weights);
            combine(
                self.change.terms.iter().map(|term| (term.row, term.weight)),
                &mut products,
            );
            self.anchors.push(Anchor {
                squares: dot(weights, &products),
                total: dot(key, self.totals),
                n_terms: self.change.terms.len(),
                weights: weights.into(),
                products,
            });
        }
        self.asked += 1;
        let place = self.asked.min(self.anchors.len() - 1);
        let old = &self.anchors[place].weights[..];
        let person = &self.person[..];
        let is_same;
        (self.score, is_same) = vectorized!(simd => {
            let mut score = f64x8::splat(simd, 0.0);
            let mut differences = u64x8::splat(simd, 0);
            let columns = weights.as_chunks().0.iter().zip(old.as_chunks().0).zip(person.as_chunks().0);
            for ((new, old), cell) in columns {
                let new = f64x8::load_array_ref(simd, new);
                score = new.mul_add(f64x8::load_array_ref(simd, cell), score);
                differences |= new.to_bits() ^ f64x8::load_array_ref(simd, old).to_bits();
            }
            (score.reduce_sum(), differences.simd_eq(0).all_true())
        });
        self.change.terms.clear();
        if is_same {
            return place;
        }
        columnwise!(simd, [_: self.difference] <- [new: weights, old: old] => [new - old]);
        self.change.find_terms(self.products, &self.difference);
        if self.change.terms.len() < self.anchors[place].n_terms {
            return place;
        }
        // An anchor that saves nothing may be on another scale, and would swamp the key's digits.
        self.difference.copy_from_slice(weights);
        self.change.find_terms(self.products, weights);
        0
    }
}

impl Evidence for Rest<'_> {
    fn overlap(
        &mut self,
        stats: &ItemStats,
        key: &[f64],
        out: &mut [f64],
        _: &Executor,
    ) -> Result<()> {
        let place = self.compare(key, stats);
        let anchor = &self.anchors[place];
        let person = &self.person;
        let score = self.score;
        columnwise!(simd, [_: self.sums] <- [anchor: anchor.products, cell: person] => [anchor - cell * score]);
        if !self.change.terms.is_empty() {
            let changes = self.change.terms.iter().map(|term| (term.row, term.weight));
            combine(changes, &mut self.sums);
        }
        let (weighted, answered) = self.sums.split_at(out.len());
        let gained = self
            .change
            .terms
            .iter()
            .filter_map(|term| Some(term.weight * self.totals.get(term.number)?));
        stats.covariances(
            weighted,
            answered,
            anchor.total + gained.sum::<f64>() - score,
            out,
        );
        Ok(())
    }

    fn column(
        &mut self,
        stats: &ItemStats,
        item: usize,
        out: &mut [f64],
        _: &Executor,
    ) -> Result<()> {
        let person = &self.person;
        let mean = stats.mean[item];
        let response = person[item];
        columnwise!(simd, [_: self.sums] <- [sum: self.products.row(item), cell: person] => [sum - cell * response]);
        if let Some(&mark) = person.get(out.len() + item) {
            let marks = self.products.row(out.len() + item);
            columnwise!(simd, [sum: self.sums] <- [marks: marks, cell: person] => [sum - (marks - cell * mark) * mean]);
        }
        let (weighted, answered) = self.sums.split_at(out.len());
        stats.covariances(weighted, answered, stats.n_people * mean, out);
        Ok(())
    }
}
