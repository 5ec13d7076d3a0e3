"""Files that hold the landmarks of many images: dlib's XML and COCO keypoints."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from realtime.aam.workspace import MAX_POINTS
from realtime.errors import InputError
from realtime.training.datasets.annotation import (
    Annotation,
    Landmarks,
    log_skipped,
    parse_coordinate,
)
from realtime.training.datasets.data_files import read_bytes

COLLECTION_SUFFIXES = (".xml", ".json")
MAX_COLLECTION_BYTES = 512 << 20


def read_collection(path: Path) -> list[Annotation] | None:
    """Return one annotation for each face, or None if the file is XML or JSON of another kind.

    Each `image_path` is as the file states it. Both formats count pixels from 0.
    """
    content = read_bytes(path, MAX_COLLECTION_BYTES)
    is_xml = path.suffix.lower() == ".xml"
    document: Any
    try:
        document = ElementTree.fromstring(content.lstrip()) if is_xml else json.loads(content)
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"{path} is not valid {'XML' if is_xml else 'JSON'}: {error}") from None
    if is_xml:
        return _parse_dlib(document, path) if document.tag == "dataset" else None
    if isinstance(document, dict) and {"images", "annotations"} <= document.keys():
        return _parse_coco(document, path)
    return None


def _parse_dlib(dataset: ElementTree.Element, path: Path) -> list[Annotation]:
    faces, skipped_locations = [], []
    for image_number, image in enumerate(dataset.iter("image"), start=1):
        if not (name := image.get("file")):
            raise InputError(f"{path}: image {image_number} has no `file` attribute")
        for box_number, box in enumerate(image.iter("box"), start=1):
            location = f"{path}, {name}, box {box_number}"
            parts = {part.get("name", ""): part for part in box.iter("part")}
            if len(parts) < len(box.findall("part")):
                raise InputError(f"{location}: two parts have the same name")
            if not parts or _is_true(box.get("ignore")):
                skipped_locations.append(location)
                continue
            # Unpadded numbers are in numeric order: 2 before 10.
            names = tuple(sorted(parts, key=lambda name: name.zfill(9 * name.isdecimal())))
            pairs = [(parts[name].get("x"), parts[name].get("y")) for name in names]
            faces.append((names, _create_annotation(name, image.attrib, pairs, path, location)))
    log_skipped(skipped_locations, "boxes that are ignored or have no parts")
    return _keep_majority_scheme(faces, "boxes with other part names than most")


def _parse_coco(document: dict[str, Any], path: Path) -> list[Annotation]:
    faces, skipped_locations = [], []
    location = f"{path}, `images`"
    try:
        images = {str(image["id"]): image for image in document["images"]}
        for index, record in enumerate(document["annotations"]):
            location = f"{path}, annotations[{index}]"
            if str(record["image_id"]) not in images:
                raise InputError(f"{location}: no image has the id {record['image_id']!r:.30}")
            image = images[str(record["image_id"])]
            # In COCO-WholeBody, `keypoints` is the body.
            values = record.get("face_kpts", record.get("keypoints")) or []
            if len(values) % 3 or not isinstance(values, list):
                raise InputError(f"{location}: keypoints must be a list of x, y and visibility")
            is_complete = values and all(parse_coordinate(v, location) > 0 for v in values[2::3])
            is_valid = _is_true(record.get("face_valid", 1)) and not _is_true(record.get("iscrowd"))
            if not (is_complete and is_valid):
                skipped_locations.append(location)
                continue
            pairs = list(zip(values[::3], values[1::3], strict=True))
            annotation = _create_annotation(image["file_name"], image, pairs, path, location)
            faces.append((str(record.get("category_id")), annotation))
    except KeyError as error:
        raise InputError(f"{location}: the key {error} is missing") from None
    except (TypeError, AttributeError):
        raise InputError(f"{location}: not in the COCO keypoints format") from None
    log_skipped(skipped_locations, "annotations with unlabeled keypoints")
    return _keep_majority_scheme(faces, "annotations of another category than most")


def _is_true(flag: object) -> bool:
    return str(flag).lower() in ("1", "1.0", "true")


def _create_annotation(
    image_name: str,
    image_record: Mapping[str, Any],
    pairs: list[tuple[Any, Any]],
    path: Path,
    location: str,
) -> Annotation:
    if len(pairs) > MAX_POINTS:
        raise InputError(f"{location}: over the limit of {MAX_POINTS} points")
    points = np.array([[parse_coordinate(value, location) for value in pair] for pair in pairs])
    width, height = (
        parse_coordinate(image_record.get(key) or 0, location) for key in ("width", "height")
    )
    image_size = (width, height) if width > 0 and height > 0 else None
    landmarks = Landmarks(path, location, points, image_size=image_size)
    return Annotation(Path(image_name.replace("\\", "/")), landmarks)


def _keep_majority_scheme(faces: list[tuple[Any, Annotation]], reason: str) -> list[Annotation]:
    """Keep the annotations whose scheme, the first item of each pair, is the most common."""
    counts = Counter(scheme for scheme, _ in faces)
    majority = max(counts, key=counts.__getitem__, default=None)
    log_skipped([face.landmarks.location for scheme, face in faces if scheme != majority], reason)
    return [face for scheme, face in faces if scheme == majority]
