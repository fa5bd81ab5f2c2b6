use std::collections::BTreeMap;

use lagstorm_core::{Value, diff};
use serde::Serialize;

fn diff_json<T: Serialize>(local: &T, remote: &T) -> String {
    let found = diff(&Value::of(local).unwrap(), &Value::of(remote).unwrap(), 10);
    serde_json::to_string(&found).unwrap()
}

#[derive(Serialize)]
struct Unit {
    hp: u8,
    #[serde(skip)]
    _sparks: u8,
}

#[test]
fn fields_are_named_by_json_pointer() {
    let team = |units: &[(u8, u8)]| {
        let units: Vec<Unit> = units.iter().map(|&(hp, _sparks)| Unit { hp, _sparks }).collect();
        BTreeMap::from([("red/~", units)])
    };
    assert_eq!(
        diff_json(&team(&[(1, 0), (2, 0)]), &team(&[(1, 9), (3, 0), (4, 0)])),
        r#"[{"path":"/red~1~0/1/hp","local":2,"remote":3},{"path":"/red~1~0/2","remote":{"hp":4}}]"#
    );
}

#[test]
fn keys_on_one_side_only_are_listed() {
    assert_eq!(
        diff_json(&BTreeMap::from([(2, 0), (10, 0)]), &BTreeMap::from([(2, 0), (3, 0)])),
        r#"[{"path":"/10","local":0},{"path":"/3","remote":0}]"#
    );
}

#[test]
fn floats_give_their_distance_in_ulps() {
    assert_eq!(
        diff_json(&(1.0_f32, 0.0_f64), &(1.0_f32.next_up().next_up(), -0.0)),
        concat!(
            r#"[{"path":"/0","local":1.0,"remote":1.0000002,"ulps":2},"#,
            r#"{"path":"/1","local":0.0,"remote":-0.0,"ulps":1}]"#
        )
    );
}

#[test]
fn nan_equals_nan_and_is_shown_by_name() {
    assert_eq!(
        diff_json(&[f32::NAN, f32::NAN, 2.5], &[-f32::NAN, f32::NEG_INFINITY, 2.5]),
        r#"[{"path":"/1","local":"NaN","remote":"-Infinity"}]"#
    );
}

#[test]
fn nested_options_stay_distinct() {
    assert_eq!(
        diff_json(&Some(None::<u8>), &None),
        r#"[{"path":"","local":{"Some":null},"remote":null}]"#
    );
}

#[test]
fn the_walk_stops_at_its_limit() {
    let (a, b) = (Value::of(&[[0; 9]; 9]).unwrap(), Value::of(&[[1; 9]; 9]).unwrap());
    assert_eq!(diff(&a, &b, 10).last().unwrap().path, "/1/0");
}

#[test]
fn raw_bytes_are_compared_only_where_their_description_is_the_same() {
    let state = |x: u8, hex: &str| {
        let fields = [("x", Value::Integer(x.into())), ("$bytes", Value::Text(hex.to_owned()))];
        Value::Object(fields.map(|(name, value)| (name.to_owned(), value)).into())
    };
    let found = |a, b, limit| serde_json::to_string(&diff(&a, &b, limit)).unwrap();
    assert_eq!(found(state(0, "00"), state(1, "01"), 9), r#"[{"path":"/x","local":0,"remote":1}]"#);
    assert_eq!(
        found(state(0, "00ff"), state(0, "00100203"), 2),
        r#"[{"path":"/$bytes/1","local":255,"remote":16},{"path":"/$bytes/2","remote":2}]"#
    );
    assert_eq!(Value::of(&state(0, "00")), Ok(state(0, "00")), "the fields keep their order");
}

#[test]
fn a_long_path_loses_its_middle_and_never_its_fields_name() {
    use lagstorm_core::shortened_path;
    let path = "/physics/narrow_phase/contact_graph/edges/12/weight/manifolds/0/impulse/1";
    assert_eq!(shortened_path(path, 40), "/physics/.../manifolds/0/impulse/1");
    assert_eq!(shortened_path(path, 80), path);
    let name = "a_field_whose_name_alone_is_longer_than_the_limit";
    assert_eq!(shortened_path(&format!("/wörld/rooms/3/{name}"), 40), format!("/wörld/.../{name}"));
    for max in 0..60 {
        assert!(shortened_path(&"é".repeat(500), max).chars().count() <= 120);
    }
}
