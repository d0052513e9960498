"""The chart library's script, from the installed `plotly` package, which is never imported."""

import base64
import hashlib
import re
from importlib.metadata import distribution
from pathlib import Path

_STYLE_SHEET = re.compile(rb"textContent=`(\.maplibregl-[^`]*)`")


def script_path() -> Path:
    return Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))


def style_hashes() -> list[str]:
    """For the content security policy: the script adds an empty <style>, and one for its maps."""
    sheets = [b"", *_STYLE_SHEET.findall(script_path().read_bytes())]
    digests = (base64.b64encode(hashlib.sha256(sheet).digest()).decode() for sheet in sheets)
    return [f"'sha256-{digest}'" for digest in digests]
