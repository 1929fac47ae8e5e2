#pragma once

#include "partition/domain.hpp"
#include "solve/settings.hpp"

namespace weft {

// Weft's choices, as PETSc options that the user's override.

void set_direct_defaults();

/// For a `Factorisation`: MUMPS, or where PETSc lacks that, the factors of each rank's own block.
void set_factors_defaults();

/// GMRES(30) with restricted additive Schwarz: a subdomain to a rank, an overlap of one, and ILU(1).
void set_schwarz_defaults();

/// The Krylov method and the building of the levels. `refined` ones are PCMG's, with BoomerAMG below them.
void set_level_defaults(const Domain& domain, bool symmetric, bool refined);

/// How plain PETSc smooths on those levels: with convection, by ILU(`fill`). Collective.
void set_smoother_defaults(const Domain& domain, bool symmetric, bool refined, int sweeps, int fill);

/// Whether the user's options leave a method that Weft's threads and devices can carry out.
bool options_suit_shell();

}  // namespace weft
