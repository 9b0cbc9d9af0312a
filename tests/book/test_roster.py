"""Class lists as they are exported."""

import course
import folder
import pytest
import roster

CANVAS = """Student,ID,SIS Login ID,Section,Quiz
    Points Possible,,,,10
"Lovelace, Ada",007,ada,A,9
"Okri, Ben",012,ben,A,8
"""


@pytest.fixture
def read(tmp_path):
    def read_(content, column=None):
        path = tmp_path / "class.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return roster.read(path, column)

    return read_


@pytest.mark.parametrize(
    "text",
    [
        "ada\n\n ben \n",
        "Email\nada\nben",
        "\ufeffid,name\r\nada,Ada\r\nben,Ben\r\n",
        "Name\tUser name\nAda\tada\nBen\tben",
        'Name, Student_ID\n"Lovelace,\nAda", "ada"\nNúñez, ben',
        "Stats, fall, 2nd year;;\n;;\nName;Login;Mark\nLovelace, Ada;ada;1,5\n;;\nOkri, B;ben;2,0",
        "Email:,teacher@example.org\n\nName,Group,Username\nAda,1,ada\nBen,1,ben",
        "Email,Student number\na@example.org,ada\nb@example.org,ben",
        "Name,ID number,E-mail address\nAda,,ada\nBen,,ben",
        "id,name\nada,Ada\nid,name\nben,Ben",
        "id,mark\nada,1\nben,2\nTotal,3",
        "OrgDefinedId,Username,Email,End-of-Line Indicator\n#01,#ada,a@x.org,#\n#02,#ben,b@x.org,#",
        "OrgDefinedId,Email,End-of-Line Indicator\n#01,ada,#\n#02,ben,#",
        "OrgDefinedId,Last Name,End-of-Line Indicator\n#ada,Lovelace,#\n#ben,Okri,#",
        "#ada\n#ben",
        '"Last Name","Username","Student ID","Quiz [Total Pts: 2] |53"\nL,ada,,1\nO,ben,,2',
        "Last Name,First Name,Email Address,Quiz\nDate,,,1 May\nPoints,,,10\nL,A,ada,9\nO,B,ben,8",
    ],
    ids=[
        "bare",
        "one heading",
        "Windows",
        "tabs",
        "quotes",
        "title and semicolons",
        "address in the title",
        "id before email",
        "empty id column",
        "repeated header",
        "total",
        "Brightspace",
        "Brightspace with no usernames",
        "Brightspace with only its own ids",
        "pasted from Brightspace",
        "Blackboard",
        "Classroom",
    ],
)
def test_the_ids_are_found(read, text):
    assert read(text)[0] == ["ada", "ben"]


def test_a_named_column_is_read_as_text_and_a_row_without_an_id_is_reported(read):
    ids, notes = read(CANVAS, "id")
    assert ids == ["007", "012"]
    assert notes == [
        "The ids are those under 'ID', on line 1.",
        "Line 2 has no id, so it gets no case: Points Possible, 10",
    ]
    assert read("Statistik\nName;Kürzel\nAda;ada", "kürzel")[0] == ["ada"]


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        (CANVAS, None, "several columns.*'Student', 'ID', 'SIS Login ID', 'Section', 'Quiz'"),
        (CANVAS, "Login", "no column is called 'Login'.*'SIS Login ID'"),
        ("Statistik\nName;Kürzel\nAda;ada", None, "line 2 are 'Name', 'Kürzel'. Which"),
        ("ada,Ada\nben,Ben", None, "put a row of headings above it"),
        ("Students\nada\nben", None, "'Students' may be a heading"),
        ("Matrikelnummer\n1001\n1002", None, "'Matrikelnummer' may be a heading"),
        ("name,id\nAda,\nBen,", None, "the column of ids is empty"),
        ("name,id\nLovelace, Ada,ada", None, "line 2 has more cells"),
        ('id,name\nada,"Ada\nben,Ben', None, "line 2 is not CSV"),
        ("id\n1001\n\n1.2E+11", None, r"'1.2E\+11', on line 4, is not an id"),
        ("Email,teacher@example.org\nName,ID\nAda,ada", None, "'Name', on line 2, looks like"),
        ("#tutorial\nada\nben", None, "line 1 starts with #"),
        ("id\nada\n#N/A", None, "'N/A', on line 3, is not an id"),
        ("id,name\n,\n", None, "lists no students"),
        ("id,name\nada,Núñez".encode("cp1252"), None, "Save it as"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(read, content, column, message):
    with pytest.raises(roster.RosterError, match=message):
        read(content, column)


def test_a_student_with_no_id_number_gets_their_address_and_the_others_keep_theirs(read):
    moodle = (
        '"First name","Last name","ID number",Institution,"Email address","Course total"\n'
        "Ada,Lovelace,007,,ada@example.org,-\n"
        "Seán,O'Dair,,,o'dair@example.org,-\n"
        "Guest,\x1b[2J,,,-,-\n"
    )
    ids, notes = read(moodle)
    assert ids == ["007", "o'dair@example.org"]
    assert notes[1:] == [
        """Line 3 has no 'ID number', so its id is "o'dair@example.org".""",
        r"Line 4 has no id, so it gets no case: Guest, '\x1b[2J', -, -",
    ]
    assert read(moodle, "ID number")[0] == ["007"]


def test_real_addresses_and_names_are_ids_as_a_keyboard_types_them(read):
    ids, _ = read("id\no’dair@x.org\nada+stats@x.org\njose\u0301\n_41_1\n李明")
    assert ids == ["o'dair@x.org", "ada+stats@x.org", "jos\u00e9", "_41_1", "李明"]


@pytest.mark.parametrize(
    "cell", ["..", ".ada", "-ada", "=ada", "a b", *(f"a{c}b" for c in '/\\*?[%#{,:<"')]
)
def test_what_a_folder_or_nbgrader_would_misread_is_no_id(read, cell):
    with pytest.raises(roster.RosterError, match="on line 2, is not an id"):
        read(f"name;id\nAda;{cell}")


def test_the_command_makes_a_case_for_each_id_in_the_column(tmp_path):
    (tmp_path / "nbgrader_config.py").touch()
    (tmp_path / "class.csv").write_text(CANVAS)
    command = ["release", "--list", f"{tmp_path}/class.csv", "--course", str(tmp_path)]
    with pytest.raises(SystemExit, match="Which holds the ids"):
        course.main(command)
    course.main([*command, "--column", "SIS Login ID"])
    assert folder.students(tmp_path) == ["ada", "ben"]


@pytest.mark.parametrize("name", ["Stats [fall]", "a*b", "why?/stats", "my%20course"])
def test_a_folder_that_nbgrader_would_misread_is_refused_before_it_is_made(tmp_path, name):
    with pytest.raises(SystemExit, match=r"nbgrader cannot use .* in its path"):
        course.main(["release", "--course", str(tmp_path / name)])
    assert list(tmp_path.iterdir()) == []
