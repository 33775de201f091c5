"""A shop's own dictionary or stop words."""

from rahgnn.corpus.formats.decoding import UNDECODABLE, decoder, encoding_of
from rahgnn.errors import UserError
from rahgnn.location import Location

_MOST_BYTES = 16 << 20


def read_word_list(location: Location) -> tuple[str, ...]:
    """A word a line. What follows it, such as the frequency and tag in jieba's format, is ignored."""
    try:
        with location.filesystem.open_input_stream(location.path) as file:
            data = file.read(_MOST_BYTES + 1)
    except OSError as error:
        raise UserError(f"The word list {location} cannot be read: {error}") from None
    if len(data) > _MOST_BYTES:
        raise UserError(f"The word list {location} is over the limit of {_MOST_BYTES >> 20} MB.")
    text = decoder(encoding_of(data)).decode(data, final=True).removeprefix("\ufeff")
    if UNDECODABLE in text:
        raise UserError(f"The word list {location} is not text in a known encoding. Save it as UTF-8.")
    return tuple(sorted({fields[0] for line in text.splitlines() if (fields := line.split())}))
