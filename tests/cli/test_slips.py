"""Slips on the command line that must cost neither a file nor a result."""


def test_a_list_of_counts_keeps_them_without_the_option(mbtag, tmp_path):
    (tmp_path / "list").write_text("barn\t90\nowl\t70\nbarnowl\t2\n")
    mbtag("discover", "compounds", "--counts", "list", "-o", "named", cwd=tmp_path)
    mbtag("discover", "compounds", "list", "-o", "guessed", cwd=tmp_path)
    assert (tmp_path / "named").read_bytes() == (tmp_path / "guessed").read_bytes()
    result = mbtag("discover", "morphs", "list", "-", "-o", "both", cwd=tmp_path, status=2)
    assert "--counts" in result.stderr


def test_prose_is_split_by_language_without_being_tokenised_first(mbtag, tmp_path):
    sentences = ["The owl didn't sleep, they say.", "The fox (a red one) hunts!"] * 5
    arguments = "discover", "languages", "-o", "model", "--split", "parts"
    mbtag(*arguments, input=" ".join(sentences), cwd=tmp_path)
    parts = (path.read_text().splitlines() for path in (tmp_path / "parts").iterdir())
    assert sorted(line for part in parts for line in part) == sorted(sentences)
