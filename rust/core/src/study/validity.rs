//! Darlington's study.

use super::{NewPeople, Replication, Study, Truth};
use crate::builders::Builder;
use crate::responses::Criterion;
use crate::validity::{Method, Resampler, Sample, Uncertainty, validity_limits};
use crate::{Executor, Result};

/// An estimate, and any limits of its interval.
pub type EstimateAndLimits = (f64, Option<(f64, f64)>);

pub enum Estimator<'a> {
    Ours(Method),
    /// The caller's function of a sample's rows and the replication's number.
    Foreign(Box<ForeignEstimator<'a>>),
}

type ForeignEstimator<'a> = dyn Fn(&[u32], u64) -> Result<EstimateAndLimits> + Sync + 'a;

/// A record is the final key's true validity and each estimate of it. Then, if asked for, come the
/// true validity of three averaged keys, and each estimate's two limits.
pub struct ValidityStudy<'a> {
    pub builder: &'a dyn Builder,
    pub criterion: &'a Criterion,
    pub estimators: &'a [Estimator<'a>],
    pub truth: Truth<'a>,
    pub averaged_keys: bool,
    /// The method whose uncertainty serves those that have none, and the normal quantile of
    /// the intervals' level.
    pub intervals: Option<(Method, f64)>,
}

impl ValidityStudy<'_> {
    /// The numbers in a record before any limits.
    fn n_figures(&self) -> usize {
        let n_truths = if self.averaged_keys { 2 } else { 1 };
        n_truths + self.estimators.len()
    }

    /// The final key's true validity, and any of averaged keys.
    fn truths(
        &self,
        resampler: &mut Resampler,
        sample: &Sample,
        executor: &Executor,
    ) -> Result<(f64, Option<f64>)> {
        let truth = self.truth.of_final_key(resampler, sample, executor)?;
        let averaged = self
            .averaged_keys
            .then(|| self.truth.of_averaged_keys(resampler, sample, executor));
        Ok((truth, averaged.transpose()?))
    }

    /// `shared` keeps the uncertainty of the sample's key from one method to the next.
    fn estimate(
        &self,
        method: Method,
        resampler: &mut Resampler,
        sample: &Sample,
        shared: &mut Option<Uncertainty>,
        executor: &Executor,
    ) -> Result<EstimateAndLimits> {
        let found = method.estimate(resampler, sample, executor)?;
        let Some((interval_method, quantile)) = self.intervals else {
            return Ok((found.value, None));
        };
        if method == interval_method {
            *shared = found.uncertainty;
        } else if found.uncertainty.is_none() && shared.is_none() {
            *shared = interval_method
                .estimate(resampler, sample, executor)?
                .uncertainty;
        }
        let held = (method != Method::Apparent).then_some(found.value);
        let limits = |uncertainty| validity_limits(uncertainty, quantile, held);
        Ok((found.value, found.uncertainty.or(*shared).map(limits)))
    }
}

impl<'a> Study for ValidityStudy<'a> {
    const N_SAMPLES: usize = 1;
    type Workspace = Resampler<'a>;

    fn people(&self) -> &[u32] {
        self.criterion.people()
    }

    fn width(&self) -> usize {
        let n_limits = if self.intervals.is_some() {
            2 * self.estimators.len()
        } else {
            0
        };
        self.n_figures() + n_limits
    }

    fn cost(&self, sample_size: usize) -> usize {
        let ours = self
            .estimators
            .iter()
            .filter_map(|estimator| match estimator {
                Estimator::Ours(method) => Some(*method),
                Estimator::Foreign(_) => None,
            });
        let methods = ours.chain(self.intervals.map(|(interval_method, _)| interval_method));
        let builds: usize = methods.map(|method| method.n_builds(sample_size)).sum();
        self.builder.cost(sample_size).saturating_mul(builds + 1)
    }

    fn prepare(&self, executor: &Executor) -> Result<()> {
        self.builder.prepare_truth(self.criterion, executor)
    }

    fn workspace(&self) -> Resampler<'a> {
        Resampler::new(self.builder, self.criterion)
    }

    fn replicate_among(
        &self,
        people: &NewPeople,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let study = ValidityStudy {
            builder: &*people.builder,
            criterion: &people.criterion,
            truth: Truth::Model(people.covariances.expect("a validity study takes a truth")),
            ..*self
        };
        study.replicate(&mut study.workspace(), replication, record, executor)
    }

    fn replicate(
        &self,
        resampler: &mut Resampler,
        replication: &Replication,
        record: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let sample = replication.sample(replication.drawn);
        let n_methods = self.estimators.len();
        let Some((truth, averaged)) =
            replication.unless_failed(None, self.truths(resampler, &sample, executor))?
        else {
            return Ok(());
        };
        let (figures, limits) = record.split_at_mut(self.n_figures());
        figures[0] = truth;
        figures[1 + n_methods..].copy_from_slice(averaged.as_slice());
        let mut shared = None;
        for (place, estimator) in self.estimators.iter().enumerate() {
            let outcome = match estimator {
                Estimator::Ours(method) => {
                    self.estimate(*method, resampler, &sample, &mut shared, executor)
                }
                Estimator::Foreign(function) => function(sample.rows, sample.seed.replication),
            };
            if let Some((value, ends)) = replication.unless_failed(Some(place), outcome)? {
                figures[1 + place] = value;
                if let Some((low, high)) = ends.filter(|_| self.intervals.is_some()) {
                    limits[2 * place] = low;
                    limits[2 * place + 1] = high;
                }
            }
        }
        Ok(())
    }
}
