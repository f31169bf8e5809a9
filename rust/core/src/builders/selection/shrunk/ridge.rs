//! The criterion's ridge regression on all the items, its strength found by empirical Bayes.
//!
//! Criteria tend to lie along the items' main axes, so the slopes' prior variance grows with the
//! root of an axis's variance. The share of the criterion that the items explain is averaged over
//! a grid, by marginal likelihood.

use super::lanczos::{Lanczos, Ritz};
use super::pool::Predictors;
use crate::kernels::{Vector, columnwise, dot, exp, extremes, ln, sum, vectorized};
use crate::{Result, TINY};

/// How many values of R² are on the grid.
const GRID: usize = 32;
/// Lanczos's method takes half as many steps again in each round, from the fewest to the most.
const FEWEST_STEPS: usize = 5;
const MOST_STEPS: usize = 80;
/// It stops once more steps could gain less chi-square than this, which is lost in the noise.
const LEAST_GAIN: f64 = 0.5;
/// One logarithm serves this many shares, whose product cannot underflow.
const SHARES_PER_LOG: usize = 16;

/// What to expect of the predictors.
pub struct Prior {
    /// The odds of each R² on the grid. All are equally likely.
    pub odds: [f64; GRID],
    /// At 0 the slopes' variance grows with the root of an axis's variance, and at 1 with all of it.
    pub tilt: f64,
    /// How many predictors have a single effect.
    pub n_effects: f64,
    /// A predictor with less variance than this has single effects no steeper than if it had this.
    pub least_variance: f64,
}

impl Prior {
    pub const SELECTION: Self = Self {
        odds: Self::odds(0),
        tilt: 0.0,
        n_effects: 2.0,
        least_variance: f64::MIN_POSITIVE,
    };

    /// R² is evenly spaced, and then squared so many `times`. Each squaring makes a small one likelier.
    pub const fn odds(times: u32) -> [f64; GRID] {
        let mut odds = [0.0; GRID];
        let mut step = 0;
        while step < GRID {
            let mut share = (step as f64 + 0.5) / GRID as f64;
            let mut done = 0;
            while done < times {
                share = share * share;
                done += 1;
            }
            odds[step] = share / (1.0 - share);
            step += 1;
        }
        odds
    }
}

pub struct Ridge {
    lanczos: Lanczos,
    ritz: Ritz,
    /// The slopes' length along each axis.
    lengths: Vec<f64>,
    /// The share of the criterion that is left as noise along each axis, and on average off them.
    left: Vec<f64>,
    left_elsewhere: f64,
    /// The variance of the noise.
    pub noise: f64,
    /// How far the items' covariances should be shrunk toward 0.
    pub shrinkage: f64,
}

impl Ridge {
    /// For a criterion with this `variance` and these `covariances`; None if they are all 0.
    pub fn fit(
        pool: &mut dyn Predictors,
        covariances: Vector,
        variance: f64,
        prior: &Prior,
    ) -> Result<Option<Self>> {
        let length = dot(&covariances, &covariances).sqrt();
        let df = pool.df();
        if length <= TINY {
            return Ok(None);
        }
        let most = MOST_STEPS.min(pool.n_varying()).min(df as usize);
        let mut lanczos = Lanczos::new(covariances, length);
        let mut n_steps = FEWEST_STEPS;
        loop {
            lanczos.extend(pool, n_steps.min(most))?;
            let ritz = lanczos.ritz()?;
            let spectrum = Spectrum::new(&ritz.values, pool.n_varying() as f64, df, prior.tilt);
            let axes = || ritz.vectors().zip(&ritz.values);
            let explained: Vec<f64> = axes()
                .map(|(axis, value)| (length * axis[0]).powi(2) / value)
                .collect();
            let GridMeans {
                mut left,
                noise,
                odds,
            } = average_over_grid(&spectrum, &explained, variance, df, prior);
            let left_elsewhere = spectrum.mean_off_axes(&left.split_off(explained.len()));
            let lengths = axes()
                .zip(&left)
                .map(|((axis, value), left)| (1.0 - left) * length * axis[0] / value);
            let shrinkage = spectrum.shrinkage;
            let least_prior = spectrum.prior(0.0);
            let ridge = Self {
                lengths: lengths.collect(),
                lanczos,
                ritz,
                left,
                left_elsewhere,
                noise,
                shrinkage,
            };
            // A bound on the chi-square that more steps could gain.
            let gain = df * df * odds * least_prior * ridge.residual().powi(2) / noise;
            if gain < LEAST_GAIN || n_steps >= most {
                return Ok(Some(ridge));
            }
            lanczos = ridge.lanczos;
            n_steps += n_steps / 2;
        }
    }

    /// How far the items' covariances with the prediction reach outside the basis.
    fn residual(&self) -> f64 {
        let axes = self.ritz.vectors().zip(&self.lengths);
        self.lanczos.coupling()
            * axes
                .map(|(axis, length)| axis[axis.len() - 1] * length)
                .sum::<f64>()
    }

    pub fn add_slopes(&self, out: &mut [f64]) {
        self.lanczos
            .add_to(out, &self.ritz.coordinates(self.lengths.iter().copied()));
    }

    /// Adds each item's covariance with the prediction to `out`.
    pub fn add_covariances(&self, out: &mut [f64]) {
        let lengths = self
            .lengths
            .iter()
            .zip(&self.ritz.values)
            .map(|(length, value)| length * value);
        let mut coordinates = self.ritz.coordinates(lengths);
        coordinates.push(self.residual());
        self.lanczos.add_to(out, &coordinates);
    }

    /// What the ridge leaves unexplained of each item's variance, and of that of a sum of items with
    /// given weights and variance. Off the axes, it takes the share left to be the same everywhere.
    pub fn unexplained(
        &self,
        pool: &dyn Predictors,
    ) -> (Vector, impl Fn(&[f64], f64) -> f64 + use<>) {
        let mut out = Vector::zeros(pool.variances().len());
        let elsewhere = self.left_elsewhere;
        let mut axes = Vec::new();
        columnwise!(simd, [_: out] <- [variance: pool.variances()] => [variance * elsewhere]);
        for ((coordinates, value), left) in
            self.ritz.vectors().zip(&self.ritz.values).zip(&self.left)
        {
            let mut axis = Vector::zeros(pool.variances().len());
            let excess = value * (left - elsewhere);
            self.lanczos.add_to(&mut axis, coordinates);
            columnwise!(simd, [sum: out] <- [x: axis] => [sum + x * x * excess]);
            axes.push((axis, excess));
        }
        (out, move |weights: &[f64], variance: f64| {
            let along = axes
                .iter()
                .map(|(axis, excess)| excess * dot(axis, weights).powi(2));
            variance * elsewhere + along.sum::<f64>()
        })
    }
}

/// The eigenvalues of the items' covariance matrix, as far as the likelihood needs them.
struct Spectrum<'a> {
    axes: &'a [f64],
    /// Two values, and how many eigenvalues each stands for. They have the sum that the axes leave,
    /// and the spread and skew that sampling gives independent items (Marchenko and Pastur).
    others: [(f64, f64); 2],
    shrinkage: f64,
    tilt: f64,
    /// The variance that slopes would explain, before `prior` is divided by it.
    total: f64,
}

impl<'a> Spectrum<'a> {
    fn new(axes: &'a [f64], n_items: f64, df: f64, tilt: f64) -> Self {
        let n_axes = axes.len() as f64;
        let n_others = n_items.min(df) - n_axes;
        let mean = (n_items - axes.iter().sum::<f64>()).max(TINY) / n_others.max(1.0);
        let spread = (n_others / (n_items.max(df) - n_axes).max(1.0)).sqrt();
        let high = spread / 2.0 + (1.0 + spread * spread / 4.0).sqrt();
        let others =
            [high, -high.recip()].map(|z| (mean * (1.0 + spread * z), n_others / (1.0 + z * z)));
        let all = || axes.iter().map(|&value| (value, 1.0)).chain(others);
        // The oracle-approximating rule of Chen and others (2010).
        let squares: f64 = all().map(|(value, count)| count * value * value).sum();
        let error = (squares + n_items * n_items) / (df + 1.0);
        let shrinkage = error / (squares - n_items).max(error);
        let unseen = (0.0, n_items - n_items.min(df));
        let mut spectrum = Self {
            axes,
            others,
            shrinkage,
            tilt,
            total: 1.0,
        };
        let explained = |(value, count)| count * spectrum.shrunk(value) * spectrum.prior(value);
        spectrum.total = all().chain([unseen]).map(explained).sum();
        spectrum
    }

    fn shrunk(&self, value: f64) -> f64 {
        value + self.shrinkage * (1.0 - value)
    }

    /// The slopes' variance along an axis, as a multiple of the noise's, when R² is a half.
    fn prior(&self, value: f64) -> f64 {
        let shrunk = self.shrunk(value);
        let root = shrunk.sqrt();
        (root + self.tilt * (shrunk - root)) / self.total
    }

    /// The mean of a figure for each of the `others`, weighted by their variance.
    fn mean_off_axes(&self, figures: &[f64]) -> f64 {
        let weights = self.others.map(|(value, count)| value * count.max(TINY));
        (weights[0] * figures[0] + weights[1] * figures[1]) / (weights[0] + weights[1])
    }
}

/// Means over the grid of R², weighted by its likelihood.
struct GridMeans {
    /// The share left as noise at each of the spectrum's values.
    left: Vec<f64>,
    /// The variance of the noise.
    noise: f64,
    /// The odds of R².
    odds: f64,
}

/// `explained` is what each axis would explain of the criterion's `variance` by least squares.
fn average_over_grid(
    spectrum: &Spectrum,
    explained: &[f64],
    variance: f64,
    df: f64,
    prior: &Prior,
) -> GridMeans {
    let odds = prior.odds;
    let mut noises = [(variance - explained.iter().sum::<f64>()).max(TINY * variance); GRID];
    // Twice the log-likelihood of each R².
    let mut logs = [0.0; GRID];
    let mut left = Vec::with_capacity(explained.len() + 2);
    vectorized!({
        for value in spectrum
            .axes
            .iter()
            .copied()
            .chain(spectrum.others.map(|(value, _)| value))
        {
            let signal = df * value * spectrum.prior(value);
            let mut shares = odds;
            shares
                .iter_mut()
                .for_each(|odds| *odds = (1.0 + *odds * signal).recip());
            left.push(shares);
        }
        let (on_axes, off_axes) = left.split_at(explained.len());
        for (left, explained) in on_axes
            .chunks(SHARES_PER_LOG)
            .zip(explained.chunks(SHARES_PER_LOG))
        {
            let mut products = [1.0; GRID];
            for (shares, explained) in left.iter().zip(explained) {
                for step in 0..GRID {
                    noises[step] += shares[step] * explained;
                    products[step] *= shares[step];
                }
            }
            for step in 0..GRID {
                logs[step] += ln(products[step]);
            }
        }
        let shares = [off_axes[0], off_axes[1]];
        let counts = spectrum.others.map(|(_, count)| count);
        for step in 0..GRID {
            logs[step] += counts[0] * ln(shares[0][step]) + counts[1] * ln(shares[1][step])
                - df * ln(noises[step]);
        }
    });
    let (_, top) = extremes(&logs);
    let mut likelihoods = logs;
    vectorized!(for log in &mut likelihoods {
        *log = exp((*log - top) / 2.0);
    });
    let share = sum(&likelihoods).recip();
    let mean = |figures: &[f64; GRID]| dot(figures, &likelihoods) * share;
    GridMeans {
        left: left.iter().map(mean).collect(),
        noise: mean(&noises),
        odds: mean(&odds),
    }
}
