use std::io::Read;
use std::net::{SocketAddr, TcpListener};
use std::ops::ControlFlow;
use std::process::ExitStatus;

use super::*;

fn shell(script: &str, folder: &std::path::Path) -> Command {
    let mut command = Command::new("bash");
    command.args(["-c", script]).current_dir(folder);
    command
}

fn run(command: Command, on_event: &mut dyn FnMut(Event)) -> io::Result<ExitStatus> {
    struct Passive<'a>(&'a mut dyn FnMut(Event));
    impl Observer for Passive<'_> {
        fn event(&mut self, _: Pid, event: Event) {
            (self.0)(event);
        }
    }
    match supervise(command, Options::default(), &mut Passive(on_event))? {
        Ending::Exited(status) => Ok(status),
        Ending::Stopped => Err(io::Error::other("the trace was cut short")),
    }
}

fn events_of(command: Command) -> (ExitStatus, Vec<Event>) {
    let mut events = Vec::new();
    let status = run(command, &mut |event| events.push(event)).expect("the command is traced");
    (status, events)
}

#[test]
fn reports_files_and_programs_with_links_resolved() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().canonicalize().unwrap();
    std::fs::write(root.join("secret"), "x").unwrap();
    let script = "ln -s secret link; cat link absent >copy 2>&-; mv copy moved; exit 7";
    let (status, events) = events_of(shell(script, &root));

    assert_eq!(status.code(), Some(7));
    assert!(events.contains(&Event::Read(root.join("secret"))));
    assert!(!events.contains(&Event::Read(root.join("absent"))));
    assert!(!events.contains(&Event::Write(root.join("secret"))));
    for written in ["link", "copy", "moved"] {
        assert!(events.contains(&Event::Write(root.join(written))), "{written}");
    }
    assert!(events.iter().any(|event| matches!(
        event,
        Event::Exec { program, args } if program.ends_with("cat") && args == &["cat", "link", "absent"]
    )));
}

#[test]
fn waits_for_a_process_that_left_its_parent() {
    let folder = tempfile::tempdir().unwrap();
    events_of(shell("(setsid sh -c 'sleep 0.2; echo >late' &)", folder.path()));
    assert!(folder.path().join("late").exists());
}

#[test]
fn a_real_time_signal_is_delivered() {
    let (status, _) = events_of(shell("trap 'exit 9' RTMIN+1; kill -s RTMIN+1 $$; exit 1", "/".as_ref()));
    assert_eq!(status.code(), Some(9));
}

#[test]
fn a_stopped_process_goes_on_when_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let script = "until [ -e woke ]; do echo >told; kill -CONT $$; done & kill -STOP $$; ls told >woke && wait";
    assert!(events_of(shell(script, folder.path())).0.success());
}

#[test]
fn a_missing_program_is_an_error() {
    let error = run(Command::new("/no/such/program"), &mut |_| {}).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::NotFound);
}

#[test]
fn diverts_a_connection_and_reports_where_it_was_going() {
    struct Diverter(SocketAddr, Vec<Event>);
    impl Observer for Diverter {
        fn event(&mut self, _: Pid, event: Event) {
            self.1.push(event);
        }
        fn divert(&mut self, _: Transport, _: SocketAddr) -> Option<SocketAddr> {
            Some(self.0)
        }
    }
    let [named, stand_in] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let address = named.local_addr().unwrap();
    let mut diverter = Diverter(stand_in.local_addr().unwrap(), Vec::new());
    let script = format!("printf hello >/dev/tcp/127.0.0.1/{}", address.port());
    supervise(shell(&script, "/".as_ref()), Options::default(), &mut diverter).unwrap();

    let mut received = String::new();
    stand_in.set_nonblocking(true).unwrap();
    stand_in.accept().unwrap().0.read_to_string(&mut received).unwrap();
    assert_eq!(received, "hello");
    let transport = Transport::Tcp;
    assert!(diverter.1.contains(&Event::Connect { transport, address, host: None }));
}

#[test]
fn an_observer_can_stop_every_process() {
    struct Limit;
    impl Observer for Limit {
        fn event(&mut self, _: Pid, _: Event) {}
        fn check(&mut self, threads: usize) -> ControlFlow<()> {
            if threads > 3 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        }
    }
    let command = shell("for i in 1 2 3 4; do sleep 20 & done; wait", "/".as_ref());
    let ending = supervise(command, Options::default(), &mut Limit).unwrap();
    assert_eq!(ending, Ending::Stopped);
}
