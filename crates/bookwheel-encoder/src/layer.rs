//! One transformer layer: attention among the tokens, then a small network on each.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

use crate::config::Config;
use crate::linear::{Input, Linear};
use crate::weights::Weights;
use crate::{Error, Result, add, unreadable};

/// The widest activations of this many tokens stay in the processor's cache.
const TOKENS_AT_ONCE: usize = 48;

pub(crate) struct Layer {
    width: usize,
    head_width: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    attended: Linear,
    attended_norm: Norm,
    widen: Linear,
    narrow: Linear,
    norm: Norm,
}

pub(crate) struct Norm {
    scales: Vec<f32>,
    biases: Vec<f32>,
    epsilon: f32,
}

impl Layer {
    /// `None` past the model's last layer.
    pub fn take(
        weights: &mut Weights,
        number: usize,
        width: usize,
        config: &Config,
    ) -> Result<Option<Self>> {
        let name = |part: &str| format!("encoder.layer.{number}.{part}");
        if !weights.has(&name("output.LayerNorm.weight")) {
            return Ok(None);
        }
        let widen = Linear::take(weights, &name("intermediate.dense"), width)?;
        let mut to_width = |part, inputs| match Linear::take(weights, &name(part), inputs)? {
            linear if linear.outputs() == width => Ok(linear),
            _ => Err(Error::Unsupported(format!("its {} has another size", name(part)))),
        };
        let heads = config.num_attention_heads;
        if !width.is_multiple_of(heads) {
            return Err(unreadable("config.json does not give the number of its attention heads"));
        }
        Ok(Some(Self {
            width,
            head_width: width / heads,
            query: to_width("attention.self.query", width)?,
            key: to_width("attention.self.key", width)?,
            value: to_width("attention.self.value", width)?,
            attended: to_width("attention.output.dense", width)?,
            narrow: to_width("output.dense", widen.outputs())?,
            widen,
            attended_norm: Norm::take(weights, &name("attention.output"), width, config)?,
            norm: Norm::take(weights, &name("output"), width, config)?,
        }))
    }

    /// The next states of the first `wanted` tokens.
    pub fn run(&self, states: &[f32], wanted: usize) -> Result<Vec<f32>> {
        let attention = self.attention(states, wanted)?;
        let mut next = Vec::with_capacity(attention.len());
        let size = TOKENS_AT_ONCE * self.width;
        for (attention, states) in attention.chunks(size).zip(states.chunks(size)) {
            let mut attended = self.attended.apply(&Input::new(attention, self.width)?)?;
            add(&mut attended, states);
            self.attended_norm.apply(&mut attended);

            let mut wide = self.widen.apply(&Input::new(&attended, self.width)?)?;
            Gelu {}.map_mut(&mut wide);
            let mut states = self.narrow.apply(&Input::new(&wide, self.widen.outputs())?)?;
            add(&mut states, &attended);
            self.norm.apply(&mut states);
            next.extend(states);
        }
        Ok(next)
    }

    fn attention(&self, states: &[f32], wanted: usize) -> Result<Vec<f32>> {
        let (input, tokens) = (Input::new(states, self.width)?, states.len() / self.width);
        let [queries, keys, values] =
            [self.query.apply(&input)?, self.key.apply(&input)?, self.value.apply(&input)?];
        let mut attention = vec![0.0; wanted * self.width];
        let mut shares = vec![0.0; wanted * tokens];
        let mut mixed = vec![0.0; wanted * self.head_width];
        for start in (0..self.width).step_by(self.head_width) {
            let head = start..start + self.head_width;
            let of_head = |all, rows| {
                Matrix::from_data([tokens, self.width], all).slice((..rows, head.clone()))
            };
            let scale = (self.head_width as f32).sqrt().recip();
            multiply(
                of_head(&queries[..], wanted),
                of_head(&keys, tokens).transposed(),
                scale,
                &mut shares,
            )?;
            for row in shares.chunks_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            let shares = Matrix::from_data([wanted, tokens], &shares[..]);
            multiply(shares, of_head(&values, tokens), 1.0, &mut mixed)?;
            for (row, mixed) in attention.chunks_mut(self.width).zip(mixed.chunks(self.head_width))
            {
                row[head.clone()].copy_from_slice(mixed);
            }
        }
        Ok(attention)
    }
}

fn multiply(left: Matrix<'_>, right: Matrix<'_>, alpha: f32, product: &mut [f32]) -> Result<()> {
    let (left, right) = (GemmInputA::Unpacked(left), GemmInputB::Unpacked(right));
    GemmExecutor::<f32>::new()
        .gemm(product, left, right, GemmOptions { alpha, ..GemmOptions::default() })
        .map_err(unreadable)
}

impl Norm {
    pub fn take(weights: &mut Weights, name: &str, width: usize, config: &Config) -> Result<Self> {
        let mut vector =
            |part| weights.take_with_columns(&format!("{name}.LayerNorm.{part}"), width)?.row(0);
        Ok(Self {
            scales: vector("weight")?,
            biases: vector("bias")?,
            epsilon: config.layer_norm_eps,
        })
    }

    pub fn apply(&self, states: &mut [f32]) {
        let width = self.scales.len();
        for state in states.chunks_mut(width) {
            let mean = Sum::new(state).dispatch() / width as f32;
            let variance = SumSquareSub::new(state, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scales),
                element_bias: Some(&self.biases),
                ..NormalizeOptions::default()
            };
            Normalize::new_mut(state, options).dispatch();
        }
    }
}
