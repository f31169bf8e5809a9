//! Builders, each bound to its data. Python has checked their settings.

use std::sync::Arc;

use itemkey_core::builders::Rebind;
use itemkey_core::builders::SubscoreBuilder;
use itemkey_core::builders::selection::{Selection, Selector};
use itemkey_core::builders::weighting::{self, Group, Item, Weighter};
use itemkey_core::kernels::Pair;
use itemkey_core::key::{self, Rule};
use itemkey_core::reliability::Question;
use itemkey_core::responses::Criterion;
use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::foreign::Foreign;
use crate::forms::{Forms, PlainLink};
use crate::joint::{JointSettings, narrow};
use crate::key::Key;
use crate::responses::{Choices, Packed};
use crate::running::{run, to_python};
use crate::selector::{Scales, SelectorSettings};

enum Kind {
    Selector(Box<Selector>),
    Weighter(Box<Weighter>),
    Foreign(Foreign),
}

#[pyclass(frozen, module = "itemkey._core")]
pub struct Builder {
    kind: Kind,
    pub criterion: Option<Criterion>,
}

#[derive(FromPyObject)]
struct WeighterSettings {
    method: String,
    upper: Option<f64>,
    against_criterion: bool,
    n_iter: usize,
    own_blank: bool,
    monotone: bool,
    find_directions: bool,
    testlets: Option<Vec<Question>>,
    joint: Option<JointSettings>,
    forms: Option<Py<Forms>>,
    equivalent: bool,
}

/// The regression of the criterion on the scores: slope, intercept and correlation.
type Line = (f64, f64, f64);

/// A key's items, the key, its reversed items, the reliability after each iteration, any regression
/// line, the items' links if there are forms, and any testlets.
type Weighed = (
    Vec<usize>,
    Key,
    Vec<usize>,
    Vec<f64>,
    Option<Line>,
    Vec<PlainLink>,
    Option<Vec<Question>>,
);

pub fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("the core knows no {name:?}"))
}

impl Builder {
    fn new(kind: Kind, y: Option<PyReadonlyArray1<f64>>) -> PyResult<Self> {
        let criterion = y
            .map(|y| Criterion::new(y.as_slice()?).map_err(to_python))
            .transpose()?;
        Ok(Self { kind, criterion })
    }

    pub fn builder(&self) -> &dyn itemkey_core::builders::Builder {
        match &self.kind {
            Kind::Selector(selector) => &**selector,
            Kind::Weighter(weighter) => &**weighter,
            Kind::Foreign(foreign) => foreign,
        }
    }

    pub fn needed_criterion(&self) -> PyResult<&Criterion> {
        self.criterion.as_ref().ok_or_else(|| unknown("criterion"))
    }

    pub fn subscore_builder(&self) -> PyResult<&dyn SubscoreBuilder> {
        match &self.kind {
            Kind::Selector(selector) => Ok(&**selector),
            Kind::Foreign(foreign) => Ok(foreign),
            _ => Ok(self.as_weighter()?),
        }
    }

    pub fn rebindable(&self) -> PyResult<&dyn Rebind> {
        match &self.kind {
            Kind::Selector(selector) => Ok(&**selector),
            _ => Ok(self.as_weighter()?),
        }
    }

    fn as_weighter(&self) -> PyResult<&Weighter> {
        if let Kind::Weighter(weighter) = &self.kind {
            Ok(weighter)
        } else {
            Err(unknown("weighter"))
        }
    }

    fn as_selector(&self) -> PyResult<&Selector> {
        if let Kind::Selector(selector) = &self.kind {
            Ok(selector)
        } else {
            Err(unknown("selector"))
        }
    }

    fn line(&self, fit: &Pair) -> Line {
        line(fit, self.criterion.as_ref().map_or(1.0, Criterion::unit))
    }
}

fn line(fit: &Pair, unit: f64) -> Line {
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
        Self::new(Kind::Selector(Box::new(selector)), Some(y))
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
        use weighting::{Method, Settings};
        let WeighterSettings {
            method,
            upper,
            against_criterion,
            n_iter,
            own_blank,
            monotone,
            find_directions,
            testlets,
            joint,
            forms,
            equivalent,
        } = settings;
        let group = upper.map_or(Group::Class, Group::Share);
        let method = match method.as_str() {
            "number_right" => Method::NumberRight,
            "formula" => Method::Formula,
            "shrunk" => Method::Shrunk,
            "guttman" => Method::Guttman,
            "biserial" => Method::Biserial,
            "brogden" => Method::Brogden,
            "proportion" => Method::Proportion(group),
            "vertical_percent" => Method::VerticalPercent(group),
            "horizontal_percent" => Method::HorizontalPercent(group),
            "point_biserial" => Method::PointBiserial,
            other => return Err(unknown(other)),
        };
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
        let settings = Settings {
            method,
            against_criterion,
            n_iter,
            own_blank,
            monotone,
            find_directions,
            testlets,
            joint: joint.map(|joint| joint.for_items(options.len())),
            forms: forms.map(|forms| Arc::clone(&forms.get().0)),
            equivalent,
        };
        Self::new(
            Kind::Weighter(Box::new(Weighter {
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
        Self::new(Kind::Foreign(Foreign(build)), y)
    }

    /// Whether each item varies among the people who have a criterion.
    fn varying(&self, py: Python) -> PyResult<Vec<bool>> {
        let selector = self.as_selector()?;
        let criterion = self.needed_criterion()?;
        run(py, None, |_| Ok(selector.varying(criterion)))
    }

    /// For each criterion: the chosen items, their key, and its regression line.
    fn select(&self, py: Python, scales: Scales) -> PyResult<Vec<(Vec<usize>, Key, Line)>> {
        let selector = self.as_selector()?;
        let criterion = self.needed_criterion()?;
        let scales = scales.each();
        let found = run(py, None, |executor| {
            selector.select(criterion, &scales, executor)
        })?;
        let plain = |own: Selection| (own.items, Key(own.key), line(&own.fit, own.unit));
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
            Vec::from_iter(found.links.iter().map(|l| (l.mean, l.loading, l.error))),
            found.testlets,
        ))
    }
}
