#include <array>
#include <random>

#include "support/cases.hpp"

namespace weft::cases {
namespace {

// Four lines, so what follows starts on line 5.
const std::string head = box(2, "quad") + poisson;

struct BadCase {
  std::string text;
  int line;
  std::vector<std::string> causes;
};

void expect_refused(const std::vector<BadCase>& bad_cases) {
  Study study;
  for (auto [text, line, parts] : bad_cases) {
    parts.push_back(fmt::format("study.toml:{}:", line));
    EXPECT_TRUE(study.refuses(text, parts)) << text;
  }
}

TEST(CaseFile, BadSyntaxIsRefusedWithAWayOut) {
  expect_refused({
      {head + "source = sin(x)", 5, {"quotes"}},
      {head + "source = 0,5", 5, {"point"}},
      {head + "source = \u201cx\u201d", 5, {"plain quotes"}},
      {head + "source = 1\nsource = 2", 6, {"once"}},
      {head + "[boundary.left side]\nvalue = 0", 5, {"quotes"}},
      {head + "# 20 \xb0 Celsius", 5, {"UTF-8"}},
      {"[mesh]\nfile = \"C:\\meshes\\part.msh\"", 2, {"forward slashes"}},
  });
}

TEST(CaseFile, UnknownWordsAreRefusedWithTheNearestMatch) {
  expect_refused({
      {head + "reacton = 1", 5, {"\"reacton\"", "Did you mean \"reaction\""}},
      {head + "[solvers]", 5, {"Did you mean \"solver\""}},
      {head + "tolerance = 1e-6", 5, {"belongs in [time], [solver]"}},
      {head + "stabilization = 'SUPG'", 5, {"Did you mean \"supg\""}},
      {head + "[time]\nstep = 1\nend = 2\nscheme = 'rk4'", 8, {"rk4", "crank-nicolson"}},
      {head + "source = '2*loads'\n[parameters]\nload = 1", 5, {"Did you mean \"load\""}},
      {"[mesh]\nfile = 'nowhere.msh'\n" + poisson, 2, {"nowhere.msh", "does not exist"}},
  });
}

TEST(CaseFile, ValuesOfTheWrongKindAreRefused) {
  expect_refused({
      {head + "source = true", 5, {"source", "number"}},
      {head + "source = '0,5'", 5, {"source", "comma"}},
      {head + "reaction = 'u'", 5, {"reaction", "cannot depend on u"}},
      {head + "diffusivity = [[1, 0], [0]]", 5, {"square"}},
      {head + "source = { of = 't', table = [[1, 0], [1, 2]] }", 5, {"rising"}},
      {head + "source = { of = 't', table = [] }", 5, {"row"}},
      {head + "[[boundary]]\nvalue = 0", 5, {"single brackets"}},
      {head + "[parameters]\nx = 1", 6, {"parameter"}},
      {head + "[time]\nstep = 0\nend = 1", 6, {"step", "positive"}},
      {head + "[time]\nstep = 1e-30\nend = 1", 6, {"steps"}},
      {head + "[time]\nstep = 1e-9\nend = 2", 6, {"gives 2000000000 steps", "limit is 1000000000"}},
      {head + "[solver]\ntolerance = 1e8", 6, {"less than 1"}},
      {head + "[solver]\nmax_iterations = 2.5", 6, {"whole"}},
      {head + "[output]\nmatrix = 'true'", 6, {"without quotes"}},
      {head + "[output]\nprobes = [0.5, 0.5]", 6, {"list of points"}},
      {"[mesh]\nbox = { cells = [4, 0] }\n" + poisson, 2, {"cells"}},
      {"[mesh]\nbox = { cells = [4, 4], element = 'hex' }\n" + poisson, 2, {"hex", "quad"}},
  });
}

TEST(CaseFile, KeysThatClashOrLackAPartnerAreRefused) {
  expect_refused({
      {head + "velocity = [1, 0]", 5, {"convection-diffusion"}},
      {head + "[boundary.xmin]\nvalue = 0\nflux = 1", 7, {"flux", "value"}},
      {head + "[boundary.xmin]\ntransfer = 5", 5, {"ambient"}},
      {head + "[boundary.xmin]", 5, {"no condition"}},
      {head + "[time]\nstep = 1", 5, {"\"end\""}},
      {box(2, "quad") + "[equation]\nsource = 1", 3, {"\"type\""}},
  });
}

TEST(CaseFile, MeshTooLargeToHoldIsRefusedAtOnce) {
  Study study;
  EXPECT_TRUE(study.refuses(box(1'000'000, "tet") + poisson + unit_drop, {}, {.dry_run = true}));
}

TEST(CaseFile, FileFromAWindowsEditorMeansTheSame) {
  Study study;
  const SampleMesh mesh = mixed_mesh(2, 4);
  const std::string rest = poisson + "source = '''1 +\nx'''\n" + unit_drop + "[output]\nmatrix = true\n";
  study.run(study.use(mesh) + rest);
  const std::string expected = study.result("rhs.mtx");

  const auto untidy = [](const std::string& text) {
    std::string result = "\xef\xbb\xbf";
    for (const char letter : text) {
      result += letter == '\n' ? " \t\r\n\r\n" : letter == ' ' ? "\t " : std::string(1, letter);
    }
    return result;
  };
  study.write("Kühlkörper.MSH", untidy(mesh.gmsh_text()));
  study.run(untidy("[mesh]\nfile = 'Kühlkörper.MSH' # für später\n" + rest));
  EXPECT_EQ(study.result("rhs.mtx"), expected);
}

TEST(CaseFile, ParametersBuildOnThoseAbove) {
  Study study;
  const std::string text =
      head + "reaction = 1\nsource = 'α'\n" + tight + "[parameters]\nw = 3\n'α' = 'w^2 + 1'\n";
  EXPECT_NEAR(study.run(text)["solution/mean"], 10, 1e-10);
  EXPECT_NEAR(study.run(text, {.overrides = {"parameters.w=4"}})["solution/mean"], 17, 1e-10);
}

TEST(CaseFile, OverridesReplaceAndAdd) {
  Study study;
  const Summary summary =
      study.run(head + unit_drop, {.overrides = {"mesh.box.cells=[3, 5]", "boundary.xmax.value=9",
                                                 "boundary.xmax.value=2*(1 + x)", "solver.method=direct"}});
  EXPECT_EQ(summary["mesh/cells"], 15);
  EXPECT_NEAR(summary["solution/mean"], 2, 1e-12);
  EXPECT_TRUE(mentions(study.result("case.toml"), {"[3, 5]", "2*(1 + x)", "direct"}));

  EXPECT_TRUE(study.refuses(head + unit_drop, {"--set", "\"source\""}, {.overrides = {"equation.sorce=1"}}));
  EXPECT_TRUE(study.refuses(head + unit_drop, {"--set", "KEY=VALUE"}, {.overrides = {"equation.source"}}));
}

TEST(CaseFile, LaterBoundaryHoldsAtACornerAndInTheResolvedCase) {
  const std::string left = "[boundary.xmin]\nvalue = 1\n";
  const std::string bottom = "[boundary.ymin]\nvalue = 2\n";
  Study study;
  for (const auto& [settings, corner] : {std::pair(left + bottom, 2), std::pair(bottom + left, 1)}) {
    EXPECT_NEAR(study.run(head + settings + "[output]\nprobes = [[0, 0]]\n")["probes/0"], corner, 1e-12);
    EXPECT_NEAR(study.run(study.result("case.toml"))["probes/0"], corner, 1e-12);
  }
}

const std::string every_section = R"toml(
[parameters]
load = 0.30000000000000004
[equation]
type = "convection-diffusion"
diffusivity = [[2, "0.1*x"], ["0.1*x", 1]]
velocity = ["y > 0.5 ? 1 : -1", 0]
source = "load*exp(-t)"
[region.left]
capacity = { of = "u", table = [[0, 1], [2, 1.5]] }
power = 4
[boundary.xmin]
value = "min(t, 1)"
[boundary.lid]
where = "y > 0.99 && x >= 0"
flux = "-u^2"
[boundary."*"]
transfer = 2.5
ambient = 1
[time]
step = 0.25
end = 0.5
initial = "x"
[solver]
tolerance = 1e-9
[output]
probes = [[0.5, 0.25]]
exact = "atan2(y, 1 + x)"
every = 2
)toml";

TEST(CaseFile, ResolvedCaseGivesTheSameResultFromAnotherFolder) {
  Study study;
  const Summary first =
      study.run(study.use(mixed_mesh(2, 4)) + every_section, {.overrides = {"mesh.refine=1"}});
  const std::string resolved = study.result("case.toml");
  EXPECT_TRUE(mentions(resolved, {"scheme = \"bdf2\"", "0.30000000000000004"}));

  Study elsewhere;
  EXPECT_EQ(elsewhere.run(resolved)["probes/0"], first["probes/0"]);
  EXPECT_EQ(elsewhere.result("case.toml"), resolved);
}

std::string mutated(std::string text, std::mt19937& random) {
  constexpr auto words =
      std::to_array<std::string_view>({"0", "-1", "1e308", "1e-320", "nan", "inf", "true", "[]", "{}", "[[]]",
                                       "''", "'u'", "'1/0'", "'log(-x)'", "[1, 2, 3]", "1979-05-27",
                                       "9223372036854775807", "{ of = 't' }", "{ file = 'sample.msh' }"});
  constexpr std::string_view signs = "[]{}\"'=,.#\\\n -*^()?:019eux\xff";
  const std::size_t at = random() % text.size();
  const std::size_t line_start = text.rfind('\n', at) + 1;
  const std::size_t line_length = text.find('\n', line_start) - line_start;
  const std::string line = text.substr(line_start, line_length);
  switch (random() % 6) {
    case 0: return text.erase(at, 1 + random() % 4);
    case 1: return text.insert(at, 1, signs[random() % signs.size()]);
    case 2: return text.erase(line_start, line_length);
    case 3: return text.erase(line_start, line_length) + line + '\n';
    default:
      return text.replace(
          line_start, line_length,
          fmt::format("{}= {}", line.substr(0, line.find('=')), words[random() % words.size()]));
  }
}

TEST(CaseFile, MutantsAreAcceptedOrRefusedCleanly) {
  // The mesh is never refined and nothing is solved, so no mutant can be costly.
  Study study;
  const std::string original = study.use(mixed_mesh(2, 2)) + "scale = 1\n" + every_section;
  std::mt19937 random(2024);
  int accepted = 0;
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string text = mutated(original, random);
    if (trial % 3 == 0) text = mutated(text, random);
    const Error error = study.attempt(text, {.overrides = {"mesh.refine=0"}, .dry_run = true});
    if (error.status() == Status::done) {
      ++accepted;
      continue;
    }
    ++refused;
    EXPECT_EQ(error.status(), Status::bad_input) << error.what() << '\n' << text;
    EXPECT_TRUE(mentions(error.what(), {study.folder().string()}) || mentions(error.what(), {"--set"}))
        << error.what() << '\n'
        << text;
  }
  EXPECT_GT(accepted, 20);
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace weft::cases
