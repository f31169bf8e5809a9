//! One thread's workspace for weighing a sample and scoring with the result.

use super::Weighter;
use super::direction::{loadings, vote};
use super::formulas::{conclude, finish, weigh_items};
use super::item::{Item, Method};
use super::joint::Chosen;
use super::outside::{Outside, Tallies};
use super::reference::ReferenceScores;
use super::rest::{Ranked, RestScores};
use super::shown::{Calibration, Shown};
use crate::kernels::{Matrix, Pair, Vector, add_scaled, option_counts};
use crate::reliability::{Division, Question, split_half};
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

pub struct WeightModel<'a> {
    pub(super) weighter: &'a Weighter,
    /// The items, with the directions that the last sample showed.
    pub(super) oriented: Vec<Item>,
    /// For each item, how many gave the blank and each option, and what each is worth.
    pub(super) counts: Matrix<f64>,
    pub(super) table: Matrix<f64>,
    pub(super) chosen: Option<Chosen>,
    /// Those that were declared, or else looked for in the last sample.
    pub testlets: Option<Vec<Question>>,
    previous: Matrix<f64>,
    /// Everyone's score on each half of the test, padded.
    halves: [Vector; 2],
    items_by_half: [Vec<usize>; 2],
    every_item: Vec<usize>,
    first_totals: Vector,
    ranked: Ranked,
    tallies: Tallies,
    pub(super) calibration: Option<Calibration<'a>>,
}

impl<'a> WeightModel<'a> {
    pub fn new(weighter: &'a Weighter) -> Self {
        let zeros = Matrix::zeros(weighter.items.len(), weighter.width());
        let every_item = Vec::from_iter(0..weighter.items.len());
        // Claudy's halves, which take the items in the order ABBA.
        let division = Division {
            pattern: vec![0, 1, 1, 0],
            ..Division::default()
        };
        Self {
            weighter,
            oriented: weighter.items.clone(),
            counts: zeros.clone(),
            table: zeros.clone(),
            chosen: None,
            testlets: weighter.settings.testlets.clone(),
            previous: zeros,
            halves: Default::default(),
            items_by_half: division.halves(&every_item),
            every_item,
            first_totals: Vector::default(),
            ranked: Ranked::default(),
            tallies: Tallies::default(),
            calibration: weighter.settings.forms.as_deref().map(|forms| {
                Calibration::new(forms, weighter.settings.equivalent, weighter.items.len())
            }),
        }
    }

    /// Learns weights from a sample, whose `criterion` is read only if the settings call for it.
    /// `history` is shown the split-half reliability after each iteration but the last.
    pub fn fit(
        &mut self,
        sample: &Answers,
        criterion: &[f64],
        history: Option<&mut Vec<f64>>,
        executor: &Executor,
    ) -> Result<()> {
        executor.in_rounds(|executor| self.learn(sample, criterion, history, executor))
    }

    fn learn(
        &mut self,
        sample: &Answers,
        criterion: &[f64],
        history: Option<&mut Vec<f64>>,
        executor: &Executor,
    ) -> Result<()> {
        let Weighter {
            settings, items, ..
        } = self.weighter;
        self.count(sample, executor)?;
        if settings.find_directions {
            self.orient(sample, executor)?;
        }
        self.start();
        self.link(sample, executor)?;
        if !settings.method.learns() {
            return Ok(());
        }
        if let Some(joint) = &settings.joint {
            let counts = &self.counts;
            let table = &mut self.table;
            self.chosen =
                Some(joint.fit(self.weighter, sample, counts, criterion, table, executor)?);
            finish(settings, items, counts, table);
            Ok(())
        } else if settings.against_criterion {
            self.learn_from_criterion(sample, criterion, executor)
        } else {
            self.learn_from_rest(sample, history, executor)
        }
    }

    fn learn_from_criterion(
        &mut self,
        sample: &Answers,
        criterion: &[f64],
        executor: &Executor,
    ) -> Result<()> {
        let mut tallies = std::mem::take(&mut self.tallies);
        tallies.tally(self.weighter, sample, criterion, 0);
        self.weigh_by(&Outside::new(&tallies, sample, None), executor)?;
        self.tallies = tallies;
        Ok(())
    }

    /// Scores everyone, weighs each item against the rest of that score, and repeats.
    fn learn_from_rest(
        &mut self,
        sample: &Answers,
        mut history: Option<&mut Vec<f64>>,
        executor: &Executor,
    ) -> Result<()> {
        let settings = &self.weighter.settings;
        if settings.testlets.is_none() && settings.method == Method::Shrunk {
            self.testlets = Some(self.weighter.find_testlets(sample, executor)?);
        }
        let is_exam = self.weighter.is_exam();
        for iteration in 0..settings.n_iter {
            executor.check()?;
            let mut is_summed = false;
            if let Some(history) = history.as_mut().filter(|_| iteration > 0) {
                history.push(self.split_half(sample, executor)?);
                // That left the sums in place, unless it equated them.
                is_summed = self.calibration.is_none();
            }
            if !is_summed {
                self.sum_halves(sample, executor)?;
            }
            let [totals, second] = &mut self.halves;
            add_scaled(totals, 1.0, second);
            if iteration == 0 && !is_exam {
                self.first_totals.clone_from(totals);
                if let Some(calibration) = &self.calibration {
                    calibration.equate(sample.rows(), |_| true, &mut self.first_totals);
                }
            }
            self.weigh_by_rest(sample, executor)?;
            self.link(sample, executor)?;
        }
        if !is_exam {
            self.keep_direction(sample, executor)?;
        }
        Ok(())
    }

    /// Reverses the weights if their totals run against the starting ones. With no right answers,
    /// only the options' order says which way is up.
    fn keep_direction(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        let n = sample.n_people();
        self.totals(sample, executor)?;
        let agreement = Pair::of(&self.halves[0][..n], &self.first_totals[..n]).correlation();
        if agreement < -TINY {
            for weight in self.table.cells_mut() {
                *weight = -*weight;
            }
            self.link(sample, executor)?;
        }
        Ok(())
    }

    /// One iteration, from the totals in the first of `halves`.
    fn weigh_by_rest(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        std::mem::swap(&mut self.table, &mut self.previous);
        let mut totals = std::mem::take(&mut self.halves[0]);
        for testlet in self.testlets.clone().unwrap_or_default() {
            let mut rests = totals.clone();
            self.hold_constant(&testlet, sample, &mut rests);
            self.weigh_some(&testlet, sample, &mut rests, executor)?;
        }
        let mut is_alone = vec![true; self.every_item.len()];
        for &item in self.testlets.iter().flatten().flatten() {
            is_alone[item] = false;
        }
        let alone = Vec::from_iter((0..is_alone.len()).filter(|&item| is_alone[item]));
        self.weigh_some(&alone, sample, &mut totals, executor)?;
        self.halves[0] = totals;
        conclude(
            &self.weighter.settings,
            &self.oriented,
            &self.counts,
            &mut self.table,
        );
        Ok(())
    }

    /// Makes a testlet's items worth the same to all who saw them, in `totals` and in the previous
    /// weights, so that their rest scores owe nothing to it.
    fn hold_constant(&mut self, testlet: &[usize], sample: &Answers, totals: &mut [f64]) {
        for &item in testlet {
            let codes = sample.item(item);
            let weights = self.previous.row_mut(item);
            if let Some(calibration) = &self.calibration {
                // The forms differ in whether they have the item, so its mean stays in.
                let mean = calibration.links[item].mean;
                for &place in &calibration.viewers[item] {
                    totals[place] += mean - weights[usize::from(codes[place])];
                }
                weights.fill(mean);
            } else {
                for (total, &code) in totals.iter_mut().zip(codes) {
                    *total -= weights[usize::from(code)];
                }
                weights.fill(0.0);
            }
        }
    }

    /// Against `totals` less each item's own previous weight.
    fn weigh_some(
        &mut self,
        items: &[usize],
        sample: &Answers,
        totals: &mut [f64],
        executor: &Executor,
    ) -> Result<()> {
        let Self {
            weighter,
            counts,
            table,
            previous,
            ranked,
            ..
        } = self;
        if let Some(calibration) = &self.calibration {
            let reference = &Shown::new(calibration, sample, previous, totals);
            weigh_items(weighter, items, counts, reference, table, executor)
        } else {
            let reference =
                &RestScores::new(weighter, items, sample, previous, totals, ranked, executor)?;
            weigh_items(weighter, items, counts, reference, table, executor)
        }
    }

    /// With forms, any change of weights calls for new links.
    fn link(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        let Some(calibration) = &mut self.calibration else {
            return Ok(());
        };
        calibration.link(sample, &self.table, executor)
    }

    fn orient(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        let items = &self.weighter.items;
        let n_options = Vec::from_iter(items.iter().map(|item| item.n_options));
        let declared = Vec::from_iter(items.iter().map(|item| item.direction));
        let loadings = loadings(sample, &n_options, &declared, executor)?;
        for ((item, loading), declared) in self.oriented.iter_mut().zip(loadings).zip(declared) {
            item.direction = if declared == 0 {
                vote(loading, sample.n_people())
            } else {
                declared
            };
        }
        Ok(())
    }

    /// Takes the weights that the learned ones should beat: number right, or the options' order
    /// with reversed items turned. `sample` is the one last fitted.
    pub fn use_baseline(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        self.start_as(Method::NumberRight);
        self.link(sample, executor)
    }

    pub fn totals(&mut self, sample: &Answers, executor: &Executor) -> Result<&[f64]> {
        self.sum_halves(sample, executor)?;
        let [totals, second] = &mut self.halves;
        add_scaled(totals, 1.0, second);
        if let Some(calibration) = &self.calibration {
            calibration.equate(sample.rows(), |_| true, totals);
        }
        Ok(&totals[..sample.n_people()])
    }

    /// Writes what each option is worth beyond its item's blank.
    pub fn weigh_columns(&self, out: &mut [f64]) {
        let rows = self.weighter.items.iter().enumerate();
        let rows = rows.map(|(place, item)| &self.table.row(place)[..=item.n_options]);
        let gains = rows.flat_map(|row| row[1..].iter().map(|weight| weight - row[0]));
        out.iter_mut()
            .zip(gains)
            .for_each(|(out, gain)| *out = gain);
    }

    /// Everyone's score on some of the items.
    pub fn subscores(
        &mut self,
        sample: &Answers,
        items: &[usize],
        executor: &Executor,
    ) -> Result<&[f64]> {
        let mut scores = std::mem::take(&mut self.halves[0]);
        self.sum(sample, items, &mut scores, executor)?;
        self.equate(sample, items, &mut scores);
        self.halves[0] = scores;
        Ok(&self.halves[0][..sample.n_people()])
    }

    /// The sums of some items' weights, in which an item that was not shown counts as a blank.
    fn sum(
        &self,
        sample: &Answers,
        items: &[usize],
        scores: &mut Vector,
        executor: &Executor,
    ) -> Result<()> {
        scores.resize(sample.padded_people());
        sample.score(items.iter().copied(), &self.table, scores, executor)?;
        if let (Some(joint), Some(chosen)) = (&self.weighter.settings.joint, &self.chosen) {
            for number in &chosen.numbers {
                if items.contains(&number.item) {
                    joint.add_number(number, sample.rows(), scores);
                }
            }
        }
        Ok(())
    }

    /// With forms, puts such sums on the common scale.
    fn equate(&self, sample: &Answers, items: &[usize], scores: &mut [f64]) {
        if let Some(calibration) = &self.calibration {
            let mut is_counted = vec![false; self.every_item.len()];
            items.iter().for_each(|&item| is_counted[item] = true);
            calibration.equate(sample.rows(), |item| is_counted[item], scores);
        }
    }

    fn sum_halves(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        let mut halves = std::mem::take(&mut self.halves);
        for (scores, items) in halves.iter_mut().zip(&self.items_by_half) {
            self.sum(sample, items, scores, executor)?;
        }
        self.halves = halves;
        Ok(())
    }

    pub fn split_half(&mut self, sample: &Answers, executor: &Executor) -> Result<f64> {
        self.sum_halves(sample, executor)?;
        let mut halves = std::mem::take(&mut self.halves);
        for (scores, items) in halves.iter_mut().zip(&self.items_by_half) {
            self.equate(sample, items, scores);
        }
        self.halves = halves;
        let [first, second] = self
            .halves
            .each_ref()
            .map(|half| &half[..sample.n_people()]);
        Ok(split_half(first, second))
    }

    pub(super) fn count(&mut self, sample: &Answers, executor: &Executor) -> Result<()> {
        if let Some(calibration) = &mut self.calibration {
            calibration.find_viewers(sample);
        }
        let items = &self.weighter.items;
        let calibration = &self.calibration;
        let n = sample.n_people();
        sample.each_item(&mut self.counts, executor, |item, counts| {
            let n_shown = calibration
                .as_ref()
                .map_or(n, |calibration| calibration.viewers[item].len());
            let counts = &mut counts[..=items[item].n_options];
            option_counts(sample.item(item), n, &mut counts[1..]);
            counts[0] = n_shown as f64 - counts[1..].iter().sum::<f64>();
        })
    }

    pub(super) fn start(&mut self) {
        self.start_as(self.weighter.settings.method);
    }

    fn start_as(&mut self, method: Method) {
        for (place, item) in self.oriented.iter().enumerate() {
            item.start(
                method,
                self.counts.row(place),
                &mut self.table.row_mut(place)[..=item.n_options],
            );
        }
    }

    pub(super) fn weigh_by(
        &mut self,
        reference: &impl ReferenceScores,
        executor: &Executor,
    ) -> Result<()> {
        let Self {
            weighter,
            every_item,
            counts,
            table,
            ..
        } = self;
        weigh_items(weighter, every_item, counts, reference, table, executor)?;
        conclude(&weighter.settings, &weighter.items, counts, table);
        Ok(())
    }
}
