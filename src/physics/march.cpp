#include "physics/march.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/warnings.hpp"
#include "io/history.hpp"

namespace weft::physics {
namespace {

/// Asking the other ranks after each brief step would tie them all together.
constexpr Index steps_between_polls = 16;

/// "step 3 of 10", where their number is known.
std::string step_text(const casefile::TimeSettings& time, const Instant& now) {
  return fmt::format("step {}{}", now.step,
                     time.adaptive() || !time.outputs.empty() ? "" : fmt::format(" of {}", time.steps));
}

/// A line with the time left: often on a terminal, seldom in a log.
class Progress {
 public:
  Progress(const casefile::TimeSettings& time, double first) : time_(time), first_(first), before_(first) {}

  void show(const Instant& now) {
    const double elapsed = watch_.seconds();
    const auto tenth_of = [&](double time) { return std::floor(10 * time / time_.end + 1e-9); };
    const bool tenth = tenth_of(std::exchange(before_, now.time)) != tenth_of(now.time);
    if (prints_to_terminal() ? elapsed < shown_ + 0.1 : !tenth && elapsed < shown_ + 60) return;
    shown_ = elapsed;
    print_progress(fmt::format("  {}, t = {:g}, {}", step_text(time_, now), now.time,
                               time_.adaptive() ? fmt::format("{:.3g} long", now.step_size)
                                                : fmt::format("{:.0f} s left", elapsed / (now.time - first_) *
                                                                                   (time_.end - now.time))));
  }

 private:
  const casefile::TimeSettings& time_;
  double first_, before_;
  Stopwatch watch_;
  double shown_ = 0;
};

/// A checkpoint's lists hold numbers, so its warnings are bytes, with a 0 after each code and each text.
std::vector<double> warnings_as_list() {
  std::vector<double> list;
  for (const auto& [code, text] : warnings()) {
    for (const std::string* part : {&code, &text}) {
      for (const unsigned char byte : *part) list.push_back(byte);
      list.push_back(0);
    }
  }
  return list;
}

/// They hold for all that follows from the checkpoint.
void repeat_warnings(const std::vector<double>& list) {
  std::vector<std::string> parts(1);
  for (const double byte : list) {
    if (byte == 0) {
      parts.emplace_back();
    } else {
      parts.back() += static_cast<char>(static_cast<unsigned char>(byte));
    }
  }
  for (std::size_t i = 0; i + 2 < parts.size(); i += 2) {
    const Warning warning{parts[i], parts[i + 1]};
    if (std::ranges::count(warnings(), warning) == 0) add_warning(warning);
  }
}

/// Says when to write a checkpoint that nobody has asked for.
class CheckpointPolicy {
 public:
  /// `silence` is how long a signal might have gone unnoticed in the last step. Collective.
  bool is_due(const Comm& comm, double silence) const {
    std::array seconds{silence, cost_, since_last_.seconds()};
    comm.reduce(seconds, MPI_MAX);
    const auto [unnoticed, cost, unsaved] = seconds;
    if (cost == 0 && unsaved > until_first) return true;
    return unsaved * largest_share > cost && (unnoticed + cost > time_to_save || unsaved > longest_unsaved);
  }

  void record_checkpoint(double seconds) {
    cost_ = seconds;
    since_last_ = {};
  }

 private:
  /// Open MPI's launcher kills its ranks one second after SIGTERM, and a library may hold them for longer.
  static constexpr double time_to_save = 0.6;
  /// A node may be lost at any time.
  static constexpr double longest_unsaved = 600;
  /// Only the first shows how long one takes.
  static constexpr double until_first = 10;
  /// Of the run's time.
  static constexpr double largest_share = 0.05;

  double cost_ = 0;
  Stopwatch since_last_;
};

/// Writes what each step leaves behind to the folder.
class Recorder {
 public:
  Recorder(const Stepper& stepper, const Comm& comm, const mesh::Mesh& mesh,
           const casefile::OutputSettings& output, const io::History& probes, RunContext& context)
      : stepper_(stepper),
        output_(output),
        context_(context),
        folder_(*context.folder),
        checkpoints_(comm, mesh, context.curved),
        probes_(probes) {
    if (!context.start) return;
    std::error_code absent;
    const auto folder = std::filesystem::absolute(context.start->file).parent_path();
    in_place_ = comm.any(comm.is_root() && equivalent(folder, folder_.path(), absent));
    if (in_place_) keep_series(*context.start);
  }

  /// Neither the initial condition nor a state that was just read is a reason to give up earlier results,
  /// so these files wait for the next commit.
  void start(const Instant& now) {
    if (!in_place_ || now.is_last) stage_frame(now);
    if (!context_.start) return;
    // Whatever checkpoint the folder holds may belong to another series than the one that starts here.
    stage_histories();
    stage_checkpoint(now);
  }

  /// Before a step is taken. A model looks at its fields when it has a frame, and may then fail, which must
  /// not cost the frame before.
  void expect(const Instant& next) {
    if (unfinished_ && is_written(next, output_)) commit();
  }

  const CheckpointPolicy& policy() const { return policy_; }

  /// Commits a checkpoint, unless the last one is of this instant.
  void save(const Instant& now) {
    if (saved_time_ == now.time) return;
    stage_histories();
    stage_checkpoint(now);
    commit();
  }

  void record(const Instant& now, bool wants_checkpoint) {
    const Index step = now.step;
    const bool frame = is_written(now, output_);
    const bool checkpoint =
        now.is_last || wants_checkpoint || (output_.checkpoint > 0 && step % output_.checkpoint == 0);
    if (unfinished_ && (checkpoint || (step % steps_between_polls == 0 && context_.writer &&
                                       context_.writer->step_is_written())))
      commit();
    if (frame) stage_frame(now);
    if (frame || checkpoint) stage_histories();
    if (checkpoint) stage_checkpoint(now);
    if (frame && !checkpoint && context_.writer && stepper_.is_brief()) {
      unfinished_ = true;
    } else if (checkpoint || (frame && context_.writer)) {
      commit();
    }
  }

 private:
  void commit() {
    if (context_.writer) context_.writer->finish_step();
    folder_.commit();
    unfinished_ = false;
  }

  // Frames that a killed run wrote after its checkpoint go, since they will be computed again.
  void keep_series(const io::Checkpoint& start) {
    frames_ = start.list("frames");
    std::vector<io::Frame> frames;
    for (std::size_t i = 0; i + 1 < frames_.size(); i += 2)
      frames.push_back({static_cast<Index>(frames_[i]), frames_[i + 1]});
    folder_.keep([](const std::string& name) { return name == "probes.csv" || name == "history.csv"; });
    if (context_.writer) return context_.writer->resume(frames, stepper_.fields());
    folder_.keep([](const std::string& name) { return name.starts_with("solution"); });
  }

  void stage_frame(const Instant& now) {
    if (!context_.writer) return;
    const auto write = stepper_.is_brief() ? &io::FieldWriter::start_step : &io::FieldWriter::write_step;
    (*context_.writer.*write)({now.step, now.time}, stepper_.fields());
  }

  void stage_histories() {
    const GrowingTable table = stepper_.table();
    table.is_rewritten ? folder_.stage(table.name, table.text)
                       : folder_.stage_growing(table.name, table.text);
    if (!output_.probes.empty()) folder_.stage_growing("probes.csv", probes_.csv());
  }

  void stage_checkpoint(const Instant& now) {
    const Stopwatch watch;
    if (context_.writer) {
      frames_.clear();
      for (const io::Frame& frame : context_.writer->frames())
        frames_.insert(frames_.end(), {static_cast<double>(frame.step), frame.time});
    }
    io::Checkpoint checkpoint{{}, now.step, now.time, now.step_size, stepper_.state(), stepper_.lists()};
    checkpoint.lists["frames"] = frames_;
    checkpoint.lists["warnings"] = warnings_as_list();
    probes_.save(checkpoint.lists);
    if (context_.writer) context_.writer->finish_step();
    checkpoints_.stage(checkpoint, folder_);
    folder_.flush_staged();
    saved_time_ = now.time;
    policy_.record_checkpoint(watch.seconds());
  }

  const Stepper& stepper_;
  const casefile::OutputSettings& output_;
  RunContext& context_;
  io::OutputFolder& folder_;
  io::CheckpointWriter checkpoints_;
  const io::History& probes_;
  std::vector<double> frames_;  ///< the step and the time of each, as a checkpoint keeps them
  std::optional<double> saved_time_;
  CheckpointPolicy policy_;
  bool in_place_ = false;
  bool unfinished_ = false;  ///< a frame is being written, and is to be committed
};

/// Up to the instant at which the stepper stands.
io::History probes_so_far(const Stepper& stepper, const casefile::OutputSettings& output,
                          const std::optional<io::Checkpoint>& start) {
  io::History probes = io::History::of_probes(output.probes, output.probed);
  if (!start) {
    probes.add(stepper.now().time, stepper.probes());
  } else if (const int dropped = probes.load(start->lists); dropped > 0) {
    notice("the case no longer has {} of the checkpoint, whose history ends here.",
           counted(dropped, "probe"));
  }
  return probes;
}

/// Gives the sink what it wants of an instant.
void hand_over(const Stepper& stepper, const mesh::Mesh& mesh, const casefile::OutputSettings& output,
               const io::History& probes, bool is_first, RunContext& context) {
  if (!context.sink) return;
  const Instant now = stepper.now();
  if (output.fields && (now.is_last || (context.sinks_series && (is_first || is_written(now, output)))))
    context.sink(mesh, now.time, stepper.fields());
  if (!now.is_last) return;
  const GrowingTable table = stepper.table();
  context.histories[table.name] = table.text;
  if (!output.probes.empty()) context.histories["probes.csv"] = probes.csv();
}

}  // namespace

casefile::TimeSettings resumed(const casefile::TimeSettings& time, const io::Checkpoint& checkpoint) {
  const double slack = time.slack();
  if (checkpoint.time > time.end + slack) {
    throw InputError("{}: this checkpoint is at t = {:g}, which is after time.end, {:g}.",
                     checkpoint.file.string(), checkpoint.time, time.end);
  }
  // Outputs come between the steps of the grid, and are counted too.
  if (time.adaptive() || !time.outputs.empty()) return time;
  if (checkpoint.step <= time.steps && std::abs(time.at(checkpoint.step) - checkpoint.time) <= slack)
    return time;

  casefile::TimeSettings rest = time;
  const bool finished = checkpoint.time >= time.end - slack;
  const Index count = finished ? 0 : casefile::step_count(time.end - checkpoint.time, time.wanted_step);
  rest.steps = checked_count(static_cast<std::size_t>(checkpoint.step) + count, "time steps");
  rest.origin_step = checkpoint.step - (finished ? 1 : 0);
  rest.origin_time = checkpoint.time - (finished ? checkpoint.step_size : 0);
  if (std::abs(rest.step_size() - time.step_size()) > slack && !finished)
    notice("from t = {:g} the step is {:g}, so as to end at {:g} after {}.", checkpoint.time,
           rest.step_size(), time.end, counted(count, "step"));
  return rest;
}

void march(Stepper& stepper, const Comm& comm, const mesh::Mesh& mesh, const casefile::TimeSettings& time,
           const casefile::OutputSettings& output, RunContext& context) {
  const StopSignals* signals = context.signals;
  const Instant first = stepper.now();
  if (context.start) repeat_warnings(context.start->list("warnings"));
  io::History probes = probes_so_far(stepper, output, context.start);
  std::optional<Recorder> recorder;
  context.timings.measure(Phase::write, [&] {
    if (context.folder != nullptr)
      recorder.emplace(stepper, comm, mesh, output, probes, context).start(first);
    hand_over(stepper, mesh, output, probes, true, context);
  });
  context.start.reset();
  if (first.is_last) return;
  if (signals != nullptr) {
    signals->poll(comm);
    take_longest_silence();
  }

  Progress progress(time, first.time);
  bool is_in_step = false;
  try {
    for (Instant now = first; !now.is_last; progress.show(now)) {
      context.timings.measure(Phase::write, [&] {
        if (recorder) recorder->expect({.step = now.step + 1, .is_last = now.step + 1 == time.steps});
      });
      is_in_step = true;
      stepper.advance();
      is_in_step = false;
      now = stepper.now();
      const bool polls =
          signals != nullptr && !now.is_last && (!stepper.is_brief() || now.step % steps_between_polls == 0);
      const bool is_due = polls && recorder && recorder->policy().is_due(comm, take_longest_silence());
      context.timings.measure(Phase::write, [&] {
        probes.add(now.time, stepper.probes());
        if (recorder) recorder->record(now, is_due);
        hand_over(stepper, mesh, output, probes, false, context);
      });
      if (polls) signals->poll(comm);
    }
  } catch (const Interrupted& stop) {
    const Instant now = stepper.now();
    if (now.time == first.time || !recorder) throw;
    recorder->save(now);
    throw RunError(
        "{} after {}, at t = {:g}, which is saved{}. To go on, run the same command with --restart {}",
        stop.what(), step_text(time, now), now.time, is_in_step ? "; the next was abandoned" : "",
        context.folder->path().string());
  }
}

}  // namespace weft::physics
