"""The file that `--out` names."""

from rahgnn.errors import UserError
from rahgnn.location import Location


def write_out(location: Location, data: bytes) -> None:
    try:
        with location.filesystem.open_output_stream(location.path, compression=None) as file:
            file.write(data)
    except OSError as error:
        raise UserError(f"--out {location} cannot be written: {error}") from None
