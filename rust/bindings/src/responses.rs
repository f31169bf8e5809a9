//! NumPy arrays as responses.

use std::sync::Arc;

use itemkey_core::builders::weighting::loadings;
use itemkey_core::correlation::correlation_matrix;
use itemkey_core::kernels::Shared;
use itemkey_core::responses::{self, Answers, Responses, Scale, Sheet, Span, scales_differ};
use numpy::{
    Element, PyArray1, PyArray2, PyArrayDescrMethods, PyArrayMethods, PyReadonlyArray1,
    PyReadwriteArray2, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::Array;
use crate::running::run;
use crate::shared::share;

/// Lends `work` a contiguous two-dimensional array as a sheet, without copying it. With `borrow`,
/// whatever is packed from the sheet may go on reading the array.
pub fn with_sheet<T>(
    values: &Bound<PyUntypedArray>,
    blanks: &[f64],
    borrow: bool,
    work: impl FnOnce(Sheet) -> PyResult<T>,
) -> PyResult<T> {
    fn lend<N: Element, T>(
        values: &Bound<PyUntypedArray>,
        blanks: &[f64],
        bytes: Option<Shared<u8>>,
        doubles: Option<Shared<f64>>,
        work: impl FnOnce(Sheet) -> PyResult<T>,
    ) -> PyResult<T>
    where
        for<'a> &'a [N]: itemkey_core::kernels::Numbers,
    {
        let array = values.cast::<PyArray2<N>>()?.try_readonly()?;
        // A Fortran-ordered array is a slice too.
        let numbers = &array.as_slice()?;
        let shape = values.shape();
        work(Sheet {
            numbers,
            bytes: bytes.as_ref(),
            doubles: doubles.as_ref(),
            n_people: shape[0],
            n_items: shape[1],
            by_item: !values.is_c_contiguous(),
            blanks,
        })
    }
    let number = (values.dtype().kind(), values.dtype().itemsize());
    let (bytes, doubles) = match number {
        (b'u', 1) if borrow => (share::<u8, u8>(values), None),
        (b'i', 1) if borrow => (share::<i8, u8>(values), None),
        (b'f', 8) if borrow => (None, share::<f64, f64>(values)),
        _ => (None, None),
    };
    match number {
        (b'u', 1) => lend::<u8, T>(values, blanks, bytes, doubles, work),
        (b'i', 1) => lend::<i8, T>(values, blanks, bytes, doubles, work),
        (b'i', 2) => lend::<i16, T>(values, blanks, bytes, doubles, work),
        (b'i', 4) => lend::<i32, T>(values, blanks, bytes, doubles, work),
        (b'i', 8) => lend::<i64, T>(values, blanks, bytes, doubles, work),
        (b'f', 4) => lend::<f32, T>(values, blanks, bytes, doubles, work),
        (b'f', 8) => lend::<f64, T>(values, blanks, bytes, doubles, work),
        _ => Err(PyTypeError::new_err(format!(
            "cannot read an array of {}",
            values.dtype()
        ))),
    }
}

/// Packed responses, and what they show of their coding.
#[pyclass(frozen, module = "itemkey._core")]
pub struct Packed {
    pub responses: Arc<Responses>,
    spans: Vec<Span>,
    /// The scale of all the items, if that is beyond doubt, and some counts at its ends.
    #[pyo3(get)]
    plain_scale: Option<(Scale, [u32; 4])>,
    /// How many items each person answered, unless all answered all.
    #[pyo3(get)]
    answered: Option<Py<PyArray1<u32>>>,
}

#[pymethods]
impl Packed {
    /// With `borrow`, a large array is read where it lies, and must not change while this is used.
    #[new]
    fn new(
        values: &Bound<PyUntypedArray>,
        blanks: Vec<f64>,
        borrow: bool,
        n_jobs: Option<usize>,
    ) -> PyResult<Self> {
        let (responses, answered) = with_sheet(values, &blanks, borrow, |sheet| {
            run(values.py(), n_jobs, |executor| {
                let responses = Responses::new(&sheet, executor)?;
                let answered = responses.answered(&[]);
                Ok((responses, answered))
            })
        })?;
        let spans = responses.spans();
        let scale = responses.plain_scale(&spans);
        Ok(Self {
            plain_scale: scale.map(|scale| (scale, responses.first_counts(scale))),
            responses: Arc::new(responses),
            answered: answered.map(|counts| PyArray1::from_vec(values.py(), counts).unbind()),
            spans,
        })
    }

    /// As `answered`, with some items left out of the count.
    fn answered_without<'py>(&self, py: Python<'py>, items: Vec<usize>) -> Option<Array<'py, u32>> {
        let counts = self.responses.answered(&items)?;
        Some(PyArray1::from_vec(py, counts))
    }

    /// Whether the widest item would swamp the narrowest, `ignored` aside.
    fn scales_differ(&self, ignored: Vec<usize>) -> bool {
        let mut spans = self.spans.clone();
        ignored.iter().for_each(|&item| spans[item] = Span::EMPTY);
        scales_differ(&spans)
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

    fn copies(&self, py: Python) -> PyResult<Vec<(usize, usize)>> {
        run(py, None, |_| Ok(self.responses.copies()))
    }

    /// The same responses as choices. None unless they are whole numbers close together.
    fn choices(&self, py: Python, n_jobs: Option<usize>) -> PyResult<Option<Choices>> {
        let mut people = Vec::from_iter(0..self.responses.n_people() as u32);
        if let Some(answered) = &self.answered {
            let answered = answered.bind(py).try_readonly()?;
            let answered = answered.as_slice()?;
            people.retain(|&row| answered[row as usize] > 0);
        }
        run(py, n_jobs, |executor| {
            let Some(choices) = responses::Choices::new(&self.responses) else {
                return Ok(None);
            };
            Ok(Some(Choices {
                origin: choices.origin() as i64,
                seen: choices.seen(executor)?,
                choices: Arc::new(choices),
                people,
            }))
        })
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
}

#[pymethods]
impl Choices {
    #[getter]
    fn n_answering(&self) -> usize {
        self.people.len()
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
    let hashes = with_sheet(values, &blanks, false, |sheet| {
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
