"""Downloads as course systems name them, and whose each notebook is."""

import io
import json
import zipfile

import downloads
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


def canvas(person, account, name="faithfulness.ipynb"):
    return f"{person}_{account}_7731902_{name}"


def moodle(person, number, name="faithfulness.ipynb"):
    return f"{person}_{number}_assignsubmission_file/{name}"


@pytest.mark.parametrize("typed", [None, "adda", "ADA"])
@pytest.mark.parametrize(
    "name",
    [
        "ada.ipynb",
        "ADA (1).IPYNB",
        "ada/notes for ben.ipynb",
        "ada/faithfulness/faithfulness.ipynb",
        f"Faithfulness_ada_{STAMP}_ben.ipynb",
    ],
)
def test_a_name_that_spells_an_id_decides_when_student_does_not(find, name, typed):
    assert graded(find({name: notebook(typed)})) == ["ada"]


def test_the_folders_above_a_named_file_count_but_not_the_teachers_own(tmp_path):
    files = {"ada/hw/work.ipynb": notebook(), "ada/hw/ben.ipynb": notebook()}
    files["ada/hw/all.zip"] = zipped({"x.ipynb": notebook("adam")})
    write(tmp_path, files)
    found = handins.find([tmp_path / name for name in files], CLASS, tmp_path / "scratch")
    assert [(each.student, each.problem) for each in found] == [(s, None) for s in CLASS[:3]]


@pytest.mark.parametrize(
    ("code", "student"),
    [
        ("%matplotlib inline\nSTUDENT = None\nSTUDENT='s1001 '  # me\ndef broken(", "S1001"),
        ("import mystery; STUDENT: str = '#S1001'", "S1001"),
        ("STUDENT = 4711", "4711"),
        ("STUDENT = 'O’Dair@x.org'", "o'dair@x.org"),
        ("STUDENT = 'jose\u0301'", "jos\u00e9"),
        ("STUDENT = 'ad' + 'a'", None),
        ("# STUDENT = 'ada'\nOTHER_STUDENT = 'ada'", None),
        ("STUDENT = 'ada'\nSTUDENT = 'ben'", None),
    ],
)
def test_student_is_read_and_never_run(find, code, student):
    students = [*CLASS, "4711", "o'dair@x.org", "jos\u00e9"]
    (found,) = find({"work.ipynb": notebook(code=code)}, students)
    assert (found.student, found.problem is None) == (student, student is not None)


@pytest.mark.parametrize(
    "name",
    [
        "ben.ipynb",
        "ben/work.ipynb",
        "ben/ada.ipynb",
        "Ben Okri - faithfulness.ipynb",
        canvas("okriben", 48214),
        canvas("okriben", 48214, "ada.ipynb"),
        canvas("anon", "x7Kq2", "ben-2.ipynb"),
        moodle("Ben Okri", 5522),
        f"Faithfulness_ben_{STAMP}_ada.ipynb",
        f"Week_3_ben_{STAMP}_ada.ipynb",
    ],
)
def test_a_classmates_id_earns_nobody_a_grade(find, name):
    (found,) = find({name: notebook("ada")})
    assert found.student is None
    assert "'ada'" in found.problem and "'ben'" in found.problem


@pytest.mark.parametrize(
    ("name", "typed", "student"),
    [
        (canvas("smithadam", 1), "adam", "adam"),
        (canvas("smithadam", 1), "ada", None),
        (canvas("lovelaceada", 1), "adam", None),
        (canvas("byronada", 1, "ada.ipynb"), "abyron", "abyron"),
        (canvas("byronada", 1, "ada.ipynb"), None, None),
        (canvas("bennettjo", 1), "S1001", "S1001"),
        (canvas("lijo", 1, "s1001-1.ipynb"), None, "S1001"),
        (canvas("lijo", 1, "ada-1.ipynb"), None, None),
        (canvas("lijo", 1, "ada-1.ipynb"), "ada", "ada"),
        (moodle("Ada Byron", 1), "abyron", "abyron"),
        (moodle("Ada Byron", 1), None, None),
        (f"Faithfulness_mary_ada_{STAMP}_x.ipynb", None, None),
        (f"Faithfulness_mary_ben_{STAMP}_x.ipynb", "mary_ben", "mary_ben"),
        (f"Faithfulness_mary_ben_{STAMP}_x.ipynb", "ben", None),
        ("student02 faithfulness.ipynb", "student01", None),
        ("Ben Okri - faithfulness.ipynb", "vanessa", None),
    ],
)
def test_ids_that_look_like_names_or_like_each_other(find, name, typed, student):
    students = [*CLASS, "ada-1", "mary_ben", "student01", "student02", "vanessa"]
    assert graded(find({name: notebook(typed)}, students)) == ([student] if student else [])


def test_a_second_ada_is_graded_once_the_first_is_accounted_for(find):
    second = {moodle("Ada Smith", 2): notebook("S1001")}
    assert graded(find(second)) == []
    assert graded(find(second | {moodle("Ada Lovelace", 1): notebook("ada")})) == ["S1001", "ada"]


@pytest.mark.parametrize(
    ("name", "typed", "students"),
    [
        (moodle("Jo Li", 5521), "48213", ["48213"]),
        (moodle("Jo Li", 5521), None, []),
        (canvas("lijo", 99), "5521", ["5521"]),
        (canvas("lijo", 48213), "48213", ["48213"]),
        (canvas("lijo", 48213), "5521", []),
        (canvas("lijo", 48213), None, []),
    ],
)
def test_a_systems_number_never_earns_a_grade(find, name, typed, students):
    assert graded(find({name: notebook(typed)}, ["5521", "48213", "7731902"])) == students


@pytest.mark.parametrize(
    "files",
    [
        {canvas("lovelaceada", 1): "ada", canvas("lijo", 2): "ada"},
        {canvas("lovelaceada", 1): None, canvas("lijo", 2): "ada"},
        {canvas("lovelaceada", 1, "work.pdf"): None, canvas("lijo", 2): "ada"},
        {canvas("lijo", 1): "ada", canvas("lijo", 1, "old.ipynb"): "ben"},
        {"faithfulness.ipynb": "ada", "faithfulness(1).ipynb": "ada"},
        {"ada.ipynb": None, "ben.ipynb": "ada"},
        {f"F_ada_{STAMP}_a.ipynb": "ada", "F_ada_attempt_2026-02-01-09-00-00_a.ipynb": "ada"},
    ],
    ids=["copied", "unset", "a PDF", "two ids", "Classroom", "by name", "two attempts"],
)
def test_of_two_claims_neither_is_graded_and_both_are_named(find, files):
    found = find({name: notebook(typed) for name, typed in files.items()} | {"adam.ipynb": b"{}"})
    assert graded(found) == ["adam"]
    first, second = (each for each in found if each.problem)
    assert first.label in second.problem or second.label in first.problem


@pytest.mark.parametrize(("typed", "cause"), [(None, "does not set"), ("zed", "'zed', which is")])
def test_advice_about_an_unknown_notebook_offers_no_id(find, typed, cause):
    (found,) = find({"homework.ipynb": notebook(typed)})
    assert found.student is None and cause in found.problem
    assert not any(student in found.problem for student in CLASS)


def test_a_students_own_zip_is_opened_and_what_came_with_a_notebook_is_no_error(find):
    extras = {"mystery.py": b"", "plot.png": b"", "handout.zip": b""}
    files = {
        canvas("lovelaceada", 1, "work.zip"): zipped({"hw/x.ipynb": notebook("ada")} | extras),
        "ben.zip": zipped({"hw\\x.ipynb": notebook()} | extras),
        f"F_adam_{STAMP}.txt": b"Name: Adam Smith (adam)",
        f"F_adam_{STAMP}_x.ipynb": notebook("adam"),
        "mystery(1).py": b"",
        ".DS_Store": b"",
        "._ada.ipynb": b"",
        "__MACOSX/ben/x.ipynb": b"",
        "ben/.ipynb_checkpoints/x-checkpoint.ipynb": notebook("ben"),
    }
    found = find(files)
    assert graded(found) == ["ada", "adam", "ben"] and len(found) == 3


def test_a_download_may_have_any_name_and_lie_beside_its_contents(tmp_path):
    files = {canvas("lijo", 1): notebook("ada"), canvas("wubo", 2): notebook("ben")}
    archives = {"cs_101_300_hw.zip": zipped(files)}
    archives["cs_101_2026_hw.zip"] = zipped({"adam.ipynb": notebook(), "abyron.ipynb": notebook()})
    folder = write(tmp_path / "in", files | archives | {"__MACOSX/._ada.ipynb": b""})
    for paths in ([folder], [folder, *folder.iterdir()]):
        found = handins.find(paths, CLASS, tmp_path / "scratch")
        assert graded(found) == ["abyron", "ada", "adam", "ben"] and len(found) == 4


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (canvas("lijo", 1, "work.py"), b"", "not a notebook"),
        (canvas("lijo", 1, "mystery.py"), b"", "not a notebook"),
        ("lijo_1_text.html", b"", "not a notebook"),
        (moodle("Jo Li", 1, "work.pdf"), b"", "not a notebook"),
        (f"F_ada_{STAMP}.txt", b"", "not a notebook"),
        ("Jo Li - work.pdf", b"", "not a notebook"),
        ("ben.ipynb.txt", notebook("ben"), "does not end in .ipynb"),
        ("work.json", notebook("ada"), "does not end in .ipynb"),
        ("ada.rar", b"", "Unpack it"),
        ("ada.zip", zipped({}), "no notebook in it"),
        ("ada.zip", zipped({"x.ipynb": notebook()})[:-30], "damaged"),
        ("ada.ipynb", notebook("ada")[:-9], "damaged"),
        ("ada.ipynb", b'{"cells": [1]}', "damaged"),
        ("ada.ipynb", b"[" * 100_000, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_graded_is_named_and_the_rest_goes_on(find, name, content, cause):
    found = find({name: content, "ben.ipynb": notebook("ben")})
    assert graded(found) == ["ben"]
    (refused,) = [each for each in found if each.problem]
    assert refused.label.endswith(name) and cause in refused.problem


def test_blackboards_receipt_gives_way_to_the_file_that_it_lists(find):
    (found,) = find({f"F_ada_{STAMP}.txt": b"", f"F_ada_{STAMP}_work.pdf": b""})
    assert found.label.endswith("work.pdf") and found.student == "ada" and found.problem


def test_a_missing_path_and_an_empty_folder_are_named(tmp_path):
    found = handins.find([tmp_path / "gone.zip", tmp_path], CLASS, tmp_path / "scratch")
    problems = ["there is no such file or folder.", "there is no notebook in it."]
    assert [each.problem for each in found] == problems


def open_zip(tmp_path, content):
    path = write(tmp_path, {"in.zip": content}) / "in.zip"
    return handins.find([path], CLASS, tmp_path / "a/b/scratch")


def test_one_damaged_or_locked_entry_does_not_stop_the_rest(tmp_path):
    files = {f"{student}.ipynb": notebook(student) for student in CLASS[:3]}
    content = bytearray(zipped(files, zipfile.ZIP_STORED).replace(b"'ben'", b"'bxn'"))
    content[content.index(b"PK\x01\x02") + 8] |= 1  # the first entry's flag for encryption
    ada, ben, adam = open_zip(tmp_path, content)
    assert "password" in ada.problem and "damaged" in ben.problem and adam.problem is None


def test_nothing_is_unpacked_outside_scratch(tmp_path):
    names = ["../../ada.ipynb", f"{tmp_path}/ben.ipynb", "x" * 300 + "/adam.ipynb"]
    found = open_zip(tmp_path, zipped(dict.fromkeys(names, notebook())))
    assert graded(found) == ["ada", "adam", "ben"]
    assert set(tmp_path.rglob("*.ipynb")) == {each.path for each in found}
    assert all(each.path.is_relative_to(tmp_path / "a/b/scratch") for each in found)


@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [("MAX_DOWNLOAD", downloads.MB, "more than 1 MB"), ("MAX_ENTRIES", 1, "more than 1 files")],
)
def test_a_download_past_a_limit_is_refused_unopened(tmp_path, monkeypatch, limit, value, cause):
    monkeypatch.setattr(downloads, limit, value)
    padded = notebook() + b" " * 600_000
    (found,) = open_zip(tmp_path, zipped({"ada.ipynb": padded, "ben.ipynb": padded}))
    assert cause in found.problem
    assert not (tmp_path / "a").exists()


def test_one_students_large_file_costs_only_that_student(tmp_path, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_FILE", downloads.MB)
    padded = notebook() + b" " * 600_000
    files = {"ada.ipynb": padded * 2, "ben.zip": zipped({"a.ipynb": padded, "b.ipynb": padded})}
    ada, adam, ben = open_zip(tmp_path, zipped(files | {"adam.ipynb": padded}))
    assert "larger than 1 MB" in ada.problem and "more than 1 MB" in ben.problem
    assert adam.problem is None


def test_control_codes_in_a_name_or_an_id_are_spelt_out(find):
    name = "\x1b[2J\nZoë.ipynb"
    found = find({name: notebook("ada"), "ada.ipynb": notebook(), "x.ipynb": notebook("\x1b[2J")})
    assert all((each.label + each.problem).isprintable() for each in found)
    assert found[0].label.endswith(r"\x1b[2J\nZoë.ipynb")
