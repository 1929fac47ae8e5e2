#include "solve/presets.hpp"

#include <petscsys.h>

#include <algorithm>

#include "base/error.hpp"
#include "solve/petsc.hpp"

namespace weft::solve {
namespace {

#ifdef PETSC_HAVE_HYPRE
constexpr bool has_hypre = true;
#else
constexpr bool has_hypre = false;
#endif
#ifdef PETSC_HAVE_HYPRE_MIXEDINT
constexpr bool has_euclid = false;
#else
constexpr bool has_euclid = true;
#endif
#ifdef PETSC_HAVE_MUMPS
constexpr bool has_mumps = true;
#else
constexpr bool has_mumps = false;
#endif

std::string boomer_prefix(bool has_levels) {
  return has_levels ? "-mg_coarse_pc_hypre_boomeramg_" : "-pc_hypre_boomeramg_";
}

}  // namespace

void set_direct_defaults(const SolverOptions& options) {
  if (!has_mumps && !options.has("-pc_type") && !options.has("-pc_factor_mat_solver_type")) {
    throw InputError(
        "solver.method = \"direct\" needs MUMPS, which this PETSc lacks. Name another package, as in "
        "solver.petsc = \"-pc_factor_mat_solver_type superlu_dist\" (on one rank, petsc will do), "
        "or build Weft with a PETSc configured --download-mumps.");
  }
  options.set_default("-ksp_type", "preonly");
  options.set_default("-pc_type", "lu");
  if (has_mumps) options.set_default("-pc_factor_mat_solver_type", "mumps");
}

void set_factors_defaults(const SolverOptions& options) {
  options.set_default("-ksp_type", "preonly");
  options.set_default("-pc_type", has_mumps ? "lu" : "bjacobi");
  options.set_default(has_mumps ? "-pc_factor_mat_solver_type" : "-sub_pc_type", has_mumps ? "mumps" : "lu");
}

void set_coarse_factors_defaults(const SolverOptions& options) {
  options.set_default("-mg_coarse_pc_type", has_mumps ? "lu" : "redundant");
  if (!has_mumps) return;
  options.set_default("-mg_coarse_pc_factor_mat_solver_type", "mumps");
  options.set_default("-mg_coarse_mat_mumps_icntl_14", "100");
}

void set_pivoting_defaults(const SolverOptions& options) {
  // In per cent of MUMPS's estimate of its workspace.
  options.set_default("-mat_mumps_icntl_14", "400");
}

void set_schwarz_defaults(const SolverOptions& options) {
  options.set_default("-ksp_type", "gmres");
  options.set_default("-ksp_gmres_restart", "30");
  options.set_default("-pc_type", "asm");
  options.set_default("-pc_asm_overlap", "1");
  options.set_default("-sub_pc_type", "ilu");
  options.set_default("-sub_pc_factor_levels", "1");
  // Across the whole subdomain, not tile by tile, which gives less fill and fewer iterations.
  options.set_default("-sub_pc_factor_mat_ordering_type", "rcm");
}

void set_level_defaults(const SolverOptions& options, int dimension, bool symmetric, bool has_levels) {
  if (!has_hypre && !has_levels && !options.has("-pc_type")) {
    throw InputError(
        "solver.method = \"amg\" needs hypre, which this PETSc lacks. Choose another preconditioner, as in "
        "solver.petsc = \"-pc_type gamg\", or build Weft with a PETSc configured --download-hypre.");
  }
  options.set_default("-ksp_type", symmetric ? "cg" : "gmres");
  // Closed streamlines stall a shorter one. PETSc makes the vectors only as it needs them.
  if (!symmetric) options.set_default("-ksp_gmres_restart", "100");
  options.set_default("-pc_type", has_levels ? "mg" : "hypre");
  if (has_levels) options.set_default("-mg_coarse_pc_type", has_hypre ? "hypre" : "gamg");
  const auto set = [&](const char* name, const std::string& value) {
    options.set_default(boomer_prefix(has_levels) + name, value);
  };
  set("coarsen_type", "HMIS");
  set("agg_nl", has_levels ? "0" : "1");
  set("interp_type", "ext+i");
  set("P_max", "4");
  set("truncfactor", "0.3");
  // Above the ratio of the weak couplings to the strong ones: 0.5 in flat prisms, 0.25 in flat
  // quadrilaterals.
  set("strong_threshold", dimension == 3 ? "0.6" : "0.35");
  set("no_CF", "1");
}

bool leaves_preconditioner(const SolverOptions& options) {
  return std::ranges::none_of(options.of_user(), [](const auto& option) {
    return option.first.starts_with("-pc_") || option.first.starts_with("-mg_") ||
           option.first.starts_with("-sub_");
  });
}

bool has_algebraic_default(const SolverOptions& options) {
  return has_hypre && leaves_preconditioner(options);
}

void set_builder_defaults(const SolverOptions& options, const Comm& comm) {
  // Twice as fast as PETSc's own Galerkin product.
  if (has_hypre && comm.size() == 1) options.set_default("-matptap_via", "hypre");
  options.set_default("-mg_levels_ksp_type", "richardson");
  options.set_default("-mg_levels_pc_type", "none");
}

void set_smoother_defaults(const SolverOptions& options, const partition::IndexMap& map, bool symmetric,
                           bool has_levels, int sweeps, int fill) {
  if (has_levels) {
    options.set_default("-mg_levels_ksp_type", symmetric ? "chebyshev" : "richardson");
    options.set_default("-mg_levels_pc_type", symmetric ? "jacobi" : "bjacobi");
    // PETSc's margin of 1.1 leaves the cycle indefinite where its estimate of the largest eigenvalue is low.
    if (symmetric) options.set_default("-mg_levels_ksp_chebyshev_esteig", "0,0.1,0,1.3");
    if (!symmetric) options.set_default("-mg_levels_sub_pc_factor_levels", std::to_string(fill));
    options.set_default("-mg_levels_ksp_max_it", std::to_string(sweeps));
  }
  const auto set = [&](const char* name, const std::string& value) {
    options.set_default(boomer_prefix(has_levels) + name, value);
  };
  if (options.has(boomer_prefix(has_levels) + "relax_type_all")) return;
  // On a matrix that hypre does not coarsen, PETSc 3.24 makes only the downward sweep, and conjugate
  // gradients stall unless that is symmetric. 3.18 is known to be free of this.
  if (symmetric && PETSC_VERSION_GE(3, 19, 0)) return set("relax_type_all", "l1scaled-SOR/Jacobi");
  // Elimination fails on a coarsest matrix that is singular to rounding, and only on the ranks that have rows
  // of it. The others would wait for those for ever. A sweep over a single row is as exact.
  set("max_coarse_size", "1");
  set("relax_type_coarse", "symmetric-SOR/Jacobi");
  set("relax_type_down", "l1-Gauss-Seidel");
  set("relax_type_up", "backward-l1-Gauss-Seidel");
  if (symmetric || (!has_euclid && options.of_user().contains("-pc_type"))) return;
  if (!has_euclid) {
    throw InputError(
        "the solver needs hypre's Euclid for convection, which a hypre with mixed 32-bit "
        "and 64-bit indices lacks. Set solver.petsc = \"-pc_type asm -sub_pc_factor_levels 1\", "
        "or build Weft with a PETSc that has 32-bit indices.");
  }
  // Gauss-Seidel diverges on the matrices of strong convection; an incomplete factorisation follows the flow.
  set("smooth_type", "Euclid");
  set("smooth_num_levels", "25");
  set("eu_level", std::to_string(fill));
  // Each rank factorises its own block, which is much the faster, but crashes on a rank with no rows.
  set("eu_bj", has_levels || map.comm.any(map.rows() == 0) ? "0" : "1");
}

bool options_suit_shell(const SolverOptions& options) {
  using Starts = std::initializer_list<std::string_view>;
  return std::ranges::all_of(options.of_user(), [](const auto& option) {
    const auto& [name, value] = option;
    const auto starts_with = [&](std::string_view text, Starts starts) {
      return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
    };
    if (name == "-ksp_type") return value == "cg" || value == "gmres";
    if (name == "-pc_type") return value == "hypre" || value == "gamg";
    // These leave a large last level, which PETSc solves and Weft would only smooth.
    if (name == "-pc_gamg_coarse_eq_limit") return false;
    if (name.starts_with(boomer_prefix(false))) {
      return starts_with(
          name.substr(boomer_prefix(false).size()),
          {"coarsen_type", "agg_", "interp_type", "P_max", "truncfactor", "strong_threshold", "max_row_sum"});
    }
    return name == "-ksp_monitor" || !starts_with(name, {"-ksp_", "-pc_", "-mg_"}) ||
           starts_with(name, {"-ksp_rtol", "-ksp_max_it", "-ksp_converged_reason", "-ksp_gmres_restart",
                              "-pc_gamg_"});
  });
}

}  // namespace weft::solve
