"""The English words that the linker knows."""

# ruff: noqa: SIM905

# Alone, these never link: It, Up and May are films, "in" and "is" are country codes.
COMMON_WORDS = """
a an the this that these those each every some any no not all both either neither other another
such i me my mine we us our you your he him his she her it its they them their who whom whose what
which when where why how and or but nor so yet if then than as because while although though since
until unless once at by for from in into of off on onto out over under up down to with within
without about above across after against along among around before behind below between beyond
during near past through toward upon via am is are was were be been being do does did done have has
had can could may might must shall should will would yes here there now today also just only very
more most much many few less one two three four five six seven eight nine ten first second last
january february march april june july august september october november december
monday tuesday wednesday thursday friday saturday sunday north south east west
""".split()

# A title before a name, with or without "of", is not part of that name.
TITLES = """
mr mrs ms dr sir dame lord president senator governor mayor minister chancellor secretary general
professor director actor actress singer coach ceo chairman pope emperor king queen
""".split()

# After "his" or "her", these introduce another person, whom the next "he" or "she" may mean.
RELATIVES = """
father mother brother sister son daughter wife husband uncle aunt grandfather grandmother cousin
friend partner character
""".split()

PRONOUNS = {"he": ["he", "his"], "she": ["she", "her"], "it": ["it", "its", "they", "their"]}
