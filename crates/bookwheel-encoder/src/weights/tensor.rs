//! A matrix of weights as its file holds it.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use half::{bf16, f16};
use positioned_io::ReadAt;

use crate::{Result, unreadable};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    F32,
    F16,
    Bf16,
    U8,
    I8,
}

pub(super) enum Bytes {
    Held(Vec<u8>),
    /// From this offset on. Most of a model is its table of words, of which a text needs few rows.
    InFile(Arc<File>, u64),
}

pub(crate) struct Tensor {
    /// A vector is one row.
    shape: [usize; 2],
    number: Number,
    bytes: Bytes,
    /// A value is `(stored - zero) * scale`, with one of each for all columns or for each.
    pub(super) scales: Vec<f32>,
    pub(super) zeros: Vec<f32>,
    /// For a layer's weights: whether each row belongs to an input, rather than to an output.
    pub is_by_input: bool,
}

impl Number {
    fn size(self) -> usize {
        match self {
            Self::F32 => 4,
            Self::F16 | Self::Bf16 => 2,
            Self::U8 | Self::I8 => 1,
        }
    }
}

impl Tensor {
    /// `None` if it is no matrix, or if `length` bytes do not fill it.
    pub(super) fn new(
        shape: &[usize],
        number: Number,
        bytes: Bytes,
        length: usize,
    ) -> Option<Self> {
        let shape = match *shape {
            [] => [1, 1],
            [columns] => [1, columns],
            [rows, columns] => [rows, columns],
            _ => return None,
        };
        let size = shape[0].checked_mul(shape[1])?.checked_mul(number.size())?;
        let (scales, zeros) = (vec![1.0], vec![0.0]);
        (size == length && size > 0).then_some(Self {
            shape,
            number,
            bytes,
            scales,
            zeros,
            is_by_input: false,
        })
    }

    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    pub fn columns(&self) -> usize {
        self.shape[1]
    }

    pub fn row(&self, row: usize) -> Result<Vec<f32>> {
        self.values_of(row..row + 1)
    }

    pub fn values(&self) -> Result<Vec<f32>> {
        self.values_of(0..self.rows())
    }

    /// The stored values and each column's scale, if they are signed bytes about zero.
    pub fn as_integers(&self) -> Result<Option<(Vec<i8>, Vec<f32>)>> {
        if self.number != Number::I8 || self.zeros.iter().any(|zero| *zero != 0.0) {
            return Ok(None);
        }
        let values = self.bytes_of(0..self.rows())?.iter().map(|it| it.cast_signed()).collect();
        Ok(Some((values, self.scales.iter().copied().cycle().take(self.columns()).collect())))
    }

    pub fn values_of(&self, rows: Range<usize>) -> Result<Vec<f32>> {
        let bytes = self.bytes_of(rows)?;
        let pairs = || bytes.as_chunks().0.iter().copied();
        let mut values: Vec<f32> = match self.number {
            Number::F32 => bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect(),
            Number::F16 => pairs().map(|it| f16::from_le_bytes(it).to_f32()).collect(),
            Number::Bf16 => pairs().map(|it| bf16::from_le_bytes(it).to_f32()).collect(),
            Number::U8 => bytes.iter().map(|it| f32::from(*it)).collect(),
            Number::I8 => bytes.iter().map(|it| f32::from(it.cast_signed())).collect(),
        };
        if self.number.size() == 1 {
            let by_column = self.scales.iter().cycle().zip(self.zeros.iter().cycle());
            values
                .iter_mut()
                .zip(by_column)
                .for_each(|(it, (scale, zero))| *it = (*it - zero) * scale);
        }
        Ok(values)
    }

    fn bytes_of(&self, rows: Range<usize>) -> Result<Cow<'_, [u8]>> {
        if rows.end > self.rows() {
            return Err(unreadable("it has too few tokens or positions for its tokenizer"));
        }
        let row_size = self.columns() * self.number.size();
        let range = rows.start * row_size..rows.end * row_size;
        match &self.bytes {
            Bytes::Held(bytes) => Ok(bytes[range].into()),
            Bytes::InFile(file, start) => {
                let mut bytes = vec![0; range.len()];
                file.read_exact_at(start + range.start as u64, &mut bytes)?;
                Ok(bytes.into())
            }
        }
    }
}
