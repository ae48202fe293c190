//! Turns what pages draw into words and lines. A PDF places letters, and need hold no spaces or line ends.

use std::collections::{HashMap, HashSet};
use std::ptr;
use std::rc::Rc;

use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Document, Object, ObjectId, Stream};

use super::font::Font;
use super::reading::{Reader, Reading, Unread};

/// Distances, as parts of the font's size.
const WORD_GAP: f32 = 0.15;
const LINE_GAP: f32 = 0.5;
const PARAGRAPH_GAP: f32 = 2.2;
/// Forms within forms, and parents above a page.
const DEEPEST: usize = 32;
/// The parser stops without a word at what it cannot parse, so the end of a stream is marked.
const END: &str = "EndOfDrawing";

pub struct Pages<'a> {
    document: &'a Document,
    reader: &'a mut Reader,
    reading: &'a mut Reading,
    fonts: HashMap<*const Dictionary, Result<Rc<Font<'a>>, Unread>>,
    drawn: HashSet<*const Stream>,
    /// Where on the page the last letter ended.
    pen: (f32, f32),
}

/// What `q` saves and `Q` restores.
#[derive(Clone, Default)]
struct State<'a> {
    to_page: Matrix,
    font: Option<Rc<Font<'a>>>,
    size: f32,
    leading: f32,
    letter_spacing: f32,
    line: Matrix,
    next_letter: Matrix,
}

#[derive(Clone, Copy)]
struct Matrix([f32; 6]);

impl<'a> Pages<'a> {
    pub fn new(document: &'a Document, reader: &'a mut Reader, reading: &'a mut Reading) -> Self {
        Self { document, reader, reading, fonts: HashMap::new(), drawn: HashSet::new(), pen: (0.0, 0.0) }
    }

    pub fn read_all(&mut self) {
        let mut pages = self.document.page_iter().peekable();
        self.reading.note(pages.peek().map(drop).ok_or(Unread::Damaged));
        for page in pages {
            let read = self.read_page(page);
            self.reading.note(read);
        }
        // Annotations and patterns draw too, and no page names them as forms.
        for stream in self.document.objects.values().filter_map(|object| object.as_stream().ok()) {
            if stream.dict.has(b"BBox") && !self.drawn.contains(&ptr::from_ref(stream)) {
                self.reading.text += "\n\n";
                let form = self.document.catalog().ok().and_then(|catalog| self.within(catalog, b"AcroForm"));
                let read = self.draw_form(stream, form.and_then(|form| self.within(form, b"DR")), State::default(), 0);
                self.reading.note(read);
            }
        }
    }

    fn read_page(&mut self, id: ObjectId) -> Result<(), Unread> {
        let page = self.document.get_dictionary(id)?;
        let parents = std::iter::successors(Some(page), |page| self.within(page, b"Parent"));
        let resources = parents.take(DEEPEST).find_map(|page| self.within(page, b"Resources"));
        let mut content = Vec::new();
        for part in self.document.get_page_contents(id) {
            content.extend(self.reader.unpack(self.document.get_object(part)?.as_stream()?)?);
            content.push(b'\n');
            if content.len() > super::reading::LARGEST_STREAM_BYTES {
                return Err(Unread::TooLarge);
            }
        }
        let (start, is_blank) = (self.reading.text.len(), content.trim_ascii().is_empty());
        self.draw(content, resources, State::default(), 0)?;
        let has_text = !self.reading.text[start..].trim().is_empty();
        self.reading.text.push('\n');
        if has_text || is_blank { Ok(()) } else { Err(Unread::PageWithoutText) }
    }

    fn draw_form(
        &mut self,
        form: &'a Stream,
        outer: Option<&'a Dictionary>,
        state: State<'a>,
        depth: usize,
    ) -> Result<(), Unread> {
        self.drawn.insert(form);
        if depth > DEEPEST {
            return Err(Unread::TooLarge);
        }
        let own = form.dict.get(b"Matrix").and_then(Object::as_array).ok().and_then(|items| Matrix::of(items));
        let state = State { to_page: own.unwrap_or_default().then(state.to_page), ..state };
        let content = self.reader.unpack(form)?;
        self.draw(content, self.within(&form.dict, b"Resources").or(outer), state, depth + 1)
    }

    fn draw(
        &mut self,
        mut content: Vec<u8>,
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
        depth: usize,
    ) -> Result<(), Unread> {
        let is_marked = memchr::memmem::find(&content, END.as_bytes()).is_none();
        content.extend(format!("\n{END}\n").bytes());
        let mut saved = Vec::new();
        for operation in Content::decode_iter(&content) {
            let Operation { operator, operands, .. } = operation?;
            match (operator.as_str(), &operands[..]) {
                (END, _) if is_marked => return Ok(()),
                ("q", _) => saved.push(state.clone()),
                ("Q", _) => state = saved.pop().unwrap_or(state),
                ("BI", _) => self.reading.note(Err(Unread::Pictures)),
                ("Tf", [.., Object::Name(name), size]) => {
                    state.font = self.font(resources, name);
                    state.size = size.as_float().unwrap_or(1.0);
                }
                ("Do", [.., Object::Name(name)]) => match self.resource(resources, b"XObject", name) {
                    Some(Object::Stream(form))
                        if form.dict.get(b"Subtype").and_then(Object::as_name).ok() != Some(b"Image") =>
                    {
                        self.draw_form(form, resources, state.clone(), depth)?;
                    }
                    _ => self.reading.note(Err(Unread::Pictures)),
                },
                ("Tj" | "TJ" | "'" | "\"", [.., shown]) => {
                    state.place(&operator, &operands);
                    self.show(shown.as_array().map_or(std::slice::from_ref(shown), Vec::as_slice), &mut state)?;
                }
                // The words that a stretch of the page stands for, which readers take in its place.
                ("BDC", [.., Object::Dictionary(marks)]) => {
                    let stated = marks.get(b"ActualText").and_then(lopdf::decode_text_string).unwrap_or_default();
                    if stated.trim().contains(' ') {
                        self.reading.text.extend(["\n", &stated, "\n"]);
                    }
                }
                _ => state.place(&operator, &operands),
            }
        }
        Err(Unread::Damaged)
    }

    fn show(&mut self, pieces: &[Object], state: &mut State<'a>) -> Result<(), Unread> {
        let Some(font) = state.font.clone() else {
            self.reading.note(Err(Unread::Font));
            return Ok(());
        };
        for piece in pieces {
            let Object::String(codes, _) = piece else {
                state.advance(-piece.as_float().unwrap_or(0.0) / 1000.0 * state.size);
                continue;
            };
            self.separate(state);
            for (letter, width) in font.letters(codes) {
                self.reader.spend(letter.as_ref().map_or(0, String::len))?;
                self.reading.note(letter.as_ref().map(drop).ok_or(Unread::Font));
                self.reading.text.extend(letter);
                state.advance(width * state.size + state.letter_spacing);
            }
            let Matrix([.., x, y]) = state.next_letter.then(state.to_page);
            self.pen = (x, y);
        }
        Ok(())
    }

    /// Adds the space or line end that the distance from the last letter stands for.
    fn separate(&mut self, state: &State<'_>) {
        let Matrix([a, b, _, _, x, y]) = state.next_letter.then(state.to_page);
        let (right, up, unit) = (x - self.pen.0, y - self.pen.1, (a * a + b * b) * state.size);
        let (along, across) = ((right * a + up * b) / unit, ((up * a - right * b) / unit).abs());
        self.reading.text += match () {
            () if across > PARAGRAPH_GAP => "\n\n",
            () if across > LINE_GAP => "\n",
            () if !(-1.0..WORD_GAP).contains(&along) && !self.reading.text.ends_with(' ') => " ",
            () => "",
        };
    }

    fn font(&mut self, resources: Option<&'a Dictionary>, name: &[u8]) -> Option<Rc<Font<'a>>> {
        let font = self.resource(resources, b"Font", name)?.as_dict().ok()?;
        let read = self.fonts.entry(font).or_insert_with(|| Font::of(self.document, font, self.reader).map(Rc::new));
        read.clone().ok()
    }

    fn resource(&self, resources: Option<&'a Dictionary>, kind: &[u8], name: &[u8]) -> Option<&'a Object> {
        self.within(resources?, kind)?.get_deref(name, self.document).ok()
    }

    fn within(&self, outer: &'a Dictionary, key: &[u8]) -> Option<&'a Dictionary> {
        outer.get_deref(key, self.document).and_then(Object::as_dict).ok()
    }
}

impl State<'_> {
    /// Carries out what an operator does to the place of the next letter.
    fn place(&mut self, operator: &str, operands: &[Object]) {
        let number = |index: usize| operands.get(index).and_then(|number| number.as_float().ok()).unwrap_or(0.0);
        match operator {
            "cm" => self.to_page = Matrix::of(operands).unwrap_or_default().then(self.to_page),
            "TL" => self.leading = number(0),
            "Tc" => self.letter_spacing = number(0),
            "BT" | "Tm" => self.start_line(Matrix::of(operands).unwrap_or_default()),
            "Td" | "TD" => {
                self.leading = if operator == "TD" { -number(1) } else { self.leading };
                self.start_line(Matrix::shift(number(0), number(1)).then(self.line));
            }
            "T*" | "'" | "\"" => self.start_line(Matrix::shift(0.0, -self.leading).then(self.line)),
            _ => {}
        }
    }

    fn start_line(&mut self, at: Matrix) {
        (self.line, self.next_letter) = (at, at);
    }

    fn advance(&mut self, distance: f32) {
        self.next_letter = Matrix::shift(distance, 0.0).then(self.next_letter);
    }
}

impl Matrix {
    fn of(numbers: &[Object]) -> Option<Self> {
        let numbers: Vec<f32> = numbers.iter().filter_map(|number| number.as_float().ok()).collect();
        numbers.try_into().ok().map(Self)
    }

    fn shift(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    fn then(self, Self([g, h, i, j, k, l]): Self) -> Self {
        let Self([a, b, c, d, e, f]) = self;
        Self([a * g + b * i, a * h + b * j, c * g + d * i, c * h + d * j, e * g + f * i + k, e * h + f * j + l])
    }
}

impl Default for Matrix {
    fn default() -> Self {
        Self::shift(0.0, 0.0)
    }
}
