//! Splits a shell's input into simple commands, and gives up at anything harder.

use std::iter::Peekable;
use std::mem;
use std::str::Chars;

use super::WORD_BYTES;
use super::launch::Environment;
use crate::audit::content::UNKNOWN;

/// Keeps a command that repeats `"$@"` from growing without bound.
const MOST_WORDS: usize = 256;

/// What follows a command.
#[derive(Clone, Copy, PartialEq)]
pub enum Then {
    Nothing,
    /// `;` or a new line.
    Always,
    /// `&&`.
    IfItSucceeds,
}

pub struct Command {
    /// Expanded. A redirection to a file stands as an unknown word.
    pub words: Vec<String>,
    pub redirects: bool,
    pub then: Then,
}

pub struct Parser<'p> {
    input: Peekable<Chars<'p>>,
    /// `$0`, `$1` and so on.
    parameters: &'p [String],
    words: Vec<String>,
    word: Option<String>,
}

impl<'p> Parser<'p> {
    pub fn new(input: &'p str, parameters: &'p [String]) -> Self {
        Self { input: input.chars().peekable(), parameters, words: Vec::new(), word: None }
    }

    /// `None` at the end, and at a pipe, a substitution or the like.
    pub fn command(&mut self, environment: &Environment) -> Option<Command> {
        let mut redirects = false;
        self.skip_empty_lines();
        let then = loop {
            match self.input.next() {
                None => break Then::Nothing,
                Some(';' | '\n') => break Then::Always,
                Some('&') => break self.input.next_if_eq(&'&').map(|_| Then::IfItSucceeds)?,
                Some('|' | '(' | ')' | '`' | '<') => return None,
                Some(' ' | '\t') => self.end_word(),
                Some('#') if self.word.is_none() => {
                    while self.input.next_if(|&it| it != '\n').is_some() {}
                }
                Some('>') => {
                    // `>&2` writes no file.
                    let is_copy = self.input.next_if(|it| matches!(it, '>' | '&')) == Some('&')
                        && self.input.next_if(|it| matches!(it, '1' | '2')).is_some();
                    self.word.take_if(|word| word.parse::<u8>().is_ok());
                    self.end_word();
                    if !is_copy {
                        self.push(UNKNOWN);
                        redirects = true;
                    }
                }
                Some('*' | '?' | '[' | '{' | '~') => self.push(UNKNOWN),
                Some('\\') => match self.input.next()? {
                    '\n' => {}
                    escaped => self.push_letter(escaped),
                },
                Some('\'') => {
                    let quoted = self.until('\'')?;
                    self.push(&quoted);
                }
                Some('"') => self.double_quoted(environment)?,
                Some('$') => self.expand(environment, false)?,
                Some(letter) => self.push_letter(letter),
            }
        };
        self.end_word();
        self.skip_empty_lines();
        let then = if self.input.peek().is_none() { Then::Nothing } else { then };
        let words = mem::take(&mut self.words);
        (!words.is_empty()).then_some(Command { words, redirects, then })
    }

    /// Whether all that is left is joined by `&&`, so that a failure before it ends the shell.
    pub fn ends_on_failure(&mut self, environment: &Environment) -> bool {
        loop {
            match self.command(environment).map(|command| command.then) {
                Some(Then::IfItSucceeds) => {}
                then => return then == Some(Then::Nothing),
            }
        }
    }

    fn double_quoted(&mut self, environment: &Environment) -> Option<()> {
        if self.input.peek() == Some(&'"') {
            self.push("");
        }
        loop {
            match self.input.next()? {
                '"' => return Some(()),
                '`' => return None,
                '\\' => self.input.next().map(|_| self.push(UNKNOWN))?,
                '$' => self.expand(environment, true)?,
                letter => self.push_letter(letter),
            }
        }
    }

    /// A variable that is not set here may be set by the pod, and so is unknown.
    fn expand(&mut self, environment: &Environment, is_quoted: bool) -> Option<()> {
        let mut name = String::new();
        match *self.input.peek()? {
            '(' | '\'' | '"' => return None,
            '{' => name = self.until('}').filter(|it| !it.contains(['(', '`', '=']))?.split_off(1),
            'A'..='Z' | 'a'..='z' | '_' => {
                while let Some(letter) =
                    self.input.next_if(|&it| it.is_ascii_alphanumeric() || it == '_')
                {
                    name.push(letter);
                }
            }
            _ => {
                name.push(self.input.next_if(|it| it.is_ascii_digit() || "@*#?$!-".contains(*it))?)
            }
        }
        if name == "@" && self.words.len() + self.parameters.len() <= MOST_WORDS {
            for (index, parameter) in self.parameters.iter().skip(1).enumerate() {
                if index > 0 {
                    self.end_word();
                }
                self.push_value(parameter, is_quoted);
            }
        } else {
            let parameter = name.parse().ok().and_then(|index: usize| self.parameters.get(index));
            let value = parameter.map(String::as_str).or_else(|| environment.get(&name));
            self.push_value(value.unwrap_or(UNKNOWN), is_quoted);
        }
        Some(())
    }

    /// One that the shell would split, drop or take for a pattern is left unknown.
    fn push_value(&mut self, value: &str, is_quoted: bool) {
        let is_reread = value.is_empty() || value.contains([' ', '\t', '\n', '*', '?', '[']);
        let held: usize = self.words.iter().chain(&self.word).map(String::len).sum();
        let is_known = (is_quoted || !is_reread) && held + value.len() <= WORD_BYTES;
        self.push(if is_known { value } else { UNKNOWN });
    }

    fn until(&mut self, end: char) -> Option<String> {
        let text = std::iter::from_fn(|| self.input.next_if(|&it| it != end)).collect();
        self.input.next().map(|_| text)
    }

    fn skip_empty_lines(&mut self) {
        while self.input.next_if(|it| matches!(it, ' ' | '\t' | '\n')).is_some() {}
    }

    fn push(&mut self, text: &str) {
        self.word.get_or_insert_default().push_str(text);
    }

    fn push_letter(&mut self, letter: char) {
        self.word.get_or_insert_default().push(letter);
    }

    fn end_word(&mut self) {
        self.words.extend(self.word.take());
    }
}
