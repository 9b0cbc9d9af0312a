import numpy as np
import pytest
from scipy import special

from faithlab.core.special import logit, sigmoid, softmax, student_cutoff


@pytest.mark.parametrize("tail", [0.4, 0.025, 1e-3, 1e-6, 1e-9])
def test_the_cutoff_is_scipy_s(tail):
    freedoms = [*range(1, 70), *np.geomspace(70, 1e9, 30).astype(int).tolist()]
    found = [student_cutoff(freedom, tail) for freedom in freedoms]
    # With one degree of freedom a far tail is an angle within rounding error of a right angle.
    tolerance = max(1e-12, 1e-15 / tail)
    np.testing.assert_allclose(found, -special.stdtrit(freedoms, tail), rtol=tolerance)


@pytest.mark.filterwarnings("error")
def test_the_curves_are_scipy_s_even_at_their_ends():
    z = np.array([-np.inf, -1e4, -700, -30, -1, 0, 1e-9, 2, 40, 1e4, np.inf])
    np.testing.assert_allclose(sigmoid(z), special.expit(z), rtol=1e-15)
    p = np.array([0, 1e-300, 1e-12, 0.3, 0.5, 0.9, 1 - 1e-12, 1])
    np.testing.assert_allclose(logit(p), special.logit(p), rtol=1e-14)
    scores = np.array([[1e4, 1e4 - 1, -np.inf], [0, 1, 2]])
    for axis in (0, 1):
        np.testing.assert_allclose(softmax(scores, axis), special.softmax(scores, axis), rtol=1e-15)
