"""Commands without the cost of a process each."""

import pytest

from mbtag import cli


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """`command("tag m text")` runs in an empty folder, and gives the exit status and the output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        arguments = line.split() if isinstance(line, str) else map(str, line)
        monkeypatch.setattr("sys.argv", ["mbtag", *arguments])
        return cli._status_of_command(), *capfd.readouterr()

    return run
