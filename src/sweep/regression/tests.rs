//! Against statsmodels on the cement data of Woods, Steinour and Starke, which Hald made the textbook case of
//! collinearity, and against closed forms.

use super::student::p_value;
use super::{Limits, Model, fit};

const HEAT: [f64; 13] = [78.5, 74.3, 104.3, 87.6, 95.9, 109.2, 102.7, 72.5, 93.1, 115.9, 83.8, 113.3, 109.4];
const INGREDIENTS: [[u8; 13]; 4] = [
    [7, 1, 11, 11, 7, 11, 3, 1, 2, 21, 1, 11, 10],
    [26, 29, 56, 31, 52, 55, 71, 31, 54, 47, 40, 66, 68],
    [6, 15, 8, 8, 6, 9, 17, 22, 18, 4, 23, 9, 8],
    [60, 52, 20, 47, 33, 22, 6, 44, 22, 26, 34, 12, 12],
];

fn cement(limits: Option<Limits>) -> Model {
    fit(&INGREDIENTS.map(|column| column.map(f64::from).to_vec()), &HEAT, limits).unwrap()
}

#[track_caller]
fn assert_close(found: impl IntoIterator<Item = f64>, wanted: &[f64], within: f64) {
    let found: Vec<_> = found.into_iter().collect();
    let agree = found.len() == wanted.len() && found.iter().zip(wanted).all(|(a, b)| (a - b).abs() <= within);
    assert!(agree, "{found:?} is not {wanted:?}");
}

#[test]
fn the_full_cement_model_has_the_known_statistics() {
    let model = cement(None);
    let terms = || model.terms.iter();
    assert_close(terms().map(|term| term.coefficient), &[62.4054, 1.5511, 0.5102, 0.1019, -0.1441], 5e-5);
    assert_close(terms().map(|term| term.error), &[70.0710, 0.7448, 0.7238, 0.7547, 0.7091], 5e-5);
    assert_close(terms().map(|term| term.p), &[0.3991, 0.0708, 0.5009, 0.8959, 0.8441], 5e-5);
    assert_close(terms().skip(1).map(|term| term.vif), &[38.496, 254.423, 46.868, 282.513], 5e-4);
    assert_close([model.r_squared, model.adjusted_r_squared, model.mse], &[0.9824, 0.9736, 5.9830], 5e-5);
}

#[test]
fn elimination_stops_at_the_least_error_a_p_value_or_a_vif() {
    let eliminated = |max_p, max_vif| cement(Some(Limits { max_p, max_vif }));
    assert_eq!(eliminated(None, f64::INFINITY).eliminated, [2]);
    for model in [eliminated(Some(0.05), f64::INFINITY), eliminated(None, 5.0)] {
        assert_eq!(model.eliminated, [2, 3]);
        assert_close(model.terms.iter().map(|term| term.coefficient), &[52.5773, 1.4683, 0.6623], 5e-5);
    }
}

#[test]
fn the_square_of_a_two_level_factor_is_set_aside_and_a_saturated_model_refused() {
    let columns = [vec![-1.0, -1.0, 1.0, 1.0], vec![1.0; 4]];
    let model = fit(&columns, &[1.0, 3.0, 7.0, 9.0], None).unwrap();
    assert_eq!(model.aliased, [1]);
    assert_close(model.terms.iter().map(|term| term.coefficient), &[5.0, 3.0], 1e-14);
    assert!(fit(&[vec![-1.0, 1.0]], &[1.0, 2.0], None).unwrap_err().contains("too few"));
}

#[test]
fn tails_match_the_closed_forms_and_the_normal_limit() {
    for t in [0.0, 0.01, 0.7, -2.0, 30.0, 1e6_f64] {
        let closed = [1.0 - libm::atan(t.abs()) / std::f64::consts::FRAC_PI_2, 1.0 - t.abs() / (2.0 + t * t).sqrt()];
        assert_close([p_value(t, 1.0), p_value(t, 2.0)], &closed, 1e-12);
        assert_close([p_value(t, 1e5)], &[libm::erfc(t.abs() / 2_f64.sqrt())], 1e-5);
    }
}
