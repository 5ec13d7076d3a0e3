"""The keys of a model file of the current format, with their dtypes, shapes and ranges.

Keywords are Python field names, and may change. String literals are the format: to change one,
add a migration. A new `Optional` key needs no migration.
"""

from numpy import float32, float64, int8, int32, int64

from realtime.aam.cascade.fitter import DEFAULT_PERTURBATIONS, Cascade, FastFitter
from realtime.aam.cascade.stage import CascadeStage
from realtime.aam.classic.appearance import CombinedModel, TextureModel
from realtime.aam.classic.fitter import ClassicFitter, InnerStage, TwoStageAam
from realtime.aam.classic.search import Aam
from realtime.aam.confidence import AppearanceModel, ConfidenceModel
from realtime.aam.features import FeatureExtractor
from realtime.aam.fitter import WholeFacePredictor
from realtime.aam.workspace import MAX_FEATURES, MAX_POINTS, MAX_TEXTURE_PIXELS
from realtime.estimators.eye_network import EyeNetwork
from realtime.estimators.eye_state import EyeModel, EyeThresholds
from realtime.estimators.head_pose import AngleModel
from realtime.estimators.pose_label import FEATURE_COUNT, LEFT, RIGHT, Exemplars
from realtime.face_model import FaceModel
from realtime.geometry.landmark_scheme import LandmarkScheme
from realtime.geometry.shape_model import ShapeModel
from realtime.kernels.orientation_histograms import CELLS_PER_SIDE
from realtime.kernels.quantized_network import Regressor
from realtime.kernels.warp import Mesh
from realtime.serialization import validation
from realtime.serialization.codecs import Array, OneOf, Optional, Record, Repeated, Scalar


def _declare_indices(key: str) -> Array:
    return Array(key, int64, None, minimum=0)


SCHEME = Record(
    LandmarkScheme,
    validation.check_scheme,
    point_count=Scalar("point_count", int, minimum=3, maximum=MAX_POINTS),
    inner=_declare_indices("inner"),
    jaw=_declare_indices("jaw"),
    eye_corners=_declare_indices("eye_corners"),
    mirror=_declare_indices("mirror"),
    contours=Repeated(_declare_indices("contours")),
)
SHAPE_MODEL = Record(
    ShapeModel,
    validation.check_shape_model,
    mean=Array("mean", float32, None, 2),
    modes=Array("modes", float32, "modes", None),
    deviations=Array("deviations", float32, "modes", minimum=0),
)
MESH = Record(
    Mesh,
    validation.check_mesh,
    triangles=Array("triangles", int32, "triangles", 3, minimum=0),
    barycentric=Array("barycentric", float32, "triangles", 3, 3, minimum=-1e20, maximum=1e20),
    runs=Array("runs", int32, None, 4, minimum=0),
    width=Scalar("width", int, minimum=1, maximum=validation.MAX_MESH_SIDE_PIXELS),
    height=Scalar("height", int, minimum=1, maximum=validation.MAX_MESH_SIDE_PIXELS),
    pixel_count=Scalar("pixel_count", int, minimum=1, maximum=MAX_TEXTURE_PIXELS),
)
REGRESSOR = Record(
    Regressor,
    validation.check_regressor,
    layers=Array("layers", int32, None, 3, minimum=1, maximum=MAX_FEATURES),
    weights=Array("weights", int8, None),
    scales=Array("scales", float32, "units"),
    biases=Array("biases", float32, "units"),
    output_count=Scalar("output_count", int, minimum=1),
)
EXTRACTOR = Record(
    FeatureExtractor,
    validation.check_extractor,
    shape_model=SHAPE_MODEL.with_key("shape_model"),
    vertices=Array("vertices", float32, None, 2),
    vertex_modes=Array("vertex_modes", float32, None, None),
    mesh=MESH.with_key("mesh"),
    scale=Scalar("scale", float, minimum=1e-3),
    corners=Array("corners", int32, None, 2, minimum=0),
    cell_size=Scalar("cell_size", int, minimum=1, maximum=validation.MAX_MESH_SIDE_PIXELS),
    cells_per_side=Scalar("cells_per_side", int, minimum=CELLS_PER_SIDE, maximum=CELLS_PER_SIDE),
    min_cosine=Scalar("min_cosine", float, minimum=-1, maximum=1),
    contrast_floor=Scalar("contrast_floor", float, minimum=0),
    parameter_weight=Scalar("parameter_weight", float),
)
CONFIDENCE_MODEL = Record(
    ConfidenceModel,
    validation.check_confidence_model,
    extractor=EXTRACTOR.with_key("extractor"),
    appearance=Record(
        AppearanceModel,
        mean=Array("mean", float32, None),
        projection=REGRESSOR.with_key("projection"),
        residual_weight=Scalar("residual_weight", float),
    ).with_key("appearance"),
    regressor=REGRESSOR.with_key("regressor"),
)

STAGE = Record(
    CascadeStage,
    validation.check_stage,
    extractor=EXTRACTOR.with_key("extractor"),
    regressor=REGRESSOR.with_key("regressor"),
)
CASCADE = Record(
    Cascade,
    validation.check_cascade,
    initial_shape=Array("initial_shape", float32, None, 2),
    inner_indices=_declare_indices("inner_indices"),
    mirror=_declare_indices("mirror"),
    coarse=STAGE.with_key("coarse"),
    inner=STAGE.with_key("inner"),
    whole_from_inner=Record(
        WholeFacePredictor,
        inner_mean=Array("inner_mean", float32, None, 2),
        matrix=Array("matrix", float32, None, None),
    ).with_key("whole_from_inner"),
    whole=STAGE.with_key("whole"),
    tracking=STAGE.with_key("tracking"),
    fine=Repeated(STAGE.with_key("fine")),
    perturbations=Optional(Array("perturbations", float64, None, 4), DEFAULT_PERTURBATIONS),
)
FAST_FITTER = Record(
    FastFitter,
    validation.check_fast_fitter,
    cascade=CASCADE.with_key("cascade"),
    confidence_model=Optional(CONFIDENCE_MODEL.with_key("confidence_model")),
)

COMBINED_MODEL = Record(
    CombinedModel,
    validation.check_combined_model,
    shape_model=SHAPE_MODEL.with_key("shape_model"),
    texture_model=Record(
        TextureModel,
        mesh=MESH.with_key("mesh"),
        scale=Scalar("scale", float, minimum=1e-3),
        mean=Array("mean", float32, "pixels"),
        modes=Array("modes", float32, "modes", "pixels"),
        deviations=Array("deviations", float32, "modes", minimum=0),
    ).with_key("texture_model"),
    shape_weight=Scalar("shape_weight", float),
    shape_modes=Array("shape_modes", float32, "parameters", "coordinates"),
    from_shape=Array("from_shape", float32, "parameters", "coordinates"),
    to_texture=REGRESSOR.with_key("to_texture"),
    from_texture=REGRESSOR.with_key("from_texture"),
    deviations=Array("deviations", float32, "parameters", minimum=0),
)
AAM = Record(
    Aam,
    validation.check_aam,
    model=COMBINED_MODEL.with_key("model"),
    regression=REGRESSOR.with_key("regression"),
)
INNER_STAGE = Record(
    InnerStage,
    point_indices=_declare_indices("point_indices"),
    aam=AAM.with_key("aam"),
    to_whole=Array("to_whole", float32, None, None),
)
CLASSIC_FITTER = Record(
    ClassicFitter,
    validation.check_classic_fitter,
    stages=Record(
        TwoStageAam,
        initial_shapes=Array("initial_shapes", float32, None, None, 2),
        inner=Optional(INNER_STAGE.with_key("inner")),
        whole=AAM.with_key("whole"),
    ).with_key("stages"),
    confidence_model=CONFIDENCE_MODEL.with_key("confidence_model"),
)

EXEMPLARS = Record(
    Exemplars,
    features=Array("features", float32, FEATURE_COUNT, "exemplars"),
    labels=Array("labels", int8, "exemplars", minimum=LEFT, maximum=RIGHT),
)
ANGLE_MODEL = Record(
    AngleModel,
    validation.check_angle_model,
    shape_model=SHAPE_MODEL.with_key("shape_model"),
    regressor=REGRESSOR.with_key("regressor"),
)
EYE_MODEL = Record(
    EyeModel,
    validation.check_eye_model,
    extractor=EXTRACTOR.with_key("extractor"),
    regressor=REGRESSOR.with_key("regressor"),
    anchor_indices=Array("anchor_indices", int64, None, minimum=0, maximum=67),
    thresholds=Record(
        EyeThresholds,
        lowered_logit=Scalar("lowered_logit", float),
        closed_logit=Scalar("closed_logit", float),
        min_pitch_degrees=Scalar("min_pitch_degrees", float),
        profile_yaw_degrees=Scalar("profile_yaw_degrees", float),
        min_profile_pitch_degrees=Scalar("min_profile_pitch_degrees", float),
    ).with_key("thresholds"),
)
EYE_NETWORK = Record(
    EyeNetwork,
    validation.check_eye_network,
    regressor=REGRESSOR.with_key("regressor"),
    closed_threshold=Scalar("closed_threshold", float),
    visible_threshold=Scalar("visible_threshold", float),
    droop_logit=Optional(Scalar("droop_logit", float), 0.0),
)

FACE_MODEL = Record(
    FaceModel,
    validation.check_face_model,
    scheme=SCHEME.with_key("scheme"),
    fitter=OneOf(FAST_FITTER.with_key("fast"), CLASSIC_FITTER.with_key("classic")),
    exemplars=Optional(EXEMPLARS.with_key("exemplars")),
    angles=Optional(ANGLE_MODEL.with_key("angles")),
    eyes=Optional(EYE_MODEL.with_key("eyes")),
    eye_network=Optional(EYE_NETWORK.with_key("eye_network")),
    jaw_pitch_degrees=Optional(Scalar("jaw_pitch_degrees", float), 0.0),
)
