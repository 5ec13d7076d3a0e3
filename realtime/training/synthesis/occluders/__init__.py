"""Drawn occluders: `draw_*(image, shape, rng) -> (image, coverage)`.

`image` is gray uint8 and is not modified; `shape` holds the 68 iBUG landmarks in pixels.
`coverage` is a uint8 map of the image's size, 255 where the occluder hides the face.
"""

from realtime.training.synthesis.occluders.glasses import draw_clear_glasses, draw_sunglasses
from realtime.training.synthesis.occluders.hands import draw_hand
from realtime.training.synthesis.occluders.masks import draw_mask
from realtime.training.synthesis.occluders.objects import draw_object

__all__ = ["draw_clear_glasses", "draw_hand", "draw_mask", "draw_object", "draw_sunglasses"]
