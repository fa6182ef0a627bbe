//! Collects the warnings and errors of an import, so that one attempt reports all of them.

use anyhow::{Result, bail};

use crate::sale::to_single_line;

const MAX_ROWS_PER_WARNING: usize = 50;
const MAX_WARNING_COUNT: usize = 100;
const MAX_ERROR_COUNT: usize = 1000;
const MAX_LABEL_CHARS: usize = 60;
const MAX_MESSAGE_CHARS: usize = 1000;

struct Warning {
    message: String,
    /// The first `MAX_ROWS_PER_WARNING`. Empty for a warning about the whole file.
    row_names: Vec<String>,
    row_count: usize,
}

#[derive(Default)]
pub(super) struct Diagnostics {
    warnings: Vec<Warning>,
    omitted_warning_count: usize,
    errors: Vec<(u64, String)>,
    error_count: usize,
}

impl Warning {
    fn format_message(self) -> String {
        let row_names = self.row_names.join(", ");
        match self.row_count - self.row_names.len() {
            _ if self.row_count == 0 => self.message,
            0 => format!("{row_names}: {}", self.message),
            unnamed_count => format!("{row_names} and {unnamed_count} more: {}", self.message),
        }
    }
}

impl Diagnostics {
    fn find_or_add_warning(&mut self, message: &str) -> Option<&mut Warning> {
        let message = to_single_line(message, MAX_MESSAGE_CHARS);
        let mut warnings = self.warnings.iter();
        match warnings.position(|warning| warning.message == message) {
            Some(index) => self.warnings.get_mut(index),
            None if self.warnings.len() == MAX_WARNING_COUNT => {
                self.omitted_warning_count += 1;
                None
            }
            None => Some(self.warnings.push_mut(Warning {
                message,
                row_names: Vec::new(),
                row_count: 0,
            })),
        }
    }

    pub fn add_file_warning(&mut self, message: &str) {
        self.find_or_add_warning(message);
    }

    /// Rows with the same `message` share one warning. `label` is the row's sku, name or id.
    pub fn add_row_warning(&mut self, line: u64, label: &str, message: &str) {
        let Some(warning) = self.find_or_add_warning(message) else {
            return;
        };
        warning.row_count += 1;
        if warning.row_count <= MAX_ROWS_PER_WARNING {
            let label = to_single_line(label, MAX_LABEL_CHARS);
            warning.row_names.push(format!("line {line} ({label})"));
        }
    }

    pub fn add_error(&mut self, line: u64, message: &str) {
        self.error_count += 1;
        if self.error_count <= MAX_ERROR_COUNT {
            let message = to_single_line(message, MAX_MESSAGE_CHARS);
            self.errors.push((line, message));
        }
    }

    /// Returns the warnings, or fails with one line for each error.
    pub fn into_warnings(mut self) -> Result<Vec<String>> {
        let omitted_error_count = self.error_count - self.errors.len();
        self.errors.sort();
        self.errors.dedup();
        let format_error = |(line, message)| format!("line {line}: {message}");
        let mut error_lines = Vec::from_iter(self.errors.into_iter().map(format_error));
        if omitted_error_count > 0 {
            error_lines.push(format!("and {omitted_error_count} more errors"));
        }
        if !error_lines.is_empty() {
            bail!("{}", error_lines.join("\n"));
        }
        let mut warnings = Vec::from_iter(self.warnings.into_iter().map(Warning::format_message));
        if self.omitted_warning_count > 0 {
            warnings.push(format!("and {} more warnings", self.omitted_warning_count));
        }
        Ok(warnings)
    }
}
