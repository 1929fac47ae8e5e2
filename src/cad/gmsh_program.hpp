#pragma once

#include <filesystem>
#include <string>

#include "base/error.hpp"
#include "base/folders.hpp"
#include "cad/source.hpp"

namespace weft::cad {

/// Gmsh has refused a geometry, or has crashed on it.
class GmshFailure : public InputError {
 public:
  using InputError::InputError;
};

/// Runs the `gmsh` program on a geometry. Its home is a folder of its own, so that the options which the user
/// has saved there do not change the mesh.
class GmshProgram {
 public:
  explicit GmshProgram(const Source& source);

  /// Runs a script after the geometry's, and returns the file that the script has written under the name in
  /// its variable `weft_output`. `advice` ends the message of a failure, and `options` are set before the
  /// geometry is read.
  std::filesystem::path run(std::string_view script, std::string_view output, std::string_view advice,
                            std::string_view options = {}) const;

 private:
  std::string name_;
  TemporaryFolder folder_;
  std::filesystem::path input_;
};

}  // namespace weft::cad
