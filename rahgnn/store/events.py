"""Scalars as a TensorBoard event file."""

import tempfile
import time
from collections.abc import Mapping

from tensorboardX import RecordWriter
from tensorboardX.proto.event_pb2 import Event
from tensorboardX.summary import scalar


def event_file(step: int, scalars: Mapping[str, float]) -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        writer = RecordWriter(file.name)
        writer.write(Event(wall_time=time.time(), file_version="brain.Event:2").SerializeToString())
        for tag, value in scalars.items():
            writer.write(Event(wall_time=time.time(), step=step, summary=scalar(tag, value)).SerializeToString())
        writer.close()
        return file.read()
