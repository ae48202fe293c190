//! Running a skill among honeytokens.
