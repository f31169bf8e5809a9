//! A key's true validity, against which a study judges the estimates.

use crate::builders::{Covariances, LEAST_REMAINDER};
use crate::kernels::{Pair, add_scaled};
use crate::responses::Criterion;
use crate::validity::{Resampler, Sample, THIRDS};
use crate::{Executor, Result};

/// The people among whom a true validity is taken.
#[derive(Clone, Copy)]
pub enum Truth<'a> {
    /// Those outside the sample, to whom the key is new.
    Undrawn,
    /// Everyone, as in Darlington's study. The key's own builders flatter it.
    Population,
    /// All whom a model could make.
    Model(&'a Covariances),
}

impl Truth<'_> {
    /// Builds the final key, from the thirds that Formula 1 goes on to use, and returns its validity.
    pub(super) fn of_final_key(
        self,
        resampler: &mut Resampler,
        sample: &Sample,
        executor: &Executor,
    ) -> Result<f64> {
        resampler.divide(sample, THIRDS, 0);
        resampler.fit(0..3, executor)?;
        let from_moments = match (self, resampler.worker.population_pair()) {
            (Self::Model(model), _) => {
                Some(model.pair(&model.weights(|out| resampler.worker.weigh_columns(out))))
            }
            (Self::Undrawn, Some(everyone)) => remainder(&everyone, &resampler.validate(0..3, 0)?),
            (_, everyone) => everyone,
        };
        if let Some(pair) = from_moments {
            return Ok(pair.correlation());
        }
        let (people, known) = self.people(resampler.criterion, sample.rows);
        let mut scores = vec![0.0; people.len()];
        resampler.worker.score(&people, &mut scores)?;
        Ok(Pair::of(&scores, &known).correlation())
    }

    /// The validity of the first split's three keys, standardised and averaged. This is what
    /// Formula 1 really estimates; Darlington assumes that the final key's is about the same.
    pub(super) fn of_averaged_keys(
        self,
        resampler: &mut Resampler,
        sample: &Sample,
        executor: &Executor,
    ) -> Result<f64> {
        resampler.divide(sample, THIRDS, 0);
        if let Self::Model(model) = self {
            let mut average = model.weights(|_| ());
            for third in 0..3 {
                resampler.fit(third..third + 1, executor)?;
                let weights = model.weights(|out| resampler.worker.weigh_columns(out));
                add_scaled(
                    &mut average,
                    model.pair(&weights).precision().sqrt(),
                    &weights,
                );
            }
            return Ok(model.pair(&average).correlation());
        }
        let (people, known) = self.people(resampler.criterion, sample.rows);
        let mut scores = vec![0.0; people.len()];
        let mut average = vec![0.0; people.len()];
        for third in 0..3 {
            resampler.fit(third..third + 1, executor)?;
            resampler.worker.score(&people, &mut scores)?;
            add_scaled(
                &mut average,
                Pair::of(&scores, &scores).precision().sqrt(),
                &scores,
            );
        }
        Ok(Pair::of(&average, &known).correlation())
    }

    /// Their rows, in order, and their criterion.
    fn people(self, criterion: &Criterion, drawn: &[u32]) -> (Vec<u32>, Vec<f64>) {
        let people = match self {
            Self::Undrawn => undrawn(criterion.people(), drawn),
            Self::Population | Self::Model(_) => criterion.people().to_vec(),
        };
        let known = criterion.values(&people).collect();
        (people, known)
    }
}

/// Those of `people`, who are in order, that were not drawn.
pub(super) fn undrawn(people: &[u32], drawn: &[u32]) -> Vec<u32> {
    let mut is_drawn = vec![false; people[people.len() - 1] as usize + 1];
    drawn.iter().for_each(|&row| is_drawn[row as usize] = true);
    let rows = people.iter().copied();
    rows.filter(|&row| !is_drawn[row as usize]).collect()
}

/// The moments of those in `everyone` who are not in `part`, unless subtracting loses too many digits.
fn remainder(everyone: &Pair, part: &Pair) -> Option<Pair> {
    let n = everyone.n - part.n;
    let gaps = [0, 1].map(|side| everyone.means[side] - part.means[side]);
    let between = everyone.n * part.n / n;
    let squares = [0, 1]
        .map(|side| everyone.squares[side] - part.squares[side] - between * gaps[side].powi(2));
    let is_accurate = |side: usize| squares[side] > LEAST_REMAINDER * everyone.squares[side];
    (is_accurate(0) && is_accurate(1)).then(|| Pair {
        n,
        means: [0, 1].map(|side| everyone.means[side] + gaps[side] * part.n / n),
        squares,
        products: everyone.products - part.products - between * gaps[0] * gaps[1],
    })
}
