#include "cad/remarks.hpp"

#include <algorithm>
#include <fstream>

#include "base/error.hpp"

namespace weft::cad {

void Remarks::append_to(const std::filesystem::path& mesh) const {
  std::ofstream out(mesh, std::ios::app);
  out << fmt::format("$Weft\n{}\n{}\n", size, overlap);
  for (const std::string& line : notices) out << line << '\n';
  if (!(out << "$EndWeft\n" << std::flush))
    throw RunError("{}: cannot be written. Is the disk full?", mesh.string());
}

Remarks Remarks::of(const std::filesystem::path& mesh) {
  constexpr std::uintmax_t longest = 1 << 14;
  std::ifstream in(mesh);
  in.seekg(static_cast<std::streamoff>(file_size(mesh) - std::min(file_size(mesh), longest)));
  std::string line;
  while (std::getline(in, line) && line != "$Weft") continue;
  Remarks remarks;
  std::getline((in >> remarks.size).ignore(), remarks.overlap);
  while (std::getline(in, line) && line != "$EndWeft") remarks.notices.push_back(line);
  return remarks;
}

}  // namespace weft::cad
