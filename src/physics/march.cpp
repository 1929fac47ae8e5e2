#include "physics/march.hpp"

#include <cmath>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "io/probe_history.hpp"

namespace weft {
namespace {

/// Asking the other ranks after each brief step would tie them all together.
constexpr Index steps_between_polls = 16;

/// A line with the time left: often on a terminal, seldom in a log.
class Progress {
 public:
  Progress(const TimeSettings& time, Index first) : time_(time), first_(first) {}

  void show(Index step) {
    const double elapsed = watch_.seconds();
    const auto tenth_of = [&](GlobalIndex which) { return 10 * which / time_.steps; };
    const bool tenth = tenth_of(step) != tenth_of(step - 1);
    if (prints_to_terminal() ? elapsed < shown_ + 0.1 : !tenth && elapsed < shown_ + 60) return;
    shown_ = elapsed;
    print_progress(fmt::format("  step {} of {}, t = {:g}, {:.0f} s left", step, time_.steps, time_.at(step),
                               elapsed / (step - first_) * (time_.steps - step)));
  }

 private:
  const TimeSettings& time_;
  Index first_;
  Stopwatch watch_;
  double shown_ = 0;
};

/// Writes what each step leaves behind.
class Recorder {
 public:
  Recorder(const Stepper& stepper, const Comm& comm, const Mesh& mesh, const TimeSettings& time,
           const OutputSettings& output, Course& course)
      : stepper_(stepper),
        time_(time),
        output_(output),
        course_(course),
        checkpoints_(comm, mesh),
        probes_(output.probes) {
    if (!course.start) return;
    if (const int dropped = probes_.load(course.start->lists); dropped > 0)
      notice("the case no longer has {} of the checkpoint, whose history ends here.",
             counted(dropped, "probe"));
    std::error_code absent;
    const auto folder = std::filesystem::absolute(course.start->file).parent_path();
    in_place_ = comm.any(comm.is_root() && equivalent(folder, course.folder.path(), absent));
    if (in_place_) keep_series(*course.start);
  }

  /// Neither the initial condition nor a state that was just read is a reason to give up earlier results,
  /// so these files wait for the next commit.
  void start(Index step) {
    if (!course_.start) probes_.add(time_.at(step), stepper_.probes());
    if (!in_place_ || step == time_.steps) stage_frame(step);
    if (!course_.start) return;
    // Whatever checkpoint the folder holds may belong to another series than the one that starts here.
    stage_histories();
    stage_checkpoint(step);
  }

  /// Before a step is taken. A model looks at its fields when it has a frame, and may then fail, which must
  /// not cost the frame before.
  void expect(Index step) {
    if (unfinished_ && has_frame(step)) commit();
  }

  void record(Index step, bool stopping) {
    probes_.add(time_.at(step), stepper_.probes());
    const bool last = step == time_.steps;
    const bool frame = has_frame(step);
    const bool checkpoint = last || stopping || (output_.checkpoint > 0 && step % output_.checkpoint == 0);
    if (unfinished_ && (checkpoint || (step % steps_between_polls == 0 && course_.writer &&
                                       course_.writer->step_is_written())))
      commit();
    if (frame) stage_frame(step);
    if (frame || checkpoint) stage_histories();
    if (checkpoint) stage_checkpoint(step);
    if (frame && !checkpoint && course_.writer && stepper_.is_brief()) {
      unfinished_ = true;
    } else if (checkpoint || (frame && course_.writer)) {
      commit();
    }
  }

 private:
  bool has_frame(Index step) const { return step == time_.steps || step % output_.every == 0; }

  void commit() {
    if (course_.writer) course_.writer->finish_step();
    course_.folder.commit();
    unfinished_ = false;
  }

  // Frames that a killed run wrote after its checkpoint go, since they will be computed again.
  void keep_series(const Checkpoint& start) {
    frames_ = start.list("frames");
    std::vector<Frame> frames;
    for (std::size_t i = 0; i + 1 < frames_.size(); i += 2)
      frames.push_back({static_cast<Index>(frames_[i]), frames_[i + 1]});
    course_.folder.keep([](const std::string& name) { return name == "probes.csv"; });
    if (course_.writer) return course_.writer->resume(frames, stepper_.fields());
    course_.folder.keep([](const std::string& name) { return name.starts_with("solution"); });
  }

  void stage_frame(Index step) {
    if (!course_.writer) return;
    const auto write = stepper_.is_brief() ? &FieldWriter::start_step : &FieldWriter::write_step;
    (*course_.writer.*write)({step, time_.at(step)}, stepper_.fields());
    frames_.clear();
    for (const Frame& frame : course_.writer->frames())
      frames_.insert(frames_.end(), {static_cast<double>(frame.step), frame.time});
  }

  void stage_histories() {
    stepper_.keep_histories(histories_, course_.folder);
    if (!output_.probes.empty()) course_.folder.stage("probes.csv", probes_.csv());
  }

  void stage_checkpoint(Index step) {
    Checkpoint checkpoint{
        {}, step, time_.at(step), time_.step_size(), stepper_.state(), {{"frames", frames_}}};
    checkpoint.lists.insert(histories_.begin(), histories_.end());
    probes_.save(checkpoint.lists);
    if (course_.writer) course_.writer->finish_step();
    checkpoints_.stage(checkpoint, course_.folder);
    course_.folder.flush_staged();
  }

  const Stepper& stepper_;
  const TimeSettings& time_;
  const OutputSettings& output_;
  Course& course_;
  CheckpointWriter checkpoints_;
  ProbeHistory probes_;
  std::vector<double> frames_;  ///< the step and the time of each, as a checkpoint keeps them
  Checkpoint::Lists histories_;
  bool in_place_ = false;
  bool unfinished_ = false;  ///< a frame is being written, and is to be committed
};

}  // namespace

TimeSettings resumed(const TimeSettings& time, const Checkpoint& checkpoint) {
  const double slack = 1e-6 * time.step_size();
  if (checkpoint.time > time.end + slack) {
    throw InputError("{}: this checkpoint is at t = {:g}, which is after time.end, {:g}.",
                     checkpoint.file.string(), checkpoint.time, time.end);
  }
  if (checkpoint.step <= time.steps && std::abs(time.at(checkpoint.step) - checkpoint.time) <= slack)
    return time;

  TimeSettings rest = time;
  const bool finished = checkpoint.time >= time.end - slack;
  const Index count = finished ? 0 : step_count(time.end - checkpoint.time, time.wanted_step);
  rest.steps = checked_count(static_cast<std::size_t>(checkpoint.step) + count, "time steps");
  rest.origin_step = checkpoint.step - (finished ? 1 : 0);
  rest.origin_time = checkpoint.time - (finished ? checkpoint.step_size : 0);
  if (std::abs(rest.step_size() - time.step_size()) > slack && !finished)
    notice("from t = {:g} the step is {:g}, so as to end at {:g} after {}.", checkpoint.time,
           rest.step_size(), time.end, counted(count, "step"));
  return rest;
}

void march(Stepper& stepper, const Comm& comm, const Mesh& mesh, const TimeSettings& time,
           const OutputSettings& output, Course& course) {
  const auto signal = [&] {
    return course.signals != nullptr ? course.signals->received(comm) : std::string_view();
  };
  const Index first = course.start ? course.start->step : 0;
  Recorder recorder = course.timings.measure(Phase::write, [&] {
    Recorder made(stepper, comm, mesh, time, output, course);
    made.start(first);
    return made;
  });
  course.start.reset();
  if (const std::string_view name = signal(); !name.empty() && first < time.steps)
    throw RunError("stopped by {} before the first step. Nothing was written.", name);

  Progress progress(time, first);
  for (Index step = first + 1; step <= time.steps; progress.show(step++)) {
    course.timings.measure(Phase::write, [&] { recorder.expect(step); });
    stepper.advance();
    const std::string_view name = stepper.is_brief() && step % steps_between_polls != 0 ? "" : signal();
    course.timings.measure(Phase::write, [&] { recorder.record(step, !name.empty()); });
    if (name.empty() || step == time.steps) continue;
    throw RunError(
        "stopped by {} after step {} of {}, at t = {:g}. To go on, run the same command with --restart {}",
        name, step, time.steps, time.at(step), course.folder.path().string());
  }
}

}  // namespace weft
