import pytest

from tests.support.stub_service import StubService


@pytest.fixture
async def stub_service(services):
    """Runs in the evaluator's place, whose role may read nothing but the control log."""
    stub_service = StubService()
    await services.start("evaluator", stub_service.serve)
    return stub_service
