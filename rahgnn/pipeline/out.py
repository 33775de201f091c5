"""The file or folder that `--out` names."""

from collections.abc import Iterator
from contextlib import contextmanager

from rahgnn.errors import UserError
from rahgnn.location import Location


@contextmanager
def _writing(location: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UserError(f"--out {location} cannot be written: {error}") from None


def write_out(location: Location, data: bytes) -> None:
    with _writing(location), location.filesystem.open_output_stream(location.path, compression=None) as file:
        file.write(data)


def exists(location: Location) -> bool:
    with _writing(location):
        return location.filesystem.get_file_info(location.path).is_file


def make_folder(location: Location) -> Location:
    with _writing(location):
        location.filesystem.create_dir(location.path)
    return location
