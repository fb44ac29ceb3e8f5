//! What Go writes of a value after it has decoded it.

use serde_json::{Map, Value as Json, json};

use super::{Scalar, Type, WhenAbsent};
use crate::base::yaml::Value;

impl Type {
    /// Names get their proper case, nulls go, and zeros appear. A field that the table lacks is
    /// kept, since the cluster may be newer than the table.
    pub fn encode(&self, value: Value) -> Json {
        match self.for_value(value) {
            Self::Struct(id) => {
                let mut object = Map::new();
                for (key, value) in value.entries().filter(|(_, value)| !value.is_null()) {
                    match id.get().member(key) {
                        Some(member) if member.is_left_out(value) => None,
                        Some(member) => {
                            object.insert(member.name.into(), member.type_.encode(value))
                        }
                        None => object.insert(key.into(), json!(value)),
                    };
                }
                let zeros = id.get().members.iter().filter(|it| it.when_absent == WhenAbsent::Zero);
                for member in zeros {
                    let absent = value.get(member.name);
                    object.entry(member.name).or_insert_with(|| member.type_.encode(absent));
                }
                object.into()
            }
            Self::List(item, _) => value.items().map(|it| item.encode(it)).collect(),
            Self::Map(entry) => value.entries().map(|(key, it)| (key, entry.encode(it))).collect(),
            Self::Scalar(scalar) => scalar.encode(value),
            Self::Any | Self::Either(_) => json!(value),
        }
    }
}

impl super::Member {
    fn is_left_out(&self, value: Value) -> bool {
        let is_string = matches!(self.type_, Type::Scalar(Scalar::String));
        is_string && self.when_absent == WhenAbsent::LeftOut && value.as_str() == Some("")
    }
}

impl Scalar {
    fn encode(self, value: Value) -> Json {
        match (self, value.as_str(), value.as_f64()) {
            (Self::Quantity, None, number) => number.unwrap_or_default().to_string().into(),
            (Self::Quantity, Some(text), _) => text.trim().into(),
            (Self::Int32 | Self::Int64 | Self::IntOrString, None, number) => {
                value.as_i64().unwrap_or(number.unwrap_or_default() as i64).into()
            }
            (Self::Bool, ..) => value.as_bool().unwrap_or_default().into(),
            _ if value.is_null() => "".into(),
            _ => json!(value),
        }
    }
}
