"""The limits on input that docs/data.md states, and the sizes of the units of work."""

MB = 1 << 20

MAX_TEXT_CHARACTERS = 100_000
MAX_LINE_BYTES = 8 * MB
MAX_LITERAL_BYTES = 1 * MB  # Python's parser needs several hundred times a line's size.
MAX_NESTING = 32
MAX_COLUMNS = 16_384
MAX_UNPACKED_BYTES = 512 * MB

HEAD_BYTES = MB // 4  # What encoding, delimiter and header are told from.
HEAD_ROWS = 50
BLOCK_BYTES = 8 * MB
FRAME_BYTES = 16 * MB
FRAME_ROWS = 65_536
PIECE_BYTES = 32 * MB
