//! Detection cases, unpacked into skill folders.
