"""Two signs to act, and one to ask. Every input is synthetic, and is made here."""

import re
import shlex
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lab
from lab.cli.arguments import _parsers
from lab.cli.commands import _given
from tests.helpers import write_image

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
rng = np.random.default_rng(0)
N = 120
PLAIN = pd.DataFrame(rng.normal([12, 5, 0], 2, (N, 3)).round(2), columns=list("abc"))
PLAIN["label"] = ["control", "case"] * (N // 2)
WHO = np.arange(N) // 2 // 15 * 2 + np.arange(N) % 2  # eight subjects, each of one class
TEXT = PLAIN.to_csv(index=False)


@pytest.fixture
def load(tmp_path):
    def from_content(content, name="t.csv", **options):
        text = content if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_bytes(text.encode())
        return lab.load_data(tmp_path / name, **options)

    return from_content


def answers(message):
    """For each question of a message, the lines that can be pasted."""
    found = [re.findall(r"(?m)^    (--.*?)    \(", part) for part in message.split("\n- ")]
    return [lines for lines in found if lines]


def pasted(line):
    return _given(_parsers()[0].parse_args(["study", *shlex.split(line)]))


ASKS = {  # a table, and what must be among the answers
    "a dose": (PLAIN.assign(dose=np.arange(N) % 12 + 1), "--keep dose"),
    "sorted ages": (PLAIN[:30].assign(age=20 + np.cumsum(1 + np.arange(30) % 3)), "--keep age"),
    "a shuffled count": (PLAIN.assign(V1=rng.permutation(N)), "--drop V1"),
    "a date's name": (PLAIN.assign(**{"income to date": rng.normal(5e4, 9e3, N)}), "--keep"),
    "the label again": (PLAIN.assign(target=np.arange(N) % 2), "--drop target"),
    "sites": (PLAIN.assign(site_id=rng.integers(20, size=N)), "--group site_id"),
    "cages": (PLAIN.assign(cage=[f"C{k}" for k in WHO]), "--group cage"),
    "cages by number": (PLAIN.assign(cage=37 * WHO), "--group cage"),
    "kinds of sample": (PLAIN.assign(sample=rng.choice(list("uvwx"), N)), "--encode sample"),
    "ranges": (PLAIN.assign(age=rng.choice(["<=45", ">45"], N)), "--encode age"),
    "a name with a flag": (PLAIN.assign(**{"dose --high": np.arange(N)}), '"dose --high"'),
    "a name like a flag": (PLAIN.assign(**{"-it's": np.arange(N)}), "--drop="),
    "named once": (
        PLAIN.assign(patient=[f"P{k}" if k % 3 == 0 else "" for k in range(N)]),
        "--group patient",
    ),
}


@pytest.mark.parametrize("kind", ASKS)
def test_one_sign_earns_a_question_and_every_answer_runs(load, kind):
    frame, expected = ASKS[kind]
    with pytest.raises(lab.InputError) as asked:
        load(frame)
    (lines,) = answers(str(asked.value))
    assert any(expected in line for line in lines) and "detection" not in str(asked.value)
    for line in lines:
        data = load(frame, **pasted(line))
        assert data.features[:3] == list("abc")
        assert (len(data.features) > 3) == line.startswith(("--keep", "--encode"))
        assert (data.groups is not None) == line.startswith("--group")


def test_all_questions_come_in_one_message_and_the_second_command_runs(load):
    frame = pd.concat([ASKS[kind][0].iloc[:, -1] for kind in ("a dose", "sites", "ranges")], axis=1)
    frame = frame.assign(a=PLAIN.a.mask(WHO == 0, -999), b=PLAIN.b.mask(PLAIN.b > 9))
    frame = frame.assign(count=["1.808", "883"] * 60, label=rng.choice(["relapse", "free"], N))
    text = frame.to_csv(index=False, sep=";", decimal=",")
    text = text.replace(",", ".")  # so that the features and the column count disagree
    text = text.replace("1.808", "1,808").replace(";883", ";8,5")
    with pytest.raises(lab.InputError, match="7 things") as asked:
        load(text, min_recall=0.9)
    questions = answers(str(asked.value))
    for choice in (0, -1):
        options = pasted(" ".join(lines[choice] for lines in questions))
        assert len(load(text, min_recall=0.9, **options).y) > 90


@pytest.mark.parametrize(
    "columns",
    [
        {"NO": rng.integers(20, 80, N), "NO2": rng.integers(20, 80, N)},
        {"spo2": rng.choice([95, 96, 98, 99], N)},
        {"grade": rng.integers(1, 4, N), "smoker": rng.integers(2, size=N)},
    ],
)
def test_plain_measurements_earn_no_question(load, columns):
    data = load(PLAIN.assign(**columns))
    assert data.features == ["a", "b", "c", *columns] and data.groups is None and not data.notes


def test_two_signs_are_acted_on(load, tmp_path):
    mice = PLAIN.assign(mouse=[f"M{k}" for k in WHO], id=rng.permutation(N) * 7)
    indexed = mice.set_index("mouse")
    indexed.to_parquet(tmp_path / "t.parquet")
    for data in (load(mice), lab.load_data(indexed), lab.load_data(tmp_path / "t.parquet")):
        assert data.features == list("abc") and list(data.groups) == list(mice.mouse)


NOTE = ["pain, fever, cough,\nnausea, rash"] + ["z"] * (N - 1)
LINES = TEXT.splitlines(keepends=True)
FIRST = PLAIN[["label", "a", "b", "c"]].to_csv(index=False).splitlines(keepends=True)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (PLAIN.assign(note=["1,2"] + ["seen"] * (N - 1)), {}),
        ("Title\r\r" + TEXT.replace("\n", "\r"), {}),
        ('# run: 5\n# Separator: ","\n' + TEXT, {}),
        (PLAIN.assign(state=rng.choice(["SD", "NY", "TX", *"ABCDEFGHI"], N)), {"drop": "state"}),
        (PLAIN.assign(note=NOTE), {"drop": "note"}),
        (PLAIN.assign(note=NOTE), {}),
        ("".join(FIRST[:61] + FIRST[:1] + FIRST[61:]), {}),
        (PLAIN.assign(label=["T"] * 110 + ["N"] * 10), {}),
    ],
    ids=range(8),
)
def test_a_right_table_is_not_refused(load, content, options):
    assert np.array_equal(load(content, **options).X, PLAIN[list("abc")])


def test_only_features_settle_the_decimal_mark(load):
    notes = ["1,2"] + ["seen"] * (N - 1)
    assert load(PLAIN.assign(a=14.181, note=notes)).X[0, 0] == 14.181
    codes = PLAIN[["label"]].assign(count=["1.808", "883", "907"] * 40, icd="233.1")
    with pytest.raises(lab.InputError, match="(?s)'1.808'.*--decimal comma"):
        load(codes.to_csv(index=False, sep=";"), drop="icd")
    assert load(codes.to_csv(index=False, sep=";"), drop="icd", decimal="comma").X[0, 0] == 1808


def test_leading_zeros_lose_no_digit(load):
    tiny = (1e-14 * (PLAIN.a + 0.0057)).map("{:.18f}".format)
    assert list(load(PLAIN.assign(a=tiny)).X[:, 0]) == list(map(float, tiny))


def test_names_may_be_numbers_and_a_row_of_data_is_never_the_header(load):
    frame = PLAIN.set_axis([400, 401, 402, "case"], axis=1).rename("S{}".format)
    data = load(frame.to_csv(), label="case")
    assert data.features == ["400", "401", "402"] and len(data.y) == N
    with pytest.raises(lab.InputError, match="Unknown label column 'case'"):
        load(TEXT, label="case")


ARFF = "@relation x\n@attribute a real\n@attribute b real\n@attribute label {x}\n@data\n"
SPACES = "".join(FIRST[:4] + ["control,9.79,-1.61\n"] + FIRST[4:])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("".join([*LINES[:45], "a,c,b,label\n", *LINES[45:]]), {}, "Row 46 is another header"),
        (ARFF + "".join(LINES[1:]), {}, "Row 6, 7.*one value for each"),
        (SPACES.replace(",", " "), {"missing": "impute"}, "Row 5 has fewer cells"),
        (SPACES, {"missing": "impute"}, "Row 5 has fewer cells"),
        ("Title\n" + TEXT + "1,2,3,case,4,5\n", {}, "Row 123 has more cells"),
        (PLAIN.assign(sex=["m", "f", "#REF!"] * 40), {"encode": "sex"}, "'sex', row 4: '#REF!'"),
        (PLAIN.assign(label=["m", "#REF!"] * 60), {}, "'label', row 3: '#REF!'"),
        (PLAIN.assign(a=PLAIN.a * 1e-200), {}, "'a' has only values below 1e-100"),
        (PLAIN, {"noise": True}, "noise cannot be True"),
        (PLAIN, {"decimal": [","]}, "decimal cannot be"),
    ],
    ids=range(10),
)
def test_a_refusal_names_the_row(load, content, options, message):
    with pytest.raises(lab.InputError, match=message):
        load(content, **options)


@pytest.mark.parametrize("names", [["disease-free", "relapse"], ["survivor", "non-survivor"]])
def test_a_word_list_matches_whole_names_only(load, names):
    with pytest.raises(lab.InputError, match=f"--positive {names[1]}"):
        load(PLAIN.assign(label=names * 60), min_recall=0.95)


def test_an_error_is_no_patient(tmp_path):
    book = openpyxl.Workbook()
    frame = PLAIN.assign(patient=[f"P{k}" for k in WHO[:60]] + ["#DIV/0!"] * 60)
    for line in [list(frame), *frame.to_numpy().tolist()]:
        book.active.append(line)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(lab.InputError, match="'patient', row 62: '#DIV/0!'"):
        lab.load_data(tmp_path / "t.xlsx", group="patient")


def write_ods(path, rows):
    def cell(value):
        if value is None:
            return "<table:covered-table-cell/>"
        if isinstance(value, float):
            return f'<table:table-cell office:value-type="float" office:value="{value}"/>'
        hidden = ' office:string-value=""' if value.startswith("#") else ""  # as LibreOffice does
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="string"{hidden}>{text}</table:table-cell>'

    lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w") as parts:
        parts.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        parts.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        parts.writestr("content.xml", f'<d><table:table table:name="s">{lines}</table:table></d>')
    return path


def test_opendocument_is_read_and_no_row_is_lost_unnamed(tmp_path):
    rows = [list(PLAIN), *PLAIN.to_numpy().tolist()]
    assert np.array_equal(lab.load_data(write_ods(tmp_path / "t.ods", rows)).X, PLAIN[list("abc")])
    rows[5] = ["#DIV/0!"] * 4
    rows[8][1] = "#DIV/0!"
    data = lab.load_data(write_ods(tmp_path / "t.ods", rows), missing="impute")
    assert "Row 6, 9 has empty cells. In this format, an error" in str(data)
    rows[2][3] = None
    with pytest.raises(lab.InputError, match="Missing label in row 3.*merged cells"):
        lab.load_data(write_ods(tmp_path / "t.ods", rows))


@pytest.mark.parametrize("label", [["u", "v"], [0, 1]])
@pytest.mark.parametrize("place", [0, 150, 300])
def test_a_list_of_columns_never_hides_the_likely_label(load, label, place):
    frame = pd.DataFrame(rng.normal(size=(40, 300))).add_prefix("g")
    frame.insert(place, "outcome", label * 20)
    for options in ({}, {"label": "g"}):
        with pytest.raises(lab.InputError, match="'outcome'"):
            load(frame, **options)


@pytest.mark.parametrize("side", [48, 45, 101])
def test_mirrored_and_rotated_copies_share_a_group(tmp_path, side):
    for k in range(12):
        image = rng.integers(256, size=(side, side), dtype=np.uint8)
        for name, copy in {
            "a": image,
            "b": image[:, ::-1],
            "c": np.rot90(image, k % 3 + 1),
        }.items():
            write_image(tmp_path / "uv"[k % 2] / f"{name}{k:02}.png", copy)
    data = lab.load_data(tmp_path, levels=32, distances=1)
    assert sorted(pd.Series(data.groups).value_counts()) == [3] * 12


CELLS = ["1,2", "233.1", "1.808", "Total", "label", "#REF!", "", "a;b|c d", "-999", "x,\ny", '5"']
JUNK = st.one_of(
    st.lists(st.sampled_from(CELLS), min_size=1, max_size=4).map(lambda c: np.resize(c, 40)),
    st.sampled_from([np.arange(40), np.arange(40) // 2, np.arange(40) % 2]),
)


@given(
    junk=st.dictionaries(st.sampled_from(["id", "patient", "path", "n", "x y", "7"]), JUNK),
    separator=st.sampled_from(",;\t"),
    has_mice=st.booleans(),
    seed=st.integers(0, 999),
)
def test_a_dropped_column_affects_nothing(tmp_path_factory, junk, separator, has_mice, seed):
    frame = PLAIN[:40].assign(a=lambda rows: rows.a + 10.001)  # such as 22.181, which is ambiguous
    frame = frame.round(3).assign(**{"mouse": np.arange(40) % 8} if has_mice else {})
    path = tmp_path_factory.mktemp("t") / "t.csv"
    style = {"index": False, "sep": separator, "decimal": "," if separator == ";" else "."}
    frame.to_csv(path, **style)
    clean = lab.load_data(path)
    places = np.random.default_rng(seed)
    for name, cells in junk.items():
        frame.insert(places.integers(frame.shape[1] + 1), name, cells)
    frame.to_csv(path, **style)
    data = lab.load_data(path, drop=list(junk))
    assert data.features == clean.features and data.sha256() == clean.sha256()
    assert np.array_equal(clean.X, frame[list("abc")]) and (clean.groups is not None) == has_mice
