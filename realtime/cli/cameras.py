"""`aam cameras`."""

from realtime.app.console import print_message
from realtime.errors import InputError


def run_cameras() -> None:
    """List the cameras that deliver frames."""
    from realtime.sources.camera import probe_cameras

    any_camera_works = False
    for index, name, mode in probe_cameras():
        description = filter(None, [name, mode or "opens, but sends no frames"])
        print_message(f"{index}: {', '.join(description)}")
        any_camera_works |= mode is not None
    if not any_camera_works:
        raise InputError(
            "no camera works: check the cable, the system's camera permission, "
            "and that no other program is using it"
        )
