//! The letters that a font's codes stand for, and how wide they are.

use std::collections::BTreeMap;

use lopdf::{Dictionary, Document, Encoding, Object};

use super::reading::{LARGEST_STREAM_BYTES, Reader, Unread};

/// In thousandths of the font's size. The standard fonts list no widths.
const USUAL_WIDTH: f32 = 550.0;
/// A font's tables can be far larger than their description.
const FONT_COST_BYTES: usize = 64 << 10;

pub struct Font<'a> {
    encoding: Encoding<'a>,
    code_bytes: usize,
    /// By the first code of each run: its last code and its width.
    widths: BTreeMap<u32, (u32, f32)>,
    other_width: f32,
}

impl<'a> Font<'a> {
    pub fn of(document: &'a Document, font: &'a Dictionary, reader: &mut Reader) -> Result<Self, Unread> {
        reader.spend(FONT_COST_BYTES)?;
        if let Ok(table) = font.get_deref(b"ToUnicode", document).and_then(Object::as_stream) {
            reader.unpack(table)?;
        }
        let encoding = font.get_font_encoding_with_limit(document, LARGEST_STREAM_BYTES).map_err(|_| Unread::Font)?;
        let list = |font: &'a Dictionary, key: &[u8]| font.get_deref(key, document).and_then(Object::as_array).ok();
        let number = |font: &Dictionary, key: &[u8]| font.get_deref(key, document).and_then(Object::as_float).ok();
        let mut read = Self { encoding, code_bytes: 1, widths: BTreeMap::new(), other_width: USUAL_WIDTH };
        match list(font, b"DescendantFonts")
            .and_then(|fonts| document.dereference(fonts.first()?).ok()?.1.as_dict().ok())
        {
            // The parser falls back on a table for one-byte codes, which would give noise here.
            Some(_) if matches!(read.encoding, Encoding::OneByteEncoding(_)) => return Err(Unread::Font),
            Some(glyphs) => {
                (read.code_bytes, read.other_width) = (2, number(glyphs, b"DW").unwrap_or(1000.0));
                read.add_runs(document, list(glyphs, b"W").map_or(&[], Vec::as_slice), reader)?;
            }
            None => {
                let scale = list(font, b"FontMatrix").and_then(|matrix| matrix.first()?.as_float().ok());
                let (first, widths) = (number(font, b"FirstChar").unwrap_or(0.0), list(font, b"Widths"));
                read.add_list(
                    first,
                    widths.map_or(&[], Vec::as_slice),
                    scale.map_or(1.0, |scale| scale * 1000.0),
                    reader,
                )?;
            }
        }
        Ok(read)
    }

    /// Each letter of a string, with its width as a part of the font's size.
    pub fn letters(&self, codes: &[u8]) -> impl Iterator<Item = (Option<String>, f32)> {
        codes.chunks(self.code_bytes).map(|code| {
            let number = code.iter().fold(0, |number, &byte| number << 8 | u32::from(byte));
            let run = self.widths.range(..=number).next_back().filter(|(_, (last, _))| number <= *last);
            let letter =
                self.encoding.bytes_to_string(code).ok().filter(|it| !it.is_empty() && !it.contains('\u{fffd}'));
            (letter, run.map_or(self.other_width, |(_, (_, width))| *width) / 1000.0)
        })
    }

    /// A run is `first [width ...]` or `first last width`.
    fn add_runs(&mut self, document: &Document, runs: &[Object], reader: &mut Reader) -> Result<(), Unread> {
        reader.spend(runs.len())?;
        let mut items = runs.iter().filter_map(|item| Some(document.dereference(item).ok()?.1));
        while let (Some(Ok(first)), Some(next)) = (items.next().map(Object::as_float), items.next()) {
            if let Object::Array(widths) = next {
                self.add_list(first, widths, 1.0, reader)?;
            } else if let (Ok(last), Some(Ok(width))) = (next.as_float(), items.next().map(Object::as_float)) {
                self.widths.insert(first as u32, (last as u32, width));
            }
        }
        Ok(())
    }

    fn add_list(&mut self, first: f32, widths: &[Object], scale: f32, reader: &mut Reader) -> Result<(), Unread> {
        reader.spend(widths.len() * size_of::<[u32; 4]>())?;
        for (code, width) in (first as u32..=u32::from(u16::MAX)).zip(widths) {
            self.widths.insert(code, (code, width.as_float().map_or(USUAL_WIDTH, |width| width * scale)));
        }
        Ok(())
    }
}
