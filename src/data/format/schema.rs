//! The JSON Schema of a policy file, made from the types.
//! `UPDATE_SCHEMA=1 cargo test --lib schema` rewrites `docs/policy.schema.json`.

use super::list::{Keys, List, Table};
use super::policy::PolicyFile;
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};
use std::borrow::Cow;

impl<T: JsonSchema> JsonSchema for List<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("List_{}", T::schema_name()).into()
    }

    /// One item may stand alone, unless it is a table with keys of its own.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        let many = json_schema!({ "type": "array", "items": item });
        match &*T::schema_name() {
            "Rule" | "Override" | "TeamRole" | "Milestone" => many,
            "Example" => json_schema!({ "anyOf": [{ "type": "string" }, many] }),
            _ => json_schema!({ "anyOf": [item, many] }),
        }
    }
}

impl<T: JsonSchema> JsonSchema for Keys<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("{}s", T::schema_name()).into()
    }

    /// One table, with a key for each of the enum's variants.
    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut keys = Map::new();
        for variant in
            T::json_schema(generator).as_value()["oneOf"].as_array().into_iter().flatten()
        {
            for (key, value) in variant["properties"].as_object().into_iter().flatten() {
                keys.insert(key.clone(), value.clone());
                if let Some(description) = variant.get("description") {
                    keys[key]["description"] = description.clone();
                }
            }
        }
        json_schema!({ "type": "object", "properties": keys, "additionalProperties": false })
    }
}

impl<T: JsonSchema> JsonSchema for Table<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Table_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<T>() })
    }
}

/// Draft 7 is the one that TOML editors read.
fn schema() -> Value {
    let generator = SchemaSettings::draft07().into_generator();
    let mut schema = generator.into_root_schema_for::<PolicyFile>().to_value();
    schema["title"] = "hx-hook policy".into();
    let conditions = schema["definitions"]["Conditions"]["properties"].clone();
    // Conditions are stored under `when`, but written beside a table's own keys.
    for table in ["Rule", "Override", "Milestone"] {
        let keys = &mut schema["definitions"][table]["properties"];
        keys.as_object_mut().and_then(|keys| keys.shift_remove("when"));
        for (key, condition) in conditions.as_object().into_iter().flatten() {
            let place = format!("#/definitions/Conditions/properties/{key}");
            keys[key] =
                json!({ "description": condition["description"], "allOf": [{ "$ref": place }] });
        }
    }
    schema
}

#[test]
fn the_committed_schema_is_current() -> std::io::Result<()> {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/policy.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(file, format!("{:#}\n", schema()))?;
    }
    let committed: Value = serde_json::from_str(&std::fs::read_to_string(file)?)?;
    assert!(committed == schema(), "run `UPDATE_SCHEMA=1 cargo test --lib schema`");
    Ok(())
}
