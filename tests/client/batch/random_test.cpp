// A user who interrupts, kills, edits and repeats a batch at random. Exit status 0 must mean the results of
// one clean run, and a good result must never give way to less.
#include <csignal>
#include <random>
#include <set>

#include "tests/client/batch/desk.h"

namespace stoker::test {
namespace {

/// It adds to its files, so that what an earlier start left would show. $DESK is no argument, and so
/// unwatched.
constexpr const char* kRestlessApp = R"(out=${{3:-.}}; name=$(cat "$1/name")
echo begin >> "$out/result"; echo begin
cat "$1/deep/value" "$2" >> "$out/result"; echo "$name" >> "$DESK/log"
sleep 0.01; while [ -e "$DESK/hold" ]; do sleep 0.01; done
[ ! -e "$DESK/$name.broken" ] || exit 1
echo {0} end >> "$out/result"; echo end)";

class RestlessUser {
 public:
  RestlessUser(bool sweep, unsigned seed) : sweep_(sweep), dice_(seed) {
    desk_.hide_cards();
    desk_.environment["DESK"] = desk_.path();
    edit_program();
    desk_.write("config.toml", "0\n");
    for (int n = 0; n < 3; ++n) widen();
  }

  void act() {
    const std::string name = names_[roll(names_.size())];
    switch (roll(9)) {
      case 0: desk_.write("config.toml", fmt::format("{}\n", roll(3))); break;
      case 1: desk_.write(Path{name} / "deep/value", fmt::format("{}\n", roll(3))); break;
      case 2: edit_program(); break;
      case 3: widen(); break;
      case 4: delete_result(name); break;
      case 5: desk_.write(name + ".broken", ""); break;
      case 6: run(0, true, true); break;
      default: break;
    }
    run(std::array{0, SIGINT, SIGKILL, SIGKILL}[roll(4)], roll(6) == 0);
    if (roll(2) == 0) mend();
  }

  void finish() {
    mend();
    EXPECT_EQ(run(0, false), 0) << story_;
    EXPECT_TRUE(desk_.await_no_task());
  }

 private:
  std::size_t roll(std::size_t sides) { return dice_() % sides; }
  [[nodiscard]] Path folder_of(const std::string& name) const { return sweep_ ? "r/p=" + name : "r/" + name; }
  [[nodiscard]] std::size_t starts() const { return split(desk_.read("log"), '\n').size(); }

  /// By a rename, since a task of a killed batch may still be reading it.
  void edit_program() {
    version_ = roll(3);
    std::filesystem::rename(desk_.script("draft", fmt::format(kRestlessApp, version_)), desk_ / "app");
  }

  void widen() {
    const std::string name = fmt::format("in{}", names_.size());
    desk_.write(Path{name} / "name", name);
    desk_.write(Path{name} / "deep/value", "0\n");
    names_.insert(names_.begin() + static_cast<long>(roll(names_.size() + 1)), name);
  }

  void delete_result(const std::string& name) {
    if (good_.erase(name) > 0) {
      EXPECT_TRUE(remove_tree(desk_ / folder_of(name) / (roll(2) == 0 ? "result" : "")));
    }
  }

  void mend() const {
    for (const std::string& name : names_) EXPECT_TRUE(remove_tree(desk_ / (name + ".broken")));
  }

  /// The tasks that have begun wait meanwhile, so that the batch cannot have ended.
  void edit_under(Command& command, std::size_t starts_before) {
    EXPECT_TRUE(eventually([&] { return starts() > starts_before || command.has_ended(); }));
    if (roll(2) == 0) {
      edit_program();
    } else {
      desk_.write("config.toml", desk_.read("config.toml") + "more\n");
    }
    EXPECT_TRUE(remove_tree(desk_ / "hold"));
  }

  int run(int signal, bool again, bool edits = false) {
    Words words{kStoker, sweep_ ? "sweep" : "run", "--out", "r"};
    if (again) words.emplace_back("--again");
    words = words +
            (sweep_ ? Words{"--set", "p=" + join(names_, ","), "--", "./app", "{p}", "config.toml", "{out}"}
                    : Words{"app"} + names_ + Words{"--", "in", desk_ / "config.toml"});
    const std::size_t before = starts();
    const std::size_t enough = before + roll(4);
    if (edits) desk_.write("hold", "");
    Command command = desk_.start(words);
    if (edits) edit_under(command, before);
    if (signal != 0) {
      EXPECT_TRUE(eventually([&] { return starts() >= enough || command.has_ended(); }));
      command.signal(signal);
    }
    const Finished done = command.wait();
    story_ += fmt::format("$ {} (signal {})\n{}{}", join(words, " "), signal, done.err, done.out);
    EXPECT_NE(done.status, 2) << story_;
    for (const std::string& name : good_)
      EXPECT_THAT(desk_.read(folder_of(name) / "result"), testing::EndsWith(" end\n")) << name << story_;
    if (done.status == 0) check_results();
    return done.status;
  }

  void check_results() {
    for (const std::string& name : names_) {
      const std::string clean = fmt::format("begin\n{}{}{} end\n", desk_.read(Path{name} / "deep/value"),
                                            desk_.read("config.toml"), version_);
      EXPECT_EQ(desk_.read(folder_of(name) / "result"), clean) << name << story_;
      EXPECT_EQ(desk_.read(folder_of(name) / "stdout.txt"), "begin\nend\n") << name << story_;
      EXPECT_EQ(list_folder(desk_ / folder_of(name)).size(), 3) << name << story_;
      good_.insert(name);
    }
  }

  bool sweep_;
  std::mt19937 dice_;
  Desk desk_;
  Words names_;
  std::set<std::string> good_;
  std::size_t version_ = 0;
  std::string story_;
};

class Restless : public testing::TestWithParam<bool> {};

INSTANTIATE_TEST_SUITE_P(RunAndSweep, Restless, testing::Bool());

/// --gtest_random_seed=N tries others.
TEST_P(Restless, SuccessMeansTheResultsOfOneCleanRun) {
  const auto first = static_cast<unsigned>(testing::GTEST_FLAG(random_seed)) * 2;
  for (unsigned seed = first; seed < first + 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RestlessUser user{GetParam(), seed};
    for (int step = 0; step < 20 && !HasFailure(); ++step) user.act();
    user.finish();
  }
}

}  // namespace
}  // namespace stoker::test
