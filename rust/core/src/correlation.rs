//! The correlation of every two items.

use crate::kernels::{ColumnSums, Matrix, Panel, vectorized};
use crate::responses::{Of, Responses};
use crate::{Crew, Result};

/// Fills `out`, items by items, with each pair's correlation over the people who answered both.
/// It is NaN where either item does not vary among them; the result says whether any is.
pub fn correlation_matrix(responses: &Responses, out: &mut [f64], crew: &Crew) -> Result<bool> {
    let (n, p) = (responses.n_people() as f64, responses.n_items());
    let everyone: Vec<u32> = (0..responses.n_people() as u32).collect();
    let products = responses.products(Of::Value, Of::Value, &everyone, crew)?;
    if responses.has_blanks() {
        pairwise(responses, &everyone, &products, out, crew)?;
        return Ok(vectorized!(
            out.iter().fold(false, |any, r| any | r.is_nan())
        ));
    }
    let mut sums = ColumnSums::new(p);
    responses.sum(
        &everyone,
        &vec![1.0; everyone.len()],
        false,
        &mut sums,
        &mut Panel::default(),
    );
    let totals = &sums.weighted;
    let scales: Vec<f64> = (0..p)
        .map(|j| spread(n, totals[j], products.row(j)[j]).recip())
        .collect();
    crew.each(8 * p * p, out.chunks_mut(p).enumerate(), |(j, out)| {
        let (total, scale) = (totals[j], scales[j]);
        let others = products.row(j).iter().zip(&**totals).zip(&scales);
        vectorized!(
            for (out, ((product, other_total), other_scale)) in out.iter_mut().zip(others) {
                *out =
                    ((n * product - total * other_total) * (scale * other_scale)).clamp(-1.0, 1.0);
            }
        );
        out[j] = out[j].round();
        Ok(())
    })?;
    Ok(scales.iter().any(|scale| scale.is_nan()))
}

fn pairwise(
    responses: &Responses,
    everyone: &[u32],
    products: &Matrix<f64>,
    out: &mut [f64],
    crew: &Crew,
) -> Result<()> {
    // Row j, column k: sums of item j over the people who answered item k.
    let over_answered = |of| responses.products(of, Of::Answered, everyone, crew);
    let (counts, totals, mut spreads) = (
        over_answered(Of::Answered)?,
        over_answered(Of::Value)?,
        over_answered(Of::Square)?,
    );
    let sums = counts.with_slack().iter().zip(totals.with_slack());
    vectorized!(
        for (squares, (&n, &total)) in spreads.cells_mut().iter_mut().zip(sums) {
            *squares = spread(n, total, *squares);
        }
    );
    let p = responses.n_items();
    crew.each(32 * p * p, out.chunks_mut(p).enumerate(), |(j, out)| {
        for (k, out) in out.iter_mut().enumerate() {
            let together =
                counts.row(j)[k] * products.row(j)[k] - totals.row(j)[k] * totals.row(k)[j];
            *out = (together / (spreads.row(j)[k] * spreads.row(k)[j])).clamp(-1.0, 1.0);
        }
        out[j] = out[j].round();
        Ok(())
    })
}

/// `n` times the standard deviation, or NaN for a constant.
#[inline(always)]
fn spread(n: f64, total: f64, squares: f64) -> f64 {
    let spread = n * squares - total * total;
    if spread > 1e-12 * n * squares {
        spread.sqrt()
    } else {
        f64::NAN
    }
}
