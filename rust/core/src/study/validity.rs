//! Darlington's study.

use super::{NewPeople, Replication, Study, Truth};
use crate::builders::Builder;
use crate::responses::Criterion;
use crate::validity::{Method, Resampler, Sample, Uncertainty, validity_limits};
use crate::{Executor, Result};

/// An estimate, and any limits of its interval.
pub type Found = (f64, Option<(f64, f64)>);

pub enum Estimator<'a> {
    Ours(Method),
    /// The caller's function of a sample's rows and the replication's number.
    Foreign(Box<ForeignEstimator<'a>>),
}

type ForeignEstimator<'a> = dyn Fn(&[u32], u64) -> Result<Found> + Sync + 'a;

/// A record is the final key's true validity and each estimate of it. Then, if asked for, come the
/// true validity of three averaged keys, and each estimate's two limits.
pub struct ValidityStudy<'a> {
    pub builder: &'a dyn Builder,
    pub criterion: &'a Criterion,
    pub estimators: &'a [Estimator<'a>],
    pub truth: Truth<'a>,
    pub averaged_keys: bool,
    /// The method that lends its uncertainty to those that have none, and the normal quantile of
    /// the intervals' level.
    pub intervals: Option<(Method, f64)>,
}

impl ValidityStudy<'_> {
    /// The final key's true validity, and any of averaged keys.
    fn truths(
        &self,
        resampler: &mut Resampler,
        sample: &Sample,
        executor: &Executor,
    ) -> Result<(f64, Option<f64>)> {
        let own = self.truth.of_final_key(resampler, sample, executor)?;
        let averaged = self
            .averaged_keys
            .then(|| self.truth.of_averaged_keys(resampler, sample, executor));
        Ok((own, averaged.transpose()?))
    }

    /// `lent` keeps the uncertainty of the sample's key from one method to the next.
    fn estimate(
        &self,
        method: Method,
        resampler: &mut Resampler,
        sample: &Sample,
        lent: &mut Option<Uncertainty>,
        executor: &Executor,
    ) -> Result<Found> {
        let found = method.estimate(resampler, sample, executor)?;
        let Some((lender, quantile)) = self.intervals else {
            return Ok((found.value, None));
        };
        if method == lender {
            *lent = found.uncertainty;
        } else if found.uncertainty.is_none() && lent.is_none() {
            *lent = lender.estimate(resampler, sample, executor)?.uncertainty;
        }
        let held = (method != Method::Apparent).then_some(found.value);
        let limits = |uncertainty| validity_limits(uncertainty, quantile, held);
        Ok((found.value, found.uncertainty.or(*lent).map(limits)))
    }
}

impl<'a> Study for ValidityStudy<'a> {
    const N_SAMPLES: usize = 1;
    type Workspace = Resampler<'a>;

    fn people(&self) -> &[u32] {
        self.criterion.people()
    }

    fn width(&self) -> usize {
        let each = if self.intervals.is_some() { 3 } else { 1 };
        1 + each * self.estimators.len() + usize::from(self.averaged_keys)
    }

    fn cost(&self, sample_size: usize) -> usize {
        let ours = self
            .estimators
            .iter()
            .filter_map(|estimator| match estimator {
                Estimator::Ours(method) => Some(*method),
                Estimator::Foreign(_) => None,
            });
        let methods = ours.chain(self.intervals.map(|(lender, _)| lender));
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
        let Some((own, averaged)) =
            replication.survive(None, self.truths(resampler, &sample, executor))?
        else {
            return Ok(());
        };
        let (figures, limits) =
            record.split_at_mut(1 + n_methods + usize::from(self.averaged_keys));
        figures[0] = own;
        figures[1 + n_methods..].copy_from_slice(averaged.as_slice());
        let mut lent = None;
        for (place, estimator) in self.estimators.iter().enumerate() {
            let outcome = match estimator {
                Estimator::Ours(method) => {
                    self.estimate(*method, resampler, &sample, &mut lent, executor)
                }
                Estimator::Foreign(function) => function(sample.rows, sample.seed.replication),
            };
            if let Some((value, ends)) = replication.survive(Some(place), outcome)? {
                figures[1 + place] = value;
                if let Some(ends) = ends.filter(|_| self.intervals.is_some()) {
                    (limits[2 * place], limits[2 * place + 1]) = ends;
                }
            }
        }
        Ok(())
    }
}
