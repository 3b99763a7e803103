"""Texts as rows of terms, against scikit-learn's tf-idf."""

import numpy as np
import pytest
from pytest import approx
from sklearn.feature_extraction.text import TfidfVectorizer

from evframe import InputError
from evframe.learning import Words

TEXTS = ["the red red wine", "a white wine", "the red rose", "rose wine, the best wine", "tea"]


def test_rows_are_the_tf_idf_of_words_and_pairs_beside_that_of_letters():
    of_words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
    of_letters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), sublinear_tf=True)
    plain = [text.replace(",", "") for text in TEXTS]
    parts = [each.fit_transform(plain).toarray() for each in (of_words, of_letters)]
    expected = sum(part @ part.T for part in parts) / 2
    rows = Words.fit(TEXTS).rows(TEXTS).toarray()
    assert rows @ rows.T == approx(expected, abs=1e-6)


def test_a_row_does_not_depend_on_the_other_texts():
    words, new = Words.fit(TEXTS), ["white tea", "", "rose red", "unheard of"]
    alone = np.vstack([words.rows([text]).toarray() for text in new])
    assert alone == approx(words.rows(new).toarray(), abs=1e-7)


def test_unknown_words_shorten_a_row():
    rows = Words.fit(TEXTS).rows(["red wine", "red wine qqq zzz", "Ωμέγα"]).toarray()
    known, mixed, unknown = np.linalg.norm(rows, axis=1)
    assert (known, unknown) == approx((1, 0))
    assert 0.2 < mixed < 0.8


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Straße, CAFE\u0301!", ["strasse", "café", "!"]),
        ("बहुत अच्छा", ["बहुत", "अच्छा"]),
        ("配送が遅いiPhone", ["配送", "送が", "が遅", "遅い", "iphone"]),
        ("ดีมาก", ["ดีม", "ีมา", "มาก"]),
        ("good👍", ["good", "👍"]),
    ],
)
def test_any_script_is_split(text, words):
    assert Words.split(text) == words


def test_a_damaged_vocabulary_is_refused():
    with pytest.raises(InputError):
        Words.from_state({"terms": ["a", "b"], "rarity": np.ones(2), "phrases": True})
