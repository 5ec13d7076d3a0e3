from hypothesis import given
from hypothesis import strategies as st

from realtime.geometry.box import Box
from realtime.geometry.box_index import BoxIndex

boxes = st.builds(Box, st.floats(0, 200), st.floats(0, 200), st.floats(1, 150))


@given(st.lists(boxes), st.lists(boxes), boxes)
def test_index_matches_linear_search(initial_boxes, added_boxes, query):
    index = BoxIndex(initial_boxes)
    for box in added_boxes:
        index.add(box)
    assert index.find_overlaps(query) == sorted(filter(query.overlaps, initial_boxes + added_boxes))
