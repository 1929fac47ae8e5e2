#include "mesh_commands.hpp"

#include <cmath>
#include <memory>

#include "drawing_commands.hpp"
#include "meshtools/commands.hpp"

namespace weft {
namespace {

struct MeshCommand {
  meshtools::MeshFile source;
  std::filesystem::path target;
  plot::Options picture;
  bool json = false;
};

void add_source_options(CLI::App& command, meshtools::MeshFile& source) {
  command
      .add_option("MESH", source.file,
                  "A .step, .brep, .geo, .msh, .inp, .med, .unv, .exo, .vtu, .bdf, .su2 or .xdmf file")
      ->required();
  command.add_option("--facets", source.facets, "A second XDMF file that tags the faces");
  command.add_option_function<double>(
      "--size",
      [&](double size) {
        if (size <= 0 || !std::isfinite(size)) throw InputError("--size must be a positive number.");
        source.size = size;
      },
      "Of a geometry's cells, in its file's units");
}

}  // namespace

void add_mesh_commands(CLI::App& app, const Comm& comm, Status& status) {
  const auto request = std::make_shared<MeshCommand>();
  CLI::App* init = app.add_subcommand("init", "Write a starter case for a mesh or a geometry");
  add_source_options(*init, request->source);
  init->add_option("-o,--output", request->target, "The new case file; default: the mesh's name plus .toml");
  init->callback([=] { meshtools::write_starter_case(comm, request->source, request->target); });

  CLI::App* mesh = app.add_subcommand("mesh", "Inspect or convert a mesh")->require_subcommand(1);
  CLI::App* info = mesh->add_subcommand("info", "Print counts, quality, and the regions and boundaries");
  add_source_options(*info, request->source);
  info->add_flag("--json", request->json, "Print the summary's \"mesh\" object");
  CLI::Option* picture = add_plot_option(
      *info, "--picture", "output", "FILE",
      "Draws the boundaries with their numbers, to a .png, .svg or .pdf file", request->picture);
  add_plot_option(*info, "--view", "view", "FROM",
                  "One view for that picture: an axis such as z or -x, or TURN,TILT in degrees",
                  request->picture)
      ->needs(picture);
  info->callback([=, &status] {
    status = meshtools::print_mesh_info(comm, request->source, request->json, request->picture);
  });

  CLI::App* convert = mesh->add_subcommand("convert", "Write a mesh as XDMF, which ranks read in parallel");
  add_source_options(*convert, request->source);
  convert->add_option("OUT", request->target, "The new .xdmf file")->required();
  convert->callback([=] { meshtools::convert_mesh(comm, request->source, request->target); });
}

}  // namespace weft
