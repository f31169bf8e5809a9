//! Judging, for each item, only the people whose form showed it.

use super::item::MOST_RESPONSES;
use super::reference::{Cut, End, Group, ReferenceScores};
use crate::forms::{Equating, Forms, Link};
use crate::kernels::{Matrix, Pair};
use crate::linking::calibrate;
use crate::responses::Answers;
use crate::{Executor, Result, TINY};

/// Equating a rest score takes about as long as visiting this many responses.
const COST_PER_RESPONSE: usize = 16;

/// What one sample showed of a test in several forms.
pub struct Calibration<'a> {
    forms: &'a Forms,
    equivalent: bool,
    /// For each item, the places in the sample of those who were shown it.
    pub viewers: Vec<Vec<usize>>,
    pub links: Vec<Link>,
}

impl<'a> Calibration<'a> {
    pub fn new(forms: &'a Forms, equivalent: bool, n_items: usize) -> Self {
        Self {
            forms,
            equivalent,
            viewers: vec![Vec::new(); n_items],
            links: vec![Link::default(); n_items],
        }
    }

    pub fn find_viewers(&mut self, sample: &Answers) {
        self.forms.viewers(sample.rows(), &mut self.viewers);
    }

    /// Finds the links for the weights in `table`.
    pub fn link(
        &mut self,
        sample: &Answers,
        table: &Matrix<f64>,
        executor: &Executor,
    ) -> Result<()> {
        self.links = calibrate(self.forms, sample, table, self.equivalent, executor)?;
        Ok(())
    }

    /// Puts totals over the items that `is_counted` admits on the common scale.
    pub fn equate(&self, rows: &[u32], is_counted: impl Fn(usize) -> bool, totals: &mut [f64]) {
        Equating::new(self.forms, &self.links, is_counted).equate(rows, totals);
    }
}

/// Rest scores on the common scale.
#[derive(Clone)]
pub struct Shown<'a> {
    calibration: &'a Calibration<'a>,
    equating: Equating<'a>,
    sample: &'a Answers,
    table: &'a Matrix<f64>,
    totals: &'a [f64],
    /// For the present item, each viewer's standard score and choice.
    scores: Vec<f64>,
    choices: Vec<u8>,
    /// The scores again, in whatever order the last search for a rank left them.
    ranked: Vec<f64>,
}

impl<'a> Shown<'a> {
    /// `totals` are the sums that `table` gives, not yet equated.
    pub fn new(
        calibration: &'a Calibration<'a>,
        sample: &'a Answers,
        table: &'a Matrix<f64>,
        totals: &'a [f64],
    ) -> Self {
        Self {
            calibration,
            equating: Equating::new(calibration.forms, &calibration.links, |_| true),
            sample,
            table,
            totals,
            scores: Vec::new(),
            choices: Vec::new(),
            ranked: Vec::new(),
        }
    }

    /// The `count` highest scores, of which the last is the lowest.
    fn top(&mut self, count: usize) -> &[f64] {
        if self.ranked.is_empty() {
            self.ranked.clone_from(&self.scores);
        }
        self.ranked
            .select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a));
        &self.ranked[..count]
    }
}

impl ReferenceScores for Shown<'_> {
    fn cost(&self) -> usize {
        COST_PER_RESPONSE * self.sample.n_people() * self.sample.n_items()
    }

    fn start_item(&mut self, item: usize, _: &[f64], totals: &mut [f64]) {
        let Calibration { viewers, links, .. } = self.calibration;
        let codes = self.sample.item(item);
        let weights = self.table.row(item);
        let rest = |&place: &usize| {
            let row = self.sample.rows()[place];
            let item_score = weights[usize::from(codes[place])];
            (self.equating).rest(row, self.totals[place], &links[item], item_score)
        };
        self.scores.clear();
        self.scores.extend(viewers[item].iter().map(rest));
        self.choices.clear();
        self.choices
            .extend(viewers[item].iter().map(|&place| codes[place]));
        self.ranked.clear();
        totals.fill(0.0);
        if self.scores.is_empty() {
            return;
        }
        let spread = Pair::of(&self.scores, &self.scores);
        let sd = (spread.squares[0] / spread.n).sqrt();
        let scale = if sd > TINY { sd.recip() } else { 0.0 };
        for (score, &choice) in self.scores.iter_mut().zip(&self.choices) {
            *score = (*score - spread.means[0]) * scale;
            totals[usize::from(choice)] += *score;
        }
    }

    fn highest(&mut self, count: usize) -> f64 {
        self.top(count).iter().sum()
    }

    fn group(&mut self, end: End, group: Group, counts: &[f64], members: &mut [f64]) -> f64 {
        let n = self.scores.len();
        if n == 0 {
            members.fill(0.0);
            return 1.0;
        }
        let rank = group.rank_from_top(end, n);
        let cut = Cut {
            end,
            score: self.top(rank)[rank - 1],
            tolerance: TINY,
        };
        let [beyond, tied] = &mut [[0.0; MOST_RESPONSES]; 2];
        for (&score, &choice) in self.scores.iter().zip(&self.choices) {
            let [is_beyond, is_tied] = cut.place(score);
            beyond[usize::from(choice)] += is_beyond;
            tied[usize::from(choice)] += is_tied;
        }
        group.members(n, &beyond[..counts.len()], &tied[..counts.len()], members)
    }
}
