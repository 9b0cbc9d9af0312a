"""Downloads as course systems name them, and whose each notebook is."""

import io
import json
import zipfile

import handins
import pytest

CLASS = ["ada", "ben", "adam", "abyron", "S1001"]
STAMP = "attempt_2026-01-30-15-00-00"


def notebook(student=None, code=None):
    source = code or f'STUDENT = {student!r}\n# Set STUDENT, as in STUDENT = "ada".'
    cells = [
        {"cell_type": "markdown", "source": 'STUDENT = "adam"'},
        {"cell_type": "code", "source": source.splitlines(keepends=True)},
    ]
    return json.dumps({"cells": cells}).encode()


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(params=["zipped", "unpacked"])
def find(request, tmp_path):
    def find_(files, students=CLASS):
        if request.param == "zipped":
            path = write(tmp_path, {"download.zip": zipped(files)}) / "download.zip"
        else:
            path = write(tmp_path / "download [fall]", files)
        return handins.find([path], students, tmp_path / "scratch")

    return find_


def graded(found):
    return sorted(each.student for each in found if not each.problem)


@pytest.mark.parametrize(
    "name",
    [
        "lovelaceada_48213_7731902_ada.ipynb",
        "lovelaceada_LATE_48213_7731902_faithfulness-1.ipynb",
        "LATE_anon_x7Kq2_7731902_faithfulness.ipynb",
        "Ada Lovelace_5521_assignsubmission_file_faithfulness.ipynb",
        "Ada Lovelace_5521_assignsubmission_file_/faithfulness.ipynb",
        "Ada Lovelace_5521_assignsubmission_file/work/Faithfulness.IPYNB",
        "Participant_5521_assignsubmission_file/faithfulness.ipynb",
        f"Faithfulness_ada_{STAMP}_faithfulness.ipynb",
        f"Week_3_ada_{STAMP}_my_work.ipynb",
        "Faithfulness/Ada Lovelace - faithfulness.ipynb",
        "Faithfulness/faithfulness(1).ipynb",
    ],
)
def test_a_download_is_taken_as_it_comes(find, name):
    (found,) = find({name: notebook("ada")})
    assert (found.student, found.problem) == ("ada", None)
    assert found.label.endswith(name)
    assert found.path.read_bytes() == notebook("ada")
