//! The encoder beside BERT as its paper gives it, in plain floating point, on small random models.

use std::collections::BTreeMap;
use std::fs;

use bookwheel_encoder::{Encoder, Error, Pooling};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

const WIDTH: usize = 48;
const HEADS: usize = 3;
const CONFIG: &str = r#"{"num_attention_heads": 3}"#;

type Rows = Vec<Vec<f32>>;

struct Bert(BTreeMap<String, Rows>);

impl Bert {
    fn random(positions: usize) -> Self {
        let (mut random, mut tensors) = (fastrand::Rng::with_seed(7), BTreeMap::new());
        let mut add = |name: String, rows: usize, columns: usize, middle: f32| {
            let mut row = |_| (0..columns).map(|_| middle + 0.6 * (random.f32() - 0.5)).collect();
            tensors.insert(name, (0..rows).map(&mut row).collect());
        };
        for (table, rows) in [("word", 30), ("position", positions), ("token_type", 2)] {
            add(format!("embeddings.{table}_embeddings.weight"), rows, WIDTH, 0.0);
        }
        let mut norms = vec!["embeddings".to_owned()];
        for layer in ["encoder.layer.0", "encoder.layer.1"] {
            norms.extend([format!("{layer}.attention.output"), format!("{layer}.output")]);
            let square = ["self.query", "self.key", "self.value", "output.dense"];
            let square = square.map(|name| (format!("attention.{name}"), WIDTH, WIDTH));
            let wide =
                [("intermediate.dense".into(), 100, WIDTH), ("output.dense".into(), WIDTH, 100)];
            for (name, outputs, inputs) in square.into_iter().chain(wide) {
                add(format!("{layer}.{name}.weight"), outputs, inputs, 0.0);
                add(format!("{layer}.{name}.bias"), 1, outputs, 0.0);
            }
        }
        for norm in norms {
            add(format!("{norm}.LayerNorm.weight"), 1, WIDTH, 1.0);
            add(format!("{norm}.LayerNorm.bias"), 1, WIDTH, 0.0);
        }
        Self(tensors)
    }

    fn file(&self, dtype: Dtype, prefix: &str) -> Vec<u8> {
        let bytes = |value: &f32| match dtype {
            Dtype::F16 => half::f16::from_f32(*value).to_le_bytes().to_vec(),
            Dtype::BF16 => half::bf16::from_f32(*value).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        };
        let data: Vec<Vec<u8>> =
            self.0.values().map(|rows| rows.iter().flatten().flat_map(bytes).collect()).collect();
        let views = self.0.iter().zip(&data).map(|((name, rows), data)| {
            (
                format!("{prefix}{name}"),
                TensorView::new(dtype, vec![rows.len(), rows[0].len()], data).unwrap(),
            )
        });
        safetensors::serialize(views, None).unwrap()
    }

    fn dense(&self, name: &str, states: &Rows) -> Rows {
        let (weights, biases) =
            (&self.0[&format!("{name}.weight")], &self.0[&format!("{name}.bias")][0]);
        let outputs = |state: &Vec<f32>| {
            weights.iter().zip(biases).map(|(row, bias)| dot(row, state) + bias).collect()
        };
        states.iter().map(outputs).collect()
    }

    fn norm_of_sum(&self, name: &str, one: &Rows, other: &Rows) -> Rows {
        let [scales, biases] =
            ["weight", "bias"].map(|it| &self.0[&format!("{name}.LayerNorm.{it}")][0]);
        let norm = |(one, other): (&Vec<f32>, &Vec<f32>)| {
            let sums = sum([one, other]);
            let mean = sums.iter().sum::<f32>() / WIDTH as f32;
            let centred: Vec<f32> = sums.iter().map(|it| it - mean).collect();
            let spread = (dot(&centred, &centred) / WIDTH as f32).sqrt();
            (0..WIDTH).map(|at| centred[at] / spread * scales[at] + biases[at]).collect()
        };
        one.iter().zip(other).map(norm).collect()
    }

    fn states(&self, tokens: &[u32], first_position: usize) -> Rows {
        let table = |name: &str| &self.0[&format!("embeddings.{name}_embeddings.weight")];
        let words =
            tokens.iter().map(|it| sum([&table("word")[*it as usize], &table("token_type")[0]]));
        let mut states = self.norm_of_sum(
            "embeddings",
            &words.collect(),
            &table("position")[first_position..].to_vec(),
        );
        for layer in ["encoder.layer.0", "encoder.layer.1"] {
            let [queries, keys, values] = ["query", "key", "value"]
                .map(|it| self.dense(&format!("{layer}.attention.self.{it}"), &states));
            let attention = queries.iter().map(|query| attend(query, &keys, &values)).collect();
            let attended = self.dense(&format!("{layer}.attention.output.dense"), &attention);
            let attended =
                self.norm_of_sum(&format!("{layer}.attention.output"), &attended, &states);
            let mut wide = self.dense(&format!("{layer}.intermediate.dense"), &attended);
            wide.iter_mut()
                .flatten()
                .for_each(|x| *x *= 0.5 + 0.5 * (0.797_885 * (*x + 0.044_715 * x.powi(3))).tanh());
            let narrow = self.dense(&format!("{layer}.output.dense"), &wide);
            states = self.norm_of_sum(&format!("{layer}.output"), &narrow, &attended);
        }
        states
    }
}

fn attend(query: &[f32], keys: &Rows, values: &Rows) -> Vec<f32> {
    let size = WIDTH / HEADS;
    let column = |at: usize| {
        let head = at / size * size..(at / size + 1) * size;
        let weight = |key: &Vec<f32>| {
            (dot(&query[head.clone()], &key[head.clone()]) / (size as f32).sqrt()).exp()
        };
        keys.iter().zip(values).map(|(key, value)| weight(key) * value[at]).sum::<f32>()
            / keys.iter().map(weight).sum::<f32>()
    };
    (0..WIDTH).map(column).collect()
}

fn dot(one: &[f32], other: &[f32]) -> f32 {
    one.iter().zip(other).map(|(a, b)| a * b).sum()
}

fn sum<'a>(rows: impl IntoIterator<Item = &'a Vec<f32>>) -> Vec<f32> {
    rows.into_iter()
        .fold(vec![0.0; WIDTH], |sums, row| sums.iter().zip(row).map(|(a, b)| a + b).collect())
}

fn load(bytes: &[u8], name: &str, config: &str) -> Result<Encoder, Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    Encoder::load(&folder.path().join(name), config)
}

#[test]
fn vectors_agree_with_plain_arithmetic_in_every_precision_and_pooling() {
    for (positions, dtype, prefix) in
        [(64, Dtype::F32, ""), (66, Dtype::BF16, "roberta."), (64, Dtype::F16, "bert.")]
    {
        let bert = Bert::random(positions);
        let encoder = load(&bert.file(dtype, prefix), "model.safetensors", CONFIG).unwrap();
        for length in [1, 7, 60] {
            let tokens: Vec<u32> = (0..length).map(|at| at * 7 % 30).collect();
            let states = bert.states(&tokens, positions - 64);
            for (pooling, exact) in
                [(Pooling::Mean, sum(&states)), (Pooling::FirstToken, states[0].clone())]
            {
                let cosine = dot(&encoder.encode(&tokens, pooling).unwrap(), &exact)
                    / dot(&exact, &exact).sqrt();
                assert!(
                    (0.998..1.001).contains(&cosine),
                    "{dtype:?}, {length} tokens, {pooling:?}: {cosine}"
                );
            }
        }
    }
}

#[test]
fn other_models_and_damaged_files_are_refused_with_the_cause() {
    let mut bert = Bert::random(64);
    let file = bert.file(Dtype::F32, "");
    let refusal = |bytes: &[u8], name, config| load(bytes, name, config).err().unwrap().to_string();
    let name = "model.safetensors";
    assert!(refusal(&file, name, r#"{"model_type": "mpnet"}"#).contains("model_type is `mpnet`"));
    assert!(refusal(&file, name, r#"{"num_attention_heads": 0}"#).contains("attention heads"));
    assert!(refusal(&file[..file.len() - 1], name, CONFIG).contains("cut short"));
    for name in [name, "model.onnx"] {
        assert!(refusal(&[0xff; 200], name, CONFIG).contains("cannot be read"));
    }
    let encoder = load(&file, name, CONFIG).unwrap();
    for tokens in [&[30][..], &[1; 65]] {
        assert!(encoder.encode(tokens, Pooling::Mean).unwrap_err().to_string().contains("too few"));
    }
    bert.0.get_mut("encoder.layer.1.output.dense.weight").unwrap().pop();
    assert!(
        refusal(&bert.file(Dtype::F32, ""), name, CONFIG).contains("output.dense has another size")
    );
}
