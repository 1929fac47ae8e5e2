#include "drawing_commands.hpp"

#include <memory>

namespace weft {
namespace {

struct DrawingRequest {
  std::filesystem::path folder;
  plot::Options options;
};

void add_picture_options(CLI::App& command, plot::Options& options) {
  const auto add = [&](const std::string& name, const char* type, const char* help) {
    add_plot_option(command, ("--" + name).c_str(), name.c_str(), type, help, options);
  };
  add("field", "NAME",
      "The field, such as u, flux.x, von_mises, estimate, region or a name of the case; default: the "
      "solution");
  add("time", "T", "The written time that is nearest to this; default: the last");
  add("plane", "x=0.1", "Where to slice a solid. An axis alone slices through the extreme");
  add("view", "FROM", "From where to look: an axis such as z or -x, or TURN,TILT in degrees");
  add("range", "LOW,HIGH", "Of the colours. Values beyond it are marked");
  add("label", "TEXT", "What to call the field, with its unit");
  add("line", "X,Y,Z:X,Y,Z", "Draws the field along this line");
  add("history", "NAME,...", "Draws these columns of history.csv or probes.csv against the time");
  add("axis", "log|linear", "Of the time; default: whichever shows more");
}

}  // namespace

CLI::Option* add_plot_option(CLI::App& command, const char* flags, const char* name, const char* type,
                             const char* help, plot::Options& options) {
  return command
      .add_option_function<std::string>(
          flags, [&options, key = std::string(name)](const std::string& value) { options[key] = value; },
          help)
      ->type_name(type);
}

void add_drawing_commands(CLI::App& app, const Comm& comm, Status& status) {
  const auto request = std::make_shared<DrawingRequest>();
  const auto add = [&](const char* name, const char* purpose, const char* output, auto draw) {
    CLI::App* command = app.add_subcommand(name, purpose);
    command->add_option("DIR", request->folder, "A folder of results")->required();
    add_plot_option(*command, "-o,--output", "output", "FILE", output, request->options);
    add_picture_options(*command, request->options);
    command->callback([=, &status] {
      status = static_cast<Status>(
          comm.max(comm.is_root() ? static_cast<int>(draw(request->folder, request->options)) : 0));
    });
  };
  add("plot", "Draw the results of a run or a scaling study",
      "Draws one picture, to this .png, .svg or .pdf file", plot::plot_results);
  add("report", "Write the results of a run as one web page", "The page; default: report.html in the folder",
      plot::write_report);
}

}  // namespace weft
