"""The manual's Grad-CAM recipe, on a real ResNet and a real photograph."""

import numpy as np
import pytest
from test_docs import examples

import faithlab

pytestmark = [pytest.mark.models, pytest.mark.filterwarnings("error::faithlab.FaithlabWarning")]


def test_five_lines_audit_a_photographs_grad_cam():
    (recipe,) = [each for each in examples("docs/images.md") if "captum" in each]
    assert len(recipe.split("\n\n")[1].splitlines()) == 5
    made = {}
    exec(recipe, made)
    report, photo, cam = made["report"], made["photo"], made["cam"]
    assert cam.shape == (1, 1, 7, 7)
    assert made["net"].config.id2label[report.predicted[0]] == "palace"

    # 30% of 49 cells is 15, and each covers 32 by 32 pixels.
    cited = cam >= cam.flatten().topk(15).values[-1]
    cited = cited.repeat_interleave(32, dim=2).repeat_interleave(32, dim=3)
    mean = photo.mean(dim=(2, 3), keepdim=True)
    full, without, only = (
        made["logits"](image).softmax(1)[0, report.predicted[0]].item()
        for image in (photo, photo.where(~cited, mean), photo.where(cited, mean))
    )
    result = report["Grad-CAM"]
    found = result.comprehensiveness.mean, result.sufficiency.mean
    np.testing.assert_allclose(found, (full - without, full - only), atol=1e-4)
    assert found[0] > report.floor.comprehensiveness.mean
    assert found[1] < report.floor.sufficiency.mean
    axes = faithlab.plots.erasures(report, photo, "Grad-CAM")
    assert float(axes[2].get_xlabel().split()[-1]) == pytest.approx(without, rel=0.01)
