//! What the API server asks of a ConfigMap and a Secret.

use serde::de::IgnoredAny;

use crate::check::rules::object::Validator;
use crate::olm::configmap::DATA_LIMIT;
use crate::olm::field::Field;
use crate::olm::names::NameForm;
use crate::olm::types::decode_base64;
use crate::report::codes::check as codes;

/// The values of either kind: those that are written as text, and those in base64.
struct Data<'d, 'p> {
    text: Field<'d, 'p>,
    binary: Field<'d, 'p>,
}

pub fn configmap(validator: &mut Validator, object: &Field) {
    let data = Data { text: object.get("data"), binary: object.get("binaryData") };
    data.validate(validator);
    for (key, value) in data.binary.entries() {
        if data.text.key(key).is_set() {
            let fix = "keep one of the two";
            validator.refuse(codes::DUPLICATE_ENTRY, &value, "is a key of data too", fix);
        }
    }
}

pub fn secret(validator: &mut Validator, object: &Field) {
    let data = Data { text: object.get("stringData"), binary: object.get("data") };
    data.validate(validator);
    match object.get("type").text() {
        "kubernetes.io/tls" => {
            data.require(validator, "tls.crt");
            data.require(validator, "tls.key");
        }
        "kubernetes.io/dockerconfigjson" => data.require_json(validator, ".dockerconfigjson"),
        "kubernetes.io/dockercfg" => data.require_json(validator, ".dockercfg"),
        "kubernetes.io/basic-auth" if !data.has("password") => data.require(validator, "username"),
        "kubernetes.io/ssh-auth" => _ = validator.require(&data.field("ssh-privatekey")),
        "kubernetes.io/service-account-token" => {
            let annotations = object.get("metadata.annotations");
            validator.require(&annotations.key("kubernetes.io/service-account.name"));
        }
        _ => {}
    }
}

impl<'d> Data<'d, '_> {
    fn validate(&self, validator: &mut Validator) {
        let mut total = 0;
        for (key, value) in self.text.entries() {
            validator.form(codes::INVALID_NAME, &value, key, NameForm::DataKey);
            total += value.text().len();
        }
        for (key, value) in self.binary.entries().filter(|(key, _)| !self.text.key(key).is_set()) {
            validator.form(codes::INVALID_NAME, &value, key, NameForm::DataKey);
            total += decode_base64(value.text()).unwrap_or_default().len();
        }
        if total as u64 > DATA_LIMIT {
            let problem =
                format_args!("brings it to {total} bytes, above the limit of {DATA_LIMIT}");
            let field = if self.text.is_empty() { &self.binary } else { &self.text };
            let fix = "split it, or move data to an image";
            validator.refuse(codes::OBJECT_TOO_LARGE, field, problem, fix);
        }
    }

    /// In a Secret, the text replaces the binary value.
    fn field<'s>(&'s self, key: &'s str) -> Field<'d, 's> {
        let text = self.text.key(key);
        if text.is_set() { text } else { self.binary.key(key) }
    }

    /// Even a null counts.
    fn has(&self, key: &str) -> bool {
        self.text.entries().chain(self.binary.entries()).any(|(present, _)| present == key)
    }

    fn require(&self, validator: &mut Validator, key: &str) {
        if !self.has(key) {
            validator.require(&self.binary.key(key));
        }
    }

    fn require_json(&self, validator: &mut Validator, key: &str) {
        let field = self.field(key);
        if !validator.require(&field) {
            return;
        }
        let content = match self.text.key(key).value.as_str() {
            Some(text) => text.into(),
            None => decode_base64(field.text()).unwrap_or_default(),
        };
        let is_json = serde_json::from_slice::<IgnoredAny>(&content).is_ok();
        // Go decodes null into a map, too.
        if !is_json || !matches!(content.trim_ascii_start(), [b'{' | b'n', ..]) {
            let fix = "write the registries' settings as JSON, such as {\"auths\": {}}";
            validator.invalid(&field, "does not hold a JSON object", fix);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::check::rules::tests::assert_object;

    #[test]
    fn a_secret_needs_the_keys_of_its_type() {
        let cases: &[(&str, &[&str])] = &[
            ("type = kubernetes.io/tls", &["missing-field data[tls.key]"]),
            ("type = kubernetes.io/basic-auth", &["missing-field data[username]"]),
            ("type = kubernetes.io/dockercfg; data = {.dockercfg: e30=}", &[]),
            (
                "type = kubernetes.io/dockercfg; stringData = {.dockercfg: e30=}",
                &["invalid-value stringData[.dockercfg]"],
            ),
            ("data = {a: b}", &["wrong-type data[a]"]),
            ("stringData = {a b: c}", &["invalid-name stringData[a b]"]),
        ];
        assert_object("{kind: Secret, metadata: {name: a}, stringData: {tls.crt: a}}", cases);
    }

    #[test]
    fn a_configmap_has_each_key_once() {
        let cases: &[(&str, &[&str])] =
            &[("binaryData = {a: YQ==}", &["duplicate-entry binaryData[a]"])];
        assert_object("{kind: ConfigMap, metadata: {name: a}, data: {a: b}}", cases);
    }
}
