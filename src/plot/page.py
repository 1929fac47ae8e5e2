"""Writes a run as one web page that needs no other file: this is `weft report`."""

import base64
import io
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from options import Options, Refusal
from pictures import FIELD, MARK, Picture, chosen_curves, is_foreign, usual_pictures
from run import Run, reading

FOLDED_FROM = 16  # A table with more rows starts closed.
FLOWS = {
    "inflow": "Diffusive inflow",
    "advected": "Carried in",
    "through": "Through",
    "absorbed": "Absorbed",
    "bulk": "Bulk value",
}
BALANCE = {
    "sources": "Put in by sources",
    "diffusive": "Diffused in through boundaries",
    "advected": "Carried in by the flow",
    "stored": "Stored",
    "imbalance": "Imbalance, over the largest term",
}


def cell(value: Any) -> str:
    """All of a page's text but its headings passes through here."""
    if isinstance(value, int | float):
        text = f"{value:,}" if isinstance(value, int) else f"{value + 0.0:.6g}"
        return f'<td class="number">{text.replace("-", "−")}</td>'
    return f"<td>{escape('' if value is None else str(value))}</td>"


def table(title: str, heads: list[str], rows: Iterable[Iterable[Any]]) -> str:
    """Without the columns that are empty, and nothing if there are no rows."""
    listed = [list(row) for row in rows]
    if not listed:
        return ""
    kept = [i for i in range(len(listed[0])) if any(row[i] is not None for row in listed)]
    head = "".join(f"<th>{escape(heads[i])}</th>" for i in kept) if heads else ""
    body = "\n".join(f"<tr>{''.join(cell(row[i]) for i in kept)}</tr>" for row in listed)
    text = f'<div class="table"><table>{head and f"<thead><tr>{head}</tr></thead>"}<tbody>\n{body}\n</tbody></table></div>'
    if len(listed) > FOLDED_FROM:
        return f"<details><summary>{escape(title)} ({len(listed)})</summary>{text}</details>"
    return f"<h3>{escape(title)}</h3>{text}" if title else text


def section(title: str, *parts: str) -> str:
    return (
        f"<section>\n<h2>{title}</h2>\n" + "\n".join(filter(None, parts)) + "\n</section>"
        if any(parts)
        else ""
    )


def image(picture: Picture, run: Run, options: Options) -> str:
    if not (figure := picture.figure(run, options)):
        return ""
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=150)
    source = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
    return f'<img alt="{picture.name}" width="{round(88 * figure.get_figwidth())}" src="{source}">'


def warnings_of(run: Run) -> str:
    if "warnings" not in run.summary:
        return '<p class="warning">This run is from a version of Weft that kept no warnings.</p>'
    items = [
        f'<p class="warning">{escape(one["text"])} <code>{escape(one["code"])}</code></p>'
        for one in run.summary["warnings"]
    ]
    return (
        "\n".join(items)
        or '<p class="sound">None. No check estimates the error of the mesh: to see it, run the case on a finer one.</p>'
    )


def main_field(run: Run) -> str:
    return {"euler": "pressure", "solidification": "phase"}.get(run.case.get("equation", {}).get("type"), "u")


def headline(run: Run) -> str:
    summary, field = run.summary, main_field(run)
    words = {"max": "Highest", "min": "Lowest", "mean": "Mean"}
    rows = [(f"{word} {run.label_of(field)}", summary["solution"][key]) for key, word in words.items()]
    rows += summary.get("reports", {}).items()
    rows += [(f"{name.capitalize()} coefficient", value) for name, value in summary.get("forces", {}).items()]
    rows += [
        (f"Error against the exact solution, {name}", value)
        for name, value in summary.get("error", {}).items()
    ]
    if "tip" in summary:
        rows += [
            ("Solid fraction", summary["solid_fraction"]),
            ("Mean concentration", summary["mean_concentration"]),
        ]
        rows += [
            ("Tip's distance, m", summary["tip"]["distance"]),
            ("Tip's speed, m/s", summary["tip"]["speed"]),
        ]
    return table(f"At t = {summary['time']['end']:g}" if "time" in summary else "", [], rows)


def group_tables(run: Run) -> list[str]:
    summary, mesh = run.summary, run.summary["mesh"]
    is_solid = mesh["dimension"] == 3 or run.case.get("mesh", {}).get("axisymmetric")
    volume, area = ("Volume", "Area") if is_solid else ("Area", "Length")
    label, ranges = run.label_of(main_field(run)), ["Lowest", "Mean", "Highest"]

    def values(kind: str, name: str) -> list[Any]:
        return [summary.get(kind, {}).get(name, {}).get(key) for key in ("min", "mean", "max")]

    def boundaries(title: str, names: Iterable[str]) -> str:
        flows = [summary.get(key, {}) for key in FLOWS]
        rows = (
            [n, mesh["boundaries"].get(n), *values("by_boundary", n), *(f.get(n) for f in flows)]
            for n in names
        )
        return table(title, ["Name", area, *ranges, *FLOWS.values()], rows)

    regions = ([name, measure, *values("by_region", name)] for name, measure in mesh["regions"].items())
    named = list(run.case.get("boundary", {}))
    others = sorted(
        set(mesh["boundaries"]) - set(named), key=lambda name: (name.isdigit() and len(name), name)
    )
    contacts = (
        [name, one["area"], one["flow"], one["jump"]] for name, one in summary.get("contacts", {}).items()
    )
    forces = ([name, one["lift"], one["drag"]] for name, one in summary.get("forces_by_boundary", {}).items())
    points = (f"({', '.join(map(str, point))})" for point in run.case.get("output", {}).get("probes", []))
    return [
        table(f"Regions: {label}", ["Name", volume, *ranges], regions),
        boundaries(f"Boundaries of the case: {label}", named),
        table("Contacts", ["Name", area, "Flow", "Jump"], contacts),
        table("Forces", ["Wall", "Lift", "Drag"], forces),
        table("Probes", ["Point", label], zip(points, summary.get("probes", []), strict=False)),
        boundaries("Other boundaries of the mesh", others),
    ]


def balance_of(run: Run) -> str:
    balance = run.summary.get("balance", {})
    rows = [(words, balance[key]) for key, words in BALANCE.items() if key in balance]
    return table("Over the whole run" if "time" in run.summary else "", [], rows)


def mesh_of(run: Run) -> str:
    mesh, method = run.summary["mesh"], run.case.get("discretization", {})
    file = run.case.get("mesh", {}).get("file")
    rows = [
        ("File", Path(file).name if file else "none"),
        ("Dimension", mesh["dimension"]),
        ("Cells", mesh["cells"]),
    ]
    rows += [
        ("Vertices", mesh["vertices"]),
        ("Connected parts", mesh["parts"]),
        ("Unknowns", run.summary["unknowns"]),
    ]
    if main_field(run) == "u":
        kind = "discontinuous" if method.get("method") == "dg" else "continuous"
        rows.append(("Elements", f"{kind}, order {run.summary.get('order', method.get('order', 1))}"))
    return table("", [], rows)


def solver_of(run: Run) -> str:
    summary, solver, layout = run.summary, run.summary["solver"], run.summary["run"]
    rows = [("Method", solver["method"]), ("Converged", "yes" if solver["converged"] else "no")]
    rows += [("Iterations", solver["iterations"]), ("Last residual", solver["residual"])]
    rows += [("Time steps", summary["time"]["steps"])] if "time" in summary else []
    rows += [
        ("Ranks × threads", f"{layout['ranks']} × {layout['threads']}"),
        ("Seconds", round(summary["seconds"]["total"], 2)),
    ]
    return table("", [], rows)


def page_of(run: Run, options: Options) -> str:
    title = escape(run.folder.resolve().name.removesuffix(".out").encode(errors="replace").decode())
    *results, last = usual_pictures(run)
    solver = [last] if last.name == "convergence" else []
    results += ([] if solver else [last]) + chosen_curves(options)
    regions = (
        replace(options, field="region", label=None) if len(run.summary["mesh"]["regions"]) > 1 else None
    )
    sections = [
        section("Warnings", warnings_of(run)),
        section("Results", headline(run), *(image(picture, run, options) for picture in results)),
        section("Balance", balance_of(run)),
        section("Tables", *group_tables(run)),
        section("Mesh", mesh_of(run), image(FIELD, run, regions) if regions else ""),
        section("Solver", solver_of(run), *(image(picture, run, options) for picture in solver)),
        section("Case", f"<pre>{escape(run.text('case.toml'))}</pre>"),
    ]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta name="generator" content="{MARK}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{title}</title>\n<style>\n{Path(__file__).with_name('page.css').read_text()}</style>\n</head>\n<body>",
            f'<h1>{title}</h1>\n<p class="byline">Weft {escape(run.summary["run"]["version"])}. Values are in the case\'s own units.</p>',
            *filter(None, sections),
            "</body>\n</html>\n",
        ]
    )


def write_page(run: Run, options: Options) -> None:
    path = options.output or run.folder / "report.html"
    if not run.summary:
        raise Refusal(
            f"{run.folder} has no summary.json, so its run has not finished. `weft plot` draws what there is."
        )
    if is_foreign(path):
        raise Refusal(f"{path} was not written by Weft, and would be lost. Name another page with -o.")
    with reading(run.folder / "summary.json"):
        text = page_of(run, options)
    path.write_text(text, "utf-8", errors="replace")
    print(path)
