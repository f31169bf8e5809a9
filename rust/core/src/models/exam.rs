//! Answers to multiple-choice items, under the nominal response model.

use fearless_simd::{f32x16, prelude::*};

use super::Streams;
use crate::kernels::{LANES, Lane, Variates, exp_singles, vectorized};

/// Testlets are runs of items, and are dealt to the topics in turn.
pub struct Exam {
    pub n_options: usize,
    /// For each item's options in turn, the slope and the intercept of its logit.
    pub options: Vec<(f32, f32)>,
    pub n_topics: usize,
    pub testlet_size: usize,
    pub loadings: ExamLoadings,
    pub omitting: Omitting,
    /// The criterion's correlation with general ability.
    pub validity: f32,
}

/// What an item measures is general ability, its topic and its testlet, with these weights.
pub struct ExamLoadings {
    pub ability: f32,
    pub topic: f32,
    pub testlet: f32,
}

/// The logit of omitting an item: its intercept, and its slopes on ability and on a person's habit.
pub struct Omitting {
    pub intercept: f32,
    pub by_ability: f32,
    pub by_habit: f32,
}

impl Exam {
    pub(super) fn n_items(&self) -> usize {
        self.options.len() / self.n_options
    }

    /// Writes each item's answers, and returns the criterion.
    pub(super) fn draw(&self, streams: &mut Streams, out: &mut [Lane]) -> Lane {
        let ExamLoadings {
            ability: on_ability,
            topic: on_topic,
            testlet: on_testlet,
        } = self.loadings;
        let mut topics = vec![[0.0; LANES]; self.n_topics];
        let mut odds = vec![[0.0; LANES]; self.n_options];
        vectorized!(simd => {
            let mut variates = Variates::new(simd, &mut streams.answers);
            let mut omissions = Variates::new(simd, &mut streams.blanks);
            let [ability, noise] = variates.normals();
            let Omitting { intercept, by_ability, by_habit } = self.omitting;
            let logit = ability * by_ability + omissions.normals()[0] * by_habit + intercept;
            let omitting = (exp_singles(-logit) + 1.0).recip();
            for topic in &mut topics {
                (ability * on_ability + variates.normals()[0] * on_topic).store_array(topic);
            }
            let testlets = self.options.chunks(self.testlet_size * self.n_options);
            let testlets = testlets.zip(out.chunks_mut(self.testlet_size));
            for ((items, out), topic) in testlets.zip(topics.iter().cycle()) {
                let mut measured = f32x16::load_array_ref(simd, topic);
                if on_testlet > 0.0 {
                    measured += variates.normals()[0] * on_testlet;
                }
                for (options, out) in items.chunks(self.n_options).zip(out) {
                    let chosen = choose(options, measured, variates.uniform(), &mut odds);
                    let is_blank = omissions.uniform().simd_le(omitting);
                    is_blank.select(f32x16::splat(simd, 0.0), chosen).store_array(out);
                }
            }
            (ability * self.validity + noise * (1.0 - self.validity * self.validity).sqrt()).to_array()
        })
    }
}

/// The option, from 1, in whose share of the odds a `uniform` number falls.
#[inline(always)]
fn choose<S: Simd>(
    options: &[(f32, f32)],
    ability: f32x16<S>,
    uniform: f32x16<S>,
    cumulative: &mut [Lane],
) -> f32x16<S> {
    let simd = ability.simd;
    let mut greatest = f32x16::splat(simd, f32::MIN);
    for &(slope, intercept) in options {
        greatest = greatest.max(ability.mul_add_precise(slope, intercept));
    }
    let mut total = f32x16::splat(simd, 0.0);
    for (&(slope, intercept), cumulative) in options.iter().zip(&mut *cumulative) {
        total += exp_singles(ability.mul_add_precise(slope, intercept) - greatest);
        total.store_array(cumulative);
    }
    let point = uniform * total;
    let mut chosen = f32x16::splat(simd, 1.0);
    for cumulative in &cumulative[..options.len() - 1] {
        chosen = point
            .simd_gt(f32x16::load_array_ref(simd, cumulative))
            .select(chosen + 1.0, chosen);
    }
    chosen
}
