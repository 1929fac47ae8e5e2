#include "casefile/keys.hpp"

#include <fmt/core.h>

#include <array>

namespace weft::casefile {
namespace {

// clang-format off
constexpr auto keys = std::to_array<Key>({
    {"", "parameters", "", "Constants for formulas, under names of your own. One may use those above it."},
    {"", "mesh", "", "The mesh."},
    {"", "equation", "", "What to solve."},
    {"", "field", "", "`[field.NAME]` is one of [several fields](fields.md), in place of `[equation]`."},
    {"", "region", "", "`[region.NAME]` overrides `[equation]` in a group of cells, given by name or number."},
    {"", "boundary", "", "`[boundary.NAME]` sets a condition on a group of faces, outer or inner. `\"*\"` is every outer face with no other condition; without it those are insulated."},
    {"", "contact", "", "`[contact.NAME]` joins parts through a [resistance](assemblies.md#contact), or ties them."},
    {"", "periodic", "", "`[periodic.NAME]` joins two [periodic boundaries](assemblies.md#periodic-boundaries)."},
    {"", "enclosure", "", "`[enclosure.NAME]` lets boundaries [radiate to each other](radiation.md#enclosures)."},
    {"", "point", "", "`[point.NAME]` is a [point source](assemblies.md#point-sources)."},
    {"", "report", "", "`[report.NAME]` asks for [a number](reports.md) in the summary and in `history.csv`."},
    {"", "line", "", "`[line.NAME]` writes u and its flux along a line to `line-NAME.csv`."},
    {"", "discretization", "", "How to solve it."},
    {"", "time", "", "Time stepping. Without it the case is steady."},
    {"", "solver", "", "The linear and nonlinear solvers."},
    {"", "adapt", "", "[Refines the mesh](adaptivity.md) until the error is within a tolerance."},
    {"", "output", "", "What to report and write."},

    {"mesh", "file", "", "A mesh in one of [these formats](formats.md), or [a geometry](cad.md): STEP, BREP or a Gmsh script. Paths are relative to the case file."},
    {"mesh", "size", "", "Of a geometry's cells, in its file's units. They are smaller on tight curves. If not given, Weft [picks one](cad.md#the-size-of-the-cells)."},
    {"mesh", "facets", "", "A second XDMF file that tags the faces."},
    {"mesh", "box", "", "A box with the boundaries `xmin` to `zmax`, in place of a file."},
    {"mesh", "scale", "1", "Multiplies the coordinates. Everything else is in the scaled units."},
    {"mesh", "refine", "0", "How often to split every edge in two. New vertices lie on the old cells, curved ones too."},
    {"mesh", "axisymmetric", "", "If `true`, a 2D mesh stands for [the body that it sweeps out](assemblies.md#axisymmetry): x is the radius and y the axis."},
    {"mesh", "curved", "true", "Whether a mesh of second order has curved cells. `false` uses only their corners."},

    {"mesh.box", "cells", "", "Cubes along x, y and z, or squares along x and y."},
    {"mesh.box", "size", "", "Its sides; 1 if not given."},
    {"mesh.box", "origin", "", "Its lowest corner; 0 if not given."},
    {"mesh.box", "element", "", "`tet` (if not given), `prism` or `hex`; in 2D `triangle` (if not given) or `quad`."},

    {"equation", "type", "", "`poisson`, or `convection-diffusion`, which has a velocity. [`elasticity`](elasticity.md), [`navier-stokes`](flow.md), [`euler`](euler.md) and [`solidification`](solidification.md) have keys of their own, below."},
    {"equation", "diffusivity", "1", "A coefficient, `[kx, ky, kz]`, or a symmetric matrix as a list of rows. Not negative. May use `u`."},
    {"equation", "velocity", "", "A coefficient for each axis, a field from a file, or [that of another field](fields.md#what-carries-a-field); 0 if not given."},
    {"equation", "dispersivity", "", "Two lengths, along the flow and across it. Each adds capacity times itself times the speed to the diffusivity."},
    {"equation", "reaction", "0", "A coefficient."},
    {"equation", "source", "0", "A coefficient. May use `u`."},
    {"equation", "capacity", "1", "A coefficient; for heat, density times specific heat. Not negative. May use `u`."},
    {"equation", "latent_heat", "", "The heat of [melting](recipes.md#melting), such as `{ value = 3.3e8, from = 0, to = 0 }`."},
    {"equation", "unit", "", "A label for u in the report. Radiation needs `K` or `degC`, with which a u below absolute zero gets a warning."},
    {"equation", "stabilization", "\"supg\"", "`supg` or `none`. `dg` always takes the upwind flux instead."},
    {"equation", "discontinuity_capturing", "false", "Adds crosswind diffusion at sharp layers, which shrinks overshoots and makes the case nonlinear."},

    {"field.NAME", "regions", "", "Where it lives; everywhere if not given. A field also takes the keys of `[equation]` for its `type`."},
    {"field.NAME", "steady", "", "If `true`, it has no time derivative in a transient case."},
    {"field.NAME", "initial", "", "In place of `time.initial`. For a steady field, where its iteration starts."},
    {"field.NAME", "region", "", "Its own `[region.NAME]`."},
    {"field.NAME", "boundary", "", "Likewise."},
    {"field.NAME", "contact", "", "Likewise."},
    {"field.NAME", "periodic", "", "Likewise."},
    {"field.NAME", "enclosure", "", "Likewise."},
    {"field.NAME", "point", "", "Likewise."},
    {"field.NAME", "discretization", "", "Likewise. That of the case is its default."},

    {"region.NAME", "diffusivity", "", "As in `[equation]`."},
    {"region.NAME", "velocity", "", "As in `[equation]`."},
    {"region.NAME", "dispersivity", "", "As in `[equation]`."},
    {"region.NAME", "reaction", "", "As in `[equation]`."},
    {"region.NAME", "source", "", "As in `[equation]`."},
    {"region.NAME", "capacity", "", "As in `[equation]`."},
    {"region.NAME", "latent_heat", "", "As in `[equation]`."},
    {"region.NAME", "initial", "", "In place of `time.initial`. The nodes that regions share get the value that keeps the heat of each."},
    {"region.NAME", "power", "", "A total, spread evenly over the region, in place of `source`. May use `t`."},

    {"boundary.NAME", "where", "", "Makes a group of your own: the outer faces whose vertices all satisfy this formula."},
    {"boundary.NAME", "faces", "", "Makes a group of your own from several of the mesh's, by their numbers or names, as in `[3, 7, 12]`."},
    {"boundary.NAME", "value", "", "Fixes u. Where two such boundaries meet, the later in the file holds."},
    {"boundary.NAME", "inlet", "", "What flows in has this value. The total flux is fixed, so nothing diffuses back out."},
    {"boundary.NAME", "flux", "", "The inward flux. May use `u`."},
    {"boundary.NAME", "power", "", "A total, spread evenly over the boundary, in place of `flux`. May use `t`."},
    {"boundary.NAME", "transfer", "", "Adds the inward flux `transfer (ambient - u)`. Not negative. May use `u`."},
    {"boundary.NAME", "emissivity", "", "From 0 to 1. The boundary [radiates](radiation.md) to `ambient`, or within its enclosure. May use `u`."},
    {"boundary.NAME", "ambient", "", "Goes with `transfer` or `emissivity`."},

    {"contact.NAME", "between", "", "Two regions or two boundaries, whose meshes need not match. Without it NAME is an inner surface."},
    {"contact.NAME", "resistance", "", "For each unit of area; 0 ties the sides. May use `u`, the mean of theirs."},
    {"contact.NAME", "conductance", "", "Its inverse, in its place."},
    {"contact.NAME", "gap", "", "The widest gap or overlap between faces that are joined; if not given, 12% of their width."},

    {"periodic.NAME", "from", "", "A boundary."},
    {"periodic.NAME", "to", "", "Its image under a translation or rotation, which Weft finds. Their meshes need not match."},
    {"periodic.NAME", "jump", "0", "u on `to` less u on `from`. May use `t`."},
    {"periodic.NAME", "gap", "", "As for a contact."},

    {"enclosure.NAME", "boundaries", "", "Those that see each other. Each needs an `emissivity`."},
    {"enclosure.NAME", "ambient", "", "What the openings see. Without it the enclosure must be closed. May use `t`."},

    {"point.NAME", "at", "", "Its position."},
    {"point.NAME", "power", "", "What it puts in. May use `t`."},

    {"report.NAME", "mean", "", "A formula in x, y, z, t, u, `dx(u)`, `dy(u)` and `dz(u)`, or in the case's fields."},
    {"report.NAME", "integral", "", "Likewise, in place of `mean`."},
    {"report.NAME", "min", "", "Likewise."},
    {"report.NAME", "max", "", "Likewise."},
    {"report.NAME", "over", "", "A region or a boundary; if not given, the whole mesh."},

    {"line.NAME", "from", "", "Its first point."},
    {"line.NAME", "to", "", "Its last."},
    {"line.NAME", "points", "101", "How many there are, up to 100,000, or 1e8 in the stabilised scheme."},

    {"discretization", "method", "\"continuous\"", "`continuous`: Lagrange elements. `dg`: [discontinuous Galerkin](dg.md)."},
    {"discretization", "order", "", "The degree of the polynomials: 1 or [2](quadratic.md) for `continuous`, and 1 to 7 for `dg`. If not given: 1, but 2 on a geometry unless it is `bounded`."},
    {"discretization", "bounded", "false", "Keeps u within [the range that its data allow](trust.md#bounds). Only for `continuous` of order 1."},

    {"time", "step", "", "If not given, Weft [chooses the steps](time.md). Shortened evenly, with a notice, unless `end / step` is whole."},
    {"time", "end", "", "The last time. The first is 0."},
    {"time", "initial", "0", "u at time 0: a coefficient, or `\"steady\"` for the steady solution of the data at that time."},
    {"time", "scheme", "\"bdf2\"", "With `step`: `bdf2`, `backward-euler` or `crank-nicolson`."},
    {"time", "tolerance", "", "The error in time, over how far u has moved so far; 1e-3 if not given. With `step`, the error that gets a warning; 1e-2 if not given."},
    {"time", "outputs", "", "Times on which steps end and at which fields are written: a list, or `{ from = 1e-6, per_decade = 5 }`."},

    {"solver", "method", "\"amg\"", "`amg`: CG or GMRES with [algebraic multigrid](solvers.md). `direct`: MUMPS. `multigrid`: [geometric](solvers.md#multigrid), on a box or with `mesh.refine`."},
    {"solver", "backend", "\"weft\"", "`weft`: the solver uses a rank's threads or device. `petsc`: plain PETSc, on one thread."},
    {"solver", "sweeps", "", "Of `multigrid`'s smoother, before the correction and again after it; 2 if not given."},
    {"solver", "smoother", "", "For `multigrid` on a box: `red-black` (if not given) or `jacobi`."},
    {"solver", "damping", "", "Of that smoother. If not given: 1 for red-black and 0.8 for Jacobi."},
    {"solver", "cycle", "", "For `multigrid` on a box: `v` (if not given), or `full` to start with full multigrid."},
    {"solver", "tolerance", "1e-8", "The true residual over the right-hand side, on the free unknowns. It must also be [small against the flows](trust.md#accuracy)."},
    {"solver", "max_iterations", "1000", "Of each linear solve."},
    {"solver", "nonlinear_tolerance", "1e-8", "The change of u, over its departure from the level of the data, where a coefficient depends on it."},
    {"solver", "max_nonlinear_iterations", "300", "Of each steady solve or time step."},
    {"solver", "guess", "", "Where a steady nonlinear solve starts. If not given: the mean boundary value or, without one, the uniform u that balances the heat."},
    {"solver", "petsc", "\"\"", "PETSc options, such as `\"-ksp_monitor\"`. They override Weft's own."},

    {"adapt", "tolerance", "1e-3", "The estimated error, over the goal or the energy norm."},
    {"adapt", "goal", "", "The name of a report with a mean or an integral. If not given, the error is that in the energy norm."},
    {"adapt", "max_unknowns", "5e6", "No mesh that it makes has more."},

    {"output", "probes", "[]", "Points at which to report u."},
    {"output", "exact", "", "The exact solution, to report the error against."},
    {"output", "estimate", "", "If `true`, [estimates the error](adaptivity.md#estimates) of the mesh: in the energy norm, and of each mean and integral."},
    {"output", "sensitivities", "", "Parameters by which each mean and integral is [differentiated](adaptivity.md#sensitivities)."},
    {"output", "matrix", "false", "Writes `matrix.mtx` and `rhs.mtx`, before the Dirichlet conditions are applied."},
    {"output", "fields", "true", "Writes `solution.xdmf`."},
    {"output", "every", "", "Time steps between fields; if not given, those at `time.outputs` are written, or else up to about 100. The first and last always are."},
    {"output", "checkpoint", "", "Time steps between checkpoints; one is also written at the end, on a signal and every ten minutes."},

    {"equation/elasticity", "type", "", "`elasticity`: small strains of an isotropic solid."},
    {"equation/elasticity", "young", "", "Young's modulus, a coefficient."},
    {"equation/elasticity", "poisson_ratio", "", "A coefficient, above -1 and below 0.5."},
    {"equation/elasticity", "thermal_strain", "", "The free strain in every direction, such as `\"1.2e-5 * (T - 293)\"`."},
    {"equation/elasticity", "body_force", "", "A coefficient for each axis, for a unit of volume."},
    {"equation/elasticity", "plane", "", "In 2D: `strain` (if not given) or `stress`."},

    {"region.NAME/elasticity", "young", "", "As in `[equation]`."},
    {"region.NAME/elasticity", "poisson_ratio", "", "As in `[equation]`."},
    {"region.NAME/elasticity", "thermal_strain", "", "As in `[equation]`."},
    {"region.NAME/elasticity", "body_force", "", "As in `[equation]`."},

    {"boundary.NAME/elasticity", "displacement", "", "The components that are held, such as `{ x = 0, z = 0 }`, or a list of all. Where two boundaries meet, the later holds."},
    {"boundary.NAME/elasticity", "traction", "", "A force for each axis, on a unit of area."},
    {"boundary.NAME/elasticity", "pressure", "", "Pushes on it."},
    {"boundary.NAME/elasticity", "where", "", "As for the other types."},
    {"boundary.NAME/elasticity", "faces", "", "Likewise."},

    {"contact.NAME/elasticity", "between", "", "Two regions or two boundaries that are tied. Their meshes need not match."},
    {"contact.NAME/elasticity", "gap", "", "As for the other types."},
    {"contact.NAME/elasticity", "resistance", "", "May only be 0."},

    {"periodic.NAME/elasticity", "from", "", "As for the other types."},
    {"periodic.NAME/elasticity", "to", "", "Likewise."},
    {"periodic.NAME/elasticity", "gap", "", "Likewise."},
    {"periodic.NAME/elasticity", "jump", "", "The displacement of `to` less that of `from`, for each axis; 0 if not given."},

    {"equation/navier-stokes", "type", "", "`navier-stokes`: steady laminar flow of an incompressible fluid."},
    {"equation/navier-stokes", "density", "", "A coefficient. 0 gives Stokes flow."},
    {"equation/navier-stokes", "viscosity", "", "The dynamic one, a coefficient."},
    {"equation/navier-stokes", "body_force", "", "A coefficient for each axis, for a unit of volume."},

    {"region.NAME/navier-stokes", "density", "", "As in `[equation]`."},
    {"region.NAME/navier-stokes", "viscosity", "", "As in `[equation]`."},
    {"region.NAME/navier-stokes", "body_force", "", "As in `[equation]`."},

    {"boundary.NAME/navier-stokes", "type", "\"wall\"", "`inlet`, `outlet`, `symmetry` or `wall`. Every face with none is a wall."},
    {"boundary.NAME/navier-stokes", "velocity", "", "Of an inlet or a moving wall: a coefficient for each axis."},
    {"boundary.NAME/navier-stokes", "flow_rate", "", "The volume that enters an inlet in a unit of time, with the developed profile."},
    {"boundary.NAME/navier-stokes", "pressure", "", "Of an outlet, where it is 0 if not given, or of an inlet in place of its flow."},
    {"boundary.NAME/navier-stokes", "where", "", "As for the other types."},
    {"boundary.NAME/navier-stokes", "faces", "", "Likewise."},

    {"periodic.NAME/navier-stokes", "from", "", "As for the other types."},
    {"periodic.NAME/navier-stokes", "to", "", "Likewise."},
    {"periodic.NAME/navier-stokes", "gap", "", "Likewise."},
    {"periodic.NAME/navier-stokes", "jump", "", "The pressure on `to` less that on `from`; 0 if not given."},

    {"equation/euler", "type", "", "`euler`: steady inviscid flow of density 1, with a free stream of speed 1 and pressure 1."},
    {"equation/euler", "angle_of_attack", "0", "In degrees. The free stream is along x at 0, and turns towards the lift axis."},
    {"equation/euler", "lift_axis", "", "`y` or `z`. If not given: `z` in 3D and `y` in 2D."},
    {"equation/euler", "reference_area", "1", "What lift and drag are divided by; in 2D, a length."},
    {"equation/euler", "reference_length", "1", "What the moment is also divided by, such as the chord."},
    {"equation/euler", "moment_centre", "", "The point about which the moment is taken; the origin if not given."},
    {"equation/euler", "beta", "15", "The artificial compressibility."},

    {"boundary.NAME/euler", "type", "", "`wall`, `farfield`, or `symmetry`, which is a wall that is left out of the forces. Every outer face needs one. A `wall` may have fluid on both sides."},
    {"boundary.NAME/euler", "where", "", "As for the other types."},
    {"boundary.NAME/euler", "faces", "", "Likewise."},

    {"discretization/euler", "order", "2", "1 leaves the gradients out."},
    {"discretization/euler", "gradient_weights", "\"inverse-distance\"", "Of the neighbours in the least squares: `inverse-distance`, squared, or `unit`."},

    {"solver/euler", "tolerance", "1e-7", "The residual over that of the free stream."},
    {"solver/euler", "max_iterations", "200", "Steps of pseudo-time."},
    {"solver/euler", "cfl", "50", "Of the first step. It grows as the residual falls, up to 100,000."},
    {"solver/euler", "petsc", "\"\"", "Options for PETSc's linear solver, such as `\"-sub_pc_factor_levels 0\"`."},

    {"output/euler", "probes", "[]", "Points at which to report the pressure."},
    {"output/euler", "fields", "true", "Writes `solution.xdmf`."},

    {"equation/solidification", "type", "", "`solidification`: a binary alloy's crystal in its melt, in 2D and in SI units."},
    {"equation/solidification", "seeds", "", "The centres of the first crystals, such as `[[0, 0]]`."},
    {"equation/solidification", "seed_radius", "", "If not given, 9.4 times `interface_width`, which is 10 of the usual spacings."},
    {"equation/solidification", "initial_phase", "", "A formula in place of `seeds`: 0 is solid and 1 liquid."},
    {"equation/solidification", "initial_concentration", "", "A formula in place of the alloy's `concentration`."},
    {"equation/solidification", "noise", "0.3", "The amplitude of the fluctuations at the front, from 0 to 1. Side branches grow from them."},
    {"equation/solidification", "noise_seed", "1", "Another whole number gives other fluctuations."},
    {"equation/solidification", "alloy", "", "The constants. The defaults are nickel with copper."},

    {"equation.alloy/solidification", "temperature", "1574", "K, the same everywhere."},
    {"equation.alloy/solidification", "concentration", "0.40831", "The solute's mole fraction at the start."},
    {"equation.alloy/solidification", "melting_point", "[1728, 1358]", "K. This and the next three are the solvent's and the solute's."},
    {"equation.alloy/solidification", "latent_heat", "[2.350e9, 1.728e9]", "J/m³."},
    {"equation.alloy/solidification", "surface_energy", "[0.37, 0.29]", "J/m²."},
    {"equation.alloy/solidification", "kinetic_coefficient", "[0.0033, 0.0039]", "m/(K s)."},
    {"equation.alloy/solidification", "anisotropy", "0.04", "Of the surface energy, up to 0.066. Arms grow along the axes."},
    {"equation.alloy/solidification", "interface_width", "\"4.6e-8 / 0.94\"", "m. The nodes should be no further apart than 0.94 of it."},
    {"equation.alloy/solidification", "liquid_diffusivity", "1e-9", "m²/s."},
    {"equation.alloy/solidification", "solid_diffusivity", "1e-13", "m²/s."},
    {"equation.alloy/solidification", "molar_volume", "7.42e-6", "m³/mol."},
    {"equation.alloy/solidification", "gas_constant", "8.314", "J/(mol K)."},

    {"discretization/solidification", "stars", "\"automatic\"", "`automatic` takes the fast path for a box of squares. `general` never does."},

    {"time/solidification", "step", "", "s. One that is unstable is refused, with the largest safe one."},
    {"time/solidification", "end", "", "s."},

    {"output/solidification", "fields", "true", "Writes `solution.xdmf`."},
    {"output/solidification", "every", "", "Time steps between fields, and between the rows of `growth.csv`; if not given, there are about 100."},
    {"output/solidification", "checkpoint", "", "As for the other types."},

    {"a table", "of", "", "`u` or `t`."},
    {"a table", "table", "", "Rows `[argument, value]` with rising arguments. Linear between rows, constant outside."},
    {"a table", "file", "", "A [CSV file](data.md#tables) in place of `table`. Its first column is the argument."},
    {"a table", "column", "", "The name of that file's column of values."},

    {"a latent heat", "value", "", "For each unit of volume. It is taken up evenly as u rises through the range."},
    {"a latent heat", "from", "", "The solidus."},
    {"a latent heat", "to", "", "The liquidus. For a pure substance it is the same."},

    {"a series of outputs", "from", "", "The first time."},
    {"a series of outputs", "per_decade", "", "How many times there are to each factor of 10."},

    {"a velocity", "field", "", "A `navier-stokes` field, whose velocity it is."},
    {"a velocity", "flux_of", "", "A scalar field, whose flux is the capacity times the velocity."},

    {"a displacement", "x", "", "A coefficient. A component that is not given is free."},
    {"a displacement", "y", "", "Likewise."},
    {"a displacement", "z", "", "Likewise."},

    {"a field", "file", "", "An XDMF or Gmsh file, on [this mesh or another](data.md#fields)."},
    {"a field", "field", "", "The name of a scalar or vector on its vertices or cells. For a velocity, `velocity` if not given."},
    {"a field", "scale", "", "Multiplies its coordinates. If not given: 1 or `mesh.scale`, whichever fits the mesh."},
});
// clang-format on

}  // namespace

std::span<const Key> case_keys() { return keys; }

std::string key_reference() {
  std::string text;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const auto [section, name, fallback, meaning] = keys[i];
    if (i == 0 || section != keys[i - 1].section) {
      const std::string title = section.empty()             ? "Sections"
                                : section.starts_with("a ") ? fmt::format("In {}", section)
                                : type_of_section(section).empty()
                                    ? fmt::format("`[{}]`", section)
                                    : fmt::format("`[{}]` with `type = \"{}\"`", title_of_section(section),
                                                  type_of_section(section));
      text +=
          fmt::format("{}### {}\n\n| Key | Default | Meaning |\n|---|---|---|\n", i == 0 ? "" : "\n", title);
    }
    text += fmt::format("| `{}` | {} | {} |\n", name, fallback.empty() ? "" : fmt::format("`{}`", fallback),
                        meaning);
  }
  return text;
}

}  // namespace weft::casefile
