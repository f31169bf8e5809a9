//! Some people's codes, turned so that each item is a row. Scoring them with a real weight for every
//! item is then a weighted sum of rows, which the byte dot product does several times quicker.

use super::Responses;
use crate::kernels::{
    ColumnSums, Matrix, Panel, RowWeights, Vector, Wanted, columnwise, dot, padded, sum_codes,
    transpose,
};

/// The most responses that are copied.
const MOST_COPIED: usize = 1 << 24;

#[derive(Default)]
pub struct ByItem {
    codes: Matrix<u8>,
    /// Whether `codes` holds the people last asked about.
    held: bool,
    items: Vec<u32>,
    /// For the codes, and for the marks of who answered.
    panels: [Panel; 2],
    sums: Option<ColumnSums>,
    fills: Vector,
}

impl ByItem {
    pub fn fits(responses: &Responses, rows: &[u32]) -> bool {
        responses.floats.is_none() && rows.len() * responses.n_items() <= MOST_COPIED
    }

    /// The next call is for other people.
    pub fn forget(&mut self) {
        self.held = false;
    }

    /// Writes each person's weighted sum of their responses' deviations from the items' `means`.
    pub fn deviations(
        &mut self,
        responses: &Responses,
        rows: &[u32],
        weights: &[f64],
        means: &[f64],
        out: &mut [f64],
    ) {
        let (p, width) = (responses.n_items(), rows.len().next_multiple_of(16));
        if !std::mem::replace(&mut self.held, true) {
            self.codes.reshape(p, width);
            transpose(
                responses.codes.view(),
                rows,
                0..p,
                self.codes.cells_mut(),
                width,
            );
            self.items.extend(self.items.len() as u32..p as u32);
            for panel in &mut self.panels {
                panel.forget();
                (panel.many_passes, panel.rough) = (true, true);
            }
            self.sums
                .take_if(|sums| sums.weighted.len() != padded(width));
        }
        let sums = self.sums.get_or_insert_with(|| ColumnSums::new(rows.len()));
        let mut add = |weights: &[f64], answered: bool| {
            let wanted = Wanted {
                values: !answered,
                answered,
                moments: false,
            };
            sums.clear(wanted);
            sum_codes(
                &self.codes,
                &self.items,
                RowWeights::Given(&weights[..p]),
                wanted,
                sums,
                &mut self.panels[usize::from(answered)],
            );
        };
        add(weights, false);
        if responses.has_blanks {
            self.fills.resize(weights.len());
            columnwise!(simd, [_: self.fills] <- [weight: weights, mean: means] => [weight * mean]);
            add(&self.fills, true);
        } else {
            sums.weighted_answered.fill(dot(weights, means));
        }
        for (out, (sum, usual)) in out
            .iter_mut()
            .zip(sums.weighted.iter().zip(&*sums.weighted_answered))
        {
            *out = sum - usual;
        }
    }
}
