//! Claudy's study.

use super::Study;
use crate::builders::Builder;
use crate::builders::weighting::{Weighing, Weighter};
use crate::random::Seed;
use crate::responses::{Answers, Criterion};
use crate::{Crew, Result};

/// A record is the weights' split-half reliability in their own sample and in a second one, and
/// then the baseline's in the same two.
pub struct ReliabilityStudy<'a> {
    pub weighter: &'a Weighter,
    pub criterion: Option<&'a Criterion>,
    pub people: &'a [u32],
}

impl<'a> Study for ReliabilityStudy<'a> {
    const N_SAMPLES: usize = 2;
    type Workspace = (Weighing<'a>, Answers);

    fn people(&self) -> &[u32] {
        self.people
    }

    fn width(&self) -> usize {
        4
    }

    fn effort(&self, sample_size: usize) -> usize {
        self.weighter.effort(sample_size)
    }

    fn workspace(&self) -> Self::Workspace {
        (
            Weighing::new(self.weighter, self.criterion),
            Answers::default(),
        )
    }

    fn replicate(
        &self,
        (weighing, second): &mut Self::Workspace,
        drawn: &[u32],
        _: Seed,
        record: &mut [f64],
        crew: &Crew,
    ) -> Result<()> {
        let (calculation, cross_validation) = drawn.split_at(drawn.len() / 2);
        weighing.fit_rows(calculation, crew)?;
        self.weighter.gather(cross_validation, second);
        for pair in record.chunks_mut(2) {
            pair[0] = weighing.weigher.split_half(&weighing.sample);
            pair[1] = weighing.weigher.split_half(second);
            weighing.weigher.use_baseline();
        }
        Ok(())
    }
}
