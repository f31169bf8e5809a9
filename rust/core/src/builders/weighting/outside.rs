//! Judging people by an outside criterion.
//!
//! The criterion is the same for every item, so it is tallied once. Any one person can then be
//! taken out of the tallies, which is all that leave-one-out needs.

use super::item::{MOST_RESPONSES, Method};
use super::reference::{Cut, End, Group, ReferenceScores};
use super::{COST_PER_ITEM, Weighter};
use crate::TINY;
use crate::kernels::{Matrix, Pair, option_sums};
use crate::responses::Answers;

/// Each item's counts beyond a cut, and tied with it.
struct Tail {
    cut: Cut,
    counts: [Matrix<f64>; 2],
}

#[derive(Default)]
pub struct Tallies {
    /// The criterion about its mean, padded with zeros.
    pub values: Vec<f64>,
    pub mean: f64,
    pub squares: f64,
    /// For each item, the sum of `values` over the blank and each option.
    pub sums: Matrix<f64>,
    /// The values in falling order, and the sum of the highest 0, 1, 2 and so on.
    falling: Vec<f64>,
    running: Vec<f64>,
    tails: Vec<Tail>,
    marks: Vec<f64>,
}

impl Tallies {
    /// `n_absent` is 1 if someone is to be left out, and otherwise 0.
    pub fn tally(
        &mut self,
        weighter: &Weighter,
        sample: &Answers,
        criterion: &[f64],
        n_absent: usize,
    ) {
        let n = criterion.len();
        self.centre(criterion, sample.padded_people());
        self.sum_by_option(weighter, sample);
        let (group, ends): (_, &[End]) = match weighter.settings.method {
            Method::Biserial | Method::Brogden => (Group::Class, &[]),
            Method::Proportion(group) => (group, &[End::Upper]),
            Method::VerticalPercent(group) | Method::HorizontalPercent(group) => {
                (group, &[End::Upper, End::Lower])
            }
            _ => return,
        };
        self.sort(n);
        self.tails.clear();
        let rank = group.rank(n - n_absent);
        let tolerance = TINY * (self.squares / n as f64).sqrt();
        for &end in ends {
            // Without one person, the cut stays where it is or moves one place in.
            for step in 0..=n_absent {
                let score = self.ranked(end, rank + step);
                self.add_tail(
                    weighter,
                    sample,
                    Cut {
                        end,
                        score,
                        tolerance,
                    },
                );
            }
        }
    }

    fn centre(&mut self, criterion: &[f64], padded_people: usize) {
        let spread = Pair::of(criterion, criterion);
        self.mean = spread.means[0];
        self.squares = spread.squares[0];
        // A mean far from 0 is rounded coarsely, and the values would not sum to 0 about it.
        let first = criterion[0];
        let shift =
            criterion.iter().map(|value| value - first).sum::<f64>() / criterion.len() as f64;
        self.values.clear();
        self.values
            .extend(criterion.iter().map(|value| value - first - shift));
        self.values.resize(padded_people, 0.0);
    }

    fn sum_by_option(&mut self, weighter: &Weighter, sample: &Answers) {
        let width = weighter.width();
        self.sums.reshape(weighter.items.len(), width);
        let rows = self.sums.cells_mut().chunks_mut(width).zip(&weighter.items);
        let sums = rows
            .enumerate()
            .map(|(place, (row, item))| (sample.item(place), &mut row[..=item.n_options]));
        option_sums(&mut Vec::from_iter(sums), &self.values, 0.0);
    }

    fn add_tail(&mut self, weighter: &Weighter, sample: &Answers, cut: Cut) {
        let values = &self.values[..sample.n_people()];
        let zeros = || Matrix::zeros(weighter.items.len(), weighter.width());
        let mut counts = [zeros(), zeros()];
        for (place, item) in weighter.items.iter().enumerate() {
            let rows = counts
                .each_mut()
                .map(|counts| &mut counts.row_mut(place)[..=item.n_options]);
            cut.count(sample.item(place), values, &mut self.marks, rows);
        }
        self.tails.push(Tail { cut, counts });
    }

    fn sort(&mut self, n: usize) {
        self.falling.clear();
        self.falling.extend_from_slice(&self.values[..n]);
        self.falling.sort_unstable_by(|a, b| b.total_cmp(a));
        self.running.clear();
        self.running.push(0.0);
        self.running
            .extend(self.falling.iter().scan(0.0, |sum, value| {
                *sum += value;
                Some(*sum)
            }));
    }

    /// The value `rank` places from one end, counting from 1.
    fn ranked(&self, end: End, rank: usize) -> f64 {
        match end {
            End::Upper => self.falling[rank - 1],
            End::Lower => self.falling[self.falling.len() - rank],
        }
    }
}

#[derive(Clone)]
pub struct Outside<'a> {
    tallies: &'a Tallies,
    sample: &'a Answers,
    absent: Option<usize>,
    item: usize,
    /// Of the people present: their number, mean and sum of squares, and 1 over their SD.
    pub n: usize,
    pub mean: f64,
    pub squares: f64,
    scale: f64,
}

impl<'a> Outside<'a> {
    pub fn new(tallies: &'a Tallies, sample: &'a Answers, absent: Option<usize>) -> Self {
        let n = sample.n_people() - usize::from(absent.is_some());
        let value = absent.map_or(0.0, |person| tallies.values[person]);
        let mean = -value / n as f64;
        let squares = tallies.squares - value * (value - mean);
        let scale = if squares > 0.0 {
            (n as f64 / squares).sqrt()
        } else {
            0.0
        };
        Self {
            tallies,
            sample,
            absent,
            item: 0,
            n,
            mean,
            squares,
            scale,
        }
    }

    /// The absent person's choice on the present item, and their criterion.
    fn absentee(&self) -> Option<(usize, f64)> {
        self.absent.map(|person| {
            (
                self.sample.item(self.item)[person].into(),
                self.tallies.values[person],
            )
        })
    }
}

impl ReferenceScores for Outside<'_> {
    fn cost(&self) -> usize {
        COST_PER_ITEM * self.sample.n_items()
    }

    fn start_item(&mut self, item: usize, counts: &[f64], totals: &mut [f64]) {
        self.item = item;
        totals.copy_from_slice(&self.tallies.sums.row(item)[..counts.len()]);
        if let Some((option, value)) = self.absentee() {
            totals[option] -= value;
        }
        for (total, &count) in totals.iter_mut().zip(counts) {
            *total = if count > 0.0 {
                (*total - count * self.mean) * self.scale
            } else {
                0.0
            };
        }
    }

    fn highest(&mut self, count: usize) -> f64 {
        let Tallies {
            falling, running, ..
        } = self.tallies;
        let total = match self.absentee() {
            Some((_, value)) if value >= falling[count - 1] => running[count + 1] - value,
            _ => running[count],
        };
        (total - count as f64 * self.mean) * self.scale
    }

    fn group(&mut self, end: End, group: Group, counts: &[f64], members: &mut [f64]) -> f64 {
        let mut sides = [[0.0; MOST_RESPONSES]; 2];
        let [beyond, tied] = sides.each_mut().map(|side| &mut side[..counts.len()]);
        if self.scale == 0.0 {
            return group.members(self.n, beyond, counts, members);
        }
        let mut tails = self.tallies.tails.iter().filter(|tail| tail.cut.end == end);
        let is_within = |cut: Cut| {
            self.absentee()
                .is_some_and(|(_, value)| cut.place(value) != [0.0; 2])
        };
        let mut tail = tails
            .next()
            .expect("every group that a method uses is tallied");
        if is_within(tail.cut) {
            // The absent person was in the group, so the cut moves one place in.
            tail = tails.next().unwrap_or(tail);
        }
        for (side, out) in [&mut *beyond, &mut *tied].into_iter().enumerate() {
            out.copy_from_slice(&tail.counts[side].row(self.item)[..counts.len()]);
            if let Some((option, value)) = self.absentee() {
                out[option] -= tail.cut.place(value)[side];
            }
        }
        group.members(self.n, beyond, tied, members)
    }
}
