#pragma once

#include "partition/index_map.hpp"
#include "solve/petsc.hpp"
#include "solve/settings.hpp"

namespace weft::solve {

// Weft's choices, as PETSc options that the user's override.

void set_direct_defaults(const SolverOptions& options);

/// For a matrix that is part of a preconditioner: MUMPS, or where PETSc lacks that, the factors of each
/// rank's own block.
void set_factors_defaults(const SolverOptions& options);
/// Likewise for the coarsest of the levels that Weft builds.
void set_coarse_factors_defaults(const SolverOptions& options);

/// More room for the fill that pivoting adds at high contrasts. It is too much memory to ask for at once.
void set_pivoting_defaults(const SolverOptions& options);

/// GMRES(30) with restricted additive Schwarz: a subdomain to a rank, an overlap of one, and ILU(1).
void set_schwarz_defaults(const SolverOptions& options);

/// The Krylov method and the building of the levels. With `has_levels` the top ones are given, to PCMG, and
/// BoomerAMG builds those below them.
void set_level_defaults(const SolverOptions& options, int dimension, bool symmetric, bool has_levels);

/// How plain PETSc smooths on those levels: with convection, by ILU(`fill`). Collective.
void set_smoother_defaults(const SolverOptions& options, const partition::IndexMap& map, bool symmetric,
                           bool has_levels, int sweeps, int fill);

/// Whether the user's options leave a method that Weft's threads and devices can carry out.
bool options_suit_shell(const SolverOptions& options);

/// For a PCMG that only builds the levels, and so need not prepare any smoother.
void set_builder_defaults(const SolverOptions& options, const Comm& comm);

/// Whether the user has left the preconditioner to Weft.
bool leaves_preconditioner(const SolverOptions& options);

/// Whether that holds, and there is BoomerAMG.
bool has_algebraic_default(const SolverOptions& options);

}  // namespace weft::solve
