//! Splits a shell's input into simple commands, and gives up at anything harder.

use std::mem;

use super::MAX_WORD_BYTES;
use super::container::Environment;
use crate::audit::content::UNKNOWN;

/// Keeps a command that repeats `"$@"` from growing without bound.
const MAX_WORDS: usize = 256;
const BLANKS: [char; 3] = [' ', '\t', '\n'];

/// What follows a command.
#[derive(Debug, Clone, Copy, PartialEq)]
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
    /// What is left to read.
    input: &'p str,
    /// `$0`, `$1` and so on.
    parameters: &'p [String],
    words: Vec<String>,
    word: Option<String>,
}

impl<'p> Parser<'p> {
    pub fn new(input: &'p str, parameters: &'p [String]) -> Self {
        Self { input, parameters, words: Vec::new(), word: None }
    }

    /// `None` at the end, and at a pipe, a substitution or the like.
    pub fn command(&mut self, environment: &Environment) -> Option<Command> {
        let mut redirects = false;
        self.input = self.input.trim_start_matches(BLANKS);
        let then = loop {
            match self.next() {
                None => break Then::Nothing,
                Some(';' | '\n') => break Then::Always,
                Some('&') if self.accept("&") => break Then::IfItSucceeds,
                Some('&' | '|' | '(' | ')' | '`' | '<') => return None,
                Some(' ' | '\t') => self.end_word(),
                Some('#') if self.word.is_none() => _ = self.take_while(|next| next != '\n'),
                Some('>') => {
                    // `>&2` writes no file.
                    let is_copy = !self.accept(">") && self.accept("&") && self.accept("12");
                    self.word.take_if(|word| word.parse::<u8>().is_ok());
                    self.end_word();
                    if !is_copy {
                        self.push(UNKNOWN);
                        redirects = true;
                    }
                }
                Some('*' | '?' | '[' | '{' | '~') => self.push(UNKNOWN),
                Some('\\') => match self.next()? {
                    '\n' => {}
                    escaped => self.push_character(escaped),
                },
                Some('\'') => {
                    let quoted = self.until('\'')?;
                    self.push(quoted);
                }
                Some('"') => self.double_quoted(environment)?,
                Some('$') => self.expand(environment, false)?,
                Some(character) => self.push_character(character),
            }
        };
        self.end_word();
        self.input = self.input.trim_start_matches(BLANKS);
        let then = if self.input.is_empty() { Then::Nothing } else { then };
        let words = mem::take(&mut self.words);
        if words.is_empty() { None } else { Some(Command { words, redirects, then }) }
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
        if self.input.starts_with('"') {
            self.push("");
        }
        loop {
            match self.next()? {
                '"' => return Some(()),
                '`' => return None,
                '\\' => {
                    self.next()?;
                    self.push(UNKNOWN);
                }
                '$' => self.expand(environment, true)?,
                character => self.push_character(character),
            }
        }
    }

    /// A variable that is not set here may be set by the pod, and so is unknown.
    fn expand(&mut self, environment: &Environment, is_quoted: bool) -> Option<()> {
        let name = match self.input.chars().next()? {
            '{' => self.until('}')?.strip_prefix('{')?,
            'A'..='Z' | 'a'..='z' | '_' => self.take_while(is_name_character),
            '0'..='9' | '@' | '*' | '#' | '?' | '$' | '!' | '-' => &self.next()?.to_string(),
            _ => return None,
        };
        if name.contains(['(', '`', '=']) {
            return None;
        }
        if name == "@" && self.words.len() + self.parameters.len() <= MAX_WORDS {
            for (index, parameter) in self.parameters.iter().skip(1).enumerate() {
                if index > 0 {
                    self.end_word();
                }
                self.push_value(parameter, is_quoted);
            }
        } else {
            let parameter = name.parse().ok().and_then(|index: usize| self.parameters.get(index));
            let value = parameter.map(String::as_str).or_else(|| environment.get(name));
            self.push_value(value.unwrap_or(UNKNOWN), is_quoted);
        }
        Some(())
    }

    /// One that the shell would split, drop or take for a pattern is left unknown.
    fn push_value(&mut self, value: &str, is_quoted: bool) {
        let is_reread = value.is_empty() || value.contains([' ', '\t', '\n', '*', '?', '[']);
        let held: usize = self.words.iter().chain(&self.word).map(String::len).sum();
        let is_known = (is_quoted || !is_reread) && held + value.len() <= MAX_WORD_BYTES;
        self.push(if is_known { value } else { UNKNOWN });
    }

    fn next(&mut self) -> Option<char> {
        let next = self.input.chars().next()?;
        self.input = &self.input[next.len_utf8()..];
        Some(next)
    }

    /// Takes the next character if it is one of `choices`.
    fn accept(&mut self, choices: &str) -> bool {
        self.input.starts_with(|next| choices.contains(next)) && self.next().is_some()
    }

    fn take_while(&mut self, is_taken: impl Fn(char) -> bool) -> &'p str {
        let all = self.input;
        self.input = all.trim_start_matches(is_taken);
        &all[..all.len() - self.input.len()]
    }

    fn until(&mut self, end: char) -> Option<&'p str> {
        let (text, rest) = self.input.split_once(end)?;
        self.input = rest;
        Some(text)
    }

    fn push(&mut self, text: &str) {
        self.word.get_or_insert_default().push_str(text);
    }

    fn push_character(&mut self, character: char) {
        self.word.get_or_insert_default().push(character);
    }

    fn end_word(&mut self) {
        self.words.extend(self.word.take());
    }
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;
    use crate::audit::tests::strings;

    fn commands(input: &str) -> Vec<Command> {
        let mut environment = Environment { variables: Default::default(), directory: "/".into() };
        environment.set("DIR", "/app");
        environment.set("FLAGS", "-a -b");
        let parameters = strings(&["script", "one", "two words"]);
        let mut parser = Parser::new(input, &parameters);
        iter::from_fn(|| parser.command(&environment)).collect()
    }

    #[test]
    fn words_are_unquoted_and_expanded_where_that_is_certain() {
        for (input, words) in [
            (r#"a 'b c' "" d\ e # comment"#, &["a", "b c", "", "d e"][..]),
            (r#"$DIR/a ${DIR}b "$FLAGS" $0"#, &["/app/a", "/appb", "-a -b", "script"]),
            (r#"exec "$@""#, &["exec", "one", "two words"]),
            ("$FLAGS $UNSET ${DIR:-a} *", &[UNKNOWN; 4]),
            ("a \\\n b", &["a", "b"]),
        ] {
            assert_eq!(commands(input)[0].words, words, "{input}");
        }
    }

    #[test]
    fn each_command_knows_what_follows_it() {
        let follows: Vec<_> =
            commands("a && b; c\n\nd;\n").iter().map(|command| command.then).collect();
        assert_eq!(follows, [Then::IfItSucceeds, Then::Always, Then::Always, Then::Nothing]);
    }

    #[test]
    fn only_a_redirection_to_a_file_counts() {
        for (input, redirects) in
            [("a >&2", false), ("a 2>&1", false), ("a >b", true), ("a >>b", true)]
        {
            assert_eq!(commands(input)[0].redirects, redirects, "{input}");
        }
    }

    #[test]
    fn anything_harder_ends_the_input() {
        for input in ["a | b", "a &", "(a)", "a $(b)", "a `b`", "a <b", "a 'b", "a ${B:=c}"] {
            assert_eq!(commands(input).len(), 0, "{input}");
        }
    }
}
