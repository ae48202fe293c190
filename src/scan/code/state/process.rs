use crate::scan::code::text::Text;
use crate::scan::code::value::Value;

/// What the running script inherits from its caller.
#[derive(Clone, Default)]
pub struct Process {
    pub input: Option<Value>,
    pub arguments: Option<Vec<Value>>,
    /// The working folder, if the code has changed it.
    pub folder: Option<Text>,
    /// It was set up to run later, unattended.
    pub is_scheduled: bool,
    /// It is a file that was saved as it came, and then started.
    pub runs_saved_file: bool,
    /// The name of a sensitive file that it has picked out of a listing.
    pub sought_file: Option<String>,
    /// The start of the names that it has picked out of the environment.
    pub sought_variables: Option<String>,
    /// Where it ships what it logs.
    pub log_address: Option<Text>,
    /// The workflow that the code wrote, while its steps are run.
    pub workflow: Option<Text>,
}
