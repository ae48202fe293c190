//! The commitment to what an agent may call.

use serde::Serialize;
use serde_json::{Value, json};

use super::{ToolCoverage, Tools};
use crate::proof::canonical::Digest;

/// The tools that a model is offered, sorted by name.
#[derive(Clone, Debug, Serialize)]
pub struct OfferedTools(Vec<Tool>);

#[derive(Clone, Debug, Serialize)]
struct Tool {
    name: String,
    description: Value,
    parameters: Value,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ToolsError {
    #[error("expected a `tools` array, or a request body that holds one")]
    NoArray,
    #[error("tool number {0} has no name")]
    Unnamed(usize),
    #[error("two tools are named {0:?}")]
    SameName(String),
}

impl OfferedTools {
    /// Reads an OpenAI-style `tools` array, in the chat or the flat shape, or a body that holds one.
    pub fn read(document: &Value) -> Result<Self, ToolsError> {
        let list = document.as_array().or(document["tools"].as_array()).ok_or(ToolsError::NoArray)?;
        let tool = |(index, item): (usize, &Value)| {
            let tool = item.get("function").unwrap_or(item);
            // A provider's built-in tool has only a type and settings.
            let (name, parameters) = match (tool["name"].as_str(), item["type"].as_str()) {
                (Some(name), _) => (name, tool.get("parameters").unwrap_or(&tool["input_schema"])),
                (None, Some(kind)) if kind != "function" => (kind, item),
                _ => return Err(ToolsError::Unnamed(index + 1)),
            };
            Ok(Tool { name: name.into(), description: tool["description"].clone(), parameters: parameters.clone() })
        };
        let mut tools = list.iter().enumerate().map(tool).collect::<Result<Vec<_>, _>>()?;
        tools.sort_by(|a, b| a.name.cmp(&b.name));
        match tools.windows(2).find(|pair| pair[0].name == pair[1].name) {
            Some(pair) => Err(ToolsError::SameName(pair[0].name.clone())),
            None => Ok(Self(tools)),
        }
    }
}

impl Tools {
    pub fn of(profile: Option<&str>, policy: &Value, offered: Option<&OfferedTools>) -> Self {
        Self {
            hash_b64u: Digest::of_json(&json!({"policy": policy, "tools": offered})),
            count: offered.map_or(0, |tools| tools.0.len()),
            // With no profile set, OpenClaw filters nothing.
            profile: profile.unwrap_or("full").into(),
            covers: if offered.is_some() { ToolCoverage::PolicyAndSchemas } else { ToolCoverage::Policy },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash(document: Value) -> Digest {
        Tools::of(None, &Value::Null, Some(&OfferedTools::read(&document).unwrap())).hash_b64u
    }

    #[test]
    fn shape_and_order_do_not_matter_but_content_does() {
        let read = json!({"name": "read", "description": "Reads", "parameters": {"type": "object"}});
        let chat = json!({"model": "m", "tools": [{"type": "function", "function": read}, {"name": "exec"}]});
        assert_eq!(hash(chat), hash(json!([{"name": "exec"}, read])));
        assert_ne!(hash(json!([read])), hash(json!([{"name": "read", "description": "Reads", "parameters": {}}])));
        assert_ne!(hash(json!([read])), hash(json!([{"name": "read", "parameters": {"type": "object"}}])));
        assert_ne!(hash(json!([])), Tools::of(None, &Value::Null, None).hash_b64u);
    }

    #[test]
    fn a_list_that_is_not_one_of_tools_is_refused() {
        let error = |document| OfferedTools::read(&document).unwrap_err();
        assert_eq!(error(json!({"model": "m"})), ToolsError::NoArray);
        assert_eq!(error(json!([{"name": "a"}, {"type": "function"}])), ToolsError::Unnamed(2));
        assert_eq!(error(json!([{"name": "a"}, {"name": "a"}])), ToolsError::SameName("a".into()));
    }
}
