//! The weighter's settings, which Python has checked.

use std::sync::Arc;

use itemkey_core::builders::weighting::{Group, Method, Settings};
use itemkey_core::reliability::Question;
use pyo3::prelude::*;

use crate::forms::Forms;
use crate::joint::JointSettings;
use crate::running::unknown;

#[derive(FromPyObject)]
pub struct WeighterSettings {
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

impl WeighterSettings {
    pub fn for_items(self, n_items: usize) -> PyResult<Settings> {
        Ok(Settings {
            method: self.method()?,
            against_criterion: self.against_criterion,
            n_iter: self.n_iter,
            own_blank: self.own_blank,
            monotone: self.monotone,
            find_directions: self.find_directions,
            testlets: self.testlets,
            joint: self.joint.map(|joint| joint.for_items(n_items)),
            forms: self.forms.map(|forms| Arc::clone(&forms.get().0)),
            equivalent: self.equivalent,
        })
    }

    fn method(&self) -> PyResult<Method> {
        let group = self.upper.map_or(Group::Class, Group::Share);
        Ok(match self.method.as_str() {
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
        })
    }
}
