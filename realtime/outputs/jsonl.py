"""JSON Lines: one line for each frame or image."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import orjson

from realtime.io.line_writer import LineWriter
from realtime.outputs.fields import RESULT_FLAGS, TIMESTAMP_DIGITS, encode_face
from realtime.outputs.sink import SinkContext
from realtime.results import Face, Result


def format_json_line(faces: Sequence[Face], **header: object) -> str:
    """Return an image's line. Unlike orjson, `json` accepts file names that are not UTF-8."""
    record = {**header, "faces": [encode_face(face) for face in faces]}
    return json.dumps(record, default=np.ndarray.tolist)


class JsonLinesSink(LineWriter):
    def __init__(self, path: Path, context: SinkContext) -> None:
        super().__init__(path, context.overwrite)
        self._get_frame_values = context.get_frame_values

    def add(self, result: Result) -> None:
        record = {
            "frame": result.frame,
            "timestamp": round(float(result.timestamp), TIMESTAMP_DIGITS),
            "faces": [encode_face(face) for face in result.faces],
            "width": result.image.shape[1],
            "height": result.image.shape[0],
            **{name: True for name in RESULT_FLAGS if getattr(result, name)},
            **self._get_frame_values(),
        }
        self.write(orjson.dumps(record, option=orjson.OPT_SERIALIZE_NUMPY).decode())
