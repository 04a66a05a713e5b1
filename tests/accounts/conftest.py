import pytest


@pytest.fixture
def rate_limits_enabled(settings):
    settings.RATE_LIMITS = settings.AXES_ENABLED = True
