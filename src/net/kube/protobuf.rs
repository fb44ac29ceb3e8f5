//! Just enough of Kubernetes' protobuf encoding to replace some fields of an object, and copy all
//! others unread.

pub const MEDIA_TYPE: &str = "application/vnd.kubernetes.protobuf";

const MAGIC: &[u8] = b"k8s\0";
/// The field of the envelope, `runtime.Unknown`, that holds the object.
const OBJECT: u64 = 2;
const LENGTH_DELIMITED: u64 = 2;

struct Field<'a> {
    number: u64,
    /// With its tag and length.
    whole: &'a [u8],
    content: &'a [u8],
}

pub struct Message<'a>(Vec<Field<'a>>);

impl<'a> Message<'a> {
    /// The envelope of a body, and the object in it. `None` for any other encoding.
    pub fn from_body(body: &'a [u8]) -> Option<(Self, Self)> {
        let envelope = Self::parse(body.strip_prefix(MAGIC)?)?;
        let object = Self::parse(envelope.get(OBJECT)?)?;
        Some((envelope, object))
    }

    pub fn parse(mut bytes: &'a [u8]) -> Option<Self> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let start = bytes;
            let tag = take_varint(&mut bytes)?;
            let length = match tag & 7 {
                0 => take_varint(&mut bytes).map(|_| 0)?,
                1 => 8,
                LENGTH_DELIMITED => take_varint(&mut bytes)?.try_into().ok()?,
                5 => 4,
                _ => return None,
            };
            let content = bytes.split_off(..length)?;
            let whole = &start[..start.len() - bytes.len()];
            fields.push(Field { number: tag >> 3, whole, content });
        }
        Some(Self(fields))
    }

    pub fn get(&self, number: u64) -> Option<&'a [u8]> {
        self.0.iter().find(|field| field.number == number).map(|field| field.content)
    }

    /// The encoding of all its other fields, to which new ones can be appended.
    pub fn without(&self, numbers: &[u64]) -> Vec<u8> {
        let kept = self.0.iter().filter(|field| !numbers.contains(&field.number));
        kept.map(|field| field.whole).collect::<Vec<_>>().concat()
    }

    /// A body with this envelope around another object.
    pub fn to_body(&self, object: &[u8]) -> Vec<u8> {
        let mut body = [MAGIC, &self.without(&[OBJECT])].concat();
        append(&mut body, OBJECT, object);
        body
    }
}

pub fn append(message: &mut Vec<u8>, number: u64, content: &[u8]) {
    append_varint(message, number << 3 | LENGTH_DELIMITED);
    append_varint(message, content.len() as u64);
    message.extend_from_slice(content);
}

/// Adds one entry to the map in field `number`.
pub fn append_entry(message: &mut Vec<u8>, number: u64, key: &str, value: &[u8]) {
    let mut entry = Vec::new();
    append(&mut entry, 1, key.as_bytes());
    append(&mut entry, 2, value);
    append(message, number, &entry);
}

fn take_varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}

fn append_varint(message: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        message.push(value as u8 | 0x80);
        value >>= 7;
    }
    message.push(value as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVERY_WIRE_TYPE: &[u8] = b"\x08\x96\x01\x12\x02hi\x19eightbyt\xA5\x06four";

    #[test]
    fn unknown_fields_of_every_wire_type_are_kept() {
        let message = Message::parse(EVERY_WIRE_TYPE).unwrap();
        assert_eq!((message.get(2), message.get(100)), (Some(&b"hi"[..]), Some(&b"four"[..])));
        assert_eq!(message.without(&[2]), b"\x08\x96\x01\x19eightbyt\xA5\x06four");
    }

    #[test]
    fn a_message_that_is_cut_inside_a_field_is_refused() {
        let whole = |length: &usize| Message::parse(&EVERY_WIRE_TYPE[..*length]).is_some();
        assert_eq!(
            (0..=EVERY_WIRE_TYPE.len()).filter(whole).collect::<Vec<_>>(),
            [0, 3, 7, 16, 22]
        );
        assert!(Message::parse(b"\x12\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x01").is_none());
    }
}
