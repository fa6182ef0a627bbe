//! What is sent to Redis and what comes back, in types that are not the driver's.

use std::str::FromStr;

use bytes::Bytes;
use fred::prelude::Value;

use super::error::{GateError, Result};

/// A command's arguments, all in one allocation.
#[derive(Clone, Default)]
pub struct Args {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Args {
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    pub fn push(&mut self, text: impl AsRef<[u8]>) {
        self.push_with(|out| out.extend_from_slice(text.as_ref()));
    }

    pub fn text(mut self, text: impl AsRef<[u8]>) -> Self {
        self.push(text);
        self
    }

    pub fn texts(mut self, texts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        texts.into_iter().for_each(|text| self.push(text));
        self
    }

    pub fn number(self, number: impl itoa::Integer) -> Self {
        self.text(itoa::Buffer::new().format(number))
    }

    pub fn flag(self, is_true: bool) -> Self {
        self.number(u8::from(is_true))
    }

    /// Adds the number of these, and then them.
    pub fn counted(self, more: &Self) -> Self {
        let mut args = self.number(more.ends.len());
        let offset = args.bytes.len();
        args.bytes.extend_from_slice(&more.bytes);
        args.ends.extend(more.ends.iter().map(|end| offset + end));
        args
    }

    pub(super) fn freeze(self) -> FrozenArgs {
        FrozenArgs {
            bytes: self.bytes.into(),
            ends: self.ends,
        }
    }
}

/// Can be sent more than once without a copy.
pub(super) struct FrozenArgs {
    bytes: Bytes,
    ends: Vec<usize>,
}

impl FrozenArgs {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let mut start = 0;
        self.ends.iter().map(move |&end| {
            let value = Value::Bytes(self.bytes.slice(start..end));
            start = end;
            value
        })
    }
}

#[derive(Debug)]
pub struct Reply(pub(super) Value);

impl Reply {
    /// `None` for nil.
    pub fn present(self) -> Option<Self> {
        (!self.0.is_null()).then_some(self)
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        self.0.as_bytes()
    }

    pub fn as_text(&self) -> Option<&str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// Only for Redis's own integers, and not for digits in a text.
    pub fn as_integer(&self) -> Option<i64> {
        match self.0 {
            Value::Integer(number) => Some(number),
            _ => None,
        }
    }

    pub fn parse<T: FromStr>(&self) -> Option<T> {
        self.as_text()?.parse().ok()
    }

    pub fn is_true(&self) -> bool {
        self.as_integer() == Some(1)
    }

    /// Scripts answer nil for a sale that is not loaded.
    pub fn into_list(self) -> Result<List> {
        match self.0 {
            Value::Array(values) => Ok(List(values.into_iter())),
            _ => Err(GateError::NotLoaded),
        }
    }
}

/// An array, taken element by element.
pub struct List(std::vec::IntoIter<Value>);

impl Iterator for List {
    type Item = Reply;

    fn next(&mut self) -> Option<Reply> {
        self.0.next().map(Reply)
    }
}

impl List {
    pub fn reply(&mut self) -> Result<Reply> {
        self.next().ok_or_else(GateError::unknown_format)
    }

    pub fn optional(&mut self) -> Result<Option<Reply>> {
        self.reply().map(Reply::present)
    }

    pub fn integer<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let number = self
            .reply()?
            .as_integer()
            .and_then(|number| number.try_into().ok());
        number.ok_or_else(GateError::unknown_format)
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.reply()?.is_true())
    }

    pub fn parse<T: FromStr>(&mut self) -> Result<T> {
        self.reply()?.parse().ok_or_else(GateError::unknown_format)
    }

    pub fn bytes(&mut self) -> Result<Bytes> {
        self.reply()?
            .0
            .into_bytes()
            .ok_or_else(GateError::unknown_format)
    }

    pub fn list(&mut self) -> Result<Self> {
        self.reply()?.into_list()
    }

    /// For names and values in turn.
    pub fn pairs(mut self) -> impl Iterator<Item = (Reply, Reply)> {
        std::iter::from_fn(move || self.next().zip(self.next()))
    }
}
