//! Differential item functioning: whether groups with like total scores differ on an item.

use crate::kernels::{Pair, extremes};

/// ETS's delta scale, for each unit of a log odds ratio.
const DELTA: f64 = -2.35;

/// For totals other than number right, which may all differ.
const STRATA_PER_SD: f64 = 10.0;

/// The count, sum and sum of squares of an item's scores.
type Moments = [f64; 3];

/// One way of dividing people into groups, each of which is divided into strata by total score.
pub struct Subgroups {
    /// For each row, `n_strata × group + stratum`. None for anyone of no known group.
    cells: Vec<Option<u32>>,
    n_groups: usize,
    n_strata: usize,
    reference: usize,
    /// Whether items are right or wrong, a blank being wrong. A blank rating does not count.
    keyed: bool,
}

/// A focal group beside the reference group, on one item. A figure that is undefined is NaN.
#[derive(Clone, Copy)]
pub struct Comparison {
    /// How many of the focal group could be matched.
    pub n: f64,
    /// Mantel and Haenszel's, for right and wrong.
    pub odds_ratio: f64,
    /// Delta for right and wrong, and otherwise the standardised mean difference.
    pub effect: f64,
    pub standard_error: f64,
    pub chi_square: f64,
}

impl Subgroups {
    /// `groups` has a number for each of `rows`, below 0 if it is not known. `totals` are everyone's.
    pub fn new(
        rows: &[u32],
        groups: &[isize],
        reference: usize,
        totals: &[f64],
        keyed: bool,
    ) -> Self {
        let own = Vec::from_iter(rows.iter().map(|&row| totals[row as usize]));
        let ((least, most), pair) = (extremes(&own), Pair::of(&own, &own));
        let sd = (pair.squares[0] / pair.n).sqrt();
        let step = if keyed || sd == 0.0 {
            1.0
        } else {
            sd / STRATA_PER_SD
        };
        let stratum = |total: f64| ((total - least) / step).round_ties_even() as usize;
        let (n_strata, mut cells) = (stratum(most) + 1, vec![None; totals.len()]);
        for ((&row, &group), &total) in rows.iter().zip(groups).zip(&own) {
            let cell = |group: usize| (n_strata * group + stratum(total)) as u32;
            cells[row as usize] = usize::try_from(group).ok().map(cell);
        }
        let n_groups = groups.iter().max().map_or(0, |last| last + 1) as usize;
        Self {
            cells,
            n_groups,
            n_strata,
            reference,
            keyed,
        }
    }

    /// Each group but the reference, in order. `responses` gives the row of each person who was
    /// shown the item, their score on it, and whether they answered it.
    pub fn compare(&self, responses: impl Iterator<Item = (u32, f64, bool)>) -> Vec<Comparison> {
        let mut cells = vec![[0.0; 3]; self.n_groups * self.n_strata];
        for (row, score, answered) in responses {
            if let Some(cell) = self.cells[row as usize].filter(|_| self.keyed || answered) {
                let sums = &mut cells[cell as usize];
                *sums = [sums[0] + 1.0, sums[1] + score, sums[2] + score * score];
            }
        }
        let mut groups = Vec::from_iter(cells.chunks(self.n_strata));
        let reference = groups.remove(self.reference);
        let compare = |focal: &[Moments]| {
            let both = focal.iter().copied().zip(reference.iter().copied());
            let matched = Vec::from_iter(both.filter_map(Stratum::matched));
            Comparison::of(&matched, self.keyed)
        };
        groups.into_iter().map(compare).collect()
    }
}

/// The people of both groups who have one total. The first of each pair is the focal group's.
struct Stratum {
    counts: [f64; 2],
    sums: [f64; 2],
    size: f64,
    squares: f64,
    /// The variance of both groups' scores together.
    variance: f64,
}

impl Stratum {
    fn matched((focal, reference): (Moments, Moments)) -> Option<Self> {
        let [size, sum, squares] = [0, 1, 2].map(|k| focal[k] + reference[k]);
        (focal[0] > 0.0 && reference[0] > 0.0).then_some(Self {
            counts: [focal[0], reference[0]],
            sums: [focal[1], reference[1]],
            size,
            squares,
            variance: (squares - sum * sum / size).max(0.0) / (size - 1.0),
        })
    }

    /// The shares who are right and wrong in the reference group, and then in the focal group.
    fn shares(&self) -> [f64; 4] {
        let ([n, m], [ours, theirs]) = (self.counts, self.sums);
        [theirs, m - theirs, ours, n - ours].map(|count| count / self.size)
    }
}

impl Comparison {
    fn of(strata: &[Stratum], keyed: bool) -> Self {
        let total =
            |term: &dyn Fn(&Stratum) -> f64| strata.iter().map(term).fold(0.0, |a, b| a + b);
        let [n, m] = [0, 1].map(|group| total(&|s| s.counts[group]));

        // Mantel's test, which for right and wrong is Mantel and Haenszel's.
        let excess = total(&|s| s.sums[0] - s.counts[0] * (s.sums[0] + s.sums[1]) / s.size).abs();
        let excess = if keyed && excess >= 0.5 {
            excess - 0.5
        } else {
            excess
        };
        let variance = total(&|s| s.counts[0] * s.counts[1] * s.variance / s.size);
        let chi_square = if variance > 1e-9 {
            excess * excess / variance
        } else {
            f64::NAN
        };

        let (odds_ratio, effect, standard_error) = if keyed {
            let weighted = |term: &dyn Fn([f64; 4]) -> f64| total(&|s| s.size * term(s.shares()));
            let (r, s) = (
                weighted(&|[a, _, _, d]| a * d),
                weighted(&|[_, b, c, _]| b * c),
            );
            // Robins, Breslow and Greenland's variance.
            let variance = weighted(&|[a, b, c, d]| {
                (a * d / r + b * c / s) * ((a + d) / r + (b + c) / s) / 2.0
            });
            let error = if r * s > 0.0 {
                -DELTA * variance.sqrt()
            } else {
                f64::NAN
            };
            (r / s, DELTA * (r / s).ln() + 0.0, error)
        } else {
            let [ours, theirs] = [0, 1].map(|group| total(&|s| s.sums[group]));
            let within = total(&|s| s.squares) - ours * ours / n - theirs * theirs / m;
            let unit = n * (within / (n + m - 2.0)).sqrt();
            let gap = total(&|s| s.sums[0] - s.counts[0] * s.sums[1] / s.counts[1]);
            let variance = total(&|s| s.counts[0] * s.size / s.counts[1] * s.variance);
            (f64::NAN, gap / unit, variance.sqrt() / unit)
        };
        Self {
            n,
            odds_ratio,
            effect,
            standard_error,
            chi_square,
        }
    }
}
