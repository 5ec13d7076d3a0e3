import pytest

from support.driving import Scenario


@pytest.fixture(params=[(5, 0), (30, 0), (60, 0), (20, 0.4)], ids="{0[0]}fps-{0[1]}".format)
def scenario(request):
    """A scenario at each frame rate, the last one with dropped frames."""
    return Scenario(*request.param)
