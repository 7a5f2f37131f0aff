"""The parts of a self-contained HTML page. All text that goes in stays text."""

import base64
from html import escape
from pathlib import Path

_STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:78em;margin:2em auto;padding:0 1em}
table{border-collapse:collapse}td,th{padding:.3em .9em;border-bottom:1px solid #ccc;text-align:left}
img,video{max-width:100%}figure{margin:1em 0}pre{background:#f5f5f5;padding:1em}"""


def start(title: str) -> str:
    head = f"<meta charset=utf-8><title>{escape(title)}</title><style>{_STYLE}</style>"
    return f"<!doctype html>{head}<h1>{escape(title)}</h1>"


def heading(text: str) -> str:
    return f"<h2>{escape(text)}</h2>"


def table(title: str, rows: list[dict[str, str]], note: str) -> str:
    columns = list({name: None for row in rows for name in row})
    lines = ["".join(f"<th>{escape(name)}" for name in columns)]
    lines += ["".join(f"<td>{escape(row.get(name, ''))}" for name in columns) for row in rows]
    body = "".join(f"<tr>{line}\n" for line in lines)
    return f"{heading(title)}<table>{body}</table><p>{escape(note)}</p>" if rows else ""


def picture(file: Path) -> str:
    return f'<img alt="{escape(file.stem)}" src="{_inline(file, "image/png")}">'


def video(file: Path, caption: str) -> str:
    player = f'<video controls src="{_inline(file, "video/mp4")}"></video>'
    return f"<figure>{player}<figcaption>{escape(caption)}</figcaption></figure>"


def folded(title: str, texts: list[str]) -> str:
    blocks = "".join(f"<pre>{escape(text)}</pre>" for text in texts)
    return f"<details><summary>{escape(title)}</summary>{blocks}</details>"


def _inline(file: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
