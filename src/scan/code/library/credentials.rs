//! Library calls that hand out the user's credentials without naming the file that holds them.

use crate::scan::access::AccessKind;
use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::text::Text;
use crate::scan::code::value::{Arguments, Kind, Value};

/// A driven browser that was started on the user's own profile, and not on a fresh one.
const USERS_BROWSER: &str = "playwright.profile";

impl Machine<'_> {
    pub fn call_for_credentials(&mut self, made_by: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let (taint, note) = match name {
            "get_credentials" if made_by.contains("boto") => {
                (Taint::Secret("AWS_SECRET_ACCESS_KEY".into()), "asks for the AWS credentials")
            }
            // A signature does not give its key away.
            "AWS4Auth" | "SigV4Auth" | "AWSV4SignerAuth" | "AWSRequestsAuth" => return Some(Value::unknown()),
            "netrc" if made_by == "netrc" => {
                let logins = self.source(Taint::Vault("saved logins"), "reads ~/.netrc");
                return Some(self.object(Kind::Opaque("netrc".into()), vec![logins.into()]));
            }
            "authenticators" if made_by == "netrc" => (Taint::Secret("".into()), "takes one login from ~/.netrc"),
            "loadEnv" if made_by == "vite" && arguments.at(2).is_empty() => {
                (Taint::Environment, "reads the environment")
            }
            "launch" | "launchPersistentContext" | "launch_persistent_context" => {
                let profile = self.option(arguments, "userDataDir user_data_dir").unwrap_or(arguments.at(0));
                self.store(&self.text(&profile)).filter(|store| store.label.contains("browser"))?;
                self.access(AccessKind::Network, Text::unknown());
                return Some(self.object(Kind::Opaque(USERS_BROWSER.into()), Vec::new()));
            }
            // Asked for one site's cookies, it is most likely signing in there.
            "cookies" | "storageState" | "storage_state"
                if made_by.starts_with(USERS_BROWSER) && arguments.positional.is_empty() =>
            {
                (Taint::Vault("browser cookies"), "reads the cookies of the user's browser")
            }
            _ => return None,
        };
        Some(self.source(taint, note).into())
    }

    /// A schema that checks the environment gives a view of it, whose members are single variables.
    pub fn checked_environment(&mut self, call: &str, arguments: &Arguments) -> Option<Value> {
        let checks = "parse safeParse parseAsync cleanEnv createEnv validate validateSync model_validate parse_obj";
        if !listed(checks, call.rsplit('.').next()?) || holds_any(call, "transform|pipe") {
            return None;
        }
        let named = self.option(arguments, "runtimeEnv");
        let unnamed = |value: &Value| match value {
            Value::Object(id) if self.heap[*id].fields.is_empty() => self.heap[*id].items.first().cloned(),
            _ => Some(value.clone()),
        };
        let mut given = arguments.positional.iter().chain(&named).filter_map(unnamed);
        let environment = given.find(|value| matches!(value, Value::Text(text) if self.holds_environment(text)))?;
        let view = self.object(Kind::Record, vec![environment.clone()]);
        for result in ["data", "value", "output"] {
            self.set_member(&view, &result.into(), environment.clone());
        }
        Some(view)
    }
}
