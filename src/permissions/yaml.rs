//! YAML as a tree of texts with their lines. No scalar is given a type, so `1.10` stays `1.10`.

use std::collections::HashMap;
use std::rc::Rc;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, StrInput};

use super::Problem;
use super::block::Block;

/// The format needs five levels.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug)]
pub struct Node {
    pub line: usize,
    /// Shared, so that an alias costs nothing however large its anchor.
    pub value: Rc<Value>,
}

#[derive(Debug)]
pub enum Value {
    Empty,
    /// A bare `~`, which is null in YAML and the home folder to its writer.
    Tilde,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(Node, Node)>),
}

pub fn parse(block: &Block) -> Result<Node, Problem> {
    let mut reader = Reader { block, parser: Parser::new_from_str(&block.yaml), anchors: HashMap::new() };
    let root = reader.node(0)?;
    if let Some(extra) = reader.node(0)? {
        return Err(Problem::error(extra.line, "a second YAML document starts here", "keep one"));
    }
    Ok(root.unwrap_or_else(|| Node { line: block.first_line, value: Value::Empty.into() }))
}

struct Reader<'a> {
    block: &'a Block,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Rc<Value>>,
}

impl Reader<'_> {
    /// `None` at the end of a list, a map or the text.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Problem> {
        while let Some(next) = self.parser.next() {
            let (event, span) = next.map_err(|error| self.syntax(error.marker().line(), &error.info()))?;
            let line = self.block.first_line + span.start.line().saturating_sub(1);
            if depth > MAX_DEPTH {
                return Err(Problem::error(line, format!("nested more than {MAX_DEPTH} deep"), "flatten it"));
            }
            let anchor = event.anchor_id();
            let value = Rc::new(match event {
                Event::Scalar { value, style, .. } => match (style, &*value) {
                    (ScalarStyle::Plain { .. }, "~") if span.slice(&self.block.yaml) == Some("~") => Value::Tilde,
                    (ScalarStyle::Plain { .. }, "" | "~" | "null" | "Null" | "NULL") => Value::Empty,
                    _ => Value::Text(value.trim().to_owned()),
                },
                Event::SequenceStart { .. } => Value::List(self.children(depth)?),
                Event::MappingStart { .. } => {
                    let children = self.children(depth)?;
                    Value::Map(children.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect())
                }
                Event::Alias { anchor_id, .. } => {
                    let value = self.anchors.get(&anchor_id).cloned();
                    let value = value.ok_or_else(|| self.syntax(span.start.line(), "an alias is inside its anchor"))?;
                    return Ok(Some(Node { line, value }));
                }
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                _ => continue,
            });
            self.anchors.extend(anchor.map(|anchor| (anchor, Rc::clone(&value))));
            return Ok(Some(Node { line, value }));
        }
        Ok(None)
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node>, Problem> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }

    fn syntax(&self, line_in_block: usize, cause: &str) -> Problem {
        let index = line_in_block.clamp(1, self.block.yaml.lines().count().max(1)) - 1;
        let text = self.block.yaml.lines().nth(index).unwrap_or_default();
        let line = self.block.first_line + index;
        match text.split([' ', '[', ']', ',']).find(|word| word.starts_with('*')) {
            Some(word) => Problem::error(line, "YAML reads a leading `*` as an alias", format!("quote it: \"{word}\"")),
            None if text.contains('\t') => Problem::error(line, "YAML does not allow a tab here", "indent with spaces"),
            None if text.contains("{baseDir}") => {
                Problem::error(line, "YAML reads a leading `{` as a map", "write `.` for `{baseDir}`, or quote it")
            }
            None => Problem::error(
                line,
                format!("this is not valid YAML: {cause}"),
                "line up the entries of one level, and quote text that holds `: ` or starts with a symbol",
            ),
        }
    }
}
