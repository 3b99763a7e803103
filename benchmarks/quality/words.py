"""Text, dates and many categories, on held-out rows, beside tf-idf with a linear model."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import binomtest
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from benchmarks.harness import Figure
from benchmarks.quality._tables import print_lines, tables, thirds
from evframe.runs import classify, cluster, predict, regress

RISK = 0.05
TEXTS = {"tickets": "text", "courses": "course", "ramen": "Variety", "fastfood": "item"}
_MOST_ORDINARY_ROWS = 1000


def measure(data: Path) -> Iterator[Figure]:
    yield from text_tables(data)
    yield postcodes()
    yield from random_words(data)


def linear_model(table: pd.DataFrame, text: str, model: Any) -> Any:
    """On tf-idf of words, pairs and runs of two to four letters, and on the other columns."""
    numbers = [*table.select_dtypes("number")]
    letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    steps = [
        ("words", TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), text),
        ("letters", letters, text),
        ("numbers", StandardScaler(), numbers),
        ("rest", OneHotEncoder(handle_unknown="ignore"), [*table.drop(columns=[text, *numbers])]),
    ]
    return make_pipeline(ColumnTransformer(steps, sparse_threshold=1), model)


def text_tables(data: Path) -> Iterator[Figure]:
    """The peer is the best of a few linear models, chosen on the very rows that judge it."""
    leads = []
    for name, text in TEXTS.items():
        table = pd.read_csv(data / "text" / f"{name}.csv", keep_default_na=False)
        folds = KFold(3, shuffle=True, random_state=0).split(table)
        splits = [(table.iloc[train], table.iloc[test]) for train, test in folds]
        lead, promise = (_classes if "class" in table else _amounts)(name, text, splits)
        leads.append(lead.value)
        yield from (lead, promise)
    yield Figure("Text: mean lead over the linear model", float(np.mean(leads)), at_least=0)


def _peers(models: list[Any], text: str, target: str, splits: list[Any]) -> Any:
    """Each model's answers for the held-out rows."""
    answers = []
    for train, test in splits:
        coder = linear_model(train.drop(columns=target), text, "passthrough")
        X, new = coder.fit_transform(train), coder.transform(test)
        answers.append([model.fit(X, train[target]).predict(new) for model in models])
    return np.hstack(answers)


def _classes(name: str, text: str, splits: list[Any]) -> tuple[Figure, Figure]:
    truth = np.concatenate([test["class"] for _, test in splits])
    found = [predict(classify(train, "class", risk=RISK).model, test) for train, test in splits]
    said = np.concatenate([np.array(each.masses.frame.labels)[each.labels] for each in found])
    is_certain = np.concatenate([each.assignment().status() for each in found]) == "certain"
    models = [LinearSVC(C=C) for C in (0.1, 0.3, 1)]
    ours = np.mean(said == truth)
    peer = (_peers(models, text, "class", splits) == truth).mean(axis=1).max()
    detail = f"{ours:.3f} against {peer:.3f}"
    lead = Figure(
        f"`{name}`: lead in accuracy, points", 100 * (ours - peer), at_least=-1, detail=detail
    )
    return lead, _promise(
        f"`{name}`: wrong among the certain", (said != truth)[is_certain], len(truth)
    )


def _amounts(name: str, text: str, splits: list[Any]) -> tuple[Figure, Figure]:
    truth = np.concatenate([test["amount"] for _, test in splits])
    found = [predict(regress(train, "amount", risk=RISK).model, test) for train, test in splits]
    rows = pd.concat([each.to_pandas() for each in found])
    errors = _peers([Ridge(alpha) for alpha in (0.3, 1, 3, 10)], text, "amount", splits) - truth
    ours = np.sqrt(np.mean((rows["estimate"] - truth) ** 2))
    peer = np.sqrt((errors**2).mean(axis=1).min())
    detail = f"{ours:.4g} against {peer:.4g}"
    lead = Figure(f"`{name}`: lead in RMSE, %", 100 * (1 - ours / peer), at_least=-1, detail=detail)
    misses = ((truth < rows["low"]) | (truth > rows["high"])).to_numpy()
    return lead, _promise(f"`{name}`: truths outside their range", misses, len(truth))


def _promise(work: str, wrong: Any, n_rows: int) -> Figure:
    """It is missed if a rate of ``RISK`` would give so many errors less than one time in twenty."""
    test = binomtest(int(wrong.sum()), max(len(wrong), 1), alternative="greater")
    most = RISK + wrong.mean() - test.proportion_ci().low
    return Figure(work, wrong.mean(), at_most=most, detail=f"of {len(wrong):,} rows in {n_rows:,}")


def postcodes() -> Figure:
    rng, n_rows, n_learnt = np.random.default_rng(0), 27_000, 7000
    codes, minutes = rng.integers(400, size=n_rows), rng.integers(365 * 1440, size=n_rows)
    chances = expit(rng.normal(0, 2, 400)[codes] + 2 * np.cos(2 * np.pi * minutes / 1440))
    table = pd.DataFrame(
        {
            "postcode": [f"N{code // 20} {code % 20}AB" for code in codes],
            "ordered": pd.Timestamp("2024-01-01") + pd.to_timedelta(minutes, "min"),
            "weight": rng.normal(size=n_rows),
            "late": np.where(rng.random(n_rows) < chances, "yes", "no"),
        }
    )
    found = predict(classify(table[:n_learnt], "late").model, table[n_learnt:])
    truth = table["late"].to_numpy()[n_learnt:]
    ours = np.mean(np.array(found.masses.frame.labels)[found.labels] == truth)
    best = np.mean((chances[n_learnt:] > 0.5) == (truth == "yes"))
    work = "400 postcodes and the hour, 7,000 rows: accuracy, against that of the true chances"
    return Figure(work, ours / best, at_least=0.95, detail=f"{ours:.3f} against {best:.3f}")


def sentences(n_rows: int, n_words: int, rng: np.random.Generator) -> list[str]:
    """Of five to twelve made-up words, which are as common as Zipf's law has them."""
    letters = rng.choice([*"abcdefghijklmnopqrstuvwxyz"], (n_words, 9))
    words = np.array(["".join(own[: rng.integers(3, 10)]) for own in letters], dtype=object)
    shares = 1 / np.arange(1, n_words + 1)
    drawn = rng.choice(words, (n_rows, 12), p=shares / shares.sum())
    return [" ".join(own[: rng.integers(5, 13)]) for own in drawn]


def random_words(data: Path) -> Iterator[Figure]:
    lines, for_clusters = {}, {name for name, _ in tables(data, clustering=True)}
    for name, table in tables(data):
        if len(table) <= _MOST_ORDINARY_ROWS:
            noisy = table.assign(comment=sentences(len(table), 2000, np.random.default_rng(0)))
            lines[name] = {"accuracy": _accuracy(table), "accuracy, words": _accuracy(noisy)}
            if name in for_clusters:
                lines[name] |= {"ARI": _agreement(table), "ARI, words": _agreement(noisy)}
    found = pd.DataFrame(lines).T
    print_lines("With a column of random words", found)
    for score, most in (("accuracy", 0.005), ("ARI", 0.02)):
        losses = (found[score] - found[f"{score}, words"]).dropna()
        detail = f"{len(losses)} tables; at worst {losses.max():.3f}"
        yield Figure(
            f"Random words: mean loss of {score}", losses.mean(), at_most=most, detail=detail
        )


def _accuracy(table: pd.DataFrame) -> float:
    train, test = next(thirds(table))
    found = predict(classify(train, "class").model, test)
    return float(np.mean(np.array(found.masses.frame.labels)[found.labels] == test["class"]))


def _agreement(table: pd.DataFrame) -> float:
    found = cluster(table, table["class"].nunique(), target="class")
    return float(adjusted_rand_score(table["class"], found.labels))
