"""The data steps that PSPP lacks, held to the rules in IBM's reference. The others are in test_transformations.py."""

from random import Random

import pytest

from betaweight.errors import InputError

WIDE = {"id": [1, 2, 3], "sex": ["f", "m", "f"], "t1": [10, 20, None], "t2": [11, None, None]}
LONG = {"id": [1, 1, 2, None], "wave": [2, 1, 2, 1], "sex": ["f", "f", "m", "m"], "y": [5, 6, 7, 8]}


def test_variables_to_cases_drops_empty_ones(data_after):
    found = data_after("VARSTOCASES /MAKE t FROM t1 t2 /INDEX=when(t) /ID=who /COUNT=n /DROP=id.", WIDE)
    assert found == {
        "who": [1, 1, 2],
        "sex": ["f", "f", "m"],
        "n": [2, 2, 1],
        "when": ["t1", "t2", "t1"],
        "t": [10, 11, 20],
    }


def test_the_last_index_changes_fastest(data_after):
    data = {name: [at] for at, name in enumerate("abcdef")}
    found = data_after("VARSTOCASES /MAKE x FROM a TO f /INDEX=i(2) j(3).", data)
    assert found == {"i": [1, 1, 1, 2, 2, 2], "j": [1, 2, 3, 1, 2, 3], "x": [0, 1, 2, 3, 4, 5]}


def test_cases_to_variables_finds_what_is_fixed(data_after):
    found = data_after("CASESTOVARS /ID=id /INDEX=wave /COUNT=n /VIND ROOT=in.", LONG)
    assert found == {
        "id": [1, 2],
        "sex": ["f", "m"],
        "n": [2, 1],
        "in1": [1, 0],
        "in2": [1, 1],
        "y.1": [6, None],
        "y.2": [5, 7],
    }


@pytest.mark.parametrize(
    ("syntax", "names"),
    [
        ("CASESTOVARS /ID=id /GROUPBY=INDEX /SEPARATOR='_'.", "id sex wave_1 y_1 wave_2 y_2"),
        ("CASESTOVARS /ID=id /INDEX=wave /AUTOFIX=NO /RENAME y=z.", "id sex.1 sex.2 z.1 z.2"),
        ("COMPUTE w = wave.\nCASESTOVARS /ID=id /INDEX=w /DROP=wave.", "id sex y.1.00 y.2.00"),
        ("RECODE wave (1='pre') (2='post') INTO w.\nCASESTOVARS /ID=id /INDEX=w /DROP=wave.", "id sex post pre"),
    ],
)
def test_the_names_of_spread_variables(syntax, names, data_after):
    assert list(data_after(syntax, LONG)) == names.split()


@pytest.mark.parametrize("seed", range(3))
def test_one_reshape_undoes_the_other(seed, data_after):
    random = Random(seed)
    data = {"id": list(range(9))} | {
        f"{v}{t}": [random.choice([None, random.random()]) for _ in range(9)] for v in "xy" for t in "123"
    }
    there = "VARSTOCASES /MAKE x FROM x1 TO x3 /MAKE y FROM y1 TO y3 /INDEX=t /NULL=KEEP.\n"
    assert data_after(there + "CASESTOVARS /ID=id /INDEX=t /SEPARATOR='' /AUTOFIX=NO.", data) == data


def test_alter_type_converts_values_labels_and_codes(data_after):
    start = "MISSING VALUES s ('9').\nVALUE LABELS s '1' 'one'.\nFORMATS n (F3.1).\nALTER TYPE s (F2) n (A4).\n"
    found = data_after(
        start + "COMPUTE m = MISSING(s).\nCOMPUTE l = VALUELABEL(s).", {"s": ["1", "9", "x"], "n": [1, 2.5, None]}
    )
    assert found == {"s": [1, 9, None], "n": [" 1.0", " 2.5", ""], "m": [0, 1, 1], "l": ["one", "", ""]}


def test_dummies_are_numbered_on_and_their_macro_leaves_out_the_first(data_after):
    syntax = (
        "MISSING VALUES g (9).\nSPSSINC CREATE DUMMIES VARIABLE=g x ROOTNAME1=g, x ROOTNAME2=gx\n"
        "/OPTIONS MACRONAME1='!g !x'.\nCOMPUTE other = !g."
    )
    found = data_after(syntax, {"g": [1, 2, 9], "x": [0.5, 1.5, 2.5]})
    assert list(found)[2:] == ["g_1", "g_2", "gx_3_1", "gx_3_2", "x_3", "other"]
    assert (found["g_1"], found["gx_3_2"], found["other"]) == ([1, 0, None], [0, 1.5, None], [0, 1, None])


def test_group_statistics_reach_unsorted_and_filtered_cases(data_after):
    syntax = "COMPUTE use = y < 8.\nFILTER BY use.\nAGGREGATE /BREAK=wave /mis=MEAN(y) /c=CGT(y, 5)."
    found = data_after(syntax, LONG)
    assert (found["mis"], found["c"]) == ([6, 6, 6, 6], [1, 1, 1, 1])


def test_the_given_data_never_stand_for_a_file_that_is_joined_to_them(data_after, tmp_path):
    (tmp_path / "main.csv").write_text("k,y\n2,5\n1,6\n")
    (tmp_path / "lookup.csv").write_text("k,z\n1,10\n2,20\n")
    found = data_after("FILTER BY y.\nMATCH FILES /FILE=* /TABLE='lookup.csv' /BY k.", tmp_path / "main.csv")
    assert found == {"k": [1, 2], "y": [6, 5], "z": [10, 20]}


def test_the_active_data_are_joined_by_name_with_their_waiting_transformations(data_after):
    found = data_after("DATASET COPY old.\nDATASET NAME new.\nCOMPUTE y = 0.\nADD FILES /FILE=new /FILE=old.", LONG)
    assert found["y"] == [0, 0, 0, 0, *LONG["y"]]


def test_only_a_system_missing_element_is_sysmis(data_after):
    found = data_after("MISSING VALUES t1 (10).\nVECTOR v = t1 TO t2.\nCOMPUTE m = SYSMIS(v(1)).", WIDE)
    assert found["m"] == [0, 0, 1]


def test_a_screen_shows_the_first_of_very_many_groups_and_json_has_all(run, monkeypatch):
    monkeypatch.setattr("betaweight.spss.regression.report._MOST_GROUPS", 13)
    data = {"g": [at // 4 for at in range(56)], "x": list(range(56)), "y": [at**2 % 11 for at in range(56)]}
    results = run("SPLIT FILE BY g.\nREGRESSION /DEP y /ENTER x.", data)
    assert len(results) == 14
    assert "first 12 of the 14 groups" in (text := str(results))
    assert ("g = 11" in text, "g = 12" in text) == (True, False)


def test_weight_and_name_outlast_a_join(run):
    syntax = (
        "DATASET NAME d.\nWEIGHT BY y.\nADD FILES /FILE=* /FILE=*.\nNEW FILE.\nDATASET ACTIVATE d.\nDESCRIPTIVES y."
    )
    assert run(syntax, LONG).tables[0]["rows"][0]["n"] == 2 * sum(LONG["y"])


@pytest.mark.parametrize(
    ("syntax", "words"),
    [
        ("DATASET COPY c.\nMATCH FILES /FILE=* /TABLE=c /BY id.", "several cases with id = 1"),
        ("DATASET COPY c.\nADD FILES /FILE=* /FILE=c /RENAME=(sex y = y sex).", "a number in one file"),
        ("DATASET ACTIVATE one.\nDATASET ACTIVATE two.\nADD FILES /FILE=* /FILE='one'.", "joined to itself"),
        ("CASESTOVARS /ID=id /INDEX=sex.", "same ID and INDEX"),
        ("VARSTOCASES /MAKE id FROM wave y.", "two variables named id"),
    ],
)
def test_what_has_no_one_answer_is_refused(syntax, words, data_after):
    with pytest.raises(InputError, match=words):
        data_after(syntax, LONG)


def test_a_macro_chooses_and_each_call_has_its_own_line(run):
    body = (
        "* Don't list all.\n!IF (!1 = all !OR !1 = !NULL) !THEN\nDESCRIPTIVES y wave.\n!ELSE\nDESCRIPTIVES !1.\n!IFEND"
    )
    tables = run(f"DEFINE show (!POS !CMDEND)\n{body}\n!ENDDEFINE.\nshow.\nshow id.", LONG).tables
    assert [(table["line"], len(table["rows"])) for table in tables] == [(9, 2), (10, 1)]


@pytest.mark.parametrize("last", ["1e9", "y * 1e9"])
def test_loops_have_a_limit(last, data_after, monkeypatch):
    monkeypatch.setattr("betaweight.limits.SYNTAX_LOOP_ROUNDS", 20)
    with pytest.raises(InputError, match=r"line 1: .* the limit"):
        data_after(f"LOOP #i = 1 TO {last}.\nCOMPUTE x = #i.\nEND LOOP.", LONG)


@pytest.mark.parametrize(
    ("more", "valid", "label"),
    [
        ("", [1, 2, None], ["one", "", ""]),
        ("/FILEINFO /VARINFO ALIGNMENT VALLABELS = MERGE VARLABEL", [1, 2, 9], ["one", "two", ""]),
        ("/VARINFO MISSING", [1, 2, None], ["", "two", ""]),
    ],
)
def test_apply_dictionary_copies_what_is_asked_for(data_after, more, valid, label):
    syntax = "MISSING VALUES a (9).\nVALUE LABELS a 1 'one' /b 2 'two'.\n"
    syntax += f"APPLY DICTIONARY FROM * /SOURCE VARIABLES = a /TARGET VARIABLES = b new /NEWVARS {more}.\n"
    found = data_after(syntax + "COMPUTE valid = b.\nCOMPUTE label = VALUELABEL(b).", {"a": [0, 0, 0], "b": [1, 2, 9]})
    assert (found["valid"], found["label"], found["new"]) == (valid, label, [None] * 3)
