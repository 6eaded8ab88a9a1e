//! The tensors of an ONNX file that PyTorch exported, and that onnxruntime may have quantised.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;

use rten_onnx::onnx::{DataType, ModelProto, TensorProto};
use rten_onnx::protobuf::{DecodeMessage, OwnedValues, ProtobufError, ReadValue, ValueReader};

use super::tensor::{Bytes, Number, Tensor};
use crate::{Result, unreadable};

pub(super) fn read(file: File) -> Result<HashMap<String, Tensor>> {
    let reader = Locating(ValueReader::from_file(file.try_clone()?));
    let graph = ModelProto::decode(reader).map_err(unreadable)?.graph;
    let graph = graph.ok_or_else(|| unreadable("the weights hold no graph"))?;
    let file = Arc::new(file);
    let mut tensors: HashMap<_, _> =
        graph.initializer.into_iter().filter_map(|it| named(it, &file)).collect();

    let quantised = tensors.keys().filter_map(|name| name.strip_suffix("_quantized"));
    for name in quantised.map(str::to_owned).collect::<Vec<_>>() {
        let mut part = |ending| {
            let tensor = tensors.remove(&format!("{name}_{ending}"));
            tensor.ok_or_else(|| unreadable(format!("{name} has no {ending}")))
        };
        let mut tensor = part("quantized")?;
        (tensor.scales, tensor.zeros) = (part("scale")?.values()?, part("zero_point")?.values()?);
        tensors.insert(name, tensor);
    }

    // A layer's weights have lost their name, but the node that uses them is named after it.
    for node in &graph.node {
        let layer = node.name.as_deref().and_then(|name| name.rsplit_once("/MatMul"));
        let operand = node.input.get(1).map(|name| name.trim_end_matches("_quantized"));
        if let Some(((layer, _), mut tensor)) =
            layer.and_then(|it| Some((it, tensors.remove(operand?)?)))
        {
            tensor.is_by_input = true;
            tensors.insert(format!("{}.weight", layer.replace('/', ".")), tensor);
        }
    }
    Ok(tensors)
}

fn named(proto: TensorProto, file: &Arc<File>) -> Option<(String, Tensor)> {
    let number = match proto.data_type? {
        DataType::FLOAT => Number::F32,
        DataType::FLOAT16 => Number::F16,
        DataType::UINT8 => Number::U8,
        DataType::INT8 => Number::I8,
        _ => return None,
    };
    let held = |bytes: Vec<u8>| (bytes.len(), Bytes::Held(bytes));
    let (length, bytes) = match proto.raw_data {
        Some(place) => {
            let &[start, length] = place.into_inner().as_chunks().0 else { return None };
            (
                u64::from_le_bytes(length) as usize,
                Bytes::InFile(file.clone(), u64::from_le_bytes(start)),
            )
        }
        None if number == Number::F32 => {
            held(proto.float_data.iter().flat_map(|it| it.to_le_bytes()).collect())
        }
        None => held(proto.int32_data.iter().map(|it| *it as u8).collect()),
    };
    let shape: Vec<usize> = proto.dims.iter().map(|size| *size as usize).collect();
    Some((proto.name?, Tensor::new(&shape, number, bytes, length)?))
}

/// Leaves each tensor's raw data in the file, and gives its start and length in place of it.
struct Locating<R>(R);

type Read<T> = std::result::Result<T, ProtobufError>;

impl<R: ReadValue<Types = OwnedValues>> ReadValue for Locating<R> {
    type Types = OwnedValues;

    fn read_bytes(&mut self, length: usize) -> Read<Vec<u8>> {
        let place = [self.position(), length as u64].map(u64::to_le_bytes).concat();
        self.skip(length).map(|()| place)
    }

    fn read_i32(&mut self) -> Read<i32> {
        self.0.read_i32()
    }

    fn read_i64(&mut self) -> Read<i64> {
        self.0.read_i64()
    }

    fn read_varint(&mut self) -> Read<u64> {
        self.0.read_varint()
    }

    fn read_string(&mut self, length: usize) -> Read<String> {
        self.0.read_string(length)
    }

    fn skip(&mut self, length: usize) -> Read<()> {
        self.0.skip(length)
    }

    fn position(&self) -> u64 {
        self.0.position()
    }
}
