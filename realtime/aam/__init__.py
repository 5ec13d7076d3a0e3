"""Shape, warp, appearance, regression and the two-stage fit: arrays in, arrays out."""
