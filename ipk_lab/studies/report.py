"""A study or a run as one self-contained page, with its tables and figures as files beside it."""

import base64
import json
from html import escape
from pathlib import Path

from ipk.checkpoint import write_atomically
from ipk_lab.display import console, score_table, with_interval
from ipk_lab.domain import Row
from ipk_lab.scoring import write_table
from ipk_lab.studies.figures import CLOCKS, LABELS, Curves, draw_curves
from ipk_lab.studies.results import Run, curve, final_scores, read_arms

_STYLE = """body{font:15px/1.5 system-ui,sans-serif;max-width:78em;margin:2em auto;padding:0 1em}
table{border-collapse:collapse}td,th{padding:.3em .9em;border-bottom:1px solid #ccc;text-align:left}
img,video{max-width:100%}figure{margin:1em 0}pre{background:#f5f5f5;padding:1em}"""


def write_report(folder: Path) -> None:
    arms = read_arms(folder)
    scores = final_scores(arms)
    curves = {arm: {name: curve(runs, name) for name in LABELS} for arm, runs in arms.items()}
    figures = _write_figures(curves, folder / "figures")
    videos = {
        arm: found[0]
        for arm, runs in arms.items()
        if (found := sorted(runs[0].folder.glob("eval/videos/*.mp4")))
    }
    points = [
        {"arm": arm, "metric": metric, **point}
        for arm, of_arm in curves.items()
        for metric, of_metric in of_arm.items()
        for point in of_metric
    ]
    for name, rows in ("results", scores), ("curves", points):
        (folder / f"{name}.csv").unlink(missing_ok=True)
        if rows:
            write_table(folder / f"{name}.csv", rows)

    title = escape(folder.resolve().name)
    page = [f"<!doctype html><meta charset=utf-8><title>{title}</title><style>{_STYLE}</style>"]
    page += [f"<h1>{title}</h1>", *_results(scores)]
    page += [f'<img alt="{file.stem}" src="{_inline(file, "image/png")}">' for file in figures]
    page += [
        f'<figure><video controls src="{_inline(file, "video/mp4")}"></video>'
        f"<figcaption>{escape(arm)}</figcaption></figure>"
        for arm, file in videos.items()
    ]
    page += [
        "<h2>Inputs and protocols</h2>",
        *(_inputs(arm, runs[0]) for arm, runs in arms.items()),
    ]
    write_atomically(folder / "report.html", "\n".join(page).encode())

    if scores:
        score_table([_cells(row) for row in scores])
    shown = {"Report": folder / "report.html", "Curves": next(iter(figures), None)}
    for label, path in (shown | {f"Video of {arm}": file for arm, file in videos.items()}).items():
        if path:
            console.print(f"{label}: {path}")


def _write_figures(curves: Curves, folder: Path) -> list[Path]:
    def logged(*starts: str) -> list[str]:
        metrics = (name for name in LABELS if name.startswith(starts))
        return [name for name in metrics if any(of_arm[name] for of_arm in curves.values())]

    headline = logged("eval/") or logged("train/spl", "train/success", "train/return")
    diagnostics = logged("train/collided", "ipk/")
    panels = {
        f"learning_{metric.split('/')[1]}": [(metric, clock) for clock in CLOCKS]
        for metric in headline
    }
    panels |= {"training": [(metric, "steps") for metric in diagnostics]} if diagnostics else {}
    folder.mkdir(exist_ok=True)
    for name, of_figure in panels.items():
        figure = draw_curves(curves, of_figure)
        for suffix in "png", "pdf":
            figure.savefig(folder / f"{name}.{suffix}", dpi=110)
    return [folder / f"{name}.png" for name in panels]


def _cells(row: Row) -> dict[str, str]:
    scores = [name for name in row if f"{name}_low" in row][:2]
    return {
        "arm": row["arm"],
        "seeds": str(row["seeds"]),
        "episodes": f"{row['episodes']:,}",
        "total steps": f"{row['total_steps']:,}",
    } | {name: with_interval(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in scores}


def _results(scores: list[Row]) -> list[str]:
    if not scores:
        return []
    cells = [_cells(row) for row in scores]
    rows = [[f"<th>{escape(name)}" for name in cells[0]]]
    rows += [[f"<td>{escape(cell)}" for cell in row.values()] for row in cells]
    note = "<p>Total steps include the prior's. Brackets and bands are 95 % bootstrap intervals."
    return ["<table>", *("<tr>" + "".join(row) for row in rows), "</table>", note]


def _inputs(arm: str, run: Run) -> str:
    files = [run.folder / name for name in ("config.yaml", "versions.json")]
    texts = [file.read_text(encoding="utf-8") for file in files if file.is_file()]
    if run.summary:
        protocol = {name: run.summary[name] for name in ("agent", "stop", "protocol")}
        texts.insert(0, json.dumps(protocol, indent=2, ensure_ascii=False))
    blocks = "".join(f"<pre>{escape(text)}</pre>" for text in texts)
    return f"<details><summary>{escape(arm)}</summary>{blocks}</details>"


def _inline(file: Path, kind: str) -> str:
    return f"data:{kind};base64,{base64.b64encode(file.read_bytes()).decode()}"
