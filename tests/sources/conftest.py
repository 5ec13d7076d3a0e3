import pytest

from support.videos import UNEVEN_TIMESTAMPS, write_numbered_clip


@pytest.fixture(scope="session")
def clip(tmp_path_factory):
    return write_numbered_clip(tmp_path_factory.mktemp("clips") / "even.mp4")


@pytest.fixture(scope="session")
def uneven_clip(clip):
    return write_numbered_clip(clip.with_name("uneven.mp4"), UNEVEN_TIMESTAMPS)
