import pytest
from support.replay_code import Story


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    return Story(tmp_path_factory.mktemp("story") / "store")


@pytest.fixture
def own_files(tmp_path):
    for name in ("triage.sh", "labeler.yml"):
        (tmp_path / name).write_text("today\n")
    (tmp_path / "triage.sh").chmod(0o755)
    return {"tools/triage.sh": tmp_path / "triage.sh", ".github/labeler.yml": tmp_path / "labeler.yml"}


@pytest.fixture
def code(story):
    code = story.code()
    yield code
    code.close()
