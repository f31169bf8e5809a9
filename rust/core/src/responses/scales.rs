//! Which items are ratings, and on what scale.

use super::{Of, Responses};
use crate::kernels::{float_ends, vectorized};
use crate::{Error, Problem, Result};

/// The lowest and highest valid rating.
pub type Scale = (f64, f64);

/// The responses that an item was given. With none, `low` is above `high`.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub low: f64,
    pub high: f64,
    pub whole: bool,
}

impl Span {
    pub const EMPTY: Self = Self {
        low: f64::INFINITY,
        high: f64::NEG_INFINITY,
        whole: true,
    };

    /// Blanks, which are NaN, are passed over.
    pub fn of(values: &[f64]) -> Self {
        vectorized!(
            values
                .iter()
                .fold(Self::EMPTY, |span, &value| span.with(value))
        )
    }

    #[inline(always)]
    fn with(self, value: f64) -> Self {
        let whole = self.whole & (value.is_nan() | (value.round_ties_even() == value));
        Self {
            low: self.low.min(value),
            high: self.high.max(value),
            whole,
        }
    }

    fn is_within(&self, (low, high): Scale) -> bool {
        low <= self.low && self.high <= high
    }

    pub fn width(&self) -> f64 {
        self.high - self.low
    }
}

impl Responses {
    pub fn spans(&self) -> Vec<Span> {
        let Some(floats) = &self.floats else {
            return self.code_spans();
        };
        // A blank's cell is 0, which stands for the origin, which is one of the item's answers.
        let [least, most, fractions] = float_ends(floats);
        let span = |(item, origin): (usize, &f64)| Span {
            low: origin + least[item],
            high: origin + most[item],
            // A few imputed or averaged answers do not make a rating continuous.
            whole: 4.0 * fractions[item] <= floats.rows() as f64
                && [least[item], most[item], *origin]
                    .iter()
                    .all(|end| end.fract() == 0.0),
        };
        self.origins.iter().enumerate().map(span).collect()
    }

    fn code_spans(&self) -> Vec<Span> {
        let span = |(&(least, most), origin): (&(u8, u8), &f64)| match most {
            0 => Span::EMPTY,
            _ => Span {
                low: origin + f64::from(least),
                high: origin + f64::from(most),
                whole: true,
            },
        };
        self.ends.iter().zip(&self.origins).map(span).collect()
    }

    /// The people whose answer to an item lies outside a scale.
    fn outside(&self, item: usize, (low, high): Scale) -> impl Iterator<Item = usize> {
        // A float, less its origin and back again, may be off in its last place.
        let slack = 1e-12 * (high - low);
        (0..self.n_people()).filter(move |&row| {
            let response = self.cell(row, item, Of::Value) + self.origins[item];
            self.cell(row, item, Of::Answered) > 0.0
                && !(low - slack..=high + slack).contains(&response)
        })
    }

    /// Each item's scale, pooled over the items that share a coding; none for a continuous predictor.
    ///
    /// Where most items span the very same ratings, one with many answers beyond them is no rare
    /// sighting of an endpoint, but another coding, and is pooled apart.
    pub fn scales(&self, spans: &[Span]) -> Vec<Option<Scale>> {
        let (mut usual, mut lead) = (Span::EMPTY, 0);
        for span in spans.iter().filter(|span| span.whole) {
            (usual, lead) = if lead == 0 || usual == *span {
                (*span, lead + 1)
            } else {
                (usual, lead - 1)
            };
        }
        let (sharing, scale) = (
            spans.iter().filter(|&span| *span == usual).count(),
            (usual.low, usual.high),
        );
        let is_foreign = |&item: &usize| {
            spans[item].whole
                && !spans[item].is_within(scale)
                && self.outside(item, scale).nth(9).is_some()
        };
        let dominant = usual.width() > 0.0
            && sharing >= 3
            && 2 * sharing
                > spans
                    .iter()
                    .filter(|span| span.whole && span.width() >= 0.0)
                    .count();
        let foreign: Vec<usize> = (0..if dominant { spans.len() } else { 0 })
            .filter(is_foreign)
            .collect();
        if foreign.is_empty() {
            return pool_scales(spans);
        }
        let mut own = spans.to_vec();
        let others: Vec<Span> = foreign
            .iter()
            .map(|&item| std::mem::replace(&mut own[item], Span::EMPTY))
            .collect();
        let mut scales = pool_scales(&own);
        foreign
            .iter()
            .zip(pool_scales(&others))
            .for_each(|(&item, scale)| scales[item] = scale);
        scales
    }

    /// Fails at the first response outside a declared scale.
    pub fn check_scale(&self, spans: &[Span], (low, high): Scale) -> Result<()> {
        for item in (0..spans.len()).filter(|&item| !spans[item].is_within((low, high))) {
            if let Some(person) = self.outside(item, (low, high)).next() {
                return Err(Error::Response {
                    person,
                    item,
                    problem: Problem::OutsideScale(low, high),
                });
            }
        }
        Ok(())
    }
}

/// One item in a small sample often misses an endpoint, so spans of up to 11 whole numbers are
/// merged where they overlap. A wider scale, such as 0 to 100, shows itself by three items that
/// reach the very same ends, which IQ and age do not. An item alone in its coding has no scale.
fn pool_scales(spans: &[Span]) -> Vec<Option<Scale>> {
    let mut ends: Vec<Scale> = spans
        .iter()
        .filter(|span| span.whole && span.width() > 0.0)
        .map(|span| (span.low, span.high))
        .collect();
    ends.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
    let (mut narrow, mut wide) = (Vec::<(Scale, usize)>::new(), Vec::new());
    for same in ends.chunk_by(|a, b| a == b) {
        let (low, high) = same[0];
        match narrow.last_mut() {
            _ if high - low > 10.0 => wide.extend((same.len() >= 3).then_some((low, high))),
            Some((scale, items)) if low < scale.1 => {
                (scale.1, *items) = (high.max(scale.1), *items + same.len())
            }
            _ => narrow.push(((low, high), same.len())),
        }
    }
    let narrow: Vec<Scale> = narrow
        .into_iter()
        .filter(|&(_, items)| items >= 2)
        .map(|(scale, _)| scale)
        .collect();
    wide.sort_unstable_by(|a, b| (b.1 - b.0).total_cmp(&(a.1 - a.0)));
    let scale_of = |span: &Span| {
        let holds = |scale: &&Scale| span.whole && span.is_within(**scale);
        let scales = if span.width() > 10.0 { &wide } else { &narrow };
        scales.iter().find(holds).copied()
    };
    spans.iter().map(scale_of).collect()
}

/// Whether the widest item spans over ten times the narrowest that varies, and would swamp it.
pub fn scales_differ(spans: &[Span]) -> bool {
    let mut widths = spans.iter().map(Span::width).filter(|&width| width > 0.0);
    let first = widths.next().unwrap_or_default();
    let widen = |(least, most): (f64, f64), width: f64| {
        (
            if width < least { width } else { least },
            if width > most { width } else { most },
        )
    };
    let (narrowest, widest) = widths.fold((first, first), widen);
    widest > 10.0 * narrowest
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pooled(ends: &[Scale]) -> Vec<Option<Scale>> {
        pool_scales(
            &ends
                .iter()
                .map(|&(low, high)| Span::of(&[low, high]))
                .collect::<Vec<_>>(),
        )
    }

    #[test]
    fn ratings_pool_but_other_codings_stay_apart() {
        let scales = pooled(&[
            (1., 4.),
            (2., 5.),
            (3., 3.),
            (0., 1.),
            (0., 1.),
            (71., 139.),
            (1.5, 4.),
        ]);
        let (five, binary) = (Some((1., 5.)), Some((0., 1.)));
        assert_eq!(scales, [five, five, five, binary, binary, None, None]);
    }

    #[test]
    fn a_wide_scale_needs_three_items_at_its_ends() {
        assert_eq!(pooled(&[(0., 100.), (0., 100.), (3., 98.)]), [None; 3]);
        assert_eq!(
            pooled(&[(0., 100.), (0., 100.), (0., 100.), (3., 98.)]),
            [Some((0., 100.)); 4]
        );
    }
}
