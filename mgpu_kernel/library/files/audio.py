"""Sound files: WAV through SciPy, and the compressed formats through soundfile."""

from __future__ import annotations

import io
import warnings
import wave
from pathlib import Path
from typing import IO

import numpy as np
import scipy

from mgpu_kernel.errors import MatlabError, unsupported
from mgpu_kernel.library.extras import optional
from mgpu_kernel.library.files.disk_access import builtin, path_of, replacing, require_file
from mgpu_kernel.library.files.video_reader import read_sound_track
from mgpu_kernel.runtime.arguments import parse_pairs, take_flags
from mgpu_kernel.runtime.values import Value, class_of, to_array, to_floats, to_int
from mgpu_kernel.runtime.warning_state import warn

_COMPRESSED = {
    ".flac": "FLAC",
    ".ogg": "OGG",
    ".oga": "OGG",
    ".mp3": "MP3",
    ".au": "AU",
    ".aiff": "AIFF",
    ".aif": "AIFF",
}
_BLOCK = 1 << 14  # samples: the Ogg encoder overflows its stack on a long write
_UNREADABLE = "MATLAB:audiovideo:audioread:FileTypeNotSupported"


def _read_compressed(path: Path) -> tuple[float, np.ndarray, int]:
    soundfile = optional("soundfile")
    try:
        with soundfile.SoundFile(path) as sound:
            bits = {"PCM_S8": 8, "PCM_16": 16, "PCM_24": 24}.get(sound.subtype, 0)
            kind = "int32" if bits > 16 else "int16" if bits else "float32"
            return float(sound.samplerate), sound.read(dtype=kind, always_2d=True), bits
    except soundfile.SoundFileError as error:
        raise MatlabError(
            _UNREADABLE, f"Unable to read '{path.name}'.", hint=f"The reader says: {error}"
        ) from None


def _read(name: Value) -> tuple[Path, float, np.ndarray, int]:
    """The file, its rate, its samples with a column to a channel, and the bits of each."""
    path = require_file(name, "MATLAB:audiovideo:audioread:fileNotFound", ("", ".wav"))
    if path.suffix.lower() in (".m4a", ".mp4", ".aac"):
        return path, *read_sound_track(path)
    if path.suffix.lower() in _COMPRESSED:
        return path, *_read_compressed(path)
    data = path.read_bytes()
    try:
        with warnings.catch_warnings(record=True, action="always") as notices:
            rate, samples = scipy.io.wavfile.read(io.BytesIO(data))
    except Exception as error:
        raise MatlabError(
            _UNREADABLE,
            f"Unable to read '{path.name}'. It is damaged, or is no WAV, FLAC, Ogg or MP3 file.",
            hint=f"The reader says: {error}",
        ) from None
    if any("EOF" in str(notice.message) for notice in notices or ()):
        warn(
            "mgpu:audioread:truncated", f"The file '{path.name}' ends too early. Some samples may be missing."
        )
    bits = max(data[data.find(b"fmt ") + 22 :][:2])
    samples = samples.astype(samples.dtype.newbyteorder("="))
    return path, float(rate), samples if samples.ndim == 2 else samples[:, None], bits


def scaled_samples(samples: np.ndarray) -> np.ndarray:
    if samples.dtype.kind == "f":
        return samples.astype(float)
    return samples / 2.0 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")


@builtin("audioread")
def audioread(name: Value, *args: Value) -> Value:
    """[y, Fs] = audioread(file, [first last]) reads sound, as a column from -1 to 1 for each channel.

    It takes WAV, FLAC, Ogg, MP3 and MPEG-4. With 'native' the samples keep the class that the file has.

    Example:
        audiowrite('a.wav', [0; 0.5; -0.25], 8000), [y, Fs] = audioread('a.wav');
        assert(isequal(y, [0; 0.5; -0.25]) && Fs == 8000)
    """
    limits, flags = take_flags(args, "native", "double")
    _, rate, samples, _ = _read(name)
    if limits:
        ends = [len(samples) if each == np.inf else each for each in to_floats(limits[0]).flat]
        if len(limits) > 1 or len(ends) != 2 or not 1 <= ends[0] <= ends[1] <= len(samples):
            raise MatlabError(
                "MATLAB:audiovideo:audioread:invalidrange",
                f"The range must be [first last], from 1 to {len(samples)}.",
            )
        samples = samples[int(ends[0]) - 1 : int(ends[1])]
    return samples if "native" in flags else scaled_samples(samples), rate


@builtin("audioinfo")
def audioinfo(name: Value) -> Value:
    """audioinfo(file) is a struct with a sound's NumChannels, SampleRate, TotalSamples and Duration.

    Example:
        audiowrite('a.wav', zeros(80, 2), 8000), info = audioinfo('a.wav');
        assert(info.NumChannels == 2 && info.Duration == 0.01)
    """
    path, rate, samples, bits = _read(name)
    return {
        "Filename": str(path),
        "CompressionMethod": _COMPRESSED.get(path.suffix.lower(), "Uncompressed"),
        "NumChannels": float(samples.shape[1]),
        "SampleRate": rate,
        "TotalSamples": float(len(samples)),
        "Duration": len(samples) / rate if rate else np.nan,
    } | ({"BitsPerSample": float(bits)} if bits else {})


def _write_compressed(file: IO[bytes], samples: np.ndarray, rate: int, packing: str, bits: int) -> None:
    subtype = {8: "PCM_S8", 16: "PCM_16", 24: "PCM_24"}[bits] if packing == "FLAC" else None
    with optional("soundfile").SoundFile(file, "w", rate, samples.shape[1], subtype, format=packing) as sound:
        for start in range(0, len(samples), _BLOCK):
            sound.write(samples[start : start + _BLOCK])


@builtin("audiowrite")
def audiowrite(name: Value, data: Value, rate: Value, *args: Value) -> None:
    """audiowrite(file, y, Fs) writes a WAV, FLAC, Ogg or MP3 file.

    'BitsPerSample' is 8, 16 (the default) or 24, and for WAV also 32 or 64.

    Example:
        audiowrite('a.wav', [0.1 0.2], 8000, 'BitsPerSample', 64)
        assert(isequal(audioread('a.wav'), [0.1; 0.2]))
    """
    path, bits = path_of(name), to_int(parse_pairs(args, {"BitsPerSample": 16.0})["BitsPerSample"])
    packing = _COMPRESSED.get(path.suffix.lower())
    if path.suffix.lower() != ".wav" and not packing:
        raise unsupported("Writing sound to a file that does not end in .wav, .flac, .ogg or .mp3")
    if packing and bits not in ((8, 16, 24) if packing == "FLAC" else (16,)):
        raise unsupported(f"{bits} bits a sample in {packing}")
    given = to_array(data)
    if (
        class_of(data) not in ("double", "single", "uint8", "int16", "int32")
        or given.dtype.kind == "c"
        or given.ndim > 2
    ):
        raise MatlabError(
            "MATLAB:audiowrite:invalidType", "y must be a real double, single, uint8, int16 or int32 matrix."
        )
    samples = np.ascontiguousarray(scaled_samples(given.T if len(given) == 1 else given))
    if bits not in (8, 16, 24, 32, 64) or not 0 < to_int(rate) < 2**24 or not 0 < samples.shape[1] <= 1024:
        raise MatlabError(
            "MATLAB:audiowrite:invalidInput",
            "Fs must be positive, BitsPerSample 8, 16, 24, 32 or 64, and y must have a column to a channel.",
        )
    with replacing(path) as file:
        if bits == 64 or bits == 32 and given.dtype.kind == "f":
            scipy.io.wavfile.write(file, to_int(rate), samples.astype(f"f{bits // 8}"))
            return
        if np.any(np.abs(samples) > 1):
            warn("MATLAB:audiovideo:audiowrite:dataClipped", "Data clipped when writing file.")
        if packing:
            _write_compressed(file, np.nan_to_num(samples).clip(-1, 1), to_int(rate), packing, bits)
            return
        half = 2 ** (bits - 1)
        levels = np.clip(np.round(np.nan_to_num(samples).clip(-1, 1) * half), -half, half - 1) + half * (
            bits == 8
        )
        with wave.open(file, "wb") as sound:  # SciPy cannot write 24 bits
            sound.setparams((samples.shape[1], bits // 8, to_int(rate), len(samples), "NONE", ""))
            sound.writeframes(levels.astype("<i4").view(np.uint8).reshape(-1, 4)[:, : bits // 8].tobytes())
