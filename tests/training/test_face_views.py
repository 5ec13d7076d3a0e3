import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from realtime.aam import attributes as layout
from realtime.geometry.landmark_scheme import IBUG_68
from realtime.geometry.rotation import angles_to_matrix
from realtime.training.datasets.face_mesh import PosedMesh, compute_rigid_anchor
from realtime.training.synthesis.face_occlusion import cut_at_frame_edge, hide_points
from realtime.training.synthesis.face_views import center_face, label_mesh_view
from realtime.training.synthesis.mesh_rendering import rasterize, render_head
from support.free_data import create_mesh_model

SMILE_LEFT, SMILE_RIGHT = (
    layout.BLENDSHAPES + layout.BLENDSHAPE_NAMES.index(f"mouthSmile{side}")
    for side in ("Left", "Right")
)


@pytest.fixture(scope="module")
def model():
    return create_mesh_model()


def pose_mesh(model, yaw=0, pitch=0, roll=0):
    return PosedMesh(model.mean_vertices, angles_to_matrix(yaw, pitch, roll), 9.0, np.full(2, 112))


def label_view(model, *angles):
    blendshapes = np.full(layout.BLENDSHAPE_COUNT, 0.5)
    image = np.zeros((224, 224), np.uint8)
    return label_mesh_view(model, image, pose_mesh(model, *angles), blendshapes)


def test_rasterize_interpolates_the_nearest_triangle():
    far = [(0, 0, 5, 0), (8, 0, 5, 80), (0, 8, 5, 0)]
    near = [(0, 0, 1, 7), (2, 0, 1, 7), (0, 2, 1, 7)]
    output = np.full((9, 9, 2), np.inf, np.float32)
    rasterize(np.array([[3, 4, 5], [0, 1, 2]]), np.array(far + near, float), output)
    np.testing.assert_allclose([output[0, 1], output[2, 4]], [(1, 7), (5, 40)])
    assert np.isinf(output[8, 8]).all()


def test_rendered_texture_follows_its_landmark(model):
    source, target = pose_mesh(model), pose_mesh(model, 35, -15)
    x, y, _ = source.project(model.mean_vertices[30])
    rows, columns = np.indices((224, 224))
    spot = (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 8)).astype(np.uint8)
    head, coverage = render_head(model, spot, source, target, 224)
    center = [np.average(axis, weights=head * coverage) for axis in (columns, rows)]
    np.testing.assert_allclose(center, target.project(model.mean_vertices[30])[:2], atol=0.7)


def test_profile_hides_only_the_far_side(model):
    frontal, profile = (label_view(model, yaw).attributes[layout.VISIBILITY :] for yaw in (0, 85))
    assert frontal[:68].all()
    assert (profile[36], profile[45]) == (0, 1)  # turned to the right, it shows its left eye


def test_anchor_ignores_the_jaw(model):
    mesh = pose_mesh(model, 10, 5)
    opened = mesh._replace(vertices=mesh.vertices + np.outer(~model.is_rigid, [0, 3, 1]))
    for actual, expected in zip(
        *(compute_rigid_anchor(model, m) for m in (opened, mesh)), strict=True
    ):
        np.testing.assert_allclose(actual, expected)


@given(st.floats(-80, 80), st.floats(-40, 40), st.floats(-30, 30))
def test_mirroring_negates_yaw_and_roll_and_swaps_sides(model, yaw, pitch, roll):
    attributes = label_view(model, yaw, pitch, roll).attributes
    attributes[SMILE_LEFT] = 0.9
    mirrored = layout.mirror_attributes(attributes, IBUG_68.mirror, 224)
    assert layout.compute_head_angles(mirrored) == pytest.approx((-yaw, pitch, -roll), abs=1e-3)
    assert (mirrored[SMILE_LEFT], mirrored[SMILE_RIGHT]) == pytest.approx((0.5, 0.9))
    assert mirrored[layout.ANCHOR] == pytest.approx(223 - attributes[layout.ANCHOR])


def test_centering_moves_the_attributes_with_the_shape(model):
    sample = label_view(model)
    centered = center_face(sample, np.random.default_rng(3))
    before, after = (complex(*(each.shape[45] - each.shape[36])) for each in (sample, centered))
    log_scale = centered.attributes[layout.LOG_SCALE] - sample.attributes[layout.LOG_SCALE]
    assert log_scale == pytest.approx(np.log(abs(after / before)), abs=1e-4)
    roll = layout.compute_head_angles(centered.attributes)[2]
    assert roll == pytest.approx(-np.degrees(np.angle(after / before)), abs=1e-2)


def test_hidden_mouth_has_no_expression(model):
    attributes = hide_points(label_view(model), np.arange(68) >= 48).attributes
    assert (attributes[layout.MOUTH_VISIBILITY], attributes[SMILE_LEFT]) == (0, 0)
    assert attributes[layout.VISIBILITY : layout.BLENDSHAPES].sum() == 48
    assert attributes[layout.BLENDSHAPES] == 0.5  # a brow


def test_frame_edge_hides_the_points_beyond_it(model):
    gradient = np.add.outer(np.arange(224) // 2, np.arange(224) // 2).astype(np.uint8)
    sample = label_view(model)._replace(image=gradient)
    cut = cut_at_frame_edge(sample, np.random.default_rng(2))
    columns, rows = np.rint(sample.shape).astype(int).T
    is_changed = cut.image[rows, columns] != gradient[rows, columns]
    visibility = cut.attributes[layout.VISIBILITY : layout.BLENDSHAPES]
    assert is_changed.any()
    assert not visibility[is_changed].any()
