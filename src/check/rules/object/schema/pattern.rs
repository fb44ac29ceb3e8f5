//! Whether Go can compile a schema's `pattern`.

use crate::check::rules::object::Validator;
use crate::olm::field::Field;

const MAX_REPEAT: u32 = 1000;

/// Completes "has ...".
type Fault = &'static str;

pub fn validate(validator: &mut Validator, pattern: &Field) {
    if let Err(fault) = (Parser { rest: pattern.text() }).expression() {
        let problem = format_args!("has {fault}, which Go does not compile");
        validator.invalid_schema(pattern, problem, "write it in RE2's syntax");
    }
}

/// What a repetition would apply to.
#[derive(Clone, Copy, PartialEq)]
enum Operand {
    None,
    Atom,
    Repetition,
}

/// What an escape or a member of a class stands for.
enum Member {
    Character(char),
    /// One that is given by a number or a letter.
    SomeCharacter,
    Class,
}

struct Parser<'p> {
    rest: &'p str,
}

impl Parser<'_> {
    fn expression(&mut self) -> Result<(), Fault> {
        let (mut depth, mut operand) = (0_usize, Operand::None);
        while let Some(character) = self.character() {
            if matches!(character, '*' | '+' | '?') || character == '{' && self.counts()? {
                match operand {
                    Operand::None => return Err("a repetition of nothing"),
                    Operand::Repetition => return Err("a repetition of a repetition"),
                    Operand::Atom => operand = Operand::Repetition,
                }
                self.skip("?");
                continue;
            }
            operand = Operand::Atom;
            match character {
                '|' => operand = Operand::None,
                '(' if self.opens_group()? => (depth, operand) = (depth + 1, Operand::None),
                ')' => depth = depth.checked_sub(1).ok_or("a ) with no (")?,
                '[' => self.class()?,
                '\\' if self.skip("Q") => _ = self.skip_past("\\E"),
                '\\' if self.rest.starts_with(['A', 'b', 'B', 'z']) => _ = self.character(),
                '\\' => _ = self.escape()?,
                _ => {}
            }
        }
        if depth == 0 { Ok(()) } else { Err("a ( with no )") }
    }

    /// After `{`, which is a plain character unless counts follow.
    fn counts(&mut self) -> Result<bool, Fault> {
        let after = self.rest.trim_start_matches(|next: char| next.is_ascii_digit() || next == ',');
        let counts = &self.rest[..self.rest.len() - after.len()];
        let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
        let most = if most.is_empty() { least } else { most };
        let count = |digits: &str| {
            let has_leading_zero = digits.len() > 1 && digits.starts_with('0');
            digits.parse::<u32>().ok().filter(|_| !has_leading_zero)
        };
        let (Some(least), Some(most), Some(after)) =
            (count(least), count(most), after.strip_prefix('}'))
        else {
            return Ok(false);
        };
        self.rest = after;
        match most {
            _ if most < least => Err("counts in the wrong order"),
            ..=MAX_REPEAT => Ok(true),
            _ => Err("a count above 1000"),
        }
    }

    /// After `(`, which may also only set flags.
    fn opens_group(&mut self) -> Result<bool, Fault> {
        if !self.skip("?") {
            return Ok(true);
        }
        if self.rest.strip_prefix('<').unwrap_or(self.rest).starts_with(['=', '!']) {
            return Err("a look-around");
        }
        if self.skip("P<") || self.skip("<") {
            return Ok(self.skip_past(">"));
        }
        self.rest = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
        match self.character() {
            Some(':') => Ok(true),
            Some(')') => Ok(false),
            _ => Err("an unknown kind of group"),
        }
    }

    /// After `[`. Its first member may be `]`.
    fn class(&mut self) -> Result<(), Fault> {
        self.skip("^");
        loop {
            let low = self.member()?;
            if !matches!(low, Member::Class) && !self.rest.starts_with("-]") && self.skip("-") {
                match (low, self.member()?) {
                    (Member::Character(low), Member::Character(high)) if high < low => {
                        return Err("a range in the wrong order");
                    }
                    (_, Member::Class) => return Err("a range that ends in a class"),
                    _ => {}
                }
            }
            if self.skip("]") {
                return Ok(());
            }
        }
    }

    fn member(&mut self) -> Result<Member, Fault> {
        let name = self.rest.strip_prefix("[:").unwrap_or_default();
        let after = name.trim_start_matches(|next: char| next.is_ascii_lowercase() || next == '^');
        if let Some(after) = after.strip_prefix(":]") {
            self.rest = after;
            return Ok(Member::Class);
        }
        match self.character().ok_or("a [ with no ]")? {
            '\\' => self.escape(),
            character => Ok(Member::Character(character)),
        }
    }

    /// After a backslash.
    fn escape(&mut self) -> Result<Member, Fault> {
        let is_octal = |digit| matches!(digit, '0'..='7');
        let character = self.character().ok_or("a backslash at its end")?;
        match character {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => Ok(Member::Class),
            'p' | 'P' => {
                self.argument(1);
                Ok(Member::Class)
            }
            'x' => {
                self.argument(2);
                Ok(Member::SomeCharacter)
            }
            'a' | 'f' | 'n' | 'r' | 't' | 'v' => Ok(Member::SomeCharacter),
            '0'..='7' if character == '0' || self.rest.starts_with(is_octal) => {
                self.rest = self.rest.trim_start_matches(is_octal);
                Ok(Member::SomeCharacter)
            }
            '1'..='9' => Err("a back-reference"),
            'u' => Err("\\u"),
            _ if character.is_ascii_alphabetic() || !character.is_ascii() => {
                Err("an unknown escape")
            }
            _ => Ok(Member::Character(character)),
        }
    }

    /// It is in braces, or has so many characters.
    fn argument(&mut self, characters: usize) {
        if self.skip("{") {
            self.skip_past("}");
            return;
        }
        for _ in 0..characters {
            self.character();
        }
    }

    fn character(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    /// Tells whether it came next.
    fn skip(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).inspect(|after| self.rest = after).is_some()
    }

    /// Tells whether it came at all. Otherwise nothing is left.
    fn skip_past(&mut self, text: &str) -> bool {
        let parts = self.rest.split_once(text);
        self.rest = parts.unwrap_or_default().1;
        parts.is_some()
    }
}
