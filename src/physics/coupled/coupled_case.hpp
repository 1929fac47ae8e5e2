#pragma once

#include <deque>

#include "physics/coupled/meshes.hpp"
#include "physics/coupled/output_mesh.hpp"
#include "physics/coupled/schedule.hpp"
#include "physics/named_report.hpp"

namespace weft::physics {

/// The members of a coupled case on their meshes, and what the case asks of them together. Every call is
/// collective.
class CoupledCase {
 public:
  explicit CoupledCase(const ModelInputs& inputs);

  const casefile::Case& input;
  Symbols symbols{input};
  std::vector<Member*> members;

  OutputMesh& output() const { return *output_; }

  /// The members that the case's reports use.
  const std::vector<Member*>& reported() const { return reported_; }
  /// The value of each of those reports.
  std::vector<double> reports(double time) const;

  /// Every member's values at the probes, and NaN where it does not live.
  Columns probes() const;
  std::vector<io::Field> fields() const;
  /// All but the fields.
  Results results(double time) const;

 private:
  struct Request {
    NamedReport report;
    const mesh::Mesh* mesh;
  };

  void add_member(LoadedMesh mesh, std::vector<mesh::Bounds> regions);
  void add_reports(std::vector<expression::Expression>& formulas);
  void link(std::span<const expression::Expression> of_reports);
  void refuse_absent_on_faces(const Member& member) const;
  Columns columns_at(const std::function<const mesh::Probes&(std::size_t member)>& probes_of) const;

  ModelInputs inputs_;
  std::vector<MemberPlan> plans_;
  std::vector<std::unique_ptr<Member>> owned_;
  std::unique_ptr<OutputMesh> output_;
  std::vector<mesh::Probes> probes_;  ///< on each member's mesh
  std::vector<SampledLine> lines_;
  std::vector<Request> requests_;
  std::vector<Member*> reported_;
};

}  // namespace weft::physics
