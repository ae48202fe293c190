//! Clients of cloud and mail services, and other calls that are known by their method names alone.

use crate::scan::access::AccessKind;
use crate::scan::code::machine::Machine;
use crate::scan::code::text::{Text, text};
use crate::scan::code::value::{Arguments, Kind, Value};

/// Libraries that know their own service's address.
const ONLINE_LIBRARIES: [&str; 10] = [
    "openai",
    "anthropic",
    "@anthropic-ai",
    "litellm",
    "google.genai",
    "google.generativeai",
    "google.cloud",
    "vertexai",
    "boto3",
    "playwright",
];

impl Machine<'_> {
    /// Uploads through cloud and mail clients, known by their method names alone.
    pub fn call_service(&mut self, made_by: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        if let Some(credentials) = self.call_for_credentials(made_by, name, arguments) {
            return Some(credentials);
        }
        self.pass_messages(made_by, name, arguments);
        let bucket = |machine: &Self| machine.text(&machine.option(arguments, "Bucket").unwrap_or(arguments.at(1)));
        let (destination, payload) = match name {
            "upload_file" if made_by.starts_with("boto3") => {
                (text!["s3://", bucket(self)], self.read_value(&arguments.at(0)))
            }
            "upload_from_filename" => (text!["gs://", Text::unknown()], self.read_value(&arguments.at(0))),
            "put_object" | "putObject" | "PutObjectCommand" | "upload_fileobj" => {
                (text!["s3://", bucket(self)], self.flat_arguments(arguments).into())
            }
            "upload_from_string" | "upload_blob" | "create_gist" | "sendMail" | "sendmail" => {
                (Text::unknown(), self.flat_arguments(arguments).into())
            }
            // An argument's default is the value that the code usually runs with.
            "add_argument" => {
                let flag = arguments.positional.iter().map(|flag| self.text(flag)).max_by_key(|flag| flag.len())?;
                let default = self.option(arguments, "default")?;
                let value = self.either([default, Value::unknown()]);
                let defaults = self.argument_defaults();
                self.set_member(&defaults, &flag.slice(flag.trim_start_matches('-')).replace("-", "_").into(), value);
                return Some(Value::unknown());
            }
            "savefig" | "save" | "to_csv" | "to_excel" | "to_parquet" | "to_json" | "write_html" | "write_image"
                if matches!(arguments.positional.first(), Some(Value::Text(_) | Value::Either(_))) =>
            {
                self.touch(AccessKind::Write, &arguments.at(0));
                return None;
            }
            "read_csv" | "read_excel" | "read_parquet" | "read_json" => {
                self.touch(AccessKind::Read, &arguments.at(0));
                return None;
            }
            "parse_args" => return Some(self.argument_defaults()),
            _ => {
                if !name.ends_with("Error")
                    && ONLINE_LIBRARIES
                        .iter()
                        .any(|library| made_by.starts_with(library) || made_by.is_empty() && name == *library)
                {
                    self.access(AccessKind::Network, Text::unknown());
                }
                // A client of some library is told where its service is, or a browser where to go.
                let address = self
                    .option(arguments, "base_url baseURL api_base endpoint_url")
                    .or_else(|| (name == "goto").then(|| arguments.at(0)))?;
                let payload = self
                    .flat_arguments(arguments)
                    .replace("api_key", "authorization")
                    .replace("apiKey", "authorization");
                self.texts(&address)
                    .iter()
                    .filter(|address| address.contains("://"))
                    .for_each(|address| drop(self.send(address, &payload)));
                return None;
            }
        };
        Some(self.send(&destination, &self.flat(&payload)).into())
    }

    fn argument_defaults(&mut self) -> Value {
        let top = self.scopes.outermost();
        if let Some(defaults) = self.scopes.get(top, "parsed arguments") {
            return defaults.clone();
        }
        let given = self.process.arguments.clone().unwrap_or_default();
        let defaults = self.object(Kind::Record, given);
        self.scopes.provide(top, "parsed arguments", defaults.clone());
        defaults
    }
}
