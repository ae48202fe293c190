//! Parses a PDF. The parser bounds each stream of objects; their sum, and objects that overlap, are bounded here.

use std::cell::Cell;

use lopdf::{Document, LoadOptions, Object, ObjectId, ObjectStream, Stream, dictionary};

use super::reading::{LARGEST_STREAM_BYTES, Reader, Unread};

thread_local! {
    /// What is left for streams of objects. The parser's filter is a plain function, which can hold nothing.
    static ALLOWANCE: Cell<Result<usize, Unread>> = const { Cell::new(Ok(0)) };
}

pub fn load(bytes: &[u8], reader: &mut Reader) -> Result<Document, Unread> {
    reader.spend(bytes.len())?;
    ALLOWANCE.set(Ok(LARGEST_STREAM_BYTES));
    let options = LoadOptions {
        filter: Some(admit),
        max_decompressed_size: Some(LARGEST_STREAM_BYTES),
        ..LoadOptions::default()
    };
    let document = Document::load_mem_with_options(bytes, options);
    reader.spend(LARGEST_STREAM_BYTES - ALLOWANCE.get().unwrap_or(0))?;
    ALLOWANCE.get()?;
    // One that opens with the empty password has been decrypted.
    Some(document?).filter(|document| !document.is_encrypted()).ok_or(Unread::Encrypted)
}

fn admit(id: ObjectId, object: &mut Object) -> Option<(ObjectId, Object)> {
    if let Object::Stream(stream) = object
        && (stream.dict.has_type(b"ObjStm") || stream.dict.has(b"First"))
    {
        ALLOWANCE.set(ALLOWANCE.get().and_then(|left| {
            let content = stream.get_plain_content_with_limit(left)?;
            members_lie_apart(stream, &content).ok_or(Unread::Damaged)?;
            Ok(left.saturating_sub(content.len()))
        }));
        ALLOWANCE.get().ok()?;
    }
    Some((id, object.clone()))
}

/// Otherwise one large object could be parsed and kept once for each number that points at it.
fn members_lie_apart(stream: &Stream, content: &[u8]) -> Option<()> {
    let first = usize::try_from(stream.dict.get(b"First").and_then(Object::as_i64).ok()?).ok()?;
    let (index, members) = content.split_at_checked(first)?;
    let lines = str::from_utf8(index).ok()?.split(['\r', '\n']);
    let numbers = lines.flat_map(|line| line.split('%').next().unwrap_or_default().split_whitespace());
    let mut offsets: Vec<usize> =
        numbers.skip(1).step_by(2).map(|offset| offset.parse().ok()).collect::<Option<_>>()?;
    offsets.push(members.len());
    offsets.sort_unstable();
    offsets.windows(2).try_for_each(|span| {
        let alone =
            Stream::new(dictionary! { "N" => 1, "First" => 4 }, [b"1 0 ", members.get(span[0]..span[1])?].concat());
        ObjectStream::new_with_limit(&alone, None).ok().filter(|parsed| !parsed.objects.is_empty()).map(drop)
    })
}
