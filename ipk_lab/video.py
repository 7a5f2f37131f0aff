"""Write frames as an MP4, and one as a picture."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import imageio_ffmpeg

from ipk.agent import Array

FRAMES_A_SECOND = 10


def write_video(path: Path, frames: Sequence[Array]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    height, width = frames[0].shape[:2]
    writer = imageio_ffmpeg.write_frames(
        str(path.absolute()), (width, height), fps=FRAMES_A_SECOND, macro_block_size=2
    )
    writer.send(None)
    for frame in frames:
        writer.send(frame.tobytes())
    writer.close()


def write_picture(path: Path, frame: Array) -> None:
    path.write_bytes(cv2.imencode(path.suffix, frame[..., ::-1])[1].tobytes())
