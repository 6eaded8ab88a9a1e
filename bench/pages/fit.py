#!/usr/bin/env python3
"""Fit the trees that choose a page's main content, and score the method on held-out sites.

DATA holds `html/` and `ground-truth/`; docs/pages.md describes it. Needs requirements.txt.
"""

import argparse
import io
import json
import subprocess
import tempfile
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlparse

import lightgbm  # type: ignore[import-not-found, unused-ignore]
import numpy as np  # type: ignore[import-not-found, unused-ignore]
from labels import label_blocks
from numpy.typing import ArrayLike, NDArray  # type: ignore[import-not-found, unused-ignore]
from wcxb import ROOT, Page, print_code_blocks, print_quality, read_pages, tokens

TREES = ROOT / "crates" / "bookwheel-convert" / "src" / "page" / "trees.txt"
CREDIT = "# Written by bench/pages/fit.py from WCXB v1.0 (CC BY 4.0, (c) 2026 Murrough Foley).\n"

FOLDS = 5
ROUNDS = 200
SHORT_WEIGHT = 0.15
SETTINGS = {
    "objective": "cross_entropy",
    "learning_rate": 0.05,
    "num_leaves": 24,
    "max_depth": 6,
    "max_bin": 32,
    "feature_fraction": 0.25,
    "min_sum_hessian_in_leaf": 20,
    "lambda_l2": 20,
    "num_threads": 1,
    "deterministic": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class Sample:
    """One page's blocks."""

    names: list[str]
    features: NDArray[np.float32]
    labels: NDArray[np.float64]
    weights: NDArray[np.float64]


def build_helper() -> Path:
    example = ["-p", "bookwheel-convert", "--example", "page_model"]
    subprocess.run(["cargo", "build", "--release", "--locked", *example], cwd=ROOT, check=True)
    return ROOT / "target" / "release" / "examples" / "page_model"


def ask(command: list[Path], left_out: dict[Page, list[int]]) -> io.BytesIO:
    lines = (json.dumps([str(page.path), blocks]) + "\n" for page, blocks in left_out.items())
    return io.BytesIO(subprocess.check_output(command, input="".join(lines).encode()))


def read_sample(answers: io.BytesIO, label: Callable[[list[str]], ArrayLike]) -> Sample:
    blocks, names = json.loads(answers.readline())
    values = np.frombuffer(answers.read(4 * len(blocks) * len(names)), "<f4")
    labels = np.array(label(blocks))
    words = np.array([len(tokens(block)) + 1 for block in blocks])
    # A block weighs about what it can cost its page's F1, and no one block weighs too much.
    weights = np.minimum(words / (words @ (labels + 0.15) + 60), 0.15)
    return Sample(names, values.reshape(len(names), len(blocks)).T, labels, weights)


def shorten(sample: Sample, random: np.random.Generator) -> NDArray[np.bool_]:
    """Picks blocks to leave out, so that the page has a few lines of content and a thinner frame."""
    is_content = sample.labels > 0.5
    is_surplus = np.cumsum(is_content) > random.integers(2, 12)
    is_thinned = random.random(len(is_content)) > random.uniform(0.05, 1)
    return np.where(is_content, is_surplus, is_thinned)


def read_samples(helper: Path, pages: list[Page]) -> dict[Page, list[Sample]]:
    """Each page whole, and shortened, since the data has few small pages and the web has many."""
    answers = ask([helper], {page: [] for page in pages})
    whole = {page: read_sample(answers, partial(label_blocks, page.reference)) for page in pages}
    random = np.random.default_rng(0)
    cuts = {page: shorten(sample, random) for page, sample in whole.items()}
    answers = ask([helper], {page: np.flatnonzero(cut).tolist() for page, cut in cuts.items()})

    def read_short(page: Page) -> Sample:
        sample = read_sample(answers, lambda _: whole[page].labels[~cuts[page]])
        return replace(sample, weights=sample.weights * SHORT_WEIGHT)

    return {page: [whole[page], read_short(page)] for page in pages}


def fit(pages: Iterable[list[Sample]]) -> str:
    samples = [sample for page in pages for sample in page]
    names = samples[0].names
    weights = np.concatenate([sample.weights for sample in samples])
    data = lightgbm.Dataset(
        np.vstack([sample.features for sample in samples]),
        np.concatenate([sample.labels for sample in samples]),
        weight=weights / weights.mean(),
    )

    def write(node: dict[str, Any]) -> str:
        if "leaf_value" in node:
            return f"{node['leaf_value']:.3f}"
        question = f"{names[node['split_feature']]}>{node['threshold']:.4g}"
        return f"{question} {write(node['left_child'])} {write(node['right_child'])}"

    trees = lightgbm.train(SETTINGS, data, ROUNDS).dump_model()["tree_info"]
    return CREDIT + "".join(write(tree["tree_structure"]) + "\n" for tree in trees)


def fold_of(page: Page) -> int:
    """All pages of a domain share a fold."""
    domain = urlparse(page.url).netloc.split(".")[-2:]
    return zlib.crc32(".".join(domain).encode()) % FOLDS


def convert_held_out(helper: Path, samples: dict[Page, list[Sample]]) -> dict[Page, str]:
    """Each page's Markdown, by trees that were fitted without its site."""
    markdown: dict[Page, str] = {}
    with tempfile.TemporaryDirectory() as folder:
        trees = Path(folder) / "trees.txt"
        for fold in range(FOLDS):
            trees.write_text(fit(it for page, it in samples.items() if fold_of(page) != fold))
            held_out: dict[Page, list[int]] = {it: [] for it in samples if fold_of(it) == fold}
            markdown.update(zip(held_out, map(json.loads, ask([helper, trees], held_out))))
    return markdown


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--helper", type=Path, help="a built page_model, instead of building one")
    parser.add_argument("--write", action="store_true", help="replace the crate's trees")
    arguments = parser.parse_args()

    pages = read_pages(arguments.data)
    helper = arguments.helper or build_helper()
    samples = read_samples(helper, pages)
    held_out = convert_held_out(helper, samples)
    markdown = [held_out[page] for page in pages]
    print_quality(pages, markdown, {})
    print_code_blocks("Bookwheel", pages, markdown)
    if arguments.write:
        TREES.write_text(fit(samples.values()))


if __name__ == "__main__":
    main()
