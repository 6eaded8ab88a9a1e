//! Finding a model's files: in a folder, or in the Hugging Face cache, downloading them to it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::blocking::Client;
use reqwest::redirect::Policy;

use crate::ModelSource;
use crate::state::write_whole;

/// In order of preference. The first is the smallest.
const WEIGHTS: [&str; 5] = [
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "model.safetensors",
    "onnx/model.onnx",
    "model.onnx",
];
const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const CONNECT_PATIENCE: Duration = Duration::from_secs(10);

pub(crate) struct ModelFiles {
    pub weights: PathBuf,
    pub tokenizer: PathBuf,
    pub config: Option<PathBuf>,
}

/// The model's files, if they are on this machine.
pub(crate) fn find(source: &ModelSource) -> Option<ModelFiles> {
    let folder = match source {
        ModelSource::Folder(path) => path.clone(),
        ModelSource::Hub { name, cache, .. } => {
            let repository = repository(cache, name);
            let commit = fs::read_to_string(repository.join("refs/main")).ok()?;
            repository.join("snapshots").join(commit.trim())
        }
    };
    let weights = WEIGHTS.iter().map(|file| folder.join(file)).find(|file| file.is_file())?;
    let present = |name| Some(folder.join(name)).filter(|file| file.is_file());
    Some(ModelFiles { weights, tokenizer: present(TOKENIZER)?, config: present(CONFIG) })
}

/// Downloads the model's files, through the system's trust store and proxy settings.
pub(crate) fn fetch(source: &ModelSource) -> Result<ModelFiles, String> {
    let (name, endpoint, cache) = match source {
        ModelSource::Hub { offline: true, .. } => {
            return Err("it is not in the Hugging Face cache, and HF_HUB_OFFLINE is set".into());
        }
        ModelSource::Hub { name, endpoint, cache, .. } => (name, endpoint, cache),
        ModelSource::Folder(_) => {
            return Err(format!(
                "the folder must hold {TOKENIZER} and one of {}",
                WEIGHTS.join(", ")
            ));
        }
    };
    tracing::info!("downloading the model {name}");
    download(name, endpoint.trim_end_matches('/'), &repository(cache, name)).map_err(|error| {
        format!("the download failed ({error}); check the name and the network")
    })?;
    find(source).ok_or_else(|| {
        "its repository has neither safetensors nor ONNX weights; choose one that has".into()
    })
}

fn download(
    name: &str,
    endpoint: &str,
    repository: &Path,
) -> Result<(), Box<dyn std::error::Error>> {
    let client = |redirects| {
        let agent = concat!("bookwheel/", env!("CARGO_PKG_VERSION"));
        Client::builder()
            .user_agent(agent)
            .redirect(redirects)
            .connect_timeout(CONNECT_PATIENCE)
            .build()
    };
    let url = |revision: &str, file: &str| format!("{endpoint}/{name}/resolve/{revision}/{file}");

    // The hub names the commit in its own answer, which may be a redirect.
    let answer = client(Policy::none())?.head(url("main", TOKENIZER)).send()?.error_for_status()?;
    let commit = answer.headers().get("x-repo-commit").and_then(|value| value.to_str().ok());
    let commit =
        commit.filter(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_hexdigit()));
    let commit = commit.ok_or("the hub named no commit")?;

    let client = client(Policy::default())?;
    let save = |file: &str| -> Result<bool, Box<dyn std::error::Error>> {
        let mut answer = match client.get(url(commit, file)).send()? {
            answer if answer.status() == StatusCode::NOT_FOUND => return Ok(false),
            answer => answer.error_for_status()?,
        };
        let path = repository.join("snapshots").join(commit).join(file);
        write_whole(&path, |to| io::copy(&mut answer, to).map(drop))?;
        Ok(true)
    };
    save(TOKENIZER)?;
    save(CONFIG)?;
    for file in WEIGHTS {
        if save(file)? {
            break;
        }
    }
    Ok(write_whole(&repository.join("refs/main"), |to| to.write_all(commit.as_bytes()))?)
}

fn repository(cache: &Path, name: &str) -> PathBuf {
    cache.join(format!("models--{}", name.replace('/', "--")))
}
