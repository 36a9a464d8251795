from functools import partial

import pytest
from support.rest import make_commits, widgets_session


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    directory = tmp_path_factory.mktemp("widgets")
    return directory, make_commits(directory)


@pytest.fixture
def commits(clone):
    return clone[1]


@pytest.fixture
def new_session(clone):
    return partial(widgets_session, *clone)


@pytest.fixture
def session(new_session):
    return new_session(with_future=True)
