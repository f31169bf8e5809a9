//! How a test is divided, so that its pieces can be compared.

use super::testlets::{Question, questions};

#[derive(Clone, Default)]
pub struct Division {
    /// Zeros and ones, to repeat, that deal the questions into halves. If it is empty, every
    /// question is a piece of its own.
    pub pattern: Vec<usize>,
    /// A number for each item's content area. It is empty if all are one.
    pub areas: Vec<usize>,
    /// With none, they are to be found. Halves keep only these whole.
    pub testlets: Option<Vec<Question>>,
}

impl Division {
    /// Each half's share of `items`. The pattern runs through one area after another, so that each
    /// is divided as evenly as can be.
    pub fn halves(&self, items: &[usize]) -> [Vec<usize>; 2] {
        let mut areas = self.by_area(items, self.testlets.as_deref().unwrap_or_default());
        // An area of even size starts on a whole pair of the pattern only if all before it were even.
        areas.sort_by_key(|area| (area.len() % 2, area[0][0]));
        let mut halves = [Vec::new(), Vec::new()];
        for (question, &half) in areas.iter().flatten().zip(self.pattern.iter().cycle()) {
            halves[half].extend(question);
        }
        halves.iter_mut().for_each(|half| half.sort_unstable());
        halves
    }

    /// The sets of questions within which to judge error: the areas, if each has several questions.
    pub fn strata(&self, items: &[usize], testlets: &[Question]) -> Vec<Vec<Question>> {
        let areas = self.by_area(items, testlets);
        if areas.iter().all(|area| area.len() > 1) {
            areas
        } else {
            vec![areas.concat()]
        }
    }

    fn by_area(&self, items: &[usize], testlets: &[Question]) -> Vec<Vec<Question>> {
        let area = |question: &Question| self.areas.get(question[0]).copied();
        let mut questions = questions(items, testlets);
        questions.sort_by_key(area);
        let areas = questions.chunk_by(|a, b| area(a) == area(b));
        areas.map(<[Question]>::to_vec).collect()
    }
}
