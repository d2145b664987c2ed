import pytest

from tests.support.stub_service import Porter


@pytest.fixture
async def porter(services):
    """Runs in the evaluator's place, whose role may read nothing but the control log."""
    porter = Porter()
    await services.start("evaluator", porter.serve)
    return porter
