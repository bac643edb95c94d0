"""What a token costs to tag in CSV and in JSON Lines, beside CoNLL-U. It takes under a minute."""

import tempfile
from pathlib import Path

from measure import MBTAG, measure, output_of, unpacked

COPIES = 40  # of the EWT test set, which makes a million tokens


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model, corpus = folder / "en.mbt", unpacked("corpora/en_ewt-test.conllu.gz", folder)
        training = unpacked("corpora/en_ewt-dev.conllu.gz", folder)
        output_of("train", training, "--recipe", "igtree", "--no-tokeniser", "-o", model)
        corpus.write_bytes(corpus.read_bytes() * COPIES)
        files = {"conllu": corpus}
        for format in ("csv", "jsonl"):
            files[format] = folder / f"corpus.{format}"
            output_of("convert", corpus, "--to", format, "-o", files[format])
        costs = {name: measure([*MBTAG, "tag", model, path]) for name, path in files.items()}
    for name, cost in costs.items():
        ratio = cost.cpu_seconds / costs["conllu"].cpu_seconds
        print(f"{name:8}{cost.seconds:6.2f} s{cost.cpu_seconds:6.2f} s of CPU{ratio:6.2f} times")


if __name__ == "__main__":
    main()
