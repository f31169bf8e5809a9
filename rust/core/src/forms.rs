//! Tests given in several forms, with scores on one scale whichever form was taken.
//!
//! An item's score is taken to be `mean + loading × trait + error`. A person's answers then give an
//! unbiased estimate of their trait, and so of their total had they been shown every item. This is
//! linear true-score equating, stated by item so that it serves any set of items.

use std::collections::HashMap;

use crate::kernels::{option_sums, total_weights};
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

/// Who was shown what. A form is a set of items.
pub struct Forms {
    /// Each person's form, numbered in order of first appearance.
    pub taken: Vec<u32>,
    pub items: Vec<Vec<usize>>,
}

impl Forms {
    /// `shown` is people by items.
    pub fn find(shown: &[bool], n_items: usize) -> Self {
        let (mut numbers, mut items, mut bits) = (HashMap::new(), Vec::new(), Vec::new());
        // The product gathers the lowest bits of eight bytes into the highest byte.
        let byte = |run: &[bool; 8]| {
            (u64::from_le_bytes(run.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
        };
        let number = |row: &[bool]| {
            bits.clear();
            let (runs, last) = row.as_chunks();
            bits.extend(
                runs.iter()
                    .map(byte)
                    .chain(last.iter().map(|&bit| u8::from(bit))),
            );
            numbers.get(&bits).copied().unwrap_or_else(|| {
                let new = items.len() as u32;
                numbers.insert(bits.clone(), new);
                items.push((0..n_items).filter(|&item| row[item]).collect());
                new
            })
        };
        let taken = shown.chunks(n_items).map(number).collect();
        Self { taken, items }
    }

    pub fn of(&self, row: u32) -> usize {
        self.taken[row as usize] as usize
    }

    /// For each item, the places in `rows` of the people who were shown it.
    pub fn viewers(&self, rows: &[u32], viewers: &mut [Vec<usize>]) {
        viewers.iter_mut().for_each(Vec::clear);
        for (place, &row) in rows.iter().enumerate() {
            for &item in &self.items[self.of(row)] {
                viewers[item].push(place);
            }
        }
    }
}

/// What ties an item's score, or a sum of such scores, to the common scale.
#[derive(Clone, Copy, Default)]
pub struct Link {
    /// Among everyone, whether or not they were shown it.
    pub mean: f64,
    /// Above 0.
    pub loading: f64,
    /// A variance.
    pub error: f64,
    /// What a blank is worth, since an item that was not shown is at first scored as one.
    pub blank: f64,
}

impl Link {
    fn plus(self, other: &Self) -> Self {
        Self {
            mean: self.mean + other.mean,
            loading: self.loading + other.loading,
            error: self.error + other.error,
            blank: self.blank + other.blank,
        }
    }
}

/// The line that takes each form's totals to the scale of the whole test.
#[derive(Clone)]
pub struct Equating<'a> {
    pub forms: &'a Forms,
    whole: Link,
    parts: Vec<Link>,
}

impl<'a> Equating<'a> {
    /// For the test of those items that `counts` admits.
    pub fn new(forms: &'a Forms, links: &[Link], counts: impl Fn(usize) -> bool) -> Self {
        let sum = |items: &[usize]| {
            let counted = items.iter().filter(|&&item| counts(item));
            counted.fold(Link::default(), |sum, &item| sum.plus(&links[item]))
        };
        Self {
            forms,
            whole: sum(&Vec::from_iter(0..links.len())),
            parts: forms.items.iter().map(|items| sum(items)).collect(),
        }
    }

    /// The score of the person in `row`, from a `total` that took unshown items for blanks.
    pub fn score(&self, row: u32, total: f64) -> f64 {
        self.rest(row, total, &Link::default(), 0.0)
    }

    /// The same without one item that they were shown, on which they scored `own`.
    #[inline]
    pub fn rest(&self, row: u32, total: f64, item: &Link, own: f64) -> f64 {
        let (whole, part) = (&self.whole, &self.parts[self.forms.of(row)]);
        let earned = total - (whole.blank - part.blank) - own;
        let (unshown, shown) = (whole.loading - part.loading, part.loading - item.loading);
        let lead = earned - (part.mean - item.mean);
        // Written so that someone who was shown every item keeps their total exactly.
        let stretch = if shown > 0.0 { unshown / shown } else { 0.0 };
        earned + (whole.mean - part.mean) + stretch * lead
    }

    /// The standard error of measurement of the score of the person in `row`.
    pub fn sem(&self, row: u32) -> f64 {
        let part = &self.parts[self.forms.of(row)];
        part.error.sqrt() * self.whole.loading / part.loading
    }
}

/// The least loading, as a share of the items' mean SD. A miskeyed item would have one below 0.
const LEAST_LOADING: f64 = 0.05;
const MOST_STEPS: usize = 2000;

/// Finds each item's link among the people of `sample`. Each of `items` is the weights of the blank
/// and of each option, and how many of those who were shown the item gave each.
///
/// The groups that took the forms may differ in level, unless they are `equivalent`, but they are
/// taken to have the same spread.
pub fn calibrate(
    forms: &Forms,
    sample: &Answers,
    items: &[(&[f64], &[f64])],
    equivalent: bool,
    links: &mut [Link],
    executor: &Executor,
) -> Result<()> {
    let viewers = Vec::from_iter(items.iter().map(|(_, counts)| counts.iter().sum::<f64>()));
    let seen = Vec::from_iter((0..links.len()).filter(|&item| viewers[item] > 0.0));
    let average = |value: &dyn Fn(usize) -> f64| {
        seen.iter().map(|&item| value(item)).sum::<f64>() / seen.len() as f64
    };
    for ((link, (weights, counts)), n) in links.iter_mut().zip(items).zip(&viewers) {
        let moment = |value: &dyn Fn(f64) -> f64| {
            let terms = counts.iter().zip(*weights).map(|(n, &w)| n * value(w));
            terms.sum::<f64>() / n.max(1.0)
        };
        let mean = moment(&|weight| weight);
        let error = moment(&|weight| (weight - mean).powi(2));
        (link.mean, link.error, link.blank) = (mean, error, weights[0]);
    }

    // How far each person's total is above their own items' means.
    let mut leads = vec![0.0; sample.padded_people()];
    let runs = Vec::from_iter((0..items.len()).map(|item| (sample.item(item), items[item].0)));
    total_weights(&runs, 0, &mut leads);
    let Equating { whole, parts, .. } = Equating::new(forms, links, |_| true);
    for (lead, &row) in leads.iter_mut().zip(sample.rows()) {
        let part = &parts[forms.of(row)];
        *lead -= whole.blank - part.blank + part.mean;
    }
    let groups = Group::all(forms, sample.rows(), &leads);
    // Each item's sum of products with the rest. It starts as the sum of its viewers' leads.
    let mut shared = vec![0.0; links.len()];
    spread(&groups, &mut shared, |group| group.lead);
    for &item in &seen {
        let ((weights, counts), link) = (items[item], &links[item]);
        let sums = &mut [0.0; 128][1..counts.len()];
        option_sums(sample.item(item), &leads, sums);
        let over_blank = (sums.iter().zip(&weights[1..])).map(|(sum, w)| sum * (w - link.blank));
        shared[item] = shared[item] * (link.blank - link.mean) + over_blank.sum::<f64>()
            - viewers[item] * link.error;
    }
    let unit = average(&|item| links[item].error.sqrt()).max(TINY);

    // Centroid loadings: an item's covariance with the rest is its loading times theirs.
    let mut loadings = vec![unit / 2.0; links.len()];
    settle(&mut loadings, 1e-9 * unit, executor, |loadings, next| {
        spread(&groups, next, |group| group.size * group.sum(loadings));
        for &item in &seen {
            let rest = next[item] - viewers[item] * loadings[item];
            let implied = shared[item] / rest.max(TINY * unit);
            next[item] = (loadings[item].midpoint(implied)).max(LEAST_LOADING * unit);
        }
    })?;

    // How much an item's mean owes to the level of those who saw it, by alternating least squares.
    let mut lifts = vec![0.0; links.len()];
    if !equivalent {
        settle(&mut lifts, 1e-7 * unit, executor, |lifts, next| {
            spread(&groups, next, |group| {
                (group.lead + group.size * group.sum(lifts)) / group.sum(&loadings)
            });
            for &item in &seen {
                next[item] *= loadings[item] / viewers[item];
            }
        })?;
    }
    for &item in &seen {
        let link = &mut links[item];
        (link.mean, link.loading) = (link.mean - lifts[item], loadings[item]);
        link.error = (link.error - link.loading * link.loading).max(0.0);
    }
    // An item that nobody here saw is taken to be like the others.
    let typical = Link {
        mean: average(&|item| links[item].mean - links[item].blank),
        loading: average(&|item| links[item].loading),
        error: average(&|item| links[item].error),
        blank: 0.0,
    };
    for (link, _) in (links.iter_mut().zip(viewers)).filter(|&(_, n)| n == 0.0) {
        *link = Link {
            mean: typical.mean + link.blank,
            blank: link.blank,
            ..typical
        };
    }
    Ok(())
}

/// The people of a sample who took one form.
struct Group<'a> {
    items: &'a [usize],
    size: f64,
    /// The sum of their totals, each about their own items' means.
    lead: f64,
}

impl<'a> Group<'a> {
    fn all(forms: &'a Forms, rows: &[u32], leads: &[f64]) -> Vec<Self> {
        let mut sums = vec![(0.0, 0.0); forms.items.len()];
        for (&row, lead) in rows.iter().zip(leads) {
            let sum = &mut sums[forms.of(row)];
            *sum = (sum.0 + 1.0, sum.1 + lead);
        }
        let group = |(items, (size, lead)): (&'a Vec<usize>, _)| {
            (size > 0.0).then_some(Self { items, size, lead })
        };
        forms.items.iter().zip(sums).filter_map(group).collect()
    }

    fn sum(&self, values: &[f64]) -> f64 {
        self.items.iter().map(|&item| values[item]).sum()
    }
}

/// Gives each item the sum of `value` over the groups that saw it.
fn spread(groups: &[Group], sums: &mut [f64], value: impl Fn(&Group) -> f64) {
    sums.fill(0.0);
    for group in groups {
        let value = value(group);
        group.items.iter().for_each(|&item| sums[item] += value);
    }
}

/// Takes steps until no value moves by more than `tolerance`.
fn settle(
    values: &mut Vec<f64>,
    tolerance: f64,
    executor: &Executor,
    step: impl Fn(&[f64], &mut [f64]),
) -> Result<()> {
    let mut next = values.clone();
    for _ in 0..MOST_STEPS {
        executor.check()?;
        step(values, &mut next);
        std::mem::swap(values, &mut next);
        if (values.iter().zip(&next)).all(|(new, old)| (new - old).abs() <= tolerance) {
            break;
        }
    }
    Ok(())
}
