from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile

import pytest

from bot.errors import InputError
from bot.storage.bundle import pack, unpack


def test_an_artifact_without_its_record_is_refused():
    with pytest.raises(InputError, match=r"not a zip file with a readable run\.json"):
        unpack(pack({"other.txt": b""}), "artifact")


@pytest.mark.parametrize(("method", "megabytes", "said"), [(ZIP_DEFLATED, 257, "256 MiB"), (ZIP_BZIP2, 1, "not a zip")])
def test_an_artifact_that_expands_too_far_is_refused(method, megabytes, said):
    with ZipFile("bomb.zip", "w", compresslevel=1) as archive:
        archive.writestr("run.json", '{"schemaVersion": 1, "agentId": "agent", "benchmark": "."}')
        archive.compression = method
        with archive.open("result.json", "w") as file:
            file.writelines(bytes(2**20) for _ in range(megabytes))
    with pytest.raises(InputError, match=said):
        unpack(Path("bomb.zip").read_bytes(), "artifact")
