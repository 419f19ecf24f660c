import pytest

from reliability.jobs import Job


def pytest_generate_tests(metafunc):
    long = metafunc.config.getoption("long")
    if "job" in metafunc.fixturenames:
        jobs = ["file", "folder", "file first", *["folder first"] * long]
        metafunc.parametrize("job", jobs, indirect=True)
    if "attempt" in metafunc.fixturenames:
        metafunc.parametrize("attempt", range(25 if long else 1))


@pytest.fixture
def job(request, spare):
    kind, *first = request.param.split()
    return Job(kind, spare, first=bool(first)).rehearse()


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
