//! Finding the links between forms: Levine's method, stated by item so that it serves any design.
//!
//! A person's trait is estimated from their total. Each item is regressed on that estimate among
//! the people who saw it, which gives its mean and its loading, and so new estimates. Nothing is
//! assumed of any group's level or spread. With two forms, the common items' slopes add up to the
//! reciprocal of Levine's γ in each group, so the result is his true-score equating.

use crate::forms::{Forms, Link};
use crate::kernels::Matrix;
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

/// Loadings are drawn toward the items' SDs, by the weight of so many people. Without that, a form
/// that a handful took can be stretched without limit.
const PRIOR_PEOPLE: f64 = 10.0;

/// The least loading, as a share of the mean. A miskeyed item would have one below 0.
const LEAST_LOADING: f64 = 0.05;

/// The links have settled when none moves by more than this share of the mean loading.
const TOLERANCE: f64 = 1e-8;

/// Two forms need a hundred steps or so, and a long chain with thin links needs thousands.
const MOST_STEPS: usize = 20_000;

/// Finds each item's link among the people of `sample`. `table` has each item's weights, of the
/// blank and then of each option. `equivalent` groups are known to be alike in level and spread.
pub fn calibrate(
    forms: &Forms,
    sample: &Answers,
    table: &Matrix<f64>,
    equivalent: bool,
    executor: &Executor,
) -> Result<Vec<Link>> {
    let groups = FormGroup::all(forms, sample, table, executor)?;
    let items = SeenItem::all(&groups, sample.n_items());

    let mut links = vec![Link::default(); sample.n_items()];
    for item in &items {
        links[item.place].mean = item.mean;
        links[item.place].loading = item.sd;
    }
    // The trait's unit is such that the mean loading is the mean SD.
    let unit = average(&items, &links, |link| link.loading).max(TINY);
    let least = LEAST_LOADING * unit;

    let mut trait_sums = vec![TraitSums::default(); links.len()];
    for _ in 0..MOST_STEPS {
        executor.check()?;
        let everyone = TraitSums::gather(&groups, &links, least, &mut trait_sums);
        let change = regress(&items, &trait_sums, &everyone, equivalent, &mut links);
        if change <= TOLERANCE * unit {
            break;
        }
    }

    for item in &items {
        let link = &mut links[item.place];
        link.error = trait_sums[item.place].error(link.loading, item.n_viewers);
        link.loading = link.loading.max(least);
        link.blank = table.row(item.place)[0];
    }
    // An item that nobody here saw is taken to be like the others.
    let over_blank = average(&items, &links, |link| link.mean - link.blank);
    let loading = average(&items, &links, |link| link.loading);
    let error = average(&items, &links, |link| link.error);
    for (place, link) in links.iter_mut().enumerate() {
        if trait_sums[place].weight == 0.0 {
            let blank = table.row(place)[0];
            *link = Link {
                mean: blank + over_blank,
                loading,
                error,
                blank,
            };
        }
    }
    Ok(links)
}

/// The mean of some `value` of the links of the items that were seen.
fn average(items: &[SeenItem], links: &[Link], value: impl Fn(&Link) -> f64) -> f64 {
    let sum: f64 = items.iter().map(|item| value(&links[item.place])).sum();
    sum / items.len() as f64
}

/// Makes each link the item's regression on the trait. Returns the largest change.
fn regress(
    items: &[SeenItem],
    trait_sums: &[TraitSums],
    everyone: &TraitSums,
    equivalent: bool,
    links: &mut [Link],
) -> f64 {
    let overall = everyone.trait_variance().max(TINY);
    let slope = |item: &SeenItem| {
        let viewers = &trait_sums[item.place];
        // Equivalent groups differ in spread only by the fault of their forms' units.
        let variance = if equivalent {
            (viewers.trait_variance() * overall).sqrt()
        } else {
            viewers.trait_variance()
        };
        let prior = PRIOR_PEOPLE * overall;
        (item.n_viewers * viewers.covariance() + prior * item.sd)
            / (item.n_viewers * variance + prior)
    };
    let slopes = Vec::from_iter(items.iter().map(slope));
    let sum_of_sds: f64 = items.iter().map(|item| item.sd).sum();
    let to_unit = sum_of_sds / slopes.iter().sum::<f64>().max(TINY);

    let mut change: f64 = 0.0;
    for (item, slope) in items.iter().zip(slopes) {
        let viewers = &trait_sums[item.place];
        let level = if equivalent {
            0.0
        } else {
            viewers.trait_mean() - everyone.trait_mean()
        };
        let loading = slope * to_unit;
        let mean = viewers.score_mean() - loading * level;
        let link = &mut links[item.place];
        change = change.max((mean - link.mean).abs());
        change = change.max((loading - link.loading).abs());
        link.mean = mean;
        link.loading = loading;
    }
    change
}

/// Sums over the people of a group, of some score: one item's, or the total.
#[derive(Clone, Copy, Default)]
struct GroupSums {
    scores: f64,
    squares: f64,
    /// Of the score times the total.
    products: f64,
}

impl GroupSums {
    fn add(&mut self, score: f64, total: f64) {
        self.scores += score;
        self.squares += score * score;
        self.products += score * total;
    }
}

/// The people of a sample who took one form.
struct FormGroup<'a> {
    items: &'a [usize],
    size: f64,
    total: GroupSums,
    by_item: Vec<GroupSums>,
}

impl<'a> FormGroup<'a> {
    fn all(
        forms: &'a Forms,
        sample: &Answers,
        table: &Matrix<f64>,
        executor: &Executor,
    ) -> Result<Vec<Self>> {
        let mut people = Vec::from_iter(0..sample.n_people());
        let form = |&person: &usize| forms.of(sample.rows()[person]);
        people.sort_by_key(form);
        let mut groups = Vec::new();
        for members in people.chunk_by(|first, second| form(first) == form(second)) {
            executor.check()?;
            let items = &forms.items[form(&members[0])];
            if !items.is_empty() {
                groups.push(Self::new(items, members, sample, table));
            }
        }
        Ok(groups)
    }

    fn new(items: &'a [usize], members: &[usize], sample: &Answers, table: &Matrix<f64>) -> Self {
        let scores = |item: usize| {
            let codes = sample.item(item);
            let weights = table.row(item);
            (members.iter()).map(move |&person| weights[usize::from(codes[person])])
        };
        let mut totals = vec![0.0; members.len()];
        for &item in items {
            for (total, score) in totals.iter_mut().zip(scores(item)) {
                *total += score;
            }
        }
        let mut total = GroupSums::default();
        totals.iter().for_each(|&each| total.add(each, each));
        let sums = |&item: &usize| {
            let mut sums = GroupSums::default();
            for (score, &total) in scores(item).zip(&totals) {
                sums.add(score, total);
            }
            sums
        };
        Self {
            items,
            size: members.len() as f64,
            total,
            by_item: items.iter().map(sums).collect(),
        }
    }
}

/// An item that somebody saw, among those who did.
struct SeenItem {
    place: usize,
    n_viewers: f64,
    mean: f64,
    sd: f64,
}

impl SeenItem {
    fn all(groups: &[FormGroup], n_items: usize) -> Vec<Self> {
        let mut n_viewers = vec![0.0; n_items];
        let mut totals = vec![GroupSums::default(); n_items];
        for group in groups {
            for (&item, sums) in group.items.iter().zip(&group.by_item) {
                n_viewers[item] += group.size;
                totals[item].scores += sums.scores;
                totals[item].squares += sums.squares;
            }
        }
        let seen = (0..n_items).filter(|&place| n_viewers[place] > 0.0);
        seen.map(|place| Self::new(place, n_viewers[place], totals[place]))
            .collect()
    }

    fn new(place: usize, n_viewers: f64, sums: GroupSums) -> Self {
        let mean = sums.scores / n_viewers;
        let variance = sums.squares / n_viewers - mean * mean;
        // The root would turn a constant item's rounding error into an SD.
        let varies = variance > TINY * mean * mean;
        Self {
            place,
            n_viewers,
            mean,
            sd: if varies { variance.sqrt() } else { 0.0 },
        }
    }
}

/// Sums of an item's scores and its viewers' estimated traits. Each person weighs as much as their
/// form's loading, since a longer form gives a better estimate.
#[derive(Clone, Copy, Default)]
struct TraitSums {
    weight: f64,
    traits: f64,
    trait_squares: f64,
    scores: f64,
    score_squares: f64,
    products: f64,
}

impl TraitSums {
    /// Fills in each item's, and returns those of everyone's traits.
    fn gather(groups: &[FormGroup], links: &[Link], least: f64, by_item: &mut [Self]) -> Self {
        let mut everyone = Self::default();
        by_item.fill(everyone);
        for group in groups {
            // A person's trait is (total - mean) / loading.
            let form = Link::sum(group.items.iter().map(|&item| &links[item]));
            let loading = form.loading.max(least * group.items.len() as f64);
            let deviations = group.total.scores - group.size * form.mean;
            let deviation_squares =
                group.total.squares - form.mean * (group.total.scores + deviations);
            let add_people = |trait_sums: &mut Self| {
                trait_sums.weight += group.size * loading;
                trait_sums.traits += deviations;
                trait_sums.trait_squares += deviation_squares / loading;
            };
            add_people(&mut everyone);
            for (&item, sums) in group.items.iter().zip(&group.by_item) {
                let trait_sums = &mut by_item[item];
                add_people(trait_sums);
                trait_sums.scores += loading * sums.scores;
                trait_sums.score_squares += loading * sums.squares;
                trait_sums.products += sums.products - form.mean * sums.scores;
            }
        }
        everyone
    }

    fn trait_mean(&self) -> f64 {
        self.traits / self.weight
    }

    fn score_mean(&self) -> f64 {
        self.scores / self.weight
    }

    fn trait_variance(&self) -> f64 {
        (self.trait_squares / self.weight - self.trait_mean().powi(2)).max(0.0)
    }

    fn covariance(&self) -> f64 {
        self.products / self.weight - self.score_mean() * self.trait_mean()
    }

    /// The item's error variance. Its residuals have less, by its share of its viewers' totals.
    fn error(&self, loading: f64, n_viewers: f64) -> f64 {
        let variance = self.score_squares / self.weight - self.score_mean().powi(2);
        let residual =
            variance - 2.0 * loading * self.covariance() + loading.powi(2) * self.trait_variance();
        let others_share = 1.0 - loading * n_viewers / self.weight;
        if others_share > TINY {
            residual.max(0.0) / others_share
        } else {
            // People who saw nothing else cannot show how much of it is true.
            variance.max(0.0)
        }
    }
}
