"""The model file, and writing a file whole or not at all."""

from typing import NamedTuple

import numpy as np
import pytest

from mbtag.base import container
from mbtag.base.arrays import I32, are_within
from mbtag.base.errors import ModelError, UsageError, require
from mbtag.base.files import replacing
from mbtag.base.overwriting import refuse_overwriting


class Record(NamedTuple):
    ids: I32
    names: tuple[str, ...]
    share: float | None = None

    def check(self):
        require(are_within(self.ids, len(self.names)), "ids")


class OlderRecord(NamedTuple):
    ids: I32
    names: tuple[str, ...]


RECORD = Record(np.array([1, 0], np.int32), ("a", "é"), 0.5)
CONTENT = container.to_bytes(RECORD)


def load(content, schema=Record):
    return container.from_bytes(schema, content, None)


def test_round_trip_and_fields_added_later():
    assert load(CONTENT).ids.tolist() == [1, 0]
    assert load(CONTENT)[1:] == RECORD[1:]
    assert load(container.to_bytes(OlderRecord(*RECORD[:2]))).share is None
    with pytest.raises(ModelError, match="newer"):
        load(CONTENT, OlderRecord)


def test_every_cut_and_every_altered_byte_is_noticed():
    for at in range(1, len(CONTENT)):
        with pytest.raises(ModelError, match="cut off"):
            load(CONTENT[:at])
        with pytest.raises(ModelError):
            load(CONTENT[:at] + bytes([CONTENT[at] ^ 2]) + CONTENT[at + 1 :])


@pytest.mark.parametrize(
    "change", [{"ids": np.array([2], np.int32)}, {"ids": np.array([0])}, {"names": (1, 2)}]
)
def test_values_are_checked_despite_a_good_checksum(change):
    with pytest.raises(ModelError, match="damaged"):
        load(container.to_bytes(RECORD._replace(**change)))


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    target = tmp_path / "model"
    target.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), replacing(target) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


def test_an_input_is_known_under_any_name(tmp_path):
    (tmp_path / "corpus").touch()
    (tmp_path / "link").symlink_to("corpus")
    with pytest.raises(UsageError, match="also an input"):
        refuse_overwriting(tmp_path / "link", [tmp_path / "corpus"])


def test_a_large_model_is_narrowed_and_comes_back_whole(monkeypatch):
    class Arrays(NamedTuple):
        rising: I32
        small: I32
        wild: I32

    random = np.random.default_rng(0)
    rising, small = random.integers(0, 9, (2, 9000), np.int32)
    rising, wild = rising.cumsum(dtype=np.int32), random.integers(0, 2**31, 9000, np.int32)
    rising[[5, 6]] = small[[0, 70]] = -(2**31), 2**31 - 1
    record = Arrays(rising, small, wild)
    plain = container.to_bytes(record)
    monkeypatch.setattr(container, "_LARGE", 0)
    narrow = container.to_bytes(record)
    assert len(narrow) < 0.55 * len(plain)
    for found, expected in zip(container.from_bytes(Arrays, narrow, type), record, strict=True):
        assert found.dtype == expected.dtype and np.array_equal(found, expected)
