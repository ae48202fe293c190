use std::fs;
use std::io::{self, Read as _};

/// A file, or standard input.
pub fn input(file: Option<&str>) -> io::Result<Vec<u8>> {
    let Some(file) = file.filter(|file| *file != "-") else {
        let mut data = Vec::new();
        return io::stdin().read_to_end(&mut data).map(|_| data);
    };
    fs::read(file)
}
