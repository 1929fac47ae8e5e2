"""Writes a run as one web page that needs no other file: this is `weft report`."""

import base64
import io
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from pathlib import Path
from typing import Any

from equations import Equation, Quantity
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
FLUID_FLOWS = {"flow_rate": "Flow rate, inward", "pressure": "Mean pressure"}
RANGES = {"min": "Lowest", "mean": "Mean", "max": "Highest"}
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
        f"<section>\n<h2>{escape(title)}</h2>\n" + "\n".join(filter(None, parts)) + "\n</section>"
        if any(parts)
        else ""
    )


def image(picture: Picture, run: Run, options: Options) -> str:
    if not (figure := picture.figure(run, options)):
        return ""
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=150)
    source = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
    return f'<img alt="{escape(picture.name)}" width="{round(88 * figure.get_figwidth())}" src="{source}">'


def warnings_of(run: Run) -> str:
    if "warnings" not in run.summary:
        return '<p class="warning">This run is from a version of Weft that kept no warnings.</p>'
    items = [
        f'<p class="warning">{escape(one["text"])} <code>{escape(one["code"])}</code></p>'
        for one in run.summary["warnings"]
    ]
    return "\n".join(items) or f'<p class="sound">None. {mesh_error_of(run)}</p>'


def mesh_error_of(run: Run) -> str:
    """What is known of it, or how to learn it."""
    if "estimate" in run.summary:
        return "The error of the mesh is estimated under Accuracy."
    equation = run.equations[0]
    is_continuous = equation.keys.get("discretization", {}).get("method") != "dg"
    if equation.is_scalar and is_continuous and not run.is_coupled and "time" not in run.case:
        return "This run did not estimate the error of the mesh: <code>output.estimate = true</code> does."
    return "Weft does not estimate the error of the mesh for such a case: to see it, run it on a finer one."


def extremes(label: str, values: dict[str, Any]) -> list[tuple[str, Any]]:
    return [(f"{RANGES[key]} {label}", values[key]) for key in ("max", "min", "mean")]


def main_values(equation: Equation) -> list[tuple[str, Any]]:
    summary, unknown = equation.summary, equation.unknown
    rows = extremes(unknown.label, summary["solution"])
    if "von_mises" in summary:
        rows += extremes(Quantity(equation, "von_mises").label, summary["von_mises"])
    if "reynolds" in summary:
        rows.append((unknown.owned("Reynolds number"), summary["reynolds"]))
    return rows


def headline(run: Run) -> str:
    summary = run.summary
    rows = [row for equation in run.equations for row in main_values(equation)]
    rows += summary.get("reports", {}).items()
    if run.equations[0].type == "euler":
        rows += [(f"{name.capitalize()} coefficient", v) for name, v in summary.get("forces", {}).items()]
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


def rounded(estimate: float | None) -> float | None:
    """An estimate has no more than two digits."""
    return None if estimate is None else float(f"{estimate:.2g}")


def accuracy_of(run: Run) -> list[str]:
    summary, goal = run.summary, run.case.get("adapt", {}).get("goal")
    estimates = [
        [name, summary["reports"][name], rounded(one["error"]), rounded(one["relative"])]
        for name, one in summary.get("estimates", {}).items()
    ]
    if "estimate" in summary and goal is None:
        estimates.append(["u, in the energy norm", None, None, rounded(summary["estimate"])])
    rounds = (
        [number, one["unknowns"], one["value"], rounded(one["estimate"])]
        for number, one in enumerate(summary.get("adapt", []), 1)
    )
    return [
        table("Estimated errors of the mesh", ["Of", "Value", "True value less this", "Relative"], estimates),
        table("Adapted meshes", ["Mesh", "Unknowns", goal or "Energy norm", "Relative error"], rounds),
    ]


def sensitivities_of(run: Run) -> str:
    rows = []
    for report, slopes in run.summary.get("sensitivities", {}).items():
        value = run.summary["reports"][report]
        for name, slope in slopes.items():
            parameter = run.case.get("parameters", {}).get(name)
            is_scalable = value and slope is not None and isinstance(parameter, int | float)
            rows.append([report, name, parameter, slope, slope * parameter / value if is_scalable else None])
    return table("", ["Report", "Parameter", "At", "Derivative", "Per cent for 1 per cent"], rows)


def probe_tables(run: Run, equation: Equation) -> str:
    """Without the probes outside the field's regions."""
    points = (f"({', '.join(map(str, point))})" for point in run.case.get("output", {}).get("probes", []))
    found = zip(points, equation.summary.get("probes", []), strict=False)
    probes = [(point, one) for point, one in found if one is not None or not run.is_mixed]
    if not equation.is_vector:
        return table("Probes", ["Point", equation.unknown.label], probes)
    axes = "xyz"[: run.summary["mesh"]["dimension"]]
    if equation.type == "navier-stokes":
        rows = ([point, *one["velocity"], one["pressure"]] for point, one in probes)
        return table("Probes", ["Point", *(f"Velocity {axis}" for axis in axes), "Pressure"], rows)
    entries = ["xx", "yy", "zz", "xy", "xz", "yz"][: 2 * len(axes)]
    moves = ([point, *one["displacement"]] for point, one in probes)
    stresses = ([p, *(one["stress"][key] for key in ("von_mises", *entries))] for p, one in probes)
    return table("Probes: displacement", ["Point", *axes], moves) + table(
        "Probes: stress", ["Point", "von Mises", *entries], stresses
    )


def group_tables(run: Run, equation: Equation) -> list[str]:
    summary, mesh, label = equation.summary, run.summary["mesh"], equation.unknown.label
    is_solid = mesh["dimension"] == 3 or run.case.get("mesh", {}).get("axisymmetric")
    volume, area = ("Volume", "Area") if is_solid else ("Area", "Length")
    flows = FLUID_FLOWS if equation.type == "navier-stokes" else FLOWS

    def values(kind: str, name: str) -> list[Any]:
        return [summary.get(kind, {}).get(name, {}).get(key) for key in RANGES]

    def reached(kind: str, names: Iterable[str]) -> list[str]:
        """Of a field that lives in some regions, only the groups that it has values on."""
        return [name for name in names if not equation.regions or name in summary.get(kind, {})]

    def regions(title: str, kind: str) -> str:
        rows = ([n, mesh["regions"][n], *values(kind, n)] for n in reached(kind, mesh["regions"]))
        return table(f"Regions: {title}", ["Name", volume, *RANGES.values()], rows)

    def boundaries(title: str, names: Iterable[str]) -> str:
        # The mesh's measure is that of a whole boundary, of which the field may have only a part.
        measures = {} if equation.regions else mesh["boundaries"]
        rows = (
            [n, measures.get(n), *values("by_boundary", n), *(summary.get(key, {}).get(n) for key in flows)]
            for n in names
        )
        return table(title, ["Name", area, *RANGES.values(), *flows.values()], rows)

    def vectors(title: str, key: str) -> str:
        rows = ([name, *vector] for name, vector in summary.get(key, {}).items())
        return table(title, ["Boundary", *"xyz"], rows)

    named = list(equation.keys.get("boundary", {}))
    others = sorted(
        set(mesh["boundaries"]) - set(named), key=lambda name: (name.isdigit() and len(name), name)
    )
    contacts = (
        [name, one["area"], one["flow"], one["jump"]] for name, one in summary.get("contacts", {}).items()
    )
    forces = ([name, one["lift"], one["drag"]] for name, one in summary.get("forces_by_boundary", {}).items())
    is_elastic, is_fluid = equation.type == "elasticity", equation.type == "navier-stokes"
    return [
        regions(label, "by_region"),
        regions(Quantity(equation, "von_mises").label, "von_mises_by_region") if is_elastic else "",
        boundaries(f"Boundaries of the case: {label}", named),
        table("Contacts", ["Name", area, "Flow", "Jump"], contacts),
        table("Forces", ["Wall", "Lift", "Drag"], forces),
        vectors("Forces of the fluid", "forces") if is_fluid else "",
        vectors("Reactions on the body", "reactions"),
        probe_tables(run, equation),
        boundaries("Other boundaries of the mesh", reached("by_boundary", others)),
    ]


def balance_of(equation: Equation) -> str:
    balance = equation.summary.get("balance", {})
    rows = [(words, balance[key]) for key, words in BALANCE.items() if key in balance]
    is_transient = "time" in equation.summary
    if equation.name:
        return table("Balance over the whole run" if is_transient else "Balance", [], rows)
    return table("Over the whole run" if is_transient else "", [], rows)


def table_sections(run: Run) -> list[str]:
    if run.is_coupled:
        return [
            section(f"Field {one.name}: {one.type}", *group_tables(run, one), balance_of(one))
            for one in run.equations
        ]
    (lone,) = run.equations
    return [section("Balance", balance_of(lone)), section("Tables", *group_tables(run, lone))]


def mesh_of(run: Run) -> str:
    mesh = run.summary["mesh"]
    file = run.case.get("mesh", {}).get("file")
    rows = [("File", Path(file).name if file else "none")]
    rows += [("Adapted, as", run.summary["adapted_mesh"])] if "adapted_mesh" in run.summary else []
    rows += [
        ("Dimension", mesh["dimension"]),
        ("Cells", mesh["cells"]),
        ("Vertices", mesh["vertices"]),
        ("Connected parts", mesh["parts"]),
        ("Unknowns", run.summary["unknowns"]),
    ]
    for equation in (one for one in run.equations if one.is_scalar or one.is_vector):
        method = equation.keys.get("discretization", {})
        kind = "discontinuous" if method.get("method") == "dg" else "continuous"
        order = equation.summary.get("order", method.get("order", 1))
        rows.append((equation.unknown.owned("Elements"), f"{kind}, order {order}"))
    return table("", [], rows)


def solver_of(run: Run) -> str:
    summary, solver, layout = run.summary, run.summary["solver"], run.summary["run"]
    rows = [
        ("Method", solver.get("method")),
        ("Converged", "yes" if solver["converged"] else "no"),
        ("Iterations", solver["iterations"]),
        ("Iterations between the fields", solver.get("coupling_iterations")),
        ("Last residual", solver.get("residual")),
        ("Time steps", summary.get("time", {}).get("steps")),
        ("Ranks × threads", f"{layout['ranks']} × {layout['threads']}"),
        ("Seconds", round(summary["seconds"]["total"], 2)),
    ]
    keys = ("method", "iterations", "nonlinear_iterations", "residual")
    fields = (
        [one.name, one.summary["unknowns"], *(one.summary["solver"].get(key) for key in keys)]
        for one in run.equations
        if one.name
    )
    heads = ["Field", "Unknowns", "Method", "Iterations", "Nonlinear iterations", "Last residual"]
    return table("", [], (row for row in rows if row[1] is not None)) + table("Fields", heads, fields)


def page_of(run: Run, options: Options) -> str:
    title = escape(run.folder.resolve().name.removesuffix(".out").encode(errors="replace").decode())
    pictures = usual_pictures(run, options)
    solver, accuracy = ([one for one in pictures if one.name == name] for name in ("convergence", "adapt"))
    results = [one for one in pictures if one not in solver + accuracy] + chosen_curves(options)
    regions = (
        replace(options, field="region", label=None) if len(run.summary["mesh"]["regions"]) > 1 else None
    )
    sections = [
        section("Warnings", warnings_of(run)),
        section("Results", headline(run), *(image(picture, run, options) for picture in results)),
        section("Accuracy", *accuracy_of(run), *(image(picture, run, options) for picture in accuracy)),
        section("Sensitivities", sensitivities_of(run)),
        *table_sections(run),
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
