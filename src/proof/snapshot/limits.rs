const MIB: u64 = 1 << 20;

/// How much input is accepted. The defaults are well above what real skills hold.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A larger file is hashed by streaming, but not kept or scanned.
    pub file_bytes: u64,
    /// Files in one skill.
    pub files: usize,
    /// Folders within folders in one skill.
    pub depth: usize,
    /// Archives within archives.
    pub archive_depth: usize,
    /// Bytes unpacked from one skill's archives.
    pub unpacked_bytes: u64,
    /// File content in one sealed pack.
    pub pack_bytes: u64,
    /// A bundle, manifest or proof file.
    pub bundle_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 64 * MIB,
            files: 50_000,
            depth: 64,
            archive_depth: 3,
            unpacked_bytes: 256 * MIB,
            pack_bytes: 128 * MIB,
            bundle_bytes: 64 * MIB,
        }
    }
}
