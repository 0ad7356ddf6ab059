from itertools import pairwise

import pytest

from relpipe.text.sentences import sentence_openers
from relpipe.text.tokens import tokenise


@pytest.mark.parametrize(
    "sentences",
    [
        ["Lima is in Peru.1", "Oslo is not (yet).2,3", "Bern is.4–6", "Rome too.¹²", "End."],
        ["See Fig.1 Lima and No.1 Court, at 2.5 Hz."],
        ["Both Cav3.2 T-type and PM2.5 Metals hit King, Jr., Lee and others with CF.", "It ends."],
        ["Brown et al. [2004] showed it, as did Lee et al. [7], Kim and others.", "It is true."],
        ["It has approx. 9 towns (cf. Lima), incl. Oslo, see eq. 4 and ref. 12."],
        ["It blocks protein kinase A.", "Rickets needs vitamin D.", "Gout does not."],
        ["The actor J. Smith met John F. Kennedy and captain B. Lee."],
        ["Boston is in the U.S.", "Oslo is not."],
        ["A general in the U.S. Army is old.", "He is sure that life in the U.S. Virgin is good."],
    ],
)
def test_citations_and_abbreviations_end_the_right_sentences(sentences):
    text = " ".join(sentences)
    tokens = tokenise([text])
    starts = [*tokens.start[sentence_openers([text], tokens)], len(text)]
    assert [text[a:b].strip() for a, b in pairwise(starts)] == sentences


def test_a_rule_does_not_reach_into_the_next_text():
    texts = ["It is approx.", "9 towns in Peru.1 ", "Oslo", "", "."]
    tokens = tokenise(texts)
    assert sentence_openers(texts, tokens).nonzero()[0].tolist() == [0, 4, 10, 11]
