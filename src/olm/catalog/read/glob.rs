//! A pattern for one name, as Go's `filepath.Match` reads it.

use std::str::Chars;

/// A malformed one has no tokens, and matches no name.
pub struct Glob(Vec<Token>);

enum Token {
    Star,
    /// One character that is within one of the ranges, or else within none of them.
    Class {
        ranges: Vec<[char; 2]>,
        is_negated: bool,
    },
}

impl Glob {
    pub fn new(pattern: &str) -> Self {
        Self(tokens(pattern.chars()).unwrap_or_default())
    }

    /// Adds the comparisons that it makes to `steps`.
    pub fn matches(&self, name: &str, steps: &mut u64) -> bool {
        let (mut tokens, mut rest) = (&self.0[..], name.chars());
        // Where to go on if the last star has to take one more character.
        let mut after_star = None;
        loop {
            *steps += 1;
            match tokens {
                [] if rest.as_str().is_empty() => return true,
                [] => {}
                [Token::Star, later @ ..] => {
                    (tokens, after_star) = (later, Some((later, rest.clone())));
                    continue;
                }
                [Token::Class { ranges, is_negated }, later @ ..] => {
                    let Some(next) = rest.next() else { return false };
                    *steps += ranges.len() as u64;
                    if ranges.iter().any(|&[low, high]| low <= next && next <= high) != *is_negated
                    {
                        tokens = later;
                        continue;
                    }
                }
            }
            let Some((later, untaken)) = &mut after_star else { return false };
            if untaken.next().is_none() {
                return false;
            }
            (tokens, rest) = (later, untaken.clone());
        }
    }
}

fn tokens(mut pattern: Chars) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    let exactly = |character| Token::Class { ranges: vec![[character; 2]], is_negated: false };
    while let Some(character) = pattern.next() {
        tokens.push(match character {
            '*' => Token::Star,
            '?' => Token::Class { ranges: Vec::new(), is_negated: true },
            '[' => class(&mut pattern)?,
            '\\' => exactly(pattern.next()?),
            other => exactly(other),
        });
    }
    Some(tokens)
}

fn class(pattern: &mut Chars) -> Option<Token> {
    let skip =
        |pattern: &mut Chars, mark| pattern.as_str().starts_with(mark) && pattern.next().is_some();
    let bound = |pattern: &mut Chars| match pattern.next()? {
        '-' | ']' => None,
        '\\' => pattern.next(),
        other => Some(other),
    };
    let (is_negated, mut ranges) = (skip(pattern, '^'), Vec::new());
    while ranges.is_empty() || !skip(pattern, ']') {
        let low = bound(pattern)?;
        ranges.push([low, if skip(pattern, '-') { bound(pattern)? } else { low }]);
    }
    Some(Token::Class { ranges, is_negated })
}
