//! Properties of the OpenAPI document that generated clients and their users rely on.

use serde_json::Value;

use crate::harness::TestServer;

/// Calls `visit` with the name and the value of every field at any depth of `value`.
fn visit_fields(value: &Value, visit: &mut impl FnMut(&str, &Value)) {
    for (name, field) in value.as_object().into_iter().flatten() {
        visit(name, field);
        visit_fields(field, visit);
    }
    for item in value.as_array().into_iter().flatten() {
        visit_fields(item, visit);
    }
}

fn get_document() -> Value {
    TestServer::start().get("/openapi.json").expect_json()
}

#[test]
fn every_property_has_a_type() {
    let mut property_count = 0;
    visit_fields(&get_document(), &mut |name, properties| {
        if name != "properties" {
            return;
        }
        for (name, schema) in properties.as_object().unwrap() {
            let keywords = ["type", "$ref", "oneOf", "allOf", "anyOf"];
            let has_type = keywords.iter().any(|keyword| schema.get(keyword).is_some());
            assert!(has_type, "{name}: {schema}");
            property_count += 1;
        }
    });
    assert!(property_count > 100);
}

#[test]
fn no_description_has_rust_code_or_rustdoc_links() {
    visit_fields(&get_document(), &mut |name, description| {
        if let ("description", Some(text)) = (name, description.as_str()) {
            for fragment in ["assert", "::", "[`"] {
                assert!(!text.contains(fragment), "{text}");
            }
        }
    });
}

#[test]
fn each_error_example_has_the_code_of_its_status() {
    let document = get_document();
    let responses = &document["paths"]["/v1/review"]["post"]["responses"];
    for (status, expected) in [
        ("400", "bad_request"),
        ("403", "forbidden"),
        ("408", "too_slow"),
        ("413", "too_large"),
        ("422", "out_of_reach"),
        ("500", "damaged_table"),
        ("503", "busy"),
    ] {
        let example = &responses[status]["content"]["application/json"]["example"];
        assert_eq!(example["code"], expected);
    }
}
