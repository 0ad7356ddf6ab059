"""Link a document's subject (the entity in its title), and names and pronouns that refer to it."""

import numpy as np
from numba import njit

from relpipe.text.disambiguation import Context, choose
from relpipe.text.document import (
    BORN,
    CLOSING,
    COMMA,
    COMMON,
    HE,
    HYPHEN,
    IS,
    IT,
    NONE,
    OF,
    OPENING,
    OTHER,
    QUOTE,
    RELATIVE,
    SHE,
    THE,
    TITLE,
    Links,
    Words,
    continues_name,
    put,
    role_at,
)
from relpipe.text.name_index import Names
from relpipe.text.names import SURE, VERY_DOUBTFUL
from relpipe.text.spotting import is_piece_of_name, longest_name
from relpipe.text.tokens import DIGIT, UPPER

_LEAD = 30  # opening tokens in which a biography gives its dates


@njit(nogil=True)
def link_subject(title: Words, words: Words, names: Names, links: Links, context: Context) -> int:
    """Link the title's name to the subject throughout, and return the subject or NONE.

    If the KB has only another entity of that name, the name is left unlinked.
    """
    n_bare = bare_length(title)
    if n_bare == 0 or len(words.kind) == 0:
        return NONE
    subject = NONE
    stop, form, exact = longest_name(title, 0, names)
    if stop >= n_bare and role_at(title, stop) != COMMA:
        doubt = SURE if stop == len(title.role) else VERY_DOUBTFUL
        subject = choose(
            words, 0, min(stop, len(words.kind)), form, exact, doubt, NONE, names, context
        )
    if subject != NONE:
        context.named_in[subject] = context.document
    spread_subject(title, words, links, subject)
    return subject


@njit(nogil=True, _nrt=False)
def bare_length(title: Words) -> int:
    """The number of tokens before a qualifier, as in "Danbury, Essex" or "Titanic (ship)"."""
    n = 0
    while n < len(title.role) and title.role[n] not in (OPENING, COMMA):
        n += 1
    return n


@njit(nogil=True)
def is_life(title: Words, words: Words) -> bool:
    return _may_be_a_life(title, bare_length(title), words) and _life_pronoun(words) in (HE, SHE)


@njit(nogil=True)
def spread_subject(title: Words, words: Words, links: Links, subject: int) -> None:
    """Link the title's name, and the short names and pronouns that stand for it."""
    n_bare = bare_length(title)
    _link_title(title.exact[:n_bare], words, links, subject)
    if n_bare == len(title.role):
        _link_opening_name(title, words, links, subject)
    pronoun = _life_pronoun(words) if _may_be_a_life(title, n_bare, words) else IT
    if pronoun != IT:
        _link_short_names(title, n_bare, words, links, subject)
    if subject != NONE and pronoun in (HE, SHE):
        _link_pronouns(words, links, subject, pronoun)
    elif subject != NONE and pronoun == IT:
        _link_it(words, links, subject)


@njit(nogil=True)
def _link_title(name: np.ndarray, words: Words, links: Links, subject: int) -> None:
    """Link each use of the title's name. Unlink names inside it, like Boston in "South Boston"."""
    token, n = 0, len(name)
    while token + n <= len(words.kind):
        is_use = words.exact[token] == name[0] and (words.exact[token : token + n] == name).all()
        if links.stop[token] == token + n and is_use:
            put(links, token, token + n, subject)
        elif links.stop[token] < token + n and is_use and _is_one_name(words, token, token + n):
            put(links, token, token + n, NONE)
        token = max(token + 1, links.stop[token])


@njit(nogil=True)
def _link_opening_name(title: Words, words: Words, links: Links, subject: int) -> None:
    """Link an opening name that is the title minus one word, if that word follows soon after.

    For example, "Lima is a province" under the title "Lima Province".
    """
    stop = links.stop[0]
    if not stop or role_at(words, stop) not in (OPENING, IS):
        return
    rest = [word for word in title.folded[title.role != OF] if word not in words.folded[:stop]]
    is_part = (title.role != OF).sum() == stop + 1 and len(rest) == 1
    if is_part and rest[0] in words.folded[stop : stop + _LEAD // 2]:
        _link_title(words.exact[:stop], words, links, subject)


@njit(nogil=True)
def _is_one_name(words: Words, first: int, stop: int) -> bool:
    """Whether the tokens are one name. "Governor of Alaska" and "Sport in Peru" are not."""
    is_office = words.role[first] == TITLE and role_at(words, first + 1) == OF
    has_function_word = (words.role[first:stop] == COMMON).any()
    return words.kind[stop - 1] == UPPER and not (is_office or has_function_word)


@njit(nogil=True)
def _may_be_a_life(title: Words, n_bare: int, words: Words) -> bool:
    """Whether this may be a biography: the title is a name, and the opening has dates."""
    if (
        n_bare > 5
        or title.kind[0] != UPPER
        or title.kind[n_bare - 1] != UPPER
        or title.role[0] != OTHER
    ):
        return False
    has_dates = in_brackets = False
    for token in range(min(_LEAD, len(words.kind))):
        in_brackets = words.role[token] == OPENING or (in_brackets and words.role[token] != CLOSING)
        is_year = words.kind[token] == DIGIT and words.end[token] - words.start[token] == 4
        has_dates |= words.role[token] == BORN or (in_brackets and is_year)
    return has_dates


@njit(nogil=True)
def _life_pronoun(words: Words) -> int:
    """Return HE or SHE for a biography, by the pronouns that open sentences.

    Return IT if the first such pronoun is not a person's, and OTHER if there is none.
    """
    openers = words.role[words.opens]
    pronouns = openers[(openers == HE) | (openers == SHE) | (openers == IT)]
    if len(pronouns) == 0:
        return OTHER
    if pronouns[0] == IT:
        return IT
    return HE if (pronouns == HE).sum() > (pronouns == SHE).sum() else SHE


@njit(nogil=True)
def _link_short_names(title: Words, n_bare: int, words: Words, links: Links, subject: int) -> None:
    """Link the surname alone, and the full name that opens the article."""
    given, surname = title.exact[0], title.exact[n_bare - 1]
    # In "Henry VIII" or "Joan of Arc" the last word is no surname.
    is_numeral = title.end[n_bare - 1] - title.start[n_bare - 1] < 3
    has_surname = not is_numeral and (title.role[:n_bare] != OF).all()
    token = 0
    while token < len(words.kind):
        stop = max(links.stop[token], token + 1)
        if stop == token + 1 and words.exact[token] in (given, surname):
            is_alone = words.exact[token] == surname and not is_piece_of_name(words, token, stop)
            put(links, token, stop, subject if is_alone and has_surname else NONE)
        token = stop

    stop = 0
    while (
        stop < min(12, len(words.kind))
        and (
            words.kind[stop] == UPPER
            or words.role[stop] in (QUOTE, HYPHEN)
            or words.end[stop] - words.start[stop] == 1
        )
        and words.role[stop] not in (OPENING, COMMA)
    ):
        stop += 1
    if (
        has_surname
        and stop > 1
        and words.exact[stop - 1] == surname
        and links.stop[:stop].max() <= stop
    ):
        put(links, 0, stop, subject)


@njit(nogil=True)
def _link_pronouns(words: Words, links: Links, subject: int, pronoun: int) -> None:
    """Link each sentence's first `pronoun`, as long as the subject is the last person mentioned."""
    is_topic = True
    bounds = np.append(np.flatnonzero(words.opens), len(words.opens))
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        is_named = (links.entity[first:stop] == subject).any()
        is_topic = is_topic or is_named
        for token in range(first, stop):
            if links.entity[token] == subject:
                break
            if words.role[token] == pronoun:
                if is_topic and not is_named and not _is_inside_spot(links, first, token):
                    put(links, token, token + 1, subject)
                is_topic = is_topic and not (
                    token == first and role_at(words, token + 1) == RELATIVE
                )
                break
            if words.role[token] == QUOTE:
                break
            # A sentence that opens with another name changes the topic.
            if (
                token == first
                and words.role[token] == OTHER
                and words.kind[token] == UPPER
                and (links.stop[token] > 0 or continues_name(words, token + 1))
            ):
                is_topic = False
                break


@njit(nogil=True)
def _link_it(words: Words, links: Links, subject: int) -> None:
    """Link an opening "It" or "Its" if the previous sentence also opened with the subject."""
    is_topic = False
    for first in np.flatnonzero(words.opens):
        is_singular = words.end[first] - words.start[first] < len("they")
        if is_topic and words.role[first] == IT and is_singular and not links.stop[first]:
            put(links, first, first + 1, subject)
        second = min(int(first) + (words.role[first] in (THE, QUOTE)), len(words.role) - 1)
        is_topic = subject in (links.entity[first], links.entity[second])


@njit(nogil=True)
def _is_inside_spot(links: Links, first: int, token: int) -> bool:
    return links.stop[first : token + 1].max() > token
