//! Writes a Mermaid flowchart. Ids are generated and labels escaped, so no name becomes syntax.

use super::panel::{Arrow, Look, Panel, Rank, Shape, Stroke};
use crate::base::text::{printable, shortened};

/// GitHub shows an error in place of a larger one.
const MAX_CHARACTERS: usize = 50_000;
const MAX_EDGES: usize = 500;
const MAX_NAME_BYTES: usize = 64;
/// A longer path is drawn upward, since a page has more room that way.
const MAX_STEPS_ACROSS: usize = 5;
const LONE_PANELS_IN_A_ROW: usize = 5;

/// Text and fill are both set, so they suit a light page and a dark one.
const START: &str = "\
flowchart TB
  classDef caption fill:none,stroke:none,font-weight:bold
  classDef head fill:#1a7f37,stroke:#1a7f37,color:#fff
  classDef stranded fill:#cf222e,stroke:#cf222e,color:#fff
  classDef removed fill:none,stroke:#8c959f,stroke-dasharray:4
";

#[derive(Default)]
pub struct Flowchart {
    body: String,
    shapes: usize,
    edges: usize,
    /// The ids in the row that is being filled, and one of the row before.
    row: Vec<String>,
    above: Option<String>,
}

impl Flowchart {
    /// Adds a caption, and its panels below it. `None` once the chart is too large.
    pub fn add(&mut self, caption: &Shape, panels: &[Panel]) -> Option<()> {
        let id = format!("n{}", self.shapes);
        self.add_shape(caption, "  ");
        self.start_row();
        self.place(id);
        self.start_row();
        for wanted in [Rank::Stranding, Rank::Ordinary, Rank::Lone] {
            for panel in panels.iter().filter(|panel| panel.rank() == wanted) {
                self.add_panel(panel);
                if wanted != Rank::Lone || self.row.len() == LONE_PANELS_IN_A_ROW {
                    self.start_row();
                }
            }
        }
        (START.len() + self.body.len() <= MAX_CHARACTERS && self.edges <= MAX_EDGES).then_some(())
    }

    fn add_panel(&mut self, panel: &Panel) {
        let (id, first) = (format!("c{}", self.shapes), self.shapes);
        let mut title = escaped(&panel.title);
        if !panel.notes.is_empty() {
            title += &format!(" ({})", panel.notes.join(", "));
        }
        let direction = if panel.steps() > MAX_STEPS_ACROSS { "BT" } else { "LR" };
        self.body += &format!("  subgraph {id} [\"{title}\"]\n    direction {direction}\n");
        for shape in &panel.shapes {
            self.add_shape(shape, "    ");
        }
        for Arrow { from, to, words, stroke } in &panel.arrows {
            let (from, to, words) = (first + from, first + to, words.join(", "));
            self.body += &match stroke {
                Stroke::Thick => format!("    n{from} ==>|{words}| n{to}\n"),
                Stroke::Thin => format!("    n{from} -->|{words}| n{to}\n"),
                Stroke::Dotted => format!("    n{from} -.->|{words}| n{to}\n"),
                Stroke::Invisible => format!("    n{from} ~~~ n{to}\n"),
            };
        }
        self.edges += panel.arrows.len();
        self.body += &format!("  end\n  style {id} fill:none,stroke:#8c959f\n");
        self.place(id);
    }

    fn add_shape(&mut self, Shape { lines, notes, look }: &Shape, indent: &str) {
        let mut lines: Vec<_> = lines.iter().map(|line| escaped(line)).collect();
        if !notes.is_empty() {
            lines.push(notes.join(", "));
        }
        let (open, close) = match look {
            Look::Plain => ("[", "]"),
            Look::Caption => ("[", "]:::caption"),
            Look::Head => ("([", "]):::head"),
            Look::Stranded => ("[", "]:::stranded"),
            Look::Removed => ("[", "]:::removed"),
        };
        self.body += &format!("{indent}n{}{open}\"{}\"{close}\n", self.shapes, lines.join("<br>"));
        self.shapes += 1;
    }

    /// Mermaid would put all side by side, so an invisible edge hangs each below the last row.
    fn place(&mut self, id: String) {
        if let Some(above) = &self.above {
            self.body += &format!("  {above} ~~~ {id}\n");
            self.edges += 1;
        }
        self.row.push(id);
    }

    fn start_row(&mut self) {
        if let Some(middle) = self.row.get(self.row.len() / 2) {
            self.above = Some(middle.clone());
        }
        self.row.clear();
    }

    pub fn into_text(self) -> String {
        format!("{START}{}", self.body)
    }
}

/// Even in quotes Mermaid reads HTML, Markdown, directives and `direction TB`.
fn escaped(name: &str) -> String {
    let (name, mut text) = (printable(shortened(name, MAX_NAME_BYTES)), String::new());
    for character in name.chars() {
        let is_harmless = match character {
            // These could start a list, a block of code or a link.
            '-' | '+' => !text.is_empty(),
            ' ' => text.ends_with(char::is_alphanumeric) && !text.ends_with("direction"),
            '.' => !text.ends_with("www"),
            _ => character.is_ascii_alphanumeric(),
        };
        if is_harmless {
            text.push(character);
        } else {
            text += &format!("#{};", u32::from(character));
        }
    }
    // Mermaid refuses an empty label.
    if text.is_empty() { "#32;".to_owned() } else { text }
}
