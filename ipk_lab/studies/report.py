"""A study or a run as one self-contained page, with its tables and figures as files beside it."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from matplotlib.figure import Figure

from ipk.checkpoint import write_atomically
from ipk_lab.display import console, score_table, with_interval
from ipk_lab.domain import Row
from ipk_lab.options import parse
from ipk_lab.scoring import read_table, write_table
from ipk_lab.studies import page
from ipk_lab.studies.comparisons import CONVERGED_WITHIN, Comparison, ReportConfig
from ipk_lab.studies.figures import CLOCKS, LABELS, Curves, draw_curves, draw_gaussians, draw_paths
from ipk_lab.studies.results import Arms, Run, curve, final_scores, read_arms
from ipk_lab.styles import STYLES_FILE

MOST_SCORES_SHOWN = 2


def write_report(folder: Path) -> None:
    arms, settings = read_arms(folder)
    config = parse(ReportConfig, settings)
    scores = final_scores(arms)
    comparison = Comparison(arms, scores, config)
    curves = {arm: {name: curve(runs, name) for name in LABELS} for arm, runs in arms.items()}
    tables = {
        "results": scores,
        "learning": comparison.learning(),
        "differences": comparison.differences(),
        "seeds": comparison.by_seed(),
        "curves": [
            {"arm": arm, "metric": metric, **point}
            for arm, of_arm in curves.items()
            for metric, of_metric in of_arm.items()
            for point in of_metric
        ],
    }
    for name, rows in tables.items():
        (folder / f"{name}.csv").unlink(missing_ok=True)
        if rows:
            write_table(folder / f"{name}.csv", rows)
    figures = [
        _save(figure, folder / "figures", name)
        for name, figure in (*_curve_figures(curves, comparison), *_episode_figures(arms, config))
    ]
    overlays = (run.folder / "eval" / STYLES_FILE for runs in arms.values() for run in runs)
    figures += islice(filter(Path.is_file, overlays), 1)
    videos = {arm: found[0] for arm in arms if (found := _filmed(arms[arm], "mp4"))}

    parts = [page.start(folder.resolve().name), *_tables(tables, comparison)]
    parts += [page.heading("Figures"), *map(page.picture, figures)]
    parts += [page.video(file, arm) for arm, file in videos.items()]
    parts += [page.heading("Inputs and protocols")]
    parts += [page.folded(arm, _inputs(runs[0])) for arm, runs in arms.items() if runs]
    write_atomically(folder / "report.html", "\n".join(parts).encode())

    if scores:
        score_table([_cells(row, config) for row in scores])
    shown = {"Report": folder / "report.html", "Curves": next(iter(figures), None)}
    for label, path in (shown | {f"Video of {arm}": file for arm, file in videos.items()}).items():
        if path:
            console.print(f"{label}: {path}")


def _curve_figures(curves: Curves, comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    for number, group in enumerate(comparison.config.figures or [list(curves)], 1):
        drawn = {arm: curves[arm] for arm in group if any(curves.get(arm, {}).values())}
        levels = {
            arm: comparison.finals[arm] for arm in group if arm in comparison.finals.keys() - drawn
        }
        logged = [name for name in LABELS if any(of_arm[name] for of_arm in drawn.values())]
        diagnostics = [name for name in logged if name.startswith(("train/collided", "ipk/"))]
        headline = [name for name in logged if name.startswith("eval/")]
        suffix = f"_{number}" * (number > 1)
        for metric in headline or [name for name in logged if name not in diagnostics]:
            panels = [(metric, clock) for clock in CLOCKS]
            yield f"learning_{metric.split('/')[1]}{suffix}", draw_curves(drawn, panels, levels)
        if diagnostics:
            yield f"training{suffix}", draw_curves(drawn, [(name, "steps") for name in diagnostics])


def _episode_figures(arms: Arms, config: ReportConfig) -> Iterator[tuple[str, Figure]]:
    pictures = {
        arm: {file.stem: file for file in _filmed(runs, "png")} for arm, runs in arms.items()
    }
    if any(pictures.values()):
        yield "paths", draw_paths({arm: files for arm, files in pictures.items() if files})
    fused = [
        file for arm in [config.focus or "", *arms] for file in _filmed(arms.get(arm, []), "csv")
    ]
    if fused:
        yield "gaussians", draw_gaussians(read_table(fused[0]))


def _filmed(runs: list[Run], suffix: str) -> list[Path]:
    """Files of the first seed's filmed episodes."""
    return sorted(file for run in runs[:1] for file in run.folder.glob(f"eval/videos/*.{suffix}"))


def _save(figure: Figure, folder: Path, name: str) -> Path:
    folder.mkdir(exist_ok=True)
    for suffix in "pdf", "png":
        figure.savefig(folder / f"{name}.{suffix}", dpi=110)
    return folder / f"{name}.png"


def _tables(tables: dict[str, list[Row]], comparison: Comparison) -> Iterator[str]:
    config, score, target = comparison.config, comparison.score, comparison.target
    reaching = "A level is reached at the first of two evaluations in a row whose mean is at it."
    notes = {
        "results": "Total steps include the prior's. Brackets and bands are 95 % intervals.",
        "learning": f"Steps are further steps. {reaching} An arm has converged at a return within "
        f"{CONVERGED_WITHIN:.0%} of its final one. Early collisions are those of the first "
        f"{config.early_steps:,} steps."
        + ("" if target is None else f" The target is {score} {target:.3f}."),
        "differences": "Paired by seed and episode. Steps to match are those that "
        f"{config.focus} needs to reach the arm's final {score}.",
    }
    titles = "Final scores", "Learning", f"{config.focus} minus each arm"
    for title, (name, note) in zip(titles, notes.items(), strict=True):
        yield page.table(title, [_cells(row, config) for row in tables[name]], note)


def _cells(row: Row, config: ReportConfig) -> dict[str, str]:
    scores = [name for name in row if f"{name}_low" in row]
    cells = {}
    for name, value in row.items():
        if name in scores and name in (config.shown or scores[:MOST_SCORES_SHOWN]):
            cells[name] = with_interval(value, row[f"{name}_low"], row[f"{name}_high"])
        elif name.removesuffix("_low").removesuffix("_high") not in scores:
            form = {float: ",.3f", int: ","}.get(type(value), "")
            cells[name.replace("_", " ")] = "never" if value is None else format(value, form)
    return cells


def _inputs(run: Run) -> list[str]:
    files = [run.folder / name for name in ("config.yaml", "versions.json")]
    texts = [file.read_text(encoding="utf-8") for file in files if file.is_file()]
    if run.summary:
        protocol = {name: run.summary[name] for name in ("agent", "stop", "protocol")}
        texts.insert(0, json.dumps(protocol, indent=2, ensure_ascii=False))
    return texts
