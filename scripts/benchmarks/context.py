"""What a section receives: the data, and the faces that each library finds in any source."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import joblib

import realtime
from benchmarks import frames, peer_inference
from benchmarks.frames import Frames, Source
from benchmarks.ground_truth import Detections, compute_face_size
from benchmarks.mesh_converter import MeshConverter, fit_mesh_converter
from benchmarks.peers import Peers
from realtime.face_model import FaceModel
from realtime.results import Face
from realtime.serialization.loader import load_model

Item = TypeVar("Item")

MAX_CLIP_FRAMES = 1400
"""For accuracy. Only long_talk.mp4 has more."""


class Comparison(NamedTuple):
    ours: Detections
    mediapipe: Detections | None
    """None when the peers are off and their result is not cached."""

    def format_cells(self, format_score: Callable[[Detections], str]) -> list[str]:
        return ["" if detections is None else format_score(detections) for detections in self]


class BenchmarkContext:
    def __init__(
        self,
        data_directory: Path,
        model_path: str | None,
        peers: Peers,
        limit: int | None,
        fairface_directory: Path | None = None,
    ) -> None:
        self.data_directory, self.cases_directory = data_directory, data_directory.parent / "cases"
        self.fairface_directory = fairface_directory or data_directory / "fairface_images"
        self.landmarker_path = data_directory / "teachers" / "face_landmarker.task"
        self.model_path, self.peers, self.limit = model_path, peers, limit
        self._detections: dict[tuple[str, bool], Detections] = {}
        self._checksums: dict[str, int] = {}

    @cached_property
    def model(self) -> FaceModel:
        return load_model(self.model_path)

    @property
    def model_arguments(self) -> list[str]:
        """The arguments that select the model for `aam`."""
        return ["--model", self.model_path] if self.model_path else []

    def sample_evenly(self, items: Sequence[Item], max_count: int | None = None) -> list[Item]:
        """Return evenly spaced `items`: at most `max_count`, and at most `--limit`."""
        count = min(len(items), max_count or len(items), self.limit or len(items))
        return [items[index * len(items) // count] for index in range(count)]

    def get_clip(self, name: str | Path, max_frames: int = MAX_CLIP_FRAMES) -> Source:
        """`name` is a file in the data's `videos` directory, or an absolute path."""
        path = self.data_directory / "videos" / name
        return partial(frames.read_clip, path, min(max_frames, self.limit or max_frames))

    def list_clip_names(self) -> list[str]:
        return sorted(path.name for path in (self.data_directory / "videos").iterdir())

    def fit_images(self, source: Source, use_landmarker: bool = False) -> Comparison:
        """Process each frame on its own. The peer is Face Mesh, unless `use_landmarker` is set."""
        run_peer = self.run_landmarker if use_landmarker else self.run_face_mesh
        return Comparison(self.run_ours(source, True), run_peer(source, True))

    def track_frames(self, source: Source, use_landmarker: bool = False) -> Comparison:
        """Process the frames as a video with one face."""
        run_peer = self.run_landmarker if use_landmarker else self.run_face_mesh
        return Comparison(self.run_ours(source, False), run_peer(source, False))

    def run_ours(self, source: Source, is_static: bool) -> Detections:
        key = (joblib.hash(source), is_static)
        if key not in self._detections:
            images = self._read_with_checksum(source)
            if is_static:
                self._detections[key] = [realtime.fit(image, self.model) for image, _ in images]
            else:
                with closing(realtime.Tracker(self.model)) as tracker:
                    self._detections[key] = [tracker.update(*frame) for frame in images]
        return self._detections[key]

    def run_face_mesh(self, source: Source, is_static: bool) -> Detections | None:
        results = self._run_peer(peer_inference.run_face_mesh, source, is_static)
        if results is None or (converter := self._mesh_converter) is None:
            return None
        return [_sort_by_size(map(converter.convert_mesh, meshes)) for meshes in results]

    def run_landmarker(self, source: Source, is_static: bool) -> Detections | None:
        arguments = (is_static, self.landmarker_path)
        results = self._run_peer(peer_inference.run_landmarker, source, *arguments)
        if results is None or (converter := self._mesh_converter) is None:
            return None
        return [_sort_by_size(map(converter.convert_landmarker_output, each)) for each in results]

    def run_dlib(self, source: Source) -> Detections | None:
        results = self._run_peer(peer_inference.run_dlib, source)
        return results and [[Face(0, None, 1.0, shape) for shape in shapes] for shapes in results]

    @cached_property
    def _mesh_converter(self) -> MeshConverter | None:
        return fit_mesh_converter(
            self.data_directory,
            lambda source: self._run_peer(peer_inference.run_face_mesh, source, True),
        )

    def _read_with_checksum(self, source: Source) -> Frames:
        """Yield the frames of `source`, and record their checksum for the peers' cache."""
        checksum = 0
        for image, timestamp in source():
            header = f"{image.shape}{timestamp:.4f}".encode()
            checksum = zlib.crc32(header + image[::7].tobytes(), checksum)
            yield image, timestamp
        self._checksums[joblib.hash(source)] = checksum

    def _run_peer(self, function: Callable[..., Any], source: Source, *arguments: object) -> Any:
        key = joblib.hash(source)
        if key not in self._checksums:
            for _ in self._read_with_checksum(source):
                pass
        return self.peers.run_cached(function, source, self._checksums[key], *arguments)


def _sort_by_size(faces: Iterable[Face]) -> list[Face]:
    return sorted(faces, key=lambda face: -compute_face_size(face.landmarks))
