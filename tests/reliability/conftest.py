import pytest

pytest.register_assert_rewrite("reliability.jobs", "reliability.processes")


@pytest.fixture(params=["file", "folder"])
def kind(request):
    return request.param


@pytest.fixture
def spare(tmp_path_factory):
    """A folder outside the project."""
    return tmp_path_factory.mktemp("spare")


@pytest.fixture
def long(pytestconfig):
    return pytestconfig.getoption("long")
