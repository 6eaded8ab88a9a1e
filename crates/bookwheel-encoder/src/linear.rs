//! A dense layer in 8-bit integers: weights with a scale for each output, and inputs with a scale
//! for each token.

use rten_gemm::{
    GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedAMatrix, PackedBMatrix,
    QuantParams,
};
use rten_tensor::Matrix;
use rten_tensor::prelude::*;

use crate::weights::{Tensor, Weights};
use crate::{Error, Result, unreadable, vectorised};

/// AVX2 adds two products in 16 bits, which larger weights would overflow. Other processors keep to
/// it too, so that all make the same vectors.
const LARGEST_WEIGHT: u8 = 64;
/// Added to a small number, it leaves that number, rounded, in the sum's lowest bits.
const ROUNDER: f32 = 12_582_912.0;
const LANES: usize = 32;

thread_local! {
    // Making one asks the processor for its features, which is slow in a virtual machine.
    static GEMM: GemmExecutor<u8, i8, i32> = GemmExecutor::new();
}

pub(crate) struct Linear {
    weights: PackedBMatrix<i8>,
    scales: Vec<f32>,
    biases: Vec<f32>,
}

/// Tokens' vectors, ready for any number of layers.
pub(crate) struct Input {
    values: PackedAMatrix<u8>,
    scales: Vec<f32>,
}

impl Linear {
    pub fn take(weights: &mut Weights, name: &str, inputs: usize) -> Result<Self> {
        let tensor = weights.take(&format!("{name}.weight"))?;
        let biases = weights.take(&format!("{name}.bias"))?.values()?;
        let shape =
            if tensor.is_by_input { [inputs, biases.len()] } else { [biases.len(), inputs] };
        if [tensor.rows(), tensor.columns()] != shape {
            return Err(Error::Unsupported(format!("its {name} has another size")));
        }
        let is_small =
            |values: &[i8]| values.iter().map(|it| it.unsigned_abs()).max() <= Some(LARGEST_WEIGHT);
        let (weights, scales) = match tensor.as_integers()? {
            Some((values, scales)) if tensor.is_by_input && is_small(&values) => {
                (GEMM.with(|gemm| gemm.prepack_b(Matrix::from_data(shape, &values[..]))), scales)
            }
            _ => quantise_weights(&tensor)?,
        };
        Ok(Self { weights, scales, biases })
    }

    pub fn outputs(&self) -> usize {
        self.biases.len()
    }

    pub fn apply(&self, input: &Input) -> Result<Vec<f32>> {
        let size = input.scales.len() * self.outputs();
        let mut sums = Vec::with_capacity(size);
        let (a, b) = (GemmInputA::Packed(&input.values), GemmInputB::Packed(&self.weights));
        let room = &mut sums.spare_capacity_mut()[..size];
        let sums = GEMM
            .with(|gemm| gemm.gemm_uninit(room, a, b, GemmUninitOptions::default()))
            .map_err(unreadable)?;
        let mut outputs = Vec::with_capacity(size);
        vectorised(
            #[inline(always)]
            || {
                for (sums, row_scale) in sums.chunks(self.outputs()).zip(&input.scales) {
                    let terms = sums.iter().zip(&self.scales).zip(&self.biases);
                    outputs.extend(
                        terms.map(|((sum, scale), bias)| *sum as f32 * scale * row_scale + bias),
                    );
                }
            },
        );
        Ok(outputs)
    }
}

fn quantise_weights(tensor: &Tensor) -> Result<(PackedBMatrix<i8>, Vec<f32>)> {
    let values = tensor.values()?;
    let stored = Matrix::from_data([tensor.rows(), tensor.columns()], &values[..]);
    let by_output = if tensor.is_by_input { stored.transposed() } else { stored };
    let (mut integers, mut scales) = (Vec::with_capacity(values.len()), Vec::new());
    for row in by_output.to_slice().chunks(by_output.size(1)) {
        let (low, high) = bounds(row);
        let scale = high.max(-low).max(f32::EPSILON) / f32::from(LARGEST_WEIGHT);
        integers.extend(row.iter().map(|value| rounded(value / scale).cast_signed()));
        scales.push(scale);
    }
    let matrix = Matrix::from_data(by_output.shape(), &integers[..]);
    Ok((GEMM.with(|gemm| gemm.prepack_b(matrix.transposed())), scales))
}

impl Input {
    pub fn new(values: &[f32], width: usize) -> Result<Self> {
        let (mut bytes, mut scales, mut zeros) = (vec![0; values.len()], Vec::new(), Vec::new());
        vectorised(
            #[inline(always)]
            || {
                for (row, bytes) in values.chunks(width).zip(bytes.chunks_mut(width)) {
                    let (low, high) = bounds(row);
                    // One step is left for the rounding of the zero.
                    let steps = 254.0 / (high - low).max(f32::EPSILON);
                    let zero = (-low * steps).ceil();
                    for (byte, value) in bytes.iter_mut().zip(row) {
                        *byte = rounded(value * steps + zero);
                    }
                    scales.push(steps.recip());
                    zeros.push(zero as u8);
                }
            },
        );
        let matrix = Matrix::from_data([scales.len(), width], &bytes[..]);
        let values =
            GEMM.with(|gemm| gemm.prepack_a_quantized(matrix, QuantParams { zero_point: &zeros }));
        Ok(Self { values: values.map_err(unreadable)?, scales })
    }
}

/// The least and the greatest of the values and 0.
#[inline(always)]
fn bounds(values: &[f32]) -> (f32, f32) {
    let (mut lows, mut highs) = ([0.0; LANES], [0.0; LANES]);
    let (chunks, rest) = values.as_chunks::<LANES>();
    for chunk in chunks {
        for lane in 0..LANES {
            // Unlike `min` and `max`, these are one instruction each.
            lows[lane] = if chunk[lane] < lows[lane] { chunk[lane] } else { lows[lane] };
            highs[lane] = if chunk[lane] > highs[lane] { chunk[lane] } else { highs[lane] };
        }
    }
    let low = lows.iter().chain(rest).fold(0.0, |low, it| if *it < low { *it } else { low });
    let high = highs.iter().chain(rest).fold(0.0, |high, it| if *it > high { *it } else { high });
    (low, high)
}

/// A cast would check for overflow, value by value.
#[inline(always)]
fn rounded(value: f32) -> u8 {
    (value + ROUNDER).to_bits() as u8
}
