//! Testlets: items that share more than the trait, as the parts of one question do.
//!
//! They are found from the correlations of the items' residuals, after Yen's Q3. A *link* is such a
//! correlation less the mean of them all. The constants were chosen on synthetic and real exams.

use super::products::ScoreProducts;
use crate::TINY;
use crate::kernels::{Matrix, add_scaled, extremes, sum};

/// The items, in order, of a testlet, or an item that stands alone.
pub type Question = Vec<usize>;

/// A larger cluster is taken for a topic, whose variance a parallel test would share.
const MOST_ITEMS: usize = 6;
/// A longer test is not searched, since that takes a table of items by items.
pub const LONGEST_SEARCHED: usize = 5000;
/// In a shorter test, the total is too much the items' own for their residuals to say anything.
const SHORTEST_TEST: usize = 6;

/// The least mean link within a testlet. Items alike only in difficulty stay under it.
const LEAST_LINK: f64 = 0.1;
/// The same in standard errors, which is high because so many clusters are tried.
const LEAST_STANDARD_ERRORS: f64 = 5.0;

/// As shares of that mean link, the least of a member with the other members, and the most of an
/// outsider with them. A few items from a larger topic have outsiders nearly as close as they are.
const LEAST_OF_MEMBER: f64 = 0.5;
const MOST_OF_OUTSIDER: f64 = 0.4;

/// Sorted `items` as questions, in order of their first items.
pub fn questions(items: &[usize], testlets: &[Question]) -> Vec<Question> {
    let mut questions = Vec::from_iter(items.iter().map(|&item| vec![item]));
    for testlet in testlets {
        let mut places = testlet
            .iter()
            .filter_map(|item| items.binary_search(item).ok());
        if let Some(first) = places.next() {
            for place in places {
                questions[place].clear();
                questions[first].push(items[place]);
            }
        }
    }
    questions.retain(|question| !question.is_empty());
    questions
}

/// Grows a cluster from each item, and keeps those that stand apart: the largest first, and then
/// the closest.
pub fn find_testlets(products: &ScoreProducts) -> Vec<Question> {
    let items = products.varying();
    if items.len() < SHORTEST_TEST
        || products.n_items > LONGEST_SEARCHED
        || products.squares(&items) == 0.0
    {
        return Vec::new();
    }
    // Half of a test and its other half would look alike.
    let most = MOST_ITEMS.min((items.len() - 1) / 2);
    let links = Links::of(products, &items);
    let mut clusters = Vec::from_iter((0..items.len()).flat_map(|seed| links.grow(seed, most)));
    clusters
        .sort_by(|a, b| (b.members.len().cmp(&a.members.len())).then(b.link.total_cmp(&a.link)));
    let mut testlets: Vec<Question> = Vec::new();
    for cluster in clusters {
        let mut testlet = Vec::from_iter(cluster.members.iter().map(|&member| items[member]));
        if !testlets.iter().flatten().any(|item| testlet.contains(item)) {
            testlet.sort_unstable();
            testlets.push(testlet);
        }
    }
    testlets.sort();
    testlets
}

struct Cluster {
    members: Vec<usize>,
    /// The mean among the members.
    link: f64,
}

struct Links {
    /// With a diagonal of 0.
    pairs: Matrix<f64>,
    /// Residuals add up to 0, so this is negative.
    mean_correlation: f64,
    n_people: f64,
}

impl Links {
    fn of(products: &ScoreProducts, items: &[usize]) -> Self {
        let mut pairs = residual_correlations(products, items);
        let n_pairs = items.len() * (items.len() - 1);
        let mean_correlation = sum(pairs.cells_mut()) / n_pairs as f64;
        for item in 0..items.len() {
            let row = pairs.row_mut(item);
            row.iter_mut().for_each(|link| *link -= mean_correlation);
            row[item] = 0.0;
        }
        Self {
            pairs,
            mean_correlation,
            n_people: products.n_people as f64,
        }
    }

    /// The mean link that a testlet of this size needs. Its residuals must at least agree.
    fn least(&self, size: f64) -> f64 {
        let n_pairs = size * (size - 1.0) / 2.0;
        let chance = LEAST_STANDARD_ERRORS / (self.n_people * n_pairs).sqrt();
        chance.max(LEAST_LINK).max(-self.mean_correlation)
    }

    /// Adds the closest outsider to `seed` again and again, and gives the last cluster that passed.
    fn grow(&self, seed: usize, most: usize) -> Option<Cluster> {
        let mut members = Vec::with_capacity(most);
        // Each outsider's links with the members, added up.
        let mut ties = vec![0.0; self.pairs.rows()];
        let mut newest = seed;
        let mut found = None;
        while members.len() < most {
            members.push(newest);
            add_scaled(&mut ties, 1.0, self.pairs.row(newest));
            ties[newest] = f64::NEG_INFINITY;
            let closest = extremes(&ties).1;
            if let Some(link) = self.judge(&members, closest / members.len() as f64) {
                let members = members.clone();
                found = Some(Cluster { members, link });
            }
            newest = ties.iter().position(|&tie| tie == closest)?;
        }
        found
    }

    /// The mean link among `members`, if they are a testlet. `outsider` is the closest one's.
    fn judge(&self, members: &[usize], outsider: f64) -> Option<f64> {
        let size = members.len() as f64;
        let with_others = |&member: &usize| {
            let links = members.iter().map(|&other| self.pairs.row(member)[other]);
            links.sum::<f64>() / (size - 1.0).max(1.0)
        };
        let link = members.iter().map(with_others).sum::<f64>() / size;
        let passes = outsider < MOST_OF_OUTSIDER * link
            && link > self.least(size)
            && members
                .iter()
                .all(|member| with_others(member) > LEAST_OF_MEMBER * link);
        passes.then_some(link)
    }
}

/// After a quadratic in the total, whose square takes out what easy items share, and hard ones.
/// The diagonal is 0.
fn residual_correlations(products: &ScoreProducts, items: &[usize]) -> Matrix<f64> {
    let inverse_root = |left: f64, whole: f64| {
        if left > TINY * whole {
            left.sqrt().recip()
        } else {
            0.0
        }
    };
    // ScoreProducts with two orthonormal predictors: the total, and what its square adds.
    let total_root = products.squares(items).sqrt();
    let on_line = |variable: usize| products.with_total(variable) / total_root;
    let square = products.n_items;
    let overlap = on_line(square);
    let whole = products.of(square, square);
    let curve_scale = inverse_root(whole - overlap * overlap, whole);
    let on_curve =
        |item: usize| (products.of(square, item) - overlap * on_line(item)) * curve_scale;
    let lines = Vec::from_iter(items.iter().map(|&item| on_line(item)));
    let curves = Vec::from_iter(items.iter().map(|&item| on_curve(item)));

    let raw = |j: usize, k: usize| products.of(items[j], items[k]);
    let residual = |j: usize, k: usize| raw(j, k) - lines[j] * lines[k] - curves[j] * curves[k];
    let scales = Vec::from_iter((0..items.len()).map(|j| inverse_root(residual(j, j), raw(j, j))));
    let mut correlations = Matrix::zeros(items.len(), items.len());
    for j in 0..items.len() {
        for k in 0..j {
            let correlation = residual(j, k) * scales[j] * scales[k];
            correlations.row_mut(j)[k] = correlation;
            correlations.row_mut(k)[j] = correlation;
        }
    }
    correlations
}
