"""The file name suffixes of images. Unlike `images`, this module imports no decoder."""

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
"""The formats that every build of OpenCV writes."""
HEIF_SUFFIXES = (".heic", ".heif", ".hif")
READABLE_IMAGE_SUFFIXES = (
    *IMAGE_SUFFIXES,
    *HEIF_SUFFIXES,
    *(".avif", ".jfif", ".jp2", ".pbm", ".pgm", ".pnm", ".ppm"),
)
"""The suffixes that mark a file as a single image. GIF is readable too, but counts as video."""
