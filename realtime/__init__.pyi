from .attention.monitor import AttentionMonitor as AttentionMonitor
from .drawing.annotate import align_face as align_face
from .drawing.annotate import draw_faces as draw_faces
from .errors import InputError as InputError
from .outputs.dataframe import to_dataframe as to_dataframe
from .outputs.saved_results import read_results as read_results
from .pipeline import track as track
from .results import Face as Face
from .results import Result as Result
from .tracking.single_image import fit as fit
from .tracking.tracker import Tracker as Tracker

__version__: str
