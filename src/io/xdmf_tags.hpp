#pragma once

#include "base/comm.hpp"
#include "io/xdmf_document.hpp"
#include "io/xdmf_topology.hpp"
#include "mesh/slice.hpp"

namespace weft::io {

/// The <DataItem> of the grid's integer cell attribute that is most likely to hold tags; null if it has none.
XmlNode find_tags(const Comm& comm, const XdmfDocument& document, XmlNode grid);

/// Gives each of the `elements` that has this `dimension` the label of its tag in the <DataItem> `tags`, and
/// adds the groups and labels to `mesh`. Returns false if there were no such tags. Collective.
bool apply_tags(const Comm& comm, const XdmfDocument& document, XmlNode tags, int dimension,
                XdmfElements& elements, mesh::MeshSlice& mesh);

/// Copies the labels of `tagged` to the `cells` that have the same corners, on whichever rank those are.
/// Returns false if some have no such cell. Collective.
bool transfer_labels(const Comm& comm, const mesh::Block<GlobalIndex>& tagged,
                     mesh::Block<GlobalIndex>& cells);

/// FreeCAD writes a grid NAME_mesh for each group, with all cells or facets and a flag NAME on each.
bool is_flag_grid(XmlNode grid, XmlNode tags);

/// Adds the group of such a grid to the mesh. Says whether it was one of facets. Collective.
bool apply_flags(const Comm& comm, const XdmfDocument& document, XmlNode flags, XdmfElements& elements,
                 mesh::MeshSlice& mesh);

}  // namespace weft::io
