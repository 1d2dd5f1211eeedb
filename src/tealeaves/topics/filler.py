"""Words that tell a reader nothing of a topic's subject."""

import re
import unicodedata

from tealeaves.corpus.stop_words import read_stop_words

_MARKUP_AND_SIGNATURES = """
    http https www com org net edu gov html htm aspx url href src img div span nbsp amp quot lt
    gt br td tr px rgb jpg jpeg png gif svg pdf utf ref refs isbn issn doi pp vol ed eds et al ibid
    retrieved archived accessdate thumb colspan rowspan bgcolor align rt
    regards sincerely cheers thanks thank dear hi hello please sent wrote writes subject cc bcc fw
    fwd mailto email mail tel fax phone ext mr mrs ms unsubscribe subscribe newsletter click
    advertisement copyright reserved disclaimer confidential recipient intended sender attachment
    attached forwarded nntp posting reply
"""
_GENERAL = """
    say says said saying tell tells told ask asks asked talk talking know knows knew known think
    thinks thought want wants wanted need needs needed like liked feel felt believe mean means
    get gets got getting go goes going went gone come comes came coming make makes made making take
    takes took taken taking give gives gave given put let see sees saw seen look looks looked
    looking find found try tried trying keep use uses used using call called become becomes became
    begin began start started happen happened seem seems include includes included including add
    added continue continued follow followed following based consider considered show help
    thing things something anything nothing everything someone anyone everyone people person lot
    lots way ways kind sort part parts time times year years day days week today number fact case
    point place example end
    good bad great big little large small long new old high right real sure different similar
    important general common possible able certain various several best better early late later
    last next first second one two three
    really actually probably maybe even still now well back away never always often usually
    generally already almost enough rather quite ago yes yeah oh ok okay can will may us
"""
_BOILERPLATE = frozenset(_MARKUP_AND_SIGNATURES.split())
_GENERIC = frozenset([*_GENERAL.split(), *read_stop_words("english")])
_NUMBER = re.compile(r"[\W\d_]*(?:\d(?:st|nd|rd|th|s|am|pm|px))?")
_MARKUP = re.compile(r"[<>{}=|\\]|://|^www\.|\w@\w|^&\w+;")


def is_boilerplate(word: str) -> bool:
    """A number, a lone letter, a scrap of markup, or a word of English signatures."""
    word = unicodedata.normalize("NFKC", word).lower()
    # In a script without capitals, such as Chinese, one character may well be a word.
    lone = len(word) == 1 and word != word.upper()
    return bool(lone or _NUMBER.fullmatch(word) or _MARKUP.search(word) or word in _BOILERPLATE)


def is_generic(word: str) -> bool:
    """An English word, or a phrase of such, that suits any subject."""
    return _GENERIC.issuperset(re.split(r"[\s_'’]+", word.lower()))
