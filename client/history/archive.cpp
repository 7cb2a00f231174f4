#include "client/history/archive.h"

#include <utility>

namespace stoker::client::history {
namespace {

constexpr std::size_t kMostQuestions = 128;
/// Enough for the abort of a whole long queue.
constexpr std::size_t kMostUnsent = 200'000;

}  // namespace

Archive::Archive(Loop& loop, const Path& data_dir, Log log)
    : loop_(loop), log_(std::move(log)), file_(std::make_shared<HistoryFile>(data_dir)) {}

void Archive::add(Entries entries) {
  // A disk that hangs must not fill the memory.
  if (entries.size() == 0 || unsent_size_ > kMostUnsent) return;
  unsent_size_ += entries.size();
  unsent_.push_back(std::move(entries));
  work();
}

void Archive::ask(Question question, Answer answer) {
  if (bounds_.keeps_nothing())
    return answer(fail("the history is off; to keep one, remove <history_days> from stoker.xml"));
  if (questions_.size() >= kMostQuestions) return answer(fail("the history is busy; ask again in a moment"));
  questions_.emplace_back(std::move(question), std::move(answer));
  work();
}

void Archive::when_written(std::function<void()> then) {
  on_written_ = std::move(then);
  work();
}

void Archive::work() {
  if (working_) return;
  if (unsent_.empty() && on_written_) return std::exchange(on_written_, {})();
  if (unsent_.empty() && questions_.empty()) return;
  std::pair<Question, Answer> asked;
  if (!questions_.empty()) {
    asked = std::move(questions_.front());
    questions_.pop_front();
  }
  working_ = true;
  unsent_size_ = 0;
  loop_.in_background(
      [file = file_, entries = std::exchange(unsent_, {}), question = asked.first, bounds = bounds_,
       now = loop_.now()]() mutable { return file->serve(std::move(entries), question, bounds, now); },
      lifeline_.guard([this, answer = asked.second](const HistoryFile::Report& report) {
        working_ = false;
        take(report);
        if (answer) answer(report.answer);
        work();
      }));
}

void Archive::take(const HistoryFile::Report& report) {
  if (!report.damage.empty()) log_.notice("{}", report.damage);
  if (std::exchange(trouble_, report.trouble).empty() && !trouble_.empty())
    log_.notice("The history is not being written, which harms no task: {}", trouble_);
}

}  // namespace stoker::client::history
