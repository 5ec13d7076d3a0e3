"""The constraints between the arrays of a model. Kernels check no bounds, and rely on these."""

import numpy as np

from realtime.aam.attributes import ATTRIBUTE_COUNT
from realtime.aam.cascade.fitter import Cascade, FastFitter
from realtime.aam.cascade.stage import CascadeStage
from realtime.aam.classic.appearance import CombinedModel
from realtime.aam.classic.fitter import ClassicFitter
from realtime.aam.classic.search import POSE_SIZE, Aam
from realtime.aam.confidence import ConfidenceModel
from realtime.aam.features import FeatureExtractor, get_feature_count
from realtime.aam.workspace import MAX_FEATURES, MAX_POINTS, MAX_TEXTURE_PIXELS, MAX_VERTICES
from realtime.estimators.eye_features import EYE_FEATURE_COUNT
from realtime.estimators.eye_network import OUTPUT_COUNT, EyeNetwork
from realtime.estimators.eye_state import EyeModel
from realtime.estimators.head_pose import AngleModel
from realtime.face_model import FaceModel
from realtime.geometry.landmark_scheme import IBUG_68, LandmarkScheme
from realtime.geometry.shape_model import ShapeModel
from realtime.kernels.orientation_histograms import FEATURES_PER_POINT
from realtime.kernels.quantized_network import Regressor
from realtime.kernels.simd import BLOCK, LANES
from realtime.kernels.warp import Mesh
from realtime.serialization.codecs import require

MAX_MESH_SIDE_PIXELS = 4096
MAX_TRIANGLES = 4 * MAX_VERTICES
"""A triangulation has under twice as many triangles as vertices."""
MAX_INITIAL_SHAPES = 64


def _pad_to_lanes(count: int) -> int:
    return count + -count % LANES


def require_indices(indices: np.ndarray, count: int, name: str) -> None:
    require(((indices >= 0) & (indices < count)).all(), f"{name} must be below {count}")


def require_shape(array: np.ndarray, shape: tuple[int, ...], name: str) -> None:
    require(array.shape == shape, f"{name} must have shape {shape}, got {array.shape}")


def require_point_count(shape_model: ShapeModel, point_count: int, name: str) -> None:
    require(len(shape_model.mean) == point_count, f"{name} must have {point_count} points")


def require_sizes(regressor: Regressor, input_count: int, output_count: int, name: str) -> None:
    """Require the given numbers of inputs, before padding, and of outputs."""
    group_count, fan_in, _ = regressor.layers[0].tolist()
    has_inputs = group_count * fan_in == _pad_to_lanes(input_count)
    require(has_inputs, f"{name} must have {input_count} inputs")
    require(regressor.output_count == output_count, f"{name} must have {output_count} outputs")


def _check_mirror(mirror: np.ndarray, point_count: int) -> None:
    is_permutation = np.array_equal(np.sort(mirror), np.arange(point_count))
    require(is_permutation or not len(mirror), "mirror must be a permutation of the points")


def check_scheme(scheme: LandmarkScheme) -> None:
    for indices in (scheme.inner, scheme.jaw, scheme.eye_corners, *scheme.contours):
        require_indices(indices, scheme.point_count, "point indices")
    require(len(scheme.eye_corners) in (0, 2), "eye_corners must have 0 or 2 indices")
    require(all(map(len, scheme.contours)), "contours must not be empty")
    _check_mirror(scheme.mirror, scheme.point_count)


def check_shape_model(model: ShapeModel) -> None:
    require(2 <= len(model.mean) <= MAX_POINTS, f"mean must have 2 to {MAX_POINTS} points")
    radius = np.sqrt(np.square(model.mean).sum(axis=1).mean())
    require(0.5 < radius < 2, "mean must have a radius of about 1")
    require(len(model.modes) <= model.mean.size, "there are more modes than coordinates")
    require_shape(model.modes, (len(model.modes), model.mean.size), "modes")


def check_mesh(mesh: Mesh) -> None:
    require(len(mesh.triangles) <= MAX_TRIANGLES, f"the limit is {MAX_TRIANGLES} triangles")
    triangles, columns, rows, lengths = mesh.runs.astype(np.int64).T
    require_indices(triangles, len(mesh.triangles), "the runs' triangle indices")
    require_indices(rows, mesh.height, "the runs' rows")
    require_indices(columns + lengths - 1, mesh.width, "the runs' columns")
    require(((lengths >= 1) & (lengths <= LANES)).all(), f"run lengths must be 1 to {LANES}")
    require(lengths.sum() == mesh.pixel_count, "run lengths must sum to pixel_count")


def check_regressor(regressor: Regressor) -> None:
    require(len(regressor.layers), "layers must not be empty")
    groups, fan_in, fan_out = regressor.layers.astype(np.int64).T
    inputs, outputs = groups * fan_in, groups * fan_out
    require(not (fan_in % LANES).any(), f"layer inputs must be a multiple of {LANES}")
    require(not (fan_out % BLOCK).any(), f"layer outputs must be a multiple of {BLOCK}")
    require(max(*inputs, *outputs) <= MAX_FEATURES, f"the limit is {MAX_FEATURES} units a layer")
    require((inputs[1:] <= outputs[:-1]).all(), "a layer has more inputs than the previous outputs")
    require(regressor.output_count <= outputs[-1], "output_count exceeds the last layer's outputs")
    require_shape(regressor.weights, (int(inputs @ fan_out),), "weights")
    require_shape(regressor.scales, (int(outputs.sum()),), "scales")


def check_extractor(extractor: FeatureExtractor) -> None:
    mesh, vertices, corners = extractor.mesh, extractor.vertices, extractor.corners
    mode_count = len(extractor.shape_model.modes)
    require(len(vertices) <= MAX_VERTICES, f"the limit is {MAX_VERTICES} vertices")
    require_shape(extractor.vertex_modes, (mode_count, vertices.size), "vertex_modes")
    require_indices(mesh.triangles, len(vertices), "mesh/triangles")
    require(mesh.pixel_count == mesh.width * mesh.height, "the mesh must cover its whole texture")
    require(mesh.width % LANES == 0, f"mesh/width must be a multiple of {LANES}")
    require(len(corners), "corners must not be empty")
    require(get_feature_count(extractor) <= MAX_FEATURES, f"the limit is {MAX_FEATURES} features")
    descriptor_size = extractor.cells_per_side * extractor.cell_size
    require_indices(corners[:, 0], mesh.width - 1 - descriptor_size, "the corners' columns")
    require_indices(corners[:, 1], mesh.height - 1 - descriptor_size, "the corners' rows")


def check_confidence_model(model: ConfidenceModel) -> None:
    feature_count, (mean, projection, _) = get_feature_count(model.extractor), model.appearance
    require_shape(mean, (feature_count - FEATURES_PER_POINT,), "appearance/mean")
    require_sizes(projection, feature_count, projection.output_count, "appearance/projection")
    require_sizes(model.regressor, feature_count, 1, "regressor")


def check_stage(stage: CascadeStage) -> None:
    output_count = max(stage.regressor.output_count, stage.extractor.shape_model.mean.size)
    require_sizes(stage.regressor, get_feature_count(stage.extractor), output_count, "regressor")


def check_cascade(cascade: Cascade) -> None:
    point_count, inner_count = len(cascade.initial_shape), len(cascade.inner_indices)
    require_indices(cascade.inner_indices, point_count, "inner_indices")
    _check_mirror(cascade.mirror, point_count)
    for stage in (cascade.coarse, cascade.inner):
        require_point_count(stage.extractor.shape_model, inner_count, "each inner stage")
    for stage in (cascade.whole, cascade.tracking, *cascade.fine):
        require_point_count(stage.extractor.shape_model, point_count, "each whole-face stage")
    allowed_counts = (0, ATTRIBUTE_COUNT) if point_count == IBUG_68.point_count else (0,)
    for stage in (cascade.coarse, cascade.inner, cascade.whole):
        require(not stage.attribute_count, "only the tracking and fine stages may have attributes")
    is_count_allowed = cascade.tracking.attribute_count in allowed_counts
    require(is_count_allowed, f"the attribute count must be one of {allowed_counts}")
    is_count_valid = 1 <= len(cascade.perturbations) <= MAX_INITIAL_SHAPES
    require(is_count_valid, f"there must be 1 to {MAX_INITIAL_SHAPES} perturbations")
    attribute_counts = {stage.attribute_count for stage in cascade.fine}
    are_attributes_equal = attribute_counts <= {0, cascade.tracking.attribute_count}
    require(are_attributes_equal, "the fine stages must have the tracking stage's attributes")
    inner_mean, matrix = cascade.whole_from_inner
    require_shape(inner_mean, (inner_count, 2), "whole_from_inner/inner_mean")
    require_shape(matrix, (2 * inner_count, 2 * point_count), "whole_from_inner/matrix")


def _check_confidence_points(model: ConfidenceModel, shape_model: ShapeModel) -> None:
    require_point_count(model.extractor.shape_model, len(shape_model.mean), "confidence_model")


def check_fast_fitter(fitter: FastFitter) -> None:
    if fitter.confidence_model is None:
        require(fitter.cascade.tracking.attribute_count, "confidence_model is missing")
    else:
        _check_confidence_points(fitter.confidence_model, fitter.shape_model)


def check_combined_model(model: CombinedModel) -> None:
    mean, mesh = model.shape_model.mean, model.texture_model.mesh
    parameter_count = len(model.deviations)
    require_indices(mesh.triangles, len(mean), "texture_model/mesh/triangles")
    require_shape(model.texture_model.mean, (mesh.pixel_count,), "texture_model/mean")
    require_shape(model.shape_modes, (parameter_count, mean.size), "shape_modes")
    require_sizes(model.to_texture, parameter_count, mesh.pixel_count, "to_texture")
    require_sizes(model.from_texture, mesh.pixel_count, parameter_count, "from_texture")


def check_aam(aam: Aam) -> None:
    pixel_count, parameter_count = len(aam.model.texture_model.mean), len(aam.model.deviations)
    require_sizes(aam.regression, pixel_count, POSE_SIZE + parameter_count, "regression")


def check_classic_fitter(fitter: ClassicFitter) -> None:
    stages = fitter.stages
    shape_count, point_count, _ = stages.initial_shapes.shape
    is_count_valid = 1 <= shape_count <= MAX_INITIAL_SHAPES
    require(is_count_valid, f"there must be 1 to {MAX_INITIAL_SHAPES} initial_shapes")
    require_point_count(fitter.shape_model, point_count, "stages/whole")
    _check_confidence_points(fitter.confidence_model, fitter.shape_model)
    if stages.inner is not None:
        indices, inner, to_whole = stages.inner
        require_indices(indices, point_count, "stages/inner/point_indices")
        require_point_count(inner.model.shape_model, len(indices), "stages/inner/aam")
        sizes = tuple(_pad_to_lanes(len(aam.model.deviations)) for aam in (stages.whole, inner))
        require_shape(to_whole, sizes, "stages/inner/to_whole")


def check_angle_model(model: AngleModel) -> None:
    mode_count = len(model.shape_model.modes)
    require(mode_count % LANES == 0, f"the mode count must be a multiple of {LANES}")
    require_sizes(model.regressor, mode_count, 4, "regressor")


def check_eye_model(model: EyeModel) -> None:
    require_point_count(model.extractor.shape_model, len(model.anchor_indices), "extractor")
    require_sizes(model.regressor, get_feature_count(model.extractor), 6, "regressor")


def check_eye_network(model: EyeNetwork) -> None:
    require_sizes(model.regressor, EYE_FEATURE_COUNT, OUTPUT_COUNT, "regressor")


def check_face_model(model: FaceModel) -> None:
    point_count = model.scheme.point_count
    require_point_count(model.fitter.shape_model, point_count, "the fitter")
    if model.exemplars is not None:
        require(len(model.scheme.jaw) >= 2, "exemplars need at least 2 points in scheme/jaw")
        is_count_valid = 1 <= len(model.exemplars.labels) <= MAX_TEXTURE_PIXELS
        require(is_count_valid, f"there must be 1 to {MAX_TEXTURE_PIXELS} exemplars")
    if model.angles is not None:
        require_point_count(model.angles.shape_model, point_count, "angles")
    if model.has_eyes:
        require(point_count == IBUG_68.point_count, "eye estimators need 68 points")
    if model.eye_network is not None:
        require(model.has_angles, "eye_network needs head angles")
