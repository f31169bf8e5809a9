"""Models of synthetic people, and populations drawn from them."""

from .exams import ExamModel
from .grid import Grid
from .presets import EXAMS, claudy, exam, interests
from .ratings import RatingModel

__all__ = ["EXAMS", "ExamModel", "Grid", "RatingModel", "claudy", "exam", "interests"]
