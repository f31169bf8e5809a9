//! Two groups' scores on one item, compared within strata by Mantel's methods and graded as ETS does.

/// ETS's delta scale, for each unit of a log odds ratio.
const DELTA: f64 = -2.35;

/// The sizes at which classes B and C begin, for delta and for the standardised mean difference.
const MODERATE_DELTA: f64 = 1.0;
const LARGE_DELTA: f64 = 1.5;
const MODERATE_SMD: f64 = 0.17;
const LARGE_SMD: f64 = 0.25;

/// Counts are whole numbers, and chi-square is continuous.
const CONTINUITY_CORRECTION: f64 = 0.5;

/// The 5% points of chi-square on one degree of freedom, and of a one-sided normal test.
const CRITICAL_CHI_SQUARE: f64 = 3.841_458_820_694_124;
const CRITICAL_Z: f64 = 1.644_853_626_951_472_2;

/// Of one group's scores in one stratum.
#[derive(Clone, Copy, Default)]
pub struct ScoreSums {
    count: f64,
    sum: f64,
    squares: f64,
}

impl ScoreSums {
    /// Takes in `count` people who have one score.
    pub fn add(&mut self, score: f64, count: f64) {
        self.count += count;
        self.sum += count * score;
        self.squares += count * score * score;
    }
}

/// Negligible, moderate or large.
#[derive(Clone, Copy)]
pub enum Class {
    A,
    B,
    C,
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
    pub class: Option<Class>,
}

impl Comparison {
    pub const UNKNOWN: Self = Self {
        n: 0.0,
        odds_ratio: f64::NAN,
        effect: f64::NAN,
        standard_error: f64::NAN,
        chi_square: f64::NAN,
        class: None,
    };

    /// From each group's sums in each stratum. `keyed` scores are right or wrong.
    pub fn of(focal: &[ScoreSums], reference: &[ScoreSums], keyed: bool) -> Self {
        let both = focal.iter().zip(reference);
        let strata = Vec::from_iter(
            both.filter_map(|(&focal, &reference)| Stratum::matched(focal, reference)),
        );
        let effect = if keyed {
            Effect::delta(&strata)
        } else {
            Effect::mean_difference(&strata)
        };
        let chi_square = chi_square(&strata, keyed);
        let class = match effect.class {
            _ if chi_square.is_nan() => None,
            _ if chi_square <= CRITICAL_CHI_SQUARE => Some(Class::A),
            class => Some(class),
        };
        Self {
            n: sum(&strata, |stratum| stratum.focal.count),
            odds_ratio: effect.odds_ratio,
            effect: effect.value,
            standard_error: effect.standard_error,
            chi_square,
            class,
        }
    }
}

/// The people of both groups who have one total.
struct Stratum {
    focal: ScoreSums,
    reference: ScoreSums,
    size: f64,
    /// Of both groups' scores together.
    mean: f64,
    variance: f64,
}

impl Stratum {
    /// None unless both groups have someone in it.
    fn matched(focal: ScoreSums, reference: ScoreSums) -> Option<Self> {
        let size = focal.count + reference.count;
        let sum = focal.sum + reference.sum;
        let squares = focal.squares + reference.squares;
        (focal.count > 0.0 && reference.count > 0.0).then_some(Self {
            focal,
            reference,
            size,
            mean: sum / size,
            variance: (squares - sum * sum / size).max(0.0) / (size - 1.0),
        })
    }

    /// The shares who are right and wrong in the reference group, and then in the focal group.
    fn shares(&self) -> [f64; 4] {
        let right_and_wrong = |group: &ScoreSums| (group.sum, group.count - group.sum);
        let (a, b) = right_and_wrong(&self.reference);
        let (c, d) = right_and_wrong(&self.focal);
        [a, b, c, d].map(|n| n / self.size)
    }
}

fn sum(strata: &[Stratum], term: impl Fn(&Stratum) -> f64) -> f64 {
    strata.iter().map(term).fold(0.0, |sum, term| sum + term)
}

/// Mantel's test. For right and wrong it is Mantel and Haenszel's, with the continuity correction.
fn chi_square(strata: &[Stratum], keyed: bool) -> f64 {
    let mut excess = sum(strata, |s| s.focal.sum - s.focal.count * s.mean).abs();
    if keyed && excess >= CONTINUITY_CORRECTION {
        excess -= CONTINUITY_CORRECTION;
    }
    let variance = sum(strata, |s| {
        s.focal.count * s.reference.count * s.variance / s.size
    });
    if variance > crate::TINY {
        excess * excess / variance
    } else {
        f64::NAN
    }
}

struct Effect {
    odds_ratio: f64,
    value: f64,
    standard_error: f64,
    /// Provided that the groups differ significantly.
    class: Class,
}

impl Effect {
    fn delta(strata: &[Stratum]) -> Self {
        let weighted = |term: &dyn Fn([f64; 4]) -> f64| sum(strata, |s| s.size * term(s.shares()));
        let for_reference = weighted(&|[a, _, _, d]| a * d);
        let for_focal = weighted(&|[_, b, c, _]| b * c);
        let odds_ratio = for_reference / for_focal;
        // Adding 0 takes the sign from a negative zero.
        let delta = DELTA * odds_ratio.ln() + 0.0;

        let mut standard_error = f64::NAN;
        let z_above_moderate = if delta.is_finite() {
            // Robins, Breslow and Greenland's variance.
            let variance = weighted(&|[a, b, c, d]| {
                (a * d / for_reference + b * c / for_focal)
                    * ((a + d) / for_reference + (b + c) / for_focal)
                    / 2.0
            });
            standard_error = -DELTA * variance.sqrt();
            (delta.abs() - MODERATE_DELTA) / standard_error
        } else {
            // Every stratum favours one group. A score test needs no standard error.
            let variance = sum(strata, |s| {
                let [a, b, c, d] = s.shares();
                b * c * (s.size * (a + d) + 1.0) + a * d * (s.size * (b + c) + 1.0)
            });
            let moderate_odds = (MODERATE_DELTA / -DELTA).exp();
            (for_reference + for_focal) / (moderate_odds * variance).sqrt()
        };
        let class = match delta.abs() {
            size if size < MODERATE_DELTA => Class::A,
            size if size >= LARGE_DELTA && z_above_moderate > CRITICAL_Z => Class::C,
            _ => Class::B,
        };
        Self {
            odds_ratio,
            value: delta,
            standard_error,
            class,
        }
    }

    /// Each stratum weighs as much as the focal group's people in it.
    fn mean_difference(strata: &[Stratum]) -> Self {
        let n_focal = sum(strata, |s| s.focal.count);
        let n_reference = sum(strata, |s| s.reference.count);
        let within = sum(strata, |s| s.focal.squares + s.reference.squares)
            - sum(strata, |s| s.focal.sum).powi(2) / n_focal
            - sum(strata, |s| s.reference.sum).powi(2) / n_reference;
        let sd = (within.max(0.0) / (n_focal + n_reference - 2.0)).sqrt();
        let gap = sum(strata, |s| {
            s.focal.sum - s.focal.count * s.reference.sum / s.reference.count
        });
        let variance = sum(strata, |s| {
            s.focal.count * s.size / s.reference.count * s.variance
        });
        let difference = gap / (n_focal * sd);
        let class = match difference.abs() {
            size if size <= MODERATE_SMD => Class::A,
            size if size > LARGE_SMD => Class::C,
            _ => Class::B,
        };
        Self {
            odds_ratio: f64::NAN,
            value: difference,
            standard_error: variance.sqrt() / (n_focal * sd),
            class,
        }
    }
}
