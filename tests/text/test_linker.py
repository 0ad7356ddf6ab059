import pytest
from support import aligned

KB = {
    "india": "India|in|IN|ind",
    "iceland": "Iceland|is",
    "us": ("United States of America|United States|U.S.", 50),
    "it_film": "It",
    "may": "May",
    "good_film": "Good",
    "york": "York",
    "new_york": "New York",
    "brazil": ("Brazil", 90),
    "brazil_film": ("Brazil", 4),
    "portland_or": ("Portland|Portland, Oregon", 9),
    "portland_me": ("Portland|Portland, Maine", 8),
    "obama": "Barack Obama|Obama",
    "aspirin": "aspirin",
    "beijing": "北京",
}


def links(text):
    return [
        mention["entity_id"] for sentence in aligned(text, KB) for mention in sentence["mentions"]
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reykjavik is in Iceland, not in India.", ["iceland", "india"]),
        ("It opened in May.", []),
        ("They rounded the Cape of Good Hope.", []),
        ("Good food is good.", []),
        ("She left New York for York.", ["new_york", "york"]),
        ("The U.S. is the United States.", ["us", "us"]),
        ("They export brazil nuts from Brazil.", ["brazil"]),
        ("He moved to Portland.", []),
        ("He moved to Portland, Maine. He likes Portland.", ["portland_me", "portland_me"]),
        ("They met Obama.", []),
        ("They met President Barack Obama. Then Obama left.", ["obama", "obama"]),
        ("Aspirin helps, so take aspirin.", ["aspirin", "aspirin"]),
        ("我住在北京。", ["beijing"]),
    ],
)
def test_links(text, expected):
    assert links(text) == expected
