//! The flags that raise [`Limits`].

use crate::proof::snapshot::Limits;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitArgs {
    /// Largest file that is scanned; larger ones are only hashed [default: 64]
    #[arg(long, value_name = "MIB")]
    max_file_size: Option<u32>,
    /// Most files in a skill [default: 50000]
    #[arg(long, value_name = "N")]
    max_files: Option<usize>,
    /// Deepest nesting of folders in a skill [default: 64]
    #[arg(long, value_name = "N")]
    max_depth: Option<u8>,
    /// Deepest nesting of archives [default: 3]
    #[arg(long, value_name = "N")]
    max_archive_depth: Option<u8>,
    /// Most data unpacked from a skill's archives [default: 256]
    #[arg(long, value_name = "MIB")]
    max_unpacked_size: Option<u32>,
    /// Most file content in a sealed pack [default: 128]
    #[arg(long, value_name = "MIB")]
    max_pack_size: Option<u32>,
    /// Largest bundle, manifest or proof [default: 64]
    #[arg(long, value_name = "MIB")]
    max_bundle_size: Option<u32>,
}

impl LimitArgs {
    pub fn limits(&self) -> Limits {
        let default = Limits::default();
        let bytes = |mebibytes: Option<u32>, default| mebibytes.map_or(default, |size| u64::from(size) << 20);
        Limits {
            file_bytes: bytes(self.max_file_size, default.file_bytes),
            files: self.max_files.unwrap_or(default.files),
            depth: self.max_depth.map_or(default.depth, usize::from),
            archive_depth: self.max_archive_depth.map_or(default.archive_depth, usize::from),
            unpacked_bytes: bytes(self.max_unpacked_size, default.unpacked_bytes),
            pack_bytes: bytes(self.max_pack_size, default.pack_bytes),
            bundle_bytes: bytes(self.max_bundle_size, default.bundle_bytes),
        }
    }
}
