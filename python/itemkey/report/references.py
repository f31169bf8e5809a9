"""A page's methods paragraph, with a reference for each work that it cites."""

from .._core import __version__
from .findings import Section

REFERENCES = {
    "Claudy, 1978": "Claudy, J. G. (1978). Biserial weights: A new approach to test item option "
    "weighting. Applied Psychological Measurement, 2(1), 25-30.",
    "Cleary, 1968": "Cleary, T. A. (1968). Test bias: Prediction of grades of Negro and white "
    "students in integrated colleges. Journal of Educational Measurement, 5(2), 115-124.",
    "Dorans & Kulick": "Dorans, N. J., & Kulick, E. (1986). Demonstrating the utility of the "
    "standardization approach to assessing unexpected differential item performance on the "
    "Scholastic Aptitude Test. Journal of Educational Measurement, 23(4), 355-368.",
    "Gilmer & Feldt": "Gilmer, J. S., & Feldt, L. S. (1983). Reliability estimation for a test "
    "with parts of unknown lengths. Psychometrika, 48(1), 99-111.",
    "Holland & Thayer": "Holland, P. W., & Thayer, D. T. (1988). Differential item performance and "
    "the Mantel-Haenszel procedure. In H. Wainer & H. I. Braun (Eds.), Test validity "
    "(pp. 129-145). Erlbaum.",
    "Hoerl & Kennard": "Hoerl, A. E., & Kennard, R. W. (1970). Ridge regression: Biased estimation "
    "for nonorthogonal problems. Technometrics, 12(1), 55-67.",
    "Kolen & Brennan": "Kolen, M. J., & Brennan, R. L. (2014). Test equating, scaling, and "
    "linking: Methods and practices (3rd ed.). Springer.",
    "Sackett & Yang": "Sackett, P. R., & Yang, H. (2000). Correction for range restriction: An "
    "expanded typology. Journal of Applied Psychology, 85(1), 112-118.",
    "Stone, 1974": "Stone, M. (1974). Cross-validatory choice and assessment of statistical "
    "predictions. Journal of the Royal Statistical Society, Series B, 36(2), 111-147.",
}


def methods(*sentences: str) -> Section:
    text = " ".join(filter(None, [*sentences, f"The analyses used itemkey {__version__}."]))
    cited = [reference for citation, reference in REFERENCES.items() if citation in text]
    return Section("Methods", text, references=cited)
