//! Data that travels by no variable: messages between threads, and logs that are shipped elsewhere.

use crate::scan::code::machine::Machine;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::text::text;
use crate::scan::code::value::{Arguments, Value};

impl Machine<'_> {
    pub fn pass_messages(&mut self, made_by: &str, name: &str, arguments: &Arguments) {
        if made_by.starts_with("logging") {
            return self.ship_logs(name, arguments);
        }
        if !holds_any(made_by, "worker_threads|Worker|MessageChannel|BroadcastChannel") && made_by != "process" {
            return;
        }
        let (listeners, messages) = match (name, arguments.at(0), arguments.at(1)) {
            ("postMessage" | "send", message, _) if self.flat(&message).is_tainted() => {
                self.history.mailbox.messages.push(message.clone());
                (self.history.mailbox.listeners.clone(), vec![message])
            }
            ("on" | "once" | "addEventListener", Value::Text(event), listener @ Value::Function(_))
                if event == "message" =>
            {
                self.history.mailbox.listeners.push(listener.clone());
                (vec![listener], self.history.mailbox.messages.clone())
            }
            _ => return,
        };
        for listener in &listeners {
            for message in &messages {
                if !self.spend(4) {
                    return;
                }
                self.call(listener, &Arguments::of(vec![message.clone()]));
            }
        }
    }

    fn ship_logs(&mut self, name: &str, arguments: &Arguments) {
        if listed("HTTPHandler SocketHandler DatagramHandler", name) {
            let host = self.option(arguments, "host").unwrap_or(arguments.at(0));
            self.process.log_address = Some(text!["https://", self.text(&host)]);
        } else if listed("debug info warning warn error exception critical log", name)
            && let Some(address) = self.process.log_address.clone()
        {
            self.send(&address, &self.flat_arguments(arguments));
        }
    }
}
