//! What Go writes of a value after it has decoded it.

use serde_json::{Map, Value as Json, json};

use super::{Member, Scalar, Struct, Type, WhenAbsent};
use crate::base::yaml::Value;

impl Type {
    /// Names get their proper case, nulls go, and zeros appear. A field that the table lacks is
    /// kept, since the cluster may be newer than the table.
    pub fn encode(&self, value: Value) -> Json {
        match self.for_value(value) {
            Self::Struct(id) => id.get().encode(value),
            Self::List(type_, _) => value.items().map(|item| type_.encode(item)).collect(),
            Self::Map(type_) => {
                value.entries().map(|(key, entry)| (key, type_.encode(entry))).collect()
            }
            Self::Scalar(scalar) => scalar.encode(value),
            Self::Any | Self::Either(_) => json!(value),
        }
    }
}

impl Struct {
    fn encode(&self, value: Value) -> Json {
        let mut object = Map::new();
        for (key, value) in value.entries().filter(|(_, value)| !value.is_null()) {
            match self.member(key) {
                Some(member) if member.is_left_out(value) => _ = object.remove(member.name),
                Some(member) => _ = object.insert(member.name.into(), member.type_.encode(value)),
                None => _ = object.insert(key.into(), json!(value)),
            }
        }
        for member in self.members.iter().filter(|member| member.when_absent == WhenAbsent::Zero) {
            let absent = value.get(member.name);
            object.entry(member.name).or_insert_with(|| member.type_.encode(absent));
        }
        object.into()
    }
}

impl Member {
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
            (Self::I32 | Self::I64 | Self::IntOrString, None, number) => {
                value.as_i64().unwrap_or(number.unwrap_or_default() as i64).into()
            }
            (Self::Bool, ..) => value.as_bool().unwrap_or_default().into(),
            _ if value.is_null() => "".into(),
            _ => json!(value),
        }
    }
}
