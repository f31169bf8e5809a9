//! Weighting answer options.

mod direction;
mod downdate;
mod formulas;
mod item;
mod joint;
mod model;
mod outside;
mod population;
mod ranking;
mod reference;
mod rest;
mod shown;
mod shrunk;
mod subscores;
mod testlets;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub use direction::loadings;
pub use item::{Item, Method};
pub use joint::{Chosen, ItemKind, Joint, NumberWeight};
pub use model::WeightModel;
pub use population::OptionMoments;
pub use reference::Group;

use super::{Builder, LeftOut, Rebind, Split, Worker};
use crate::forms::{Forms, Link};
use crate::kernels::{Pair, table_width};
use crate::reliability::Question;
use crate::responses::{Answers, Choices, Criterion, Responses};
use crate::{Error, Executor, Result};

/// About how many times a fit visits each response, for weights learned an item at a time or jointly.
const PASSES: usize = 16;
const JOINT_PASSES: usize = 128;

/// Turning an item's sums into its weights costs about as much as this many more people would.
const COST_PER_ITEM: usize = 64;

/// Each worker copies its sample. Samples of more responses than this are taken in turn, each on all
/// the threads, so that memory does not grow with the threads.
const MOST_COPIED: usize = 1 << 26;

#[derive(Clone)]
pub struct Settings {
    pub method: Method,
    /// Whether people are judged by the criterion, in one pass, rather than by their rest scores.
    pub against_criterion: bool,
    pub n_iter: usize,
    /// Whether the blank is weighed like any option, as Claudy did, rather than as a wrong answer.
    pub own_blank: bool,
    /// Whether an item's right answers share one weight, which no other response exceeds.
    pub monotone: bool,
    /// Whether reversed items are looked for in each sample, among those with no declared direction.
    pub find_directions: bool,
    /// Each is left out of its own items' rest scores. With none, shrunk weights look for them.
    pub testlets: Option<Vec<Question>>,
    /// If there is one, it takes the method's place.
    pub joint: Option<Joint>,
    /// Who was shown what, unless all were shown all. People must then be judged by rest scores.
    pub forms: Option<Arc<Forms>>,
    /// Whether the groups that took the forms are known to be at one level.
    pub equivalent: bool,
}

pub struct Weighter {
    pub choices: Arc<Choices>,
    /// The rows of those who answered anything.
    pub people: Vec<u32>,
    /// For each item, the codes of its options, in order.
    pub codes: Vec<Vec<u8>>,
    pub items: Vec<Item>,
    pub settings: Settings,
    /// Worked out before a study, if they are of use.
    pub population: OnceLock<Option<OptionMoments>>,
}

/// Weights learned from the whole sample.
pub struct FittedWeights {
    /// For each item, the weight of the blank and of each option.
    pub weights: Vec<Vec<f64>>,
    /// The items that started from their options' order reversed.
    pub reversed: Vec<usize>,
    /// The split-half reliability after each iteration.
    pub history: Vec<f64>,
    /// Those that were declared, or else looked for.
    pub testlets: Option<Vec<Question>>,
    /// With forms, each item's tie to the common scale.
    pub links: Vec<Link>,
    /// The scores paired with the criterion, if there is one.
    pub fit: Option<Pair>,
    /// What a joint fit chose.
    pub chosen: Option<Chosen>,
}

impl Weighter {
    /// The length of each item's row in a table.
    fn width(&self) -> usize {
        let most = self.items.iter().map(|item| item.n_options).max();
        table_width(most.unwrap_or(0) + 1)
    }

    /// Whether any item has a right answer.
    fn is_exam(&self) -> bool {
        self.items.iter().any(|item| item.right != 0)
    }

    /// Whether a score is just the sum of options' weights, with no equating and no slopes.
    pub fn keys_are_tables(&self) -> bool {
        let mut kinds = self.settings.joint.iter().flat_map(|joint| &joint.kinds);
        self.settings.forms.is_none() && !kinds.any(|kind| matches!(kind, ItemKind::Number(_)))
    }

    /// Makes `sample` the people in `rows`, with each item's options numbered from 1.
    pub fn gather(&self, rows: &[u32], sample: &mut Answers, executor: &Executor) -> Result<()> {
        sample.gather(&self.choices, &self.codes, rows, executor)
    }

    pub fn weigh(
        &self,
        criterion: Option<&Criterion>,
        executor: &Executor,
    ) -> Result<FittedWeights> {
        let mut sample = Answers::default();
        let mut known = Vec::new();
        let judged = criterion.map(|criterion| {
            criterion.gather(criterion.people(), &mut known);
            criterion.people()
        });
        let builders = judged.filter(|_| self.settings.against_criterion);
        self.gather(builders.unwrap_or(&self.people), &mut sample, executor)?;
        let mut model = WeightModel::new(self);
        let mut history = Vec::new();
        model.fit(&sample, &known, Some(&mut history), executor)?;
        history.push(model.split_half(&sample, executor)?);
        if let Some(rows) = judged.filter(|rows| rows.len() < sample.n_people()) {
            self.gather(rows, &mut sample, executor)?;
        }
        let fit = match judged {
            Some(_) => Some(Pair::of(model.totals(&sample, executor)?, &known)),
            None => None,
        };
        let row =
            |(place, item): (usize, &Item)| model.table.row(place)[..=item.n_options].to_vec();
        Ok(FittedWeights {
            weights: self.items.iter().enumerate().map(row).collect(),
            reversed: (0..self.items.len())
                .filter(|&item| model.oriented[item].direction < 0)
                .collect(),
            history,
            testlets: model.testlets,
            links: (model.calibration).map_or_else(Vec::new, |calibration| calibration.links),
            fit,
            chosen: model.chosen,
        })
    }
}

impl Builder for Weighter {
    fn worker<'a>(&'a self, criterion: &'a Criterion) -> Box<dyn Worker + 'a> {
        Box::new(WeighterWorker::new(self, Some(criterion)))
    }

    fn cost(&self, n_people: usize) -> usize {
        if n_people * self.items.len() > MOST_COPIED {
            return 0;
        }
        let passes = if self.settings.joint.is_some() {
            JOINT_PASSES
        } else {
            PASSES
        };
        passes * (n_people + COST_PER_ITEM) * self.items.len()
    }

    fn downdate(
        &self,
        criterion: &Criterion,
        rows: &[u32],
        out: &mut [Option<LeftOut>],
        executor: &Executor,
    ) -> Result<()> {
        downdate::leave_each_out(self, criterion, rows, out, executor)
    }

    fn prepare_truth(&self, criterion: &Criterion, executor: &Executor) -> Result<()> {
        if self.population.get().is_none() {
            let moments = OptionMoments::of(self, criterion, executor)?;
            self.population.get_or_init(|| moments);
        }
        Ok(())
    }
}

impl Rebind for Weighter {
    fn rebind(&self, responses: Arc<Responses>) -> Result<Box<dyn Rebind>> {
        let choices = Choices::new(&responses);
        let choices =
            choices.ok_or_else(|| Error::Input("continuous items have no options".into()))?;
        Ok(Box::new(Self {
            choices: Arc::new(choices),
            people: Vec::from_iter(0..responses.n_people() as u32),
            codes: self.codes.clone(),
            items: self.items.clone(),
            settings: self.settings.clone(),
            population: Default::default(),
        }))
    }
}

/// Fits a [`WeightModel`] to rows, which it gathers itself.
pub struct WeighterWorker<'a> {
    pub model: WeightModel<'a>,
    pub sample: Answers,
    criterion: Option<&'a Criterion>,
    known: Vec<f64>,
}

impl<'a> WeighterWorker<'a> {
    pub fn new(weighter: &'a Weighter, criterion: Option<&'a Criterion>) -> Self {
        Self {
            model: WeightModel::new(weighter),
            sample: Answers::default(),
            criterion,
            known: Vec::new(),
        }
    }

    /// A constant that is added to every score. Weights that cancel leave rounding error near 0,
    /// where it would pass for variation.
    fn offset(&self) -> f64 {
        self.model.weighter.items.len() as f64
    }

    pub fn fit_rows(&mut self, rows: &[u32], executor: &Executor) -> Result<()> {
        self.model
            .weighter
            .gather(rows, &mut self.sample, executor)?;
        executor.check()?;
        if let Some(criterion) = self.criterion {
            criterion.gather(rows, &mut self.known);
        }
        self.model.fit(&self.sample, &self.known, None, executor)
    }
}

impl Worker for WeighterWorker<'_> {
    fn fit(&mut self, split: &Split, parts: Range<usize>, executor: &Executor) -> Result<()> {
        self.fit_rows(split.rows(parts), executor)
    }

    fn score(&mut self, rows: &[u32], out: &mut [f64]) -> Result<()> {
        let executor = &Executor::alone();
        self.model
            .weighter
            .gather(rows, &mut self.sample, executor)?;
        let offset = self.offset();
        out.iter_mut()
            .zip(self.model.totals(&self.sample, executor)?)
            .for_each(|(out, total)| *out = total + offset);
        Ok(())
    }

    fn weigh_columns(&self, out: &mut [f64]) {
        self.model.weigh_columns(out);
    }

    fn population_pair(&mut self) -> Option<Pair> {
        let moments = self.model.weighter.population.get()?.as_ref()?;
        let mut pair = moments.pair(&self.model);
        pair.means[0] += self.offset();
        Some(pair)
    }
}
