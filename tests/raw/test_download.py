"""`mbtag download`, against a server on loopback that lays archives out as GitHub does."""

import io
import json
import os
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from mbtag.base.errors import UsageError
from mbtag.corpus.treebanks import repository_of

ADDRESS = "/UD_English-EWT/archive/refs/tags/r2.16.tar.gz"
FILES = {
    "README.md": b"# Summary\n\nLicense: CC BY-SA 4.0\nGenre: web\n",
    "LICENSE.txt": b"The terms.\n",
    "en_ewt-ud-train.conllu": b"1\tOwls\t_\tNOUN\t_\t_\t_\t_\t_\t_\n\n" * 999,
    "en_ewt-ud-test.conllu": b"1\tfly\t_\tVERB\t_\t_\t_\t_\t_\t_\n\n",
    "not-to-release/en_ewt-ud-old.conllu": b"",
}


def archive(files=FILES):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"UD_English-EWT-r2.16/{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return content.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == ADDRESS:  # GitHub redirects too
            self.send_response(302)
            self.send_header("Location", "/archive")
        else:
            self.send_response(200 if self.path == "/archive" else 404)
            if self.server.length:
                self.send_header("Content-Length", self.server.length)
        self.end_headers()
        self.wfile.write(self.server.body if self.path == "/archive" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.length = archive(), None
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(mbtag, server, tmp_path):
    url = f"http://127.0.0.1:{server.server_port}"
    env = {**os.environ, "MBTAG_UD_URL": url, "no_proxy": "*"}
    return lambda *arguments, **options: mbtag(
        "download", *arguments, cwd=tmp_path, env=env, **options
    )


def test_files_and_licence(download, tmp_path):
    result = download("en_ewt")
    assert result.stdout.split() == ["en_ewt-ud-test.conllu", "en_ewt-ud-train.conllu"]
    assert "CC BY-SA 4.0" in result.stderr
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        name if "-ud-" in name else f"en_ewt-{name}": data
        for name, data in FILES.items()
        if "/" not in name
    }
    report = json.loads(download("UD_English-EWT", "-o", "a/b", "--json").stdout)
    assert report["licence"] == "CC BY-SA 4.0" and (tmp_path / report["corpora"][0]).exists()


def test_an_edited_file_is_kept(download, tmp_path):
    download("en_ewt")
    download("en_ewt")
    edited = tmp_path / "en_ewt-ud-test.conllu"
    edited.write_text("mine")
    assert "--force" in download("en_ewt", status=2).stderr
    assert edited.read_text() == "mine"
    download("en_ewt", "--force")
    assert edited.read_bytes() == FILES[edited.name]


@pytest.mark.parametrize(
    ("spoil", "announced", "message"),
    [
        (lambda body: body[:-40], True, "cut off"),
        (lambda body: body[:-4], False, "expected a treebank's archive"),
        (lambda body: body[:-8] + bytes(4) + body[-4:], True, "CRC"),
        (lambda _: b"<html>Please log in</html>", False, "expected a treebank's archive"),
    ],
)
def test_a_bad_download_leaves_nothing(download, server, tmp_path, spoil, announced, message):
    server.body, server.length = spoil(server.body), announced and len(server.body)
    assert message in download("en_ewt", status=1).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parts", "word", "advice"),
    [
        (["train", "test"], "Owls", None),
        (["train", "test"], "_", "without its text"),
        (["train-a", "train-b"], "Owls", "train en_ewt-ud-train-a.conllu en_ewt-ud-train-b.conllu"),
        (["test"], "Owls", "mbtag cv en_ewt-ud-test.conllu"),
    ],
)
def test_a_note_says_what_to_train_on(download, server, parts, word, advice):
    content = f"1\t{word}\t_\tNOUN\t_\t_\t_\t_\t_\t_\n\n".encode()
    server.body = archive({f"en_ewt-ud-{part}.conllu": content for part in parts})
    _, *notes = download("en_ewt").stderr.splitlines()
    assert advice in notes[0] if advice else not notes


def test_names(download):
    assert repository_of("cs_fictree") == "UD_Czech-FicTree"
    assert "404" in download("en_ewt", "--release", "1.0", status=1).stderr
    assert repository_of("fr_sequoia") == "UD_French-Sequoia"
    assert repository_of("grc_proiel") == "UD_Ancient_Greek-PROIEL"
    for name in ("english", "xx_abc", "en_e/w"):
        with pytest.raises(UsageError, match="UD_English-EWT"):
            repository_of(name)
