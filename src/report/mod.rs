//! Scan reports for people and programs.
