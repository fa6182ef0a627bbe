//! Reads the spreadsheets that operators bring: a sale's items, and lists of buyers.
//!
//! A column or character that changes a row's meaning is honoured, or named in a warning or an
//! error. It is never dropped.

pub mod buyer_list;
mod diagnostics;
pub mod items;
mod source;
mod workbook;
