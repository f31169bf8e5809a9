//! Tests given in several forms, with scores on one scale whichever form was taken.
//!
//! An item's score is taken to be `mean + loading × trait + error`. A person's answers then give an
//! unbiased estimate of their trait, and so of their total had they been shown every item. This is
//! linear true-score equating, stated by item so that it serves any set of items.

use std::collections::HashMap;

/// Who was shown what. A form is a set of items.
pub struct Forms {
    /// Each person's form, numbered in order of first appearance.
    pub taken: Vec<u32>,
    pub items: Vec<Vec<usize>>,
}

impl Forms {
    /// `shown` is people by items.
    pub fn find(shown: &[bool], n_items: usize) -> Self {
        let mut numbers = HashMap::new();
        let mut items = Vec::new();
        let mut bits = Vec::new();
        let number = |row: &[bool]| {
            bits.clear();
            let (runs, last) = row.as_chunks();
            bits.extend(
                runs.iter()
                    .map(as_byte)
                    .chain(last.iter().map(|&bit| u8::from(bit))),
            );
            numbers.get(&bits).copied().unwrap_or_else(|| {
                let new = items.len() as u32;
                numbers.insert(bits.clone(), new);
                items.push((0..n_items).filter(|&item| row[item]).collect());
                new
            })
        };
        let taken = shown.chunks(n_items).map(number).collect();
        Self { taken, items }
    }

    pub fn of(&self, row: u32) -> usize {
        self.taken[row as usize] as usize
    }

    /// Whether each form has the item.
    pub fn showing(&self, item: usize) -> Vec<bool> {
        let has_it = |items: &Vec<usize>| items.binary_search(&item).is_ok();
        self.items.iter().map(has_it).collect()
    }

    /// For each item, the places in `rows` of the people who were shown it.
    pub fn viewers(&self, rows: &[u32], viewers: &mut [Vec<usize>]) {
        viewers.iter_mut().for_each(Vec::clear);
        for (place, &row) in rows.iter().enumerate() {
            for &item in &self.items[self.of(row)] {
                viewers[item].push(place);
            }
        }
    }
}

/// Eight flags as the bits of one byte.
fn as_byte(flags: &[bool; 8]) -> u8 {
    /// Multiplying by this gathers the lowest bits of eight bytes into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let word = u64::from_le_bytes(flags.map(u8::from));
    (word.wrapping_mul(GATHER) >> (u64::BITS - u8::BITS)) as u8
}

/// What ties an item's score, or a sum of such scores, to the common scale.
#[derive(Clone, Copy, Default)]
pub struct Link {
    /// Among everyone, whether or not they were shown it.
    pub mean: f64,
    /// Above 0.
    pub loading: f64,
    /// A variance.
    pub error: f64,
    /// What a blank is worth, since an item that was not shown is at first scored as one.
    pub blank: f64,
}

impl Link {
    pub fn sum<'a>(links: impl Iterator<Item = &'a Self>) -> Self {
        links.fold(Self::default(), |sum, link| Self {
            mean: sum.mean + link.mean,
            loading: sum.loading + link.loading,
            error: sum.error + link.error,
            blank: sum.blank + link.blank,
        })
    }
}

/// The line that takes each form's totals to the scale of the whole test.
#[derive(Clone)]
pub struct Equating<'a> {
    pub forms: &'a Forms,
    /// The sum of all the items' links, and that of each form's.
    test: Link,
    by_form: Vec<Link>,
}

impl<'a> Equating<'a> {
    /// For the test of those items that `is_counted` admits.
    pub fn new(forms: &'a Forms, links: &[Link], is_counted: impl Fn(usize) -> bool) -> Self {
        let counted = |items: &[usize]| {
            let counted = items.iter().filter(|&&item| is_counted(item));
            Link::sum(counted.map(|&item| &links[item]))
        };
        Self {
            forms,
            test: counted(&Vec::from_iter(0..links.len())),
            by_form: forms.items.iter().map(|items| counted(items)).collect(),
        }
    }

    /// The score of the person in `row`, from a `total` that took unshown items for blanks.
    pub fn score(&self, row: u32, total: f64) -> f64 {
        self.rest(row, total, &Link::default(), 0.0)
    }

    /// Makes such scores of the `totals` of the people in `rows`.
    pub fn equate(&self, rows: &[u32], totals: &mut [f64]) {
        for (total, &row) in totals.iter_mut().zip(rows) {
            *total = self.score(row, *total);
        }
    }

    /// The same without one `item` that they were shown, on which they earned `points`.
    #[inline]
    pub fn rest(&self, row: u32, total: f64, item: &Link, points: f64) -> f64 {
        let test = &self.test;
        let form = &self.by_form[self.forms.of(row)];
        let earned = total - (test.blank - form.blank) - points;
        let unshown = test.loading - form.loading;
        let shown = form.loading - item.loading;
        let deviation = earned - (form.mean - item.mean);
        // Written so that someone who was shown every item keeps their total exactly.
        let stretch = if shown > 0.0 { unshown / shown } else { 0.0 };
        earned + (test.mean - form.mean) + stretch * deviation
    }

    /// The standard error of measurement of the score of the person in `row`.
    pub fn sem(&self, row: u32) -> f64 {
        let form = &self.by_form[self.forms.of(row)];
        form.error.sqrt() * self.test.loading / form.loading
    }
}
