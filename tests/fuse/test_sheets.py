"""One panel as people and labelling tools write it, and the sheets that were once misread."""

import json

import numpy as np
import pandas as pd
import pytest

from evframe import InputError, files, runs
from evframe._messages import with_flags

RATERS, ANIMALS = ["ann", "bob", "cy", "di"], np.array(["cat", "dog", "fox"], dtype=object)
RNG = np.random.default_rng(0)
TRUTH = ANIMALS[RNG.integers(3, size=24)]
SAID = np.tile(TRUTH[:, None], 4)
SAID[np.arange(24), np.arange(24) % 4] = ANIMALS[RNG.integers(3, size=24)]
"""At most one rater errs on a case, so every verdict is the truth."""
WIDE = pd.DataFrame(SAID, columns=RATERS).rename_axis("case").reset_index()
ANSWERS = [(k, who, SAID[k, s]) for k in range(24) for s, who in enumerate(RATERS)]
LONG = pd.DataFrame(ANSWERS, columns=["case", "source", "answer"])
STAMP = "2024-03-04 10:00:00"


def by_case(record, key, entry):
    return [{**record(k), key: [*map(entry, RATERS, SAID[k])]} for k in range(24)]


def each(record):
    return [record(n, *answer) for n, answer in enumerate(ANSWERS)]


def choice(label):
    return [{"from_name": "kind", "type": "choices", "value": {"choices": [label]}}]


EXPORTS = {
    "mturk.csv": each(
        lambda n, k, who, label: {
            "HITId": f"3H{k:03}",
            "HITTypeId": "3T",
            "Title": "Animal",
            "Reward": "$0.02",
            "AssignmentId": f"3A{n:03}",
            "WorkerId": who,
            "AssignmentStatus": "Approved",
            "WorkTimeInSeconds": n % 7,
            "Input.url": f"{k}.jpg",
            "Answer.kind.label": label,
        }
    ),
    "label_studio.csv": each(
        lambda n, k, who, label: {
            "annotation_id": n,
            "annotator": RATERS.index(who),
            "choice": label,
            "created_at": STAMP,
            "id": 100 + k,
            "image": f"{k}.jpg",
            "lead_time": n / 7,
        }
    ),
    "label_studio.json": by_case(
        lambda k: {"id": k, "data": {"image": f"{k}.jpg"}},
        "annotations",
        lambda who, label: {"completed_by": RATERS.index(who), "result": choice(label)},
    ),
    "label_studio_full.json": by_case(
        lambda k: {"id": k, "data": {"text": f"note {k}"}, "drafts": [], "project": 1},
        "annotations",
        lambda who, label: {
            "id": int(RNG.integers(10**9)),
            "result": choice(label),
            "was_cancelled": False,
            "completed_by": {"id": RATERS.index(who), "email": f"{who}@example.org"},
            "ground_truth": False,
            "created_at": STAMP,
            "lead_time": RNG.random(),
        },
    ),
    "prodigy.jsonl": each(
        lambda n, k, who, label: {
            "text": f"note {k}",
            "_input_hash": -k,
            "_task_hash": 7 * k,
            "accept": [label],
            "options": [{"id": name} for name in ANIMALS],
            "answer": "accept",
            "_timestamp": n,
            "_annotator_id": f"set-{who}",
            "_session_id": f"set-{who}",
        }
    ),
    "toloka.tsv": each(
        lambda n, k, who, label: {
            "INPUT:image": f"{k}.jpg",
            "OUTPUT:result": label,
            "GOLDEN:result": "",
            "ASSIGNMENT:assignment_id": f"a{n}",
            "ASSIGNMENT:worker_id": who,
            "ASSIGNMENT:status": "APPROVED",
        }
    ),
    "appen.csv": each(
        lambda n, k, who, label: {
            "_unit_id": 900 + k,
            "_created_at": STAMP,
            "_id": n,
            "_tainted": "false",
            "_channel": "own",
            "_trust": 0.9 - RATERS.index(who) / 20,
            "_worker_id": who,
            "_country": "GBR",
            "which_animal": label,
            "which_animal_gold": "",
            "url": f"{k}.jpg",
        }
    ),
    "doccano.jsonl": each(
        lambda n, k, who, label: {"id": k, "text": f"note {k}", "label": [label], "user": who}
    ),
    "argilla.jsonl": by_case(
        lambda k: {"id": f"r{k}", "fields": {"text": f"note {k}"}},
        "responses",
        lambda who, label: {
            "user_id": who,
            "values": {"kind": {"value": label}},
            "status": "submitted",
        },
    ),
    "zooniverse.csv": each(
        lambda n, k, who, label: {
            "classification_id": n,
            "user_name": who,
            "user_id": RATERS.index(who),
            "workflow_id": 5,
            "created_at": STAMP,
            "subject_ids": 700 + k,
            "annotations": json.dumps([{"task": "T0", "task_label": "Which?", "value": label}]),
        }
    ),
    "labelbox.jsonl": [
        {"data_row": {"id": f"d{k}"}, "projects": {"p1": project}}
        for k, project in enumerate(
            by_case(
                lambda k: {"name": "Animals"},
                "labels",
                lambda who, label: {
                    "label_details": {"created_by": who},
                    "annotations": {
                        "classifications": [{"name": "kind", "radio_answer": {"value": label}}]
                    },
                },
            )
        )
    ],
    "user_first.csv": each(lambda n, k, who, label: {"userId": who, "picId": k, "label": label}),
    "with_consensus.csv": WIDE.assign(consensus=TRUTH),
    "qualtrics.csv": [
        {"ResponseId": "Response ID"} | {f"Q{k}": f"Which animal is {k}?" for k in range(24)},
        {
            name: json.dumps({"ImportId": name})
            for name in ["ResponseId", *(f"Q{k}" for k in range(24))]
        },
        *(
            {"ResponseId": f"R_{who}"} | {f"Q{k}": label for k, label in enumerate(SAID[:, s])}
            for s, who in enumerate(RATERS)
        ),
    ],
    "records.json": WIDE.to_dict("records"),
    "columns.json": WIDE.to_dict("list"),
    "envelope.json": {"version": 1, "data": LONG.to_dict("records")},
    "forms.csv": [
        {"Timestamp": f"2024/03/04 10:0{s}:11"}
        | {f"Which animal is in picture {k}?": label for k, label in enumerate(SAID[:, s])}
        for s in range(4)
    ],
    "raters_in_rows.csv": [
        {"rater": who} | {f"item{k}": label for k, label in enumerate(SAID[:, s])}
        for s, who in enumerate(RATERS)
    ],
    "counts.csv": [{"item": k} | {a: (SAID[k] == a).sum() for a in ANIMALS} for k in range(24)],
}


def written(folder, name):
    path, records = folder / name, EXPORTS[name]
    if path.suffix == ".json":
        path.write_text(json.dumps(records))
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    else:
        pd.DataFrame(records).to_csv(path, index=False, sep="\t" if path.suffix == ".tsv" else ",")
    return path


def labels(result):
    return result.to_pandas()["label"].tolist()


def warnings(result):
    return " ".join(map(with_flags, result.warnings))


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_verdicts_with_no_option(name, tmp_path):
    result = runs.fuse(written(tmp_path, name))
    assert labels(result) == TRUTH.tolist()
    assert result.notes[0] == ("96 answers." if "counts" in name else "96 answers from 4 sources.")


@pytest.mark.parametrize("name", ["forms.csv", "counts.csv", "label_studio.json"])
def test_a_reshaped_sheet_goes_into_models_projects_and_scripts(name, tmp_path, evframe):
    written(tmp_path, name)
    evframe(
        f"fuse {name} --out a.csv --save-model m.evmodel --save-project p.evframe --script s.py"
    )
    evframe(f"predict m.evmodel {name} --out b.csv")
    project = files.load_project("p.evframe")
    again = runs.run(project.table, project.runs[0].spec)
    stored, rerun = (runs.result_columns(project.table, r) for r in (project.runs[0], again))
    for found in (pd.read_csv("a.csv"), pd.read_csv("b.csv"), stored, rerun):
        assert found["label"].tolist() == TRUTH.tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[1, 2]", "is JSON, but not a table"),
        ('{"a": 1,\n"b"}', "not valid JSON, at line 2"),
        ("[" * 100_000, "nests too deeply"),
        ("[]", "has no rows"),
    ],
    ids=["numbers", "broken", "deep", "empty"],
)
def test_json_that_is_no_table_gets_a_message(text, cause, tmp_path):
    (tmp_path / "x.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        files.read_table(tmp_path / "x.json")


def test_a_layout_in_doubt_gets_a_message_and_the_option_settles_it():
    turned = pd.DataFrame(np.tile(SAID.T, (2, 1)), columns=[f"x{k}" for k in range(24)])
    uneven = pd.DataFrame(EXPORTS["counts.csv"])
    uneven.loc[::3, "cat"] += 1
    for sheet, layout in ((turned, "transposed"), (uneven, "counts")):
        with pytest.raises(InputError) as refusal:
            runs.fuse(sheet)
        assert f"--layout {layout}" in with_flags(refusal.value.args[0])
        assert labels(runs.fuse(sheet, layout=layout))[1::3] == TRUTH[1::3].tolist()


def test_counts_may_be_headed_by_grades(tmp_path):
    counts = pd.DataFrame(EXPORTS["counts.csv"]).set_axis(["item", 1, 2, 3], axis=1)
    counts.assign(item=[f"e{k}" for k in range(24)]).to_csv(tmp_path / "c.csv", index=False)
    assert labels(runs.fuse(tmp_path / "c.csv")) == [str(1 + [*ANIMALS].index(a)) for a in TRUTH]


def test_columns_with_no_answer_in_common_are_no_panel():
    with pytest.raises(InputError, match="No two columns"):
        runs.fuse(WIDE[["case", "ann"]].assign(text=[f"note {k}" for k in range(24)]))


def rules():
    """Each gives one label or nothing, and speaks far more often when its label is the truth."""
    rng = np.random.default_rng(0)
    truth, own = rng.integers(2, size=(300, 1)), np.arange(8) % 2
    fires = rng.random((300, 8)) < np.where(truth == own, 0.45, 0.05)
    sheet = pd.DataFrame(np.where(fires, own, np.nan), columns=[f"lf_{k}" for k in range(8)])
    return sheet.rename_axis("item").reset_index(), truth.ravel()


def test_rules_that_abstain_do_as_well_as_voting():
    sheet, truth = rules()
    found, votes = runs.fuse(sheet).to_pandas(), sheet.iloc[:, 1:].mean(axis=1)
    right, decided = found["label"] == truth.astype(str), (votes - 0.5).abs() > 0
    assert right[decided].mean() >= ((votes > 0.5) == truth)[decided].mean() - 0.01
    assert right[found["status"] == "certain"].mean() > 0.95


def test_silence_is_evidence():
    """The rules for 1 nearly always fire, so a case with no answer is a 0."""
    rng = np.random.default_rng(0)
    truth, own = rng.integers(2, size=(300, 1)), np.array([1, 1, 1, 1, 0, 0])
    fires = rng.random((300, 6)) < np.where(truth == own, np.where(own, 0.8, 0.3), 0.03)
    result = runs.fuse(pd.DataFrame(np.where(fires, own, np.nan), columns=[*"abcdef"]))
    silent = result.to_pandas()[~fires.any(axis=1)]
    assert set(silent["label"] + silent["status"]) == {"0certain"}
    assert "only the silence is evidence" in warnings(result)


def test_minus_one_may_mean_no_answer():
    assert "--missing-word -1" in warnings(runs.fuse(rules()[0].fillna(-1)))


def test_a_model_knows_its_sources_in_any_file():
    model = runs.fuse(WIDE).model
    split = pd.DataFrame([["new", "cat", "dog", "cat", "fox"]], columns=WIDE.columns)
    alone = runs.predict(model, split).to_pandas()
    among = runs.predict(model, pd.concat([WIDE, split])).to_pandas()
    assert alone["dissenting"][0] == "bob|di"
    assert alone["confidence"][0] == pytest.approx(among["confidence"].iloc[-1])
    shouted = runs.predict(model, split.rename(columns=str.title))
    assert shouted.confidence == pytest.approx(alone["confidence"].to_numpy())
    assert "never met" not in warnings(shouted)
    assert "typical of its panel: 'ed'" in warnings(runs.predict(model, split.assign(ed="cat")))


def test_a_source_called_expert_is_no_column_of_sources():
    sheet = pd.DataFrame({"patient": range(24), "Expert": SAID[:, 0], "Novice": SAID[:, 1]})
    assert runs.fuse(sheet).notes[0] == "48 answers from 2 sources."


def test_several_ticks_are_read_and_named():
    sheet = LONG.copy()
    sheet.loc[1, "answer"] = json.dumps({"choices": ["cat", "dog"]})
    result = runs.fuse(sheet)
    assert [*result.masses.frame] == ANIMALS.tolist()
    assert "ticked in 1 answer, such as that of source 'bob' on case '0'" in warnings(result)


@pytest.mark.parametrize("is_long", [False, True])
def test_each_item_and_question_is_a_case(is_long):
    sheet = (LONG if is_long else WIDE).rename(columns={"case": "item"})
    sheet.insert(1, "field", np.where(sheet["item"] % 2, "left", "right"))
    sheet["item"] //= 2
    found = runs.fuse(sheet).to_pandas()
    assert found["label"].tolist() == TRUTH.tolist()
    assert found[["item", "field"]].iloc[3].tolist() == [1, "left"]


def test_a_figure_that_never_varies_with_its_word_is_part_of_the_label():
    bands = {"cat": "0-25%", "dog": "26-75%", "fox": "over 75%"}
    assert labels(runs.fuse(WIDE.replace(bands))) == [bands[name] for name in TRUTH]


@pytest.mark.parametrize("odd", [80, -0.8])
def test_one_odd_confidence_is_named_and_costs_only_itself(odd):
    result = runs.fuse(LONG.assign(confidence=[odd] + [0.8] * 95))
    assert "source 'ann' on case '0' is left out" in warnings(result)
    without = runs.fuse(LONG[1:].assign(confidence=0.8))
    assert result.confidence == pytest.approx(without.confidence, abs=0.01)


def test_a_constant_confidence_is_no_sign_of_copying():
    assert runs.fuse(LONG.assign(confidence=0.7)).confidence == pytest.approx(
        runs.fuse(LONG).confidence
    )
