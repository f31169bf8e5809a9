//! NumPy arrays as responses.

use std::sync::Arc;

use itemkey_core::builders::weighting::loadings;
use itemkey_core::correlation::correlation_matrix;
use itemkey_core::responses::{self, Answers, Responses, Scale, Sheet, Span, scales_differ};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1,
    PyReadwriteArray2, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::key::Array;
use crate::running::run;
use crate::shared::{share, shared_bytes};

/// Lends `work` a contiguous two-dimensional array as a sheet, without copying it. It is for use
/// `once` if whatever is packed from it serves one fit and is then dropped.
pub fn with_sheet<T>(
    values: &Bound<PyUntypedArray>,
    blanks: &[f64],
    once: bool,
    work: impl FnOnce(Sheet) -> PyResult<T>,
) -> PyResult<T> {
    fn lend<N: Element, T>(
        values: &Bound<PyUntypedArray>,
        blanks: &[f64],
        once: bool,
        work: impl FnOnce(Sheet) -> PyResult<T>,
    ) -> PyResult<T>
    where
        for<'a> &'a [N]: itemkey_core::kernels::Numbers,
    {
        let array = values.cast::<PyArray2<N>>()?.try_readonly()?;
        // A Fortran-ordered array is a slice too.
        let (numbers, shape) = (&array.as_slice()?, values.shape());
        work(Sheet {
            numbers,
            bytes: shared_bytes(values, once).as_ref(),
            doubles: share::<f64, f64>(values, once).as_ref(),
            n_people: shape[0],
            n_items: shape[1],
            by_item: !values.is_c_contiguous(),
            blanks,
        })
    }
    match (values.dtype().kind(), values.dtype().itemsize()) {
        (b'u', 1) => lend::<u8, T>(values, blanks, once, work),
        (b'i', 1) => lend::<i8, T>(values, blanks, once, work),
        (b'i', 2) => lend::<i16, T>(values, blanks, once, work),
        (b'i', 4) => lend::<i32, T>(values, blanks, once, work),
        (b'i', 8) => lend::<i64, T>(values, blanks, once, work),
        (b'f', 4) => lend::<f32, T>(values, blanks, once, work),
        (b'f', 8) => lend::<f64, T>(values, blanks, once, work),
        _ => Err(PyTypeError::new_err(format!(
            "cannot read an array of {}",
            values.dtype()
        ))),
    }
}

/// Packed ratings or continuous predictors, and what they show of their coding.
#[pyclass(frozen, module = "itemkey._core")]
pub struct Ratings {
    pub responses: Arc<Responses>,
    spans: Vec<Span>,
    /// The scale of all the items, if that is beyond doubt.
    #[pyo3(get)]
    plain_scale: Option<Scale>,
    #[pyo3(get)]
    scales_differ: bool,
    /// How many items each person answered, unless all answered all.
    #[pyo3(get)]
    answered: Option<Py<PyArray1<u32>>>,
}

#[pymethods]
impl Ratings {
    #[new]
    #[pyo3(signature = (values, blanks, ignored, n_jobs, once = false))]
    fn new(
        values: &Bound<PyUntypedArray>,
        blanks: Vec<f64>,
        ignored: Vec<usize>,
        n_jobs: Option<usize>,
        once: bool,
    ) -> PyResult<Self> {
        let (responses, spans, plain_scale, answered) =
            with_sheet(values, &blanks, once, |sheet| {
                run(values.py(), n_jobs, |executor| {
                    let responses = Responses::new(&sheet, executor)?;
                    let mut spans = responses.spans();
                    ignored.iter().for_each(|&item| spans[item] = Span::EMPTY);
                    let (scale, answered) =
                        (responses.plain_scale(&spans), responses.answered(&ignored));
                    Ok((responses, spans, scale, answered))
                })
            })?;
        Ok(Self {
            responses: Arc::new(responses),
            scales_differ: scales_differ(&spans),
            answered: answered.map(|counts| PyArray1::from_vec(values.py(), counts).unbind()),
            spans,
            plain_scale,
        })
    }

    /// For each item: its lowest response, its highest, and 1 if they are mostly whole.
    fn spans<'py>(&self, py: Python<'py>) -> Array<'py, f64> {
        let row = |span: &Span| [span.low, span.high, span.whole.into()];
        PyArray1::from_iter(py, self.spans.iter().flat_map(row))
    }

    fn counts<'py>(&self, py: Python<'py>, items: Vec<usize>) -> PyResult<Array<'py, u32>> {
        let counts = run(py, None, |executor| self.responses.counts(&items, executor))?;
        Ok(PyArray1::from_vec(py, counts.into_flattened()))
    }

    /// Fills `out`, and says whether any correlation is undefined.
    fn correlations(&self, py: Python, mut out: PyReadwriteArray2<f64>) -> PyResult<bool> {
        let out = out.as_slice_mut()?;
        run(py, None, |executor| {
            correlation_matrix(&self.responses, out, executor)
        })
    }

    fn following(&self, y: PyReadonlyArray1<f64>) -> PyResult<Vec<usize>> {
        Ok(self.responses.following(y.as_slice()?))
    }
}

/// Packed choices. Code `c` stands for the number `origin + c`.
#[pyclass(frozen, module = "itemkey._core")]
pub struct Choices {
    pub choices: Arc<responses::Choices>,
    /// The rows of those who answered anything.
    pub people: Vec<u32>,
    #[pyo3(get)]
    origin: i64,
    /// For each item, a bit for each code that somebody gave.
    #[pyo3(get)]
    seen: Vec<u128>,
    /// How many items each person answered, unless all answered all.
    #[pyo3(get)]
    answered: Option<Py<PyArray1<u32>>>,
}

#[pymethods]
impl Choices {
    /// None unless the values are whole numbers close together.
    #[staticmethod]
    #[pyo3(signature = (values, blanks, n_jobs, once = false))]
    fn pack(
        values: &Bound<PyUntypedArray>,
        blanks: Vec<f64>,
        n_jobs: Option<usize>,
        once: bool,
    ) -> PyResult<Option<Self>> {
        let packed = with_sheet(values, &blanks, once, |sheet| {
            run(values.py(), n_jobs, |executor| {
                let choices = responses::Choices::new(&sheet, executor)?;
                let describe = |all: responses::Choices| {
                    Ok((all.seen(executor)?, all.responses().answered(&[]), all))
                };
                choices.map(describe).transpose()
            })
        })?;
        Ok(packed.map(|(seen, answered, choices)| {
            let mut people = Vec::from_iter(0..choices.n_people() as u32);
            if let Some(answered) = answered.as_ref().filter(|counts| counts.contains(&0)) {
                people.retain(|&row| answered[row as usize] > 0);
            }
            Self {
                origin: choices.origin() as i64,
                choices: Arc::new(choices),
                answered: answered.map(|counts| PyArray1::from_vec(values.py(), counts).unbind()),
                people,
                seen,
            }
        }))
    }

    #[getter]
    fn n_answering(&self) -> usize {
        self.people.len()
    }

    fn following(&self, y: PyReadonlyArray1<f64>) -> PyResult<Vec<usize>> {
        Ok(self.choices.responses().following(y.as_slice()?))
    }

    /// Each item's loading on the first component. `options` lists each item's codes in order.
    fn loadings(
        &self,
        py: Python,
        options: Vec<Vec<u8>>,
        directions: Vec<i8>,
    ) -> PyResult<Vec<f64>> {
        run(py, None, |executor| {
            let mut sample = Answers::default();
            sample.gather(&self.choices, &options, &self.people, executor)?;
            loadings(
                &sample,
                &Vec::from_iter(options.iter().map(Vec::len)),
                &directions,
                executor,
            )
        })
    }
}

/// Four hashes for each person, each of a quarter of their responses.
#[pyfunction]
pub fn row_hashes<'py>(
    values: &Bound<'py, PyUntypedArray>,
    blanks: Vec<f64>,
) -> PyResult<Array<'py, u64>> {
    let hashes = with_sheet(values, &blanks, true, |sheet| {
        run(values.py(), None, |executor| sheet.hashes::<4>(executor))
    })?;
    Ok(PyArray1::from_vec(values.py(), hashes.into_flattened()))
}

/// The least and the greatest value, NaN aside, and how many are NaN.
#[pyfunction]
pub fn extent(values: PyReadonlyArray1<f64>) -> PyResult<(f64, f64, usize)> {
    let values = values.as_slice()?;
    let span = Span::of(values);
    Ok((
        span.low,
        span.high,
        values.iter().filter(|value| value.is_nan()).count(),
    ))
}
