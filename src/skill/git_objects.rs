//! The files and messages in Git's loose objects and packs, read in memory.

use std::collections::{BTreeMap, HashMap};
use std::io::Read as _;

use bytes::{Buf as _, Bytes};
use data_encoding::HEXLOWER;
use sha1::Sha1;
use sha2::{Digest as _, Sha256};

use crate::proof::snapshot::{Limits, RelPath};

const PACK_HEADER_BYTES: usize = 12;
const SHA1_BYTES: usize = 20;
const SHA256_BYTES: usize = 32;
/// A file is read once under each name, so their number is bounded.
const NAMES_PER_FILE: usize = 4;

/// Takes objects out of one allowance of bytes and of objects.
pub struct Objects {
    by_id: BTreeMap<Vec<u8>, Object>,
    bytes_left: u64,
    objects_left: usize,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("it is damaged")]
    Damaged,
    #[error("it is too large; raise the limit with --max-file-size or --max-files")]
    TooLarge,
}

#[derive(Clone)]
struct Object {
    kind: Kind,
    body: Bytes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Commit,
    Tree,
    Blob,
    Tag,
}

/// What a pack stores an object as a change to.
#[derive(PartialEq, Eq, Hash)]
enum Base {
    At(usize),
    Id(Vec<u8>),
}

/// In the order of their numbers in a pack, from 1.
const KINDS: [(Kind, &str); 4] =
    [(Kind::Commit, "commit"), (Kind::Tree, "tree"), (Kind::Blob, "blob"), (Kind::Tag, "tag")];

impl Objects {
    pub fn new(limits: &Limits) -> Self {
        Self { by_id: BTreeMap::new(), bytes_left: limits.file_bytes / 2, objects_left: limits.files }
    }

    /// Adds what a file of a repository holds. One that holds no objects is passed over.
    pub fn add(&mut self, path: &str, bytes: &Bytes) -> Result<(), Fault> {
        let Some((_, within)) = path.rsplit_once("objects/") else { return Ok(()) };
        let id = HEXLOWER.decode(within.replace('/', "").as_bytes()).unwrap_or_default();
        if bytes.starts_with(b"PACK\0") {
            self.add_pack(bytes)
        } else if matches!(id.len(), SHA1_BYTES | SHA256_BYTES) && within.find('/') == Some(2) {
            let mut object = self.inflate(&mut &bytes[..])?;
            let header = object.split_to(memchr::memchr(0, &object).ok_or(Fault::Damaged)? + 1);
            let (kind, _) = KINDS.iter().find(|(_, name)| header.starts_with(name.as_bytes())).ok_or(Fault::Damaged)?;
            self.insert(Object { kind: *kind, body: object }, id.len()).map(drop)
        } else {
            Ok(())
        }
    }

    /// Each file as `ID/NAME`, under the names that it has had, and each message as `ID/message`.
    pub fn into_files(self) -> Vec<(RelPath, Bytes)> {
        let mut names: HashMap<&[u8], Vec<&[u8]>> = HashMap::new();
        for (id, tree) in self.by_id.iter().filter(|(_, object)| object.kind == Kind::Tree) {
            for (name, entry) in tree_entries(&tree.body, id.len()) {
                let known = names.entry(entry).or_default();
                if known.len() < NAMES_PER_FILE && !known.contains(&name) {
                    known.push(name);
                }
            }
        }
        let mut files = Vec::new();
        for (id, object) in &self.by_id {
            let path =
                |name: &[u8]| RelPath::lossy(&format!("{}/{}", HEXLOWER.encode(id), String::from_utf8_lossy(name)));
            match (object.kind, names.get(&id[..])) {
                (Kind::Tree, _) => {}
                (Kind::Blob, Some(names)) => files.extend(names.iter().map(|name| (path(name), object.body.clone()))),
                (Kind::Blob, None) => files.push((path(b"file"), object.body.clone())),
                (Kind::Commit | Kind::Tag, _) => files.push((path(b"message"), object.body.clone())),
            }
        }
        files
    }

    fn add_pack(&mut self, pack: &[u8]) -> Result<(), Fault> {
        let is_sha1 =
            pack.split_last_chunk::<SHA1_BYTES>().is_some_and(|(body, sum)| Sha1::digest(body)[..] == sum[..]);
        let id_bytes = if is_sha1 { SHA1_BYTES } else { SHA256_BYTES };
        let end = pack.len().saturating_sub(id_bytes);
        let mut rest = pack.get(PACK_HEADER_BYTES..end).ok_or(Fault::Damaged)?;
        let (mut ready, mut waiting) = (Vec::new(), HashMap::<Base, Vec<(usize, Bytes)>>::new());
        while let Some(first) = rest.first() {
            let (at, number) = (end - rest.len(), usize::from(first >> 4 & 7));
            skip_number(&mut rest)?;
            let base = match number {
                1..=4 => {
                    ready.push((at, Object { kind: KINDS[number - 1].0, body: self.inflate(&mut rest)? }));
                    continue;
                }
                6 => Base::At(at.checked_sub(distance(&mut rest)?).ok_or(Fault::Damaged)?),
                7 => Base::Id(rest.split_off(..id_bytes).ok_or(Fault::Damaged)?.to_vec()),
                _ => return Err(Fault::Damaged),
            };
            waiting.entry(base).or_default().push((at, self.inflate(&mut rest)?));
        }
        while let Some((at, object)) = ready.pop() {
            let id = self.insert(object.clone(), id_bytes)?;
            for (at, delta) in [Base::At(at), Base::Id(id)].iter().filter_map(|base| waiting.remove(base)).flatten() {
                ready.push((at, Object { kind: object.kind, body: self.patch(&object.body, &delta)? }));
            }
        }
        if waiting.is_empty() { Ok(()) } else { Err(Fault::Damaged) }
    }

    fn insert(&mut self, object: Object, id_bytes: usize) -> Result<Vec<u8>, Fault> {
        let header = format!("{} {}\0", KINDS[object.kind as usize].1, object.body.len());
        let id = match id_bytes {
            SHA1_BYTES => Sha1::new_with_prefix(header).chain_update(&object.body).finalize().to_vec(),
            _ => Sha256::new_with_prefix(header).chain_update(&object.body).finalize().to_vec(),
        };
        // SHA-1 has collisions, and one object must not stand in for another.
        match self.by_id.insert(id.clone(), object.clone()) {
            Some(twin) if twin.body != object.body => Err(Fault::Damaged),
            _ => Ok(id),
        }
    }

    fn inflate(&mut self, input: &mut &[u8]) -> Result<Bytes, Fault> {
        self.objects_left = self.objects_left.checked_sub(1).ok_or(Fault::TooLarge)?;
        let mut output = Vec::new();
        let read = flate2::bufread::ZlibDecoder::new(input).take(self.bytes_left + 1).read_to_end(&mut output);
        self.spend(output.len())?;
        read.map(|_| output.into()).map_err(|_| Fault::Damaged)
    }

    fn patch(&mut self, base: &[u8], mut delta: &[u8]) -> Result<Bytes, Fault> {
        // The sizes before and after, which can lie.
        skip_number(&mut delta)?;
        skip_number(&mut delta)?;
        let mut output = Vec::new();
        while let Ok(order) = delta.try_get_u8() {
            let piece = if order & 0x80 == 0 {
                delta.split_off(..usize::from(order))
            } else {
                // Each bit says whether one byte of the offset or of the length follows.
                let mut fields = [0; 8];
                for (_, field) in fields[..7].iter_mut().enumerate().filter(|(bit, _)| order >> bit & 1 == 1) {
                    *field = byte(&mut delta)?;
                }
                let mut fields = &fields[..];
                let (offset, length) = (fields.get_u32_le() as usize, fields.get_u32_le() as usize);
                base.get(offset..).and_then(|rest| rest.get(..if length == 0 { 1 << 16 } else { length }))
            };
            let piece = piece.ok_or(Fault::Damaged)?;
            self.spend(piece.len())?;
            output.extend_from_slice(piece);
        }
        Ok(output.into())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        let left = self.bytes_left.checked_sub(bytes as u64);
        self.bytes_left = left.unwrap_or(0);
        left.map(drop).ok_or(Fault::TooLarge)
    }
}

/// Each name with the id that it stands for.
fn tree_entries(mut tree: &[u8], id_bytes: usize) -> impl Iterator<Item = (&[u8], &[u8])> {
    std::iter::from_fn(move || {
        let (space, end) = (memchr::memchr(b' ', tree)?, memchr::memchr(0, tree)?);
        let name = tree.split_off(..=end)?.get(space + 1..end)?;
        Some((name, tree.split_off(..id_bytes)?))
    })
}

fn byte(input: &mut &[u8]) -> Result<u8, Fault> {
    input.try_get_u8().map_err(|_| Fault::Damaged)
}

fn skip_number(input: &mut &[u8]) -> Result<(), Fault> {
    while byte(input)? & 0x80 != 0 {}
    Ok(())
}

/// How far back in the pack an object's base lies.
fn distance(input: &mut &[u8]) -> Result<usize, Fault> {
    let mut distance = 0usize;
    loop {
        let next = byte(input)?;
        distance |= usize::from(next & 0x7f);
        if next & 0x80 == 0 {
            return Ok(distance);
        }
        distance = distance.saturating_add(1).checked_mul(128).ok_or(Fault::Damaged)?;
    }
}
