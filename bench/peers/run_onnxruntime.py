"""Embeds a folder's Markdown with onnxruntime, and prints the seconds that it took.

    run_onnxruntime.py FOLDER WEIGHTS_FILE

One window of 256 tokens runs on each core at a time, which needs no padding. Loading is not timed.
"""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy  # type: ignore[import-not-found]
import onnxruntime  # type: ignore[import-not-found]
from huggingface_hub import hf_hub_download  # type: ignore[import-not-found]
from tokenizers import Tokenizer  # type: ignore[import-not-found]

MODEL = "Xenova/all-MiniLM-L6-v2"
WINDOW = 254


def main(folder: str, weights: str) -> None:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(MODEL, weights), options)

    def embed(window: list[int]) -> object:
        ids = numpy.array([window])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return session.run(None, inputs)[0].mean(axis=1)

    started, windows = time.perf_counter(), []
    for file in Path(folder).rglob("*.md"):
        first, *tokens, last = tokenizer.encode(file.read_text(encoding="utf-8")).ids
        windows += [
            [first, *tokens[at : at + WINDOW], last] for at in range(0, len(tokens), WINDOW)
        ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(embed, windows))
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
