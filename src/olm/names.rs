//! The forms that Kubernetes allows for names, keys and labels.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameForm {
    /// RFC 1123 labels joined by dots: the name of most objects.
    Subdomain,
    /// One RFC 1123 label.
    Label,
    /// One RFC 1035 label, which starts with a letter.
    LetterLabel,
    /// Anything that is one step of a URL.
    PathSegment,
    /// The key of a label or an annotation.
    QualifiedName,
    LabelValue,
    /// The key of a ConfigMap or a Secret.
    DataKey,
    PortName,
}

impl NameForm {
    pub fn allows(self, text: &str) -> bool {
        let is_lower = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let is_label = |text| is_word(text, is_lower, b"-");
        let is_value = |text: &str| is_word(text, |byte| byte.is_ascii_alphanumeric(), b"-_.");
        text.len() <= self.max_bytes()
            && match self {
                Self::Subdomain => text.split('.').all(is_label),
                Self::Label => is_label(text),
                Self::LetterLabel => is_label(text) && text.as_bytes()[0].is_ascii_lowercase(),
                Self::PathSegment => !matches!(text, "" | "." | "..") && !text.contains(['/', '%']),
                Self::QualifiedName => {
                    let (prefix, name) = text.split_once('/').unwrap_or(("a", text));
                    Self::Subdomain.allows(prefix) && name.len() <= 63 && is_value(name)
                }
                Self::LabelValue => text.is_empty() || is_value(text),
                Self::DataKey => {
                    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
                        && !matches!(text, "" | ".")
                        && !text.starts_with("..")
                }
                Self::PortName => {
                    is_label(text)
                        && !text.contains("--")
                        && text.bytes().any(|byte| byte.is_ascii_lowercase())
                }
            }
    }

    pub fn max_bytes(self) -> usize {
        match self {
            Self::Subdomain | Self::DataKey => 253,
            Self::Label | Self::LetterLabel | Self::LabelValue => 63,
            Self::PortName => 15,
            Self::PathSegment | Self::QualifiedName => usize::MAX,
        }
    }

    /// Completes "use ...".
    pub fn rule(self) -> &'static str {
        match self {
            Self::Subdomain => {
                "up to 253 lower-case letters, digits, '-' and '.', with a letter or digit at each \
                 end and around each dot"
            }
            Self::Label => {
                "up to 63 lower-case letters, digits and '-', with a letter or digit at each end"
            }
            Self::LetterLabel => {
                "up to 63 lower-case letters, digits and '-', with a letter first and no '-' last"
            }
            Self::PathSegment => "a name with no '/' or '%'",
            Self::QualifiedName => {
                "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end, \
                 after an optional lower-case domain and '/'"
            }
            Self::LabelValue => {
                "up to 63 letters, digits, '-', '_' and '.', with a letter or digit at each end"
            }
            Self::DataKey => "up to 253 letters, digits, '-', '_' and '.'",
            Self::PortName => "up to 15 lower-case letters, digits and single '-', with a letter",
        }
    }
}

fn is_word(text: &str, is_plain: impl Fn(u8) -> bool, between: &[u8]) -> bool {
    let bytes = text.as_bytes();
    [bytes.first(), bytes.last()].iter().all(|end| end.is_some_and(|&byte| is_plain(byte)))
        && bytes.iter().all(|&byte| is_plain(byte) || between.contains(&byte))
}
