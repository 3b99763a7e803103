"""What people and labelling tools call the columns of a sheet of opinions."""

from __future__ import annotations

import re
from collections.abc import Iterable

_ID = r"( ?(ids?|name|no|number|email))?"
_WITHIN = (
    r"((assignments?|annotations|completions|responses|judge?ments|answers|ratings|votes|labels"
    r"|reviews|results?|data) )*"
)
"""The records that a field may be nested in."""

SOURCE = (
    rf"{_WITHIN}(source|worker|rater|annotator|judge|sensor|doctor|grader|coder|expert|observer"
    rf"|reviewer|labell?er|reader|marker|assessor|evaluator|contributor|completed by){_ID}"
)
PERSON = (
    rf"{_WITHIN}(user|respondent|participant|author|(.+ )?created by|session|model|name|e ?mail"
    rf"( address)?){_ID}"
)
"""They may answer, or be what the answers are about."""
RESPONDENT = r"response id|respondent( id)?"
STAMP = r"time ?stamp|response id|start (date|time)|date|time"
CASES = (
    rf"{_WITHIN}((case|item|task|patient|subject|object)s?( ?ids?)?|(hit|unit) id|input hash)",
    r"(task hash|id)",
    rf"(record|example|doc|document|sample|image|text|tweet|essay|question|data row){_ID}",
    r"(input|data) .+",
)
"""The surest names first."""
ANSWERS = (
    r"accept",
    rf"{_WITHIN}(set|answer|label|rating|response|vote|grade|diagnosis|verdict|opinion|class)",
    r"(answer|output|annotations result) .+|.+ annotations classifications",
    rf"{_WITHIN}(choices?|annotations?|labels|tag|score|mark|category|estimate|result|(.+ )?value)",
)
CONFIDENCE = "confidence|conf|certainty|probability|prob"
BOOKKEEPING = (
    r"(.+ )?(id|uuid|hash|time|timestamp|date|at|status|state|duration|seconds|rate|trust|ip"
    r"|comments?|notes?|feedback|remarks?|email|name|by|cancelled|missed|ground truth"
    rf"|{CONFIDENCE})|approve|reject|.*\bgold(en)?\b.*"
)
QUESTION = rf"(question|field|criterion|aspect|dimension|attribute|variable|from name){_ID}"
OCCASION = rf"(round|session|reading|trial|repeat|repetition|occasion|attempt|pass|take|rep){_ID}"
ON_A_SCALE = r".*\b(rating|grade|score|mark|stars|level|severity|stage|estimate)s?\b.*"
SUMMARY = r"(mean|average|avg|median|majority|consensus)( (score|mark|grade|rating|vote|label))?"
TRUTH = r"truth|true( .+)?|gold( .+)?|ground truth|correct( answer)?"


def in_words(name: str) -> str:
    """``HITId`` is ``hit id``, and ``ASSIGNMENT:worker_id`` is ``assignment worker id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced)).casefold()


def all_named(names: Iterable[str], *patterns: str) -> list[str]:
    """The names that match, in the order of the patterns."""
    words = {name: in_words(name) for name in names}
    found = (name for each in patterns for name in words if re.fullmatch(each, words[name]))
    return [*dict.fromkeys(found)]


def named(names: Iterable[str], *patterns: str) -> str | None:
    return next(iter(all_named(names, *patterns)), None)


def confidence_columns(names: Iterable[str]) -> dict[str, str]:
    """In a wide sheet, for a source such as ``ann``, its column such as ``ann_confidence``."""
    by_key = {name.casefold(): name for name in names}
    matches = (re.fullmatch(rf"(.+?)[ _.-]*\(?({CONFIDENCE})\)?", key) for key in by_key)
    return {by_key[m[1]]: by_key[m[0]] for m in matches if m and m[1] in by_key}
