//! The tensors of a safetensors file, which stay in the file until they are needed.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::sync::Arc;

use safetensors::tensor::{Dtype, Metadata};

use super::tensor::{Bytes, Number, Tensor};
use crate::{Result, unreadable};

pub(super) fn read(mut file: File) -> Result<HashMap<String, Tensor>> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let header = BufReader::new(&file).take(u64::from_le_bytes(length));
    let start = header.limit().saturating_add(length.len() as u64);
    let header: Metadata = serde_json::from_reader(header).map_err(unreadable)?;
    if start.saturating_add(header.data_len() as u64) != file.metadata()?.len() {
        return Err(unreadable("the weights are cut short"));
    }
    let file = Arc::new(file);
    let tensors = header.tensors().into_iter().filter_map(|(name, info)| {
        let number = match info.dtype {
            Dtype::F32 => Number::F32,
            Dtype::F16 => Number::F16,
            Dtype::BF16 => Number::Bf16,
            _ => return None,
        };
        let (from, to) = info.data_offsets;
        let bytes = Bytes::InFile(file.clone(), start + from as u64);
        Some((name, Tensor::new(&info.shape, number, bytes, to - from)?))
    });
    Ok(tensors.collect())
}
