//! The JSON value that Kubernetes makes of a YAML document.

use serde_json::{Map, Number, Value as Json};

use super::scalar::Typed;
use super::{Error, Node, Scalar, Value, first_document};
use crate::text;

/// Reads a YAML or JSON file in any encoding that people save it in: its first document that is
/// not empty, or null.
pub fn read_value(bytes: &[u8]) -> Result<Json, Error> {
    let text = text::decode(bytes)?;
    first_document(&text)?.map_or(Ok(Json::Null), |document| document.to_json())
}

/// The first document of `text`, or null, unless it has more than `most_values` keys and values.
pub fn read_bounded_value(text: &str, most_values: u64) -> Result<Json, Error> {
    let first = super::parse::documents(text).with_most_nodes(most_values).next();
    first.map_or(Ok(Json::Null), |document| document?.to_json())
}

impl Node<'_> {
    pub fn to_json(&self) -> Result<Json, Error> {
        match &self.value {
            Value::Scalar(scalar) => {
                scalar.to_json().ok_or_else(|| self.error("JSON has no such number; quote it"))
            }
            Value::Sequence(items) => items.iter().map(Self::to_json).collect(),
            Value::Mapping(_) => {
                let mut object = Map::new();
                for (key, value) in self.pairs() {
                    object.insert(key.to_key()?, value.to_json()?);
                }
                Ok(object.into())
            }
        }
    }

    fn to_key(&self) -> Result<String, Error> {
        match self.scalar().and_then(Scalar::to_json) {
            Some(Json::String(text)) => Ok(text),
            Some(typed @ (Json::Bool(_) | Json::Number(_))) => Ok(typed.to_string()),
            _ => Err(self.error("a key must be a string, a number or a boolean")),
        }
    }

    fn error(&self, message: &str) -> Error {
        Error { line: self.line, message: message.to_owned() }
    }
}

impl Scalar<'_> {
    fn to_json(&self) -> Option<Json> {
        match self.typed() {
            Typed::Null => Some(Json::Null),
            Typed::Bool(value) => Some(value.into()),
            Typed::Integer(value) => Number::from_i128(value).map(Json::Number),
            Typed::Float(value) => Number::from_f64(value).map(Json::Number),
            Typed::String => Some(self.text.as_ref().into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn merges_tags_and_typed_keys_follow_kubernetes() {
        let text = "base: &b {x: 1, z: 2}\nm: {x: 0, <<: [{z: 3}, *b]}\non: !!str 010\nnothing:\n";
        let expected = json!({"base": {"x": 1, "z": 2}, "m": {"x": 1, "z": 3}, "true": "010", "nothing": null});
        assert_eq!(read_value(text.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn json_with_tabs_and_escapes_is_read() {
        let text = "{\n\t\"a\":\t[\"\\/\\u00e9\",1.5]\n}";
        assert_eq!(read_value(text.as_bytes()).unwrap(), json!({"a": ["/é", 1.5]}));
    }
}
