//! Builders, each bound to its data. Python has checked their settings.

use std::sync::Arc;

use itemkey_core::builders::selection::{Selection, Selector};
use itemkey_core::builders::weighting::{Item, Weighter};
use itemkey_core::builders::{Rebind, SubscoreBuilder};
use itemkey_core::kernels::Pair;
use itemkey_core::key::{self, Rule};
use itemkey_core::reliability::Question;
use itemkey_core::responses::Criterion;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::foreign::Foreign;
use crate::forms::{PlainLink, plain_link};
use crate::joint::narrow;
use crate::key::Key;
use crate::responses::{Choices, Packed};
use crate::running::{run, to_python, unknown};
use crate::selector::{ItemScales, SelectorSettings};
use crate::weighter::WeighterSettings;

enum AnyBuilder {
    Selector(Box<Selector>),
    Weighter(Box<Weighter>),
    Foreign(Foreign),
}

#[pyclass(frozen, module = "itemkey._core")]
pub struct Builder {
    kind: AnyBuilder,
    pub criterion: Option<Criterion>,
}

/// The regression of the criterion on the scores: slope, intercept and correlation.
type PlainLine = (f64, f64, f64);

/// A key's items, the key, its reversed items, the reliability after each iteration, any regression
/// line, the items' links if there are forms, and any testlets.
type Weighed = (
    Vec<usize>,
    Key,
    Vec<usize>,
    Vec<f64>,
    Option<PlainLine>,
    Vec<PlainLink>,
    Option<Vec<Question>>,
);

impl Builder {
    fn new(kind: AnyBuilder, y: Option<PyReadonlyArray1<f64>>) -> PyResult<Self> {
        let criterion = y
            .map(|y| Criterion::new(y.as_slice()?).map_err(to_python))
            .transpose()?;
        Ok(Self { kind, criterion })
    }

    pub fn builder(&self) -> &dyn itemkey_core::builders::Builder {
        match &self.kind {
            AnyBuilder::Selector(selector) => &**selector,
            AnyBuilder::Weighter(weighter) => &**weighter,
            AnyBuilder::Foreign(foreign) => foreign,
        }
    }

    pub fn needed_criterion(&self) -> PyResult<&Criterion> {
        self.criterion.as_ref().ok_or_else(|| unknown("criterion"))
    }

    pub fn subscore_builder(&self) -> PyResult<&dyn SubscoreBuilder> {
        match &self.kind {
            AnyBuilder::Selector(selector) => Ok(&**selector),
            AnyBuilder::Foreign(foreign) => Ok(foreign),
            _ => Ok(self.as_weighter()?),
        }
    }

    pub fn rebindable(&self) -> PyResult<&dyn Rebind> {
        match &self.kind {
            AnyBuilder::Selector(selector) => Ok(&**selector),
            _ => Ok(self.as_weighter()?),
        }
    }

    fn as_weighter(&self) -> PyResult<&Weighter> {
        if let AnyBuilder::Weighter(weighter) = &self.kind {
            Ok(weighter)
        } else {
            Err(unknown("weighter"))
        }
    }

    fn as_selector(&self) -> PyResult<&Selector> {
        if let AnyBuilder::Selector(selector) = &self.kind {
            Ok(selector)
        } else {
            Err(unknown("selector"))
        }
    }

    fn line(&self, fit: &Pair) -> PlainLine {
        line(fit, self.criterion.as_ref().map_or(1.0, Criterion::unit))
    }
}

fn line(fit: &Pair, unit: f64) -> PlainLine {
    let (slope, intercept) = fit.line();
    (slope * unit, intercept * unit, fit.correlation())
}

#[pymethods]
impl Builder {
    #[staticmethod]
    fn selector(
        ratings: &Packed,
        y: PyReadonlyArray1<f64>,
        settings: SelectorSettings,
    ) -> PyResult<Self> {
        let selector = settings.bind(ratings)?;
        Self::new(AnyBuilder::Selector(Box::new(selector)), Some(y))
    }

    /// `options` lists each item's codes in order, and `right` has a bit for each right place, from 1.
    /// `n_offered` is empty if every option is offered, and `directions` if none is declared.
    #[staticmethod]
    fn weighter(
        choices: &Choices,
        options: Vec<Vec<u8>>,
        right: Vec<u128>,
        n_offered: Vec<usize>,
        directions: Vec<i8>,
        y: Option<PyReadonlyArray1<f64>>,
        settings: WeighterSettings,
    ) -> PyResult<Self> {
        let items = options
            .iter()
            .zip(right)
            .enumerate()
            .map(|(item, (options, right))| Item {
                n_options: options.len(),
                right,
                n_offered: n_offered.get(item).copied().unwrap_or(options.len()),
                direction: directions.get(item).copied().unwrap_or(0),
            })
            .collect();
        let settings = settings.for_items(options.len())?;
        Self::new(
            AnyBuilder::Weighter(Box::new(Weighter {
                choices: Arc::clone(&choices.choices),
                people: choices.people.clone(),
                codes: options,
                items,
                settings,
                population: Default::default(),
            })),
            y,
        )
    }

    #[staticmethod]
    fn foreign(build: Py<PyAny>, y: Option<PyReadonlyArray1<f64>>) -> PyResult<Self> {
        Self::new(AnyBuilder::Foreign(Foreign(build)), y)
    }

    /// Whether each item varies among the people who have a criterion.
    fn varying(&self, py: Python) -> PyResult<Vec<bool>> {
        let selector = self.as_selector()?;
        let criterion = self.needed_criterion()?;
        run(py, None, |_| Ok(selector.varying(criterion)))
    }

    /// For each criterion: the chosen items, their key, and its regression line.
    fn select(
        &self,
        py: Python,
        scales: ItemScales,
    ) -> PyResult<Vec<(Vec<usize>, Key, PlainLine)>> {
        let selector = self.as_selector()?;
        let criterion = self.needed_criterion()?;
        let scales = scales.each();
        let found = run(py, None, |executor| {
            selector.select(criterion, &scales, executor)
        })?;
        let plain = |selection: Selection| {
            (
                selection.items,
                Key(selection.key),
                line(&selection.fit, selection.unit),
            )
        };
        Ok(found.into_iter().map(plain).collect())
    }

    /// A key for options with these numbers, and what was found on the way.
    fn weigh(&self, py: Python, options: Vec<Vec<f64>>) -> PyResult<Weighed> {
        let weighter = self.as_weighter()?;
        let found = run(py, None, |executor| {
            weighter.weigh(self.criterion.as_ref(), executor)
        })?;
        let rule = |(options, mut weights): (_, Vec<f64>)| Rule::Table {
            options,
            blank: weights.remove(0),
            weights,
            range: None,
        };
        let rules = options.into_iter().zip(found.weights).map(rule).collect();
        let (items, rules) = narrow(rules, found.chosen);
        Ok((
            items,
            Key(key::Key { rules }),
            found.reversed,
            found.history,
            found.fit.map(|fit| self.line(&fit)),
            Vec::from_iter(found.links.iter().map(plain_link)),
            found.testlets,
        ))
    }
}
