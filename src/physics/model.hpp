#pragma once

#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "assembly/resources.hpp"
#include "physics/march.hpp"
#include "physics/meshing.hpp"

namespace weft::physics {

/// What a run has found, in memory.
struct Results {  // NOLINT(bugprone-exception-escape): of the JSON library's own destructor
  nlohmann::ordered_json summary;
  assembly::Effort effort{};
  std::map<std::string, std::string> tables{};  ///< the text of CSV files, by their names

  /// Of a steady case that wants them. A transient one has written its own, step by step.
  std::vector<io::Field> fields{};
  std::optional<mesh::Mesh> mesh{};  ///< that they lie on, if the model has no `output_mesh`
};

/// As `summary.json` has it.
inline std::string summary_text(const Results& results) {
  return results.summary.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
}

/// What a model is made from. All of it must outlive the model.
struct ModelInputs {
  const casefile::Case& input;
  const assembly::Resources& resources;
  Timings& timings;
  std::vector<std::string> petsc_options{};  ///< of the command line
  MeshLoader loader{};                       ///< if not that of the case's own mesh

  LoadedMesh mesh(const Distribution& distribution) const {
    return loader ? loader(input, timings, distribution)
                  : load_mesh(resources.comm, input.mesh, timings, distribution);
  }
};

/// A case on its mesh, set up and ready to run. Every call is collective.
class Model {
 public:
  virtual ~Model() = default;

  /// The mesh of its fields and checkpoints, unless that is made only after the solve.
  virtual const mesh::Mesh* output_mesh() const = 0;

  /// Makes every check of a run that needs no solve, and returns the memory that the run needs in MB.
  virtual double check(const std::optional<io::Checkpoint>& start) = 0;

  virtual Results solve(RunContext& context) = 0;
};

/// The one place where a case's model is picked. Collective.
std::unique_ptr<Model> make_model(const ModelInputs& inputs);

}  // namespace weft::physics
