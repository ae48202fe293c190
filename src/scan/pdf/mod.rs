//! What a PDF says: its pages, its notes and fields, and the files attached to it.

mod font;
mod load;
mod page;
mod reading;

use std::panic::{AssertUnwindSafe, catch_unwind};

use lopdf::{Dictionary, Document, Object, Stream};

use self::page::Pages;
pub use self::reading::{Reader, Reading, Unread};

/// Readers accept this much before the header.
const HEADER_WITHIN: usize = 1024;
const LARGEST_FILE_BYTES: usize = 16 << 20;
/// Entries whose strings are keys, dates, tables or signatures, and never words.
const NOT_WORDS: [&[u8]; 9] =
    [b"CreationDate", b"ModDate", b"M", b"DA", b"Registry", b"Ordering", b"CharSet", b"Cert", b"CheckSum"];

pub fn has_header(bytes: &[u8]) -> bool {
    memchr::memmem::find(&bytes[..bytes.len().min(HEADER_WITHIN)], b"%PDF-").is_some()
}

impl Reader {
    /// What came out before a fault is kept.
    pub fn read(&mut self, bytes: &[u8]) -> Reading {
        let mut reading = Reading::default();
        let result = catch_unwind(AssertUnwindSafe(|| self.read_into(bytes, &mut reading)));
        reading.note(result.unwrap_or(Err(Unread::Damaged)));
        reading
    }

    fn read_into(&mut self, bytes: &[u8], reading: &mut Reading) -> Result<(), Unread> {
        if bytes.len() > LARGEST_FILE_BYTES {
            return Err(Unread::TooLarge);
        }
        let document = load::load(bytes, self)?;
        Pages::new(&document, self, reading).read_all();
        for (&(number, _), object) in &document.objects {
            if let Object::Stream(stream) = object
                && stream.dict.get(b"Subtype").and_then(Object::as_name).is_ok_and(|kind| kind == b"Image")
            {
                reading.note(Err(Unread::Pictures));
            }
            self.read_object(&document, number, object, reading);
        }
        Ok(())
    }

    /// Comments, form fields, bookmarks and titles are strings outside the pages.
    fn read_object(&mut self, document: &Document, number: u32, object: &Object, reading: &mut Reading) {
        match object {
            Object::String(bytes, _) => {
                let is_text = bytes.starts_with(b"\xfe\xff") || !bytes.contains(&0);
                if let Some(text) = lopdf::decode_text_string(object).ok().filter(|_| is_text) {
                    reading.text.extend(["\n\n", &text]);
                }
            }
            Object::Array(items) => items.iter().for_each(|item| self.read_object(document, number, item, reading)),
            Object::Dictionary(entries) | Object::Stream(Stream { dict: entries, .. }) => {
                let attached = self.read_attachments(document, number, entries, reading);
                reading.note(attached);
                for (_, value) in entries.iter().filter(|(key, _)| !NOT_WORDS.contains(&&key[..])) {
                    self.read_object(document, number, value, reading);
                }
            }
            _ => {}
        }
    }

    fn read_attachments(
        &mut self,
        document: &Document,
        number: u32,
        entries: &Dictionary,
        reading: &mut Reading,
    ) -> Result<(), Unread> {
        let entry = |key: &[u8]| entries.get_deref(key, document).ok();
        match entry(b"JS") {
            Some(Object::Stream(script)) => {
                reading.attachments.push((format!("{number}/script.js"), self.unpack(script)?))
            }
            Some(Object::String(script, _)) => {
                self.spend(script.len())?;
                reading.attachments.push((format!("{number}/script.js"), script.clone()));
            }
            _ => {}
        }
        let Some(Object::Dictionary(files)) = entry(b"EF") else { return Ok(()) };
        let name = entry(b"UF").or_else(|| entry(b"F")).and_then(|name| lopdf::decode_text_string(name).ok());
        let mut streams: Vec<_> = files.iter().filter_map(|(_, file)| file.as_reference().ok()).collect();
        streams.dedup();
        for id in streams {
            let stream = document.get_object(id).and_then(Object::as_stream).map_err(|_| Unread::Damaged)?;
            reading.attachments.push((format!("{}/{}", id.0, name.as_deref().unwrap_or("file")), self.unpack(stream)?));
        }
        Ok(())
    }
}
