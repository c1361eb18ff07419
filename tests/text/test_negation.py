import json
import random
import re

import pytest

from kg import InputError, KnowledgeGraph
from kg.text.annotation import Status
from kg.text.measures import Counts
from kg.text.negation import detector, status_of
from kg.text.negation.corpus import read_corpus

# [-absent], [?uncertain] and [+present] mentions.
CASES = """
No [-fever], [-cough] or [-rash].
No [-stones], the [+wall] is thick.
No [-stones] but some [+sludge].
No [-stones], mild [+steatosis].
No [-masses], [-cysts], or [-stones] are seen.
Neither [-rain] nor [-snow].
[-Stones] are not clearly seen.
[-Stones] and [-sludge] are absent.
The liver is [+enlarged] and [-ascites] is absent.
[-Ascites]: none.
The [+cyst] is not [-tender].
No [-flow] within the [+mass].
No [-mass] in the [+liver] suspicious for [-metastasis].
No evidence of the [-cyst].
The study is negative for [-stones].
We have not seen any [-stones].
None of the [+cysts] has a [-septum].
Not only [+stones] but also [+sludge].
No change in the [+cyst], no [-ascites].
He denies chills, no [-change in vision].
[+Gram negative] [+sepsis].
An [?abscess] cannot be entirely excluded.
Cannot rule out [?torsion].
A [+lesion], likely a [?cyst].
A [+lesion], ? [?cyst].
[+Dilatation], likely due to a [?stone].
[?Biloma] versus [?abscess].
[?Showers] possible after noon.
On May 12 there was [+rain].
There is no evidence of:\\n- [-stones]\\n- [-sludge]\\nA [+cyst] is seen.
-[-Fever], +[+cough]
-[+Soft]\\n-[+Tender], +[+Murphy]\\n-[+Distended]
-[-Fever], +[+cough]\\n-[-Rash], -[-itch]
No tiene [-fiebre] ni [-tos], pero sí [+dolor].
No solo [+llueve] sino que [+nieva].
Nuboso, sin descartar [?lluvias].
No se descartan [?tormentas] en el norte.
Sin embargo, hay [+niebla].
[-Hemocultivos] negativos.
Ausencia de [-derrame] y de [-masas].
""".strip().split("\n")
SIGNS = {"-": Status.ABSENT, "?": Status.UNCERTAIN, "+": Status.PRESENT}


@pytest.mark.parametrize("marked", CASES)
@pytest.mark.parametrize("case", [str, str.upper])
def test_status(marked, case):
    text, mentions = "", []
    for part in re.split(r"(\[.*?\])", case(marked.replace("\\n", "\n"))):
        if part.startswith("["):
            mentions.append((len(text), len(text) + len(part) - 3, SIGNS[part[1]]))
        text += part[2:-1] if part.startswith("[") else part
    negations = detector().find(text)
    assert [(start, end, status_of(negations, start, end)) for start, end, _ in mentions] == mentions


def test_a_discontinuous_cue_is_one_negation(cli):
    (row,) = cli("negation", "-", "--json", input="No me gusta nada.").rows
    assert row == {"id": "stdin", "negations": [{"cue": [[0, 2], [12, 16]], "scope": [3, 16], "status": "negated"}]}


def test_spans_are_sound_on_any_words():
    generator = random.Random(4)
    pieces = re.findall(r"\w+|\S", " ".join(CASES)) + ["\n"] * 20
    for _ in range(400):
        text = " ".join(generator.choices(pieces, k=generator.randrange(25)))
        for found in detector(generator.choice(["en", "es"])).find(text):
            assert all(0 <= span.start < span.end <= len(text) for span in (*found.cue, found.scope))


def test_a_lexicon_adds_cues_and_overrides_shipped_ones(tmp_path):
    (path := tmp_path / "cues.ttl").write_text(
        '@prefix olt: <https://w3id.org/ontoloom/text#> . olt:NegatesNext olt:phrase "(sans|zero)"@en .'
        'olt:FalseCue olt:phrase "nil"@en .'
    )
    (result,) = KnowledgeGraph().negation("Sans stones. Nil sludge.", lang="en", lexicon=path)
    assert [found.scope.of(result.text) for found in result.negations] == ["stones"]
    path.write_text('<urn:mine> <https://w3id.org/ontoloom/text#phrase> "sans" .')
    with pytest.raises(InputError, match="olt:status"):
        KnowledgeGraph().negation("x", lexicon=path)


def test_negex(data):
    counts = Counts()
    for case in map(json.loads, (data / "negation" / "negex.jsonl").read_text().splitlines()):
        found = status_of(detector("en").find(case["text"]), case["start"], case["end"]) is Status.ABSENT
        counts += Counts.of([1] * case["negated"], [1] * found)
    assert counts.f1 >= 0.97


def test_a_model_learns_a_cue_that_the_rules_lack(cli, tmp_path):
    records = []
    for noun in ("rain", "snow", "hail", "fog", "wind", "ice"):
        negation = {"cue": [[7, 11]], "scope": [12, 12 + len(noun)], "status": "negated"}
        records += [{"text": f"We saw nary {noun} today.", "negations": [negation]}] * 5
        records += [{"text": f"We saw some {noun} today.", "negations": []}] * 5
    (tmp_path / "corpus.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert cli("negation", "corpus.jsonl", "--train", "--model", "a.model").exit_code == 0
    (row,) = cli("negation", "-", "--model", "a.model", "--json", input="We saw nary sleet today.").rows
    assert row["negations"] == [{"cue": [[7, 11]], "scope": [12, 17], "status": "negated"}]
    assert cli("negation", "corpus.jsonl", "--evaluate", "--model", "a.model", "--json").rows[0]["strict_scopes"] == 100

    before = (tmp_path / "corpus.jsonl").read_text()
    assert cli("negation", "corpus.jsonl", "--train", "--model", "corpus.jsonl").exit_code == 2
    assert (tmp_path / "corpus.jsonl").read_text() == before
    (tmp_path / "a.model").write_bytes((tmp_path / "a.model").read_bytes()[:-40])
    assert "damaged" in cli("negation", "-", "--model", "a.model", input="x").stderr


def test_the_sfu_reader_finds_the_negations_that_the_thesis_counts(unpack):
    examples = read_corpus([unpack("negation/sfu-review-sp-neg.tar.gz") / "dev"])
    assert sum(len(example.negations) for example in examples) == 594
    assert len({example.group for example in examples}) == 8


def test_the_brat_reader_joins_the_parts_of_a_cue(tmp_path):
    (tmp_path / "a.txt").write_text("Bien. Sin mejoria clara.")
    (tmp_path / "a.ann").write_text(
        "T1\tUncertLexMarker 6 9\tSin\nT2\tDISO 10 17\tmejoria\nT3\tUncertLexMarker 18 23\tclara\n"
        "R1\tScope Arg1:T1 Arg2:T2\nR2\tDiscMarker Arg1:T1 Arg2:T3\n"
    )
    (negation,) = read_corpus([tmp_path])[1].negations
    assert negation.to_json() == {"cue": [[0, 3], [12, 17]], "scope": [4, 11], "status": "uncertain"}
