import pytest

from tests.batches.labs import APIS
from tests.batches.provider import provider
from tests.gateway.conftest import loopback_only  # noqa: F401


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("graftbench.runner.batches.flight.FIRST_POLL", 0.0005)


@pytest.fixture
def server():
    with provider() as running:
        yield running


@pytest.fixture(params=APIS)
def api(request):
    return request.param
