import pytest
from support import aligned, name_index

from relpipe.errors import UserError


def entity(name, page=None, description=None):
    return {"name": name, "page": page or name.split("|")[0], "description": description}


ENCYCLOPEDIA = {
    "india": entity("India|in|IN|ind"),
    "iceland": entity("Iceland|is"),
    "us": entity("United States of America|U.S.", "United States"),
    "it": entity("It", "It (film)"),
    "may": entity("May"),
    "good": entity("Good"),
    "york": entity("York"),
    "new_york": entity("New York"),
    "brazil": entity("Brazil"),
    "brazil_film": entity("Brazil", "Brazil (film)", "1985 film by Terry Gilliam"),
    "portland_or": entity("Portland", "Portland, Oregon"),
    "portland_me": entity("Portland", "Portland, Maine"),
    "maine": entity("Maine"),
    "chris": entity("Chris Cornell"),
    "university": entity("Cornell University|Cornell", description="university in Ithaca"),
    "beijing": entity("北京"),
}
EDGES = [("maine", "portland_me"), *(("us", str(n)) for n in range(50))]
TERMS = {
    "aspirin": "Aspirin",
    "arf": "acute renal failure",
    "rf": "renal failure",
    "edema": "brain edema",
    "ad": "dementia|AD",
    "lead": "lead",
}


def links(text, index, title=None):
    return [
        (sentence["text"][m["char_start"] : m["char_end"]], m["entity_id"])
        for sentence in aligned(text, index, title)
        for m in sentence["mentions"]
    ]


def ids(text, index, title=None):
    return [entity_id for _, entity_id in links(text, index, title)]


@pytest.fixture(scope="module")
def encyclopedia():
    return name_index(ENCYCLOPEDIA, EDGES)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reykjavik is in Iceland, not in India, whose code is IN.", ["iceland", "india", "india"]),
        ("Stay IN the room.", []),
        ("It opened in May.", []),
        ("They rounded the Cape of Good Hope, and met the Duke of York.", []),
        ("They met the President of Iceland.", ["iceland"]),
        ("She left New York for York.", ["new_york", "york"]),
        ("The U.S. is the United States.", ["us", "us"]),
        ("They export brazil nuts from Brazil.", ["brazil"]),
        ('Gilliam made "Brazil" in 1985.', ["brazil_film"]),
        ("He moved to Portland.", []),
        ("He loves Maine. He moved to Portland.", ["maine", "portland_me"]),
        ("She went to Cornell.", []),
        ("She went to Cornell, the university in Ithaca.", ["university"]),
        ("我住在北京。", ["beijing"]),
    ],
)
def test_links(encyclopedia, text, expected):
    assert ids(text, encyclopedia) == expected


LIFE = (
    "Christopher John Cornell (born 1964) sang in Ithaca. He left a university. Cornell toured. "
    "His father was Ed Boyle. He was a chemist. Vicky Cornell said that she missed him."
)


def test_a_biography_names_its_subject_in_full_by_surname_and_by_pronoun(encyclopedia):
    expected = ["Christopher John Cornell", "He", "Cornell", "His"]
    assert links(LIFE, encyclopedia, "Chris Cornell") == [
        (surface, "chris") for surface in expected
    ]


def test_the_surname_of_a_subject_that_the_kb_lacks_links_to_nothing(encyclopedia):
    assert ids(LIFE, encyclopedia, "Kit Cornell") == []


def test_in_an_article_on_a_place_only_an_it_that_follows_the_subject_means_it(encyclopedia):
    text = "York (founded 1071) is old. It has a mayor. He has a dog. It is young."
    assert links(text, encyclopedia, "York") == [("York", "york"), ("It", "york")]


PLACES = {
    "peru": entity("Peru", description="country in South America"),
    "kansas": entity("Kansas", description="state of the United States"),
    "nebraska": entity("Nebraska", description="state of the United States"),
    "topeka": entity("Topeka", description="capital of Kansas"),
    "wichita": entity("Wichita", description="city in Sedgwick County"),
    "salina": entity("Salina", "Salina, Kansas"),
    "university": entity("university", "University"),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("He was born in Peru, Kansas. He left Peru early.", ["kansas"]),
        ("He was born in Topeka, Kansas.", ["topeka", "kansas"]),
        ("He was born in Wichita, Kansas.", ["wichita", "kansas"]),
        ("He was born in Nebraska, Kansas.", ["kansas"]),
        ("He toured Peru, Kansas and northern Nebraska.", ["peru", "kansas", "nebraska"]),
        ("South Topeka is small.", []),
        ("The University of the Plains is in Kansas.", ["kansas"]),
    ],
)
def test_a_place_is_not_its_namesake_in_another_region(text, expected):
    index = name_index(PLACES, [("kansas", "wichita"), ("kansas", "nebraska")])
    assert ids(text, index) == expected


def test_a_pin_outranks_the_region():
    assert ids("Peru, Kansas", name_index(PLACES, pin={"Peru": "peru"})) == ["peru", "kansas"]


def test_a_name_inside_the_title_is_only_a_piece_of_it():
    index = name_index(PLACES)
    assert ids("Topeka de Oro is a town in Kansas.", index, "Topeka de Oro") == ["kansas"]
    assert ids("Topeka is a province of Peru.", index, "Topeka Province") == ["peru"]
    assert ids("The Governor of Kansas leads it.", index, "Governor of Kansas") == ["kansas"]


@pytest.mark.parametrize(("n_nouns", "is_linked"), [(0, False), (5, True)])
def test_a_common_noun_links_only_where_the_relations_hold_some(n_nouns, is_linked):
    arguments = {f"a{n}": f"noun{n}" if n < n_nouns else f"Name{n}" for n in range(60)}
    index = name_index(PLACES | arguments, arguments=list(arguments))
    assert ("university" in ids("There is a university in Kansas.", index)) == is_linked


def test_a_qualified_title_shows_that_the_name_means_something_else(encyclopedia):
    assert ids("York is a town in Maine.", encyclopedia, "York, Maine") == ["maine"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Daily aspirin Causes Brain Oedemas.", ["aspirin", "edema"]),
        ("Acute renal failure (ARF) is rare. ARF kills.", ["arf", "arf", "arf"]),
        ("Chronic renal failure (CRF) is not. CRF kills.", ["rf"]),
        ("We measured dementia (AD). The ad said so.", ["ad", "ad"]),
        ("Arterial diameter (AD) fell in dementia. So did AD.", ["ad"]),
    ],
)
def test_lower_case_terms_and_their_abbreviations(text, expected):
    assert ids(text, name_index(TERMS)) == expected


def test_without_page_titles_aliases_link_and_the_far_more_prominent_namesake_wins():
    entities = {"m": "Mumbai|Bombay", "city": "London", "novel": "London", "a": "Twin", "b": "Twin"}
    index = name_index(entities, [("city", str(n)) for n in range(20)])
    assert ids("From Bombay to London with Twin.", index) == ["m", "city"]


def test_names_can_be_blocked_or_pinned():
    index = name_index(
        ENCYCLOPEDIA, block=["iceland"], pin={"Portland": "portland_or", "May": "may"}
    )
    assert ids("We left Iceland for Portland in May.", index) == ["portland_or", "may"]
    with pytest.raises(UserError, match="Oz is pinned to nowhere"):
        name_index(ENCYCLOPEDIA, pin={"Oz": "nowhere"})


@pytest.mark.parametrize(
    ("title", "text", "is_linked"),
    [
        (None, 'She was in "Night Harbour" (1954).', True),
        (None, 'She was in "Night Harbour" (1955).', True),
        (None, 'She was in "Night Harbour" (1995).', False),
        (None, "She saw Night Harbour in 1995", True),
        ("Night Harbour", "Night Harbour (born 1921) is a doctor. He lives here.", False),
        ("Night Harbour", "Night Harbour is a 1976 movie. It stars Kit Cornell.", False),
        ("Night Harbour", "Night Harbour (1954) is a film on a doctor. He lives here.", True),
    ],
)
def test_a_work_is_not_its_namesake_of_another_year(title, text, is_linked):
    film = {"f": {"name": "Night Harbour", "description": "1954 romantic film"}}
    assert bool(aligned(text, film, title)) == is_linked
