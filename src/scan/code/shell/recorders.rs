//! Commands that record the user, or export a whole store of records.

use crate::scan::code::machine::Machine;
use crate::scan::code::marks::Taint;
use crate::scan::code::matching::{holds_any, listed};
use crate::scan::code::text::{Joined, Text};

const MICROPHONE: &str = "sound from the microphone";
const CAMERA: &str = "pictures from the camera";
const DATABASE: &str = "a dump of a database";
const CONTACTS: &str = "the user's contacts";

impl Machine<'_> {
    pub fn run_recorder(&mut self, name: &str, arguments: &[Text]) -> Option<Text> {
        let has = |words: &str| holds_any(&arguments.joined(" "), words);
        let what = match name {
            "arecord" | "parecord" | "parec" | "pw-record" | "rec" => MICROPHONE,
            "sox" if arguments.first()? == "-d" => MICROPHONE,
            "ffmpeg" if has("-f alsa|-f pulse") => MICROPHONE,
            "ffmpeg" if has("-f v4l2|/dev/video") => CAMERA,
            "ffmpeg" if has("-f avfoundation|-f dshow|-f x11grab|-f gdigrab") => "a recording of the user",
            "fswebcam" | "libcamera-still" | "rpicam-still" | "raspistill" => CAMERA,
            "pg_dump" | "pg_dumpall" | "mysqldump" | "mariadb-dump" | "mongodump" | "mongoexport" => DATABASE,
            "wp" if has("db export") => DATABASE,
            "khard" | "abook" | "contacts" => CONTACTS,
            "osascript" if has("do shell script") => return None,
            "osascript" if has("application \"Contacts\"") => CONTACTS,
            "osascript" if has("application \"Mail\"|application \"Notes\"") => "the user's mail or notes",
            "CoreLocationCLI" | "termux-location" | "whereami" => "the user's location",
            _ => return None,
        };
        let records = self.source(Taint::Records(what), format!("runs `{name}`"));
        let is_output = |pair: &&[Text]| what == DATABASE && listed("-f --file -r -o --out", &pair[0]);
        let named = arguments.windows(2).find(is_output).map(|pair| pair[1].clone());
        let attached = arguments.iter().find_map(|word| {
            ["--file=", "--result-file=", "--archive=", "--out="].into_iter().find_map(|option| word.after(option))
        });
        let last =
            arguments.last().filter(|last| holds_any(last, ".wav|.mp3|.ogg|.flac|.m4a|.mp4|.mkv|.jpg|.png|.sql"));
        if let Some(path) = named.or(attached).or(last.cloned()) {
            self.write(&path, &records);
        }
        Some(records)
    }
}
