"""Convert the files named as arguments with markitdown, printing a line of JSON for each.

One process converts them all, and its start-up and imports are not counted.
"""

import importlib
import json
import sys
import time


def main() -> None:
    # Imported by name, as it is installed only in the benchmark's own environment.
    converter = importlib.import_module("markitdown").MarkItDown()
    for path in sys.argv[1:]:
        markdown, error = "", None
        start = time.process_time()
        try:
            markdown = converter.convert(path).markdown
        except Exception as failure:  # noqa: BLE001 - any failure is a refusal to be scored
            error = f"{type(failure).__name__}: {failure}"
        cpu_seconds = time.process_time() - start
        print(json.dumps({"markdown": markdown, "error": error, "cpu_seconds": cpu_seconds}))


if __name__ == "__main__":
    main()
