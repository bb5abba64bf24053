//! Corrects the schemas that utoipa derives, so that client generators accept them.

use std::collections::BTreeMap;

use utoipa::openapi::schema::{ArrayItems, OneOf, SchemaType};
use utoipa::openapi::{Object, OpenApi, Ref, RefOr, Schema, Type};

type Schemas = BTreeMap<String, RefOr<Schema>>;

pub fn fix_schemas(document: &mut OpenApi) {
    for route in document.paths.paths.values_mut() {
        let operations = route.get.iter_mut().chain(&mut route.post);
        for parameter in operations.flat_map(|operation| operation.parameters.iter_mut().flatten())
        {
            if let RefOr::T(parameter) = parameter
                && let Some(schema) = &mut parameter.schema
            {
                fix_recursively(schema);
            }
        }
    }
    let Some(components) = &mut document.components else {
        return;
    };
    let schemas = &mut components.schemas;
    let replacements: Vec<_> = schemas
        .keys()
        .filter_map(|name| distribute_flattened_enum(name, schemas))
        .flatten()
        .collect();
    schemas.extend(replacements);
    for schema in schemas.values_mut() {
        fix_recursively(schema);
    }
}

fn get_referenced_name(schema: &RefOr<Schema>) -> Option<&str> {
    match schema {
        RefOr::Ref(reference) => reference.ref_location.rsplit('/').next(),
        RefOr::T(_) => None,
    }
}

/// A struct with a flattened enum derives `allOf: [oneOf: [A, B], C]`, from which generators cannot make a
/// class. If the schema `name` is such a struct, returns `allOf: [A, C]` and `allOf: [B, C]` under new
/// names, and their `oneOf` under `name`.
fn distribute_flattened_enum(name: &str, schemas: &Schemas) -> Option<Schemas> {
    let RefOr::T(Schema::AllOf(intersection)) = &schemas[name] else {
        return None;
    };
    let find_variants = |part| match schemas.get(get_referenced_name(part)?)? {
        RefOr::T(Schema::OneOf(union)) => Some(&union.items),
        _ => None,
    };
    let mut parts = intersection.items.iter().enumerate();
    let (index, variants) = parts.find_map(|(index, part)| Some((index, find_variants(part)?)))?;
    let mut replacements = Schemas::new();
    let mut union = OneOf::new();
    union.description = intersection.description.clone();
    for variant in variants {
        // Only the generic variant of a result-or-error enum is inlined, and so has no name.
        let variant_name = format!(
            "{name}_{}",
            get_referenced_name(variant).unwrap_or("Result")
        );
        let mut alternative = intersection.clone();
        alternative.items[index] = variant.clone();
        union
            .items
            .push(Ref::from_schema_name(&variant_name).into());
        replacements.insert(variant_name, Schema::AllOf(alternative).into());
    }
    replacements.insert(name.to_owned(), Schema::OneOf(union).into());
    Some(replacements)
}

fn fix_recursively(schema: &mut RefOr<Schema>) {
    let (description, children): (_, Vec<_>) = match schema {
        RefOr::Ref(reference) => (Some(&mut reference.description), Vec::new()),
        RefOr::T(Schema::Object(object)) => {
            set_value_types(object);
            (
                object.description.as_mut(),
                object.properties.values_mut().collect(),
            )
        }
        RefOr::T(Schema::Array(array)) => match &mut array.items {
            ArrayItems::RefOrSchema(item) => (array.description.as_mut(), vec![&mut **item]),
            ArrayItems::False => return,
        },
        RefOr::T(Schema::OneOf(one)) => (one.description.as_mut(), one.items.iter_mut().collect()),
        RefOr::T(Schema::AllOf(all)) => (all.description.as_mut(), all.items.iter_mut().collect()),
        RefOr::T(Schema::AnyOf(any)) => (any.description.as_mut(), any.items.iter_mut().collect()),
        RefOr::T(_) => return,
    };
    if let Some(description) = description {
        *description = strip_rustdoc(description);
    }
    for child in children {
        fix_recursively(child);
    }
}

/// utoipa takes every type named `Value` for `serde_json::Value`, and gives its fields no type. Here they
/// are [`boxbase_game::Value`], which is an integer.
fn set_value_types(object: &mut Object) {
    for (name, property) in &mut object.properties {
        if let RefOr::T(Schema::Object(property)) = property
            && property.schema_type == SchemaType::AnyValue
        {
            property.schema_type = if object.required.contains(name) {
                Type::Integer.into()
            } else {
                SchemaType::from_iter([Type::Integer, Type::Null])
            };
        }
    }
}

/// Removes the doctests of a doc comment, and turns its links to Rust items into plain code spans.
fn strip_rustdoc(comment: &str) -> String {
    let mut remainder = comment.split("\n\n```\n").next().unwrap_or_default();
    let mut text = String::new();
    while let Some((before, link)) = remainder.split_once("[`")
        && let Some((item, after)) = link.split_once("`]")
    {
        text.extend([before, "`", item, "`"]);
        let after_target = after
            .strip_prefix('(')
            .and_then(|target| target.split_once(')'));
        remainder = after_target.map_or(after, |(_, after)| after);
    }
    text + remainder
}

#[test]
fn rustdoc_links_and_doctests_are_stripped() {
    let comment = "See [`Bot`] and [`Side`](crate::Side).\n\n```\nassert!(true);\n```";
    assert_eq!(strip_rustdoc(comment), "See `Bot` and `Side`.");
}
