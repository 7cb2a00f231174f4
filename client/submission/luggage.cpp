#include "client/submission/luggage.h"

#include <algorithm>

#include "base/text.h"
#include "client/batch/given.h"
#include "client/pack/manifest.h"

namespace stoker::client::submission {
namespace {

/// A job's description must fit into 64 kB.
constexpr std::size_t kMostItems = 100;

std::string some_of(const std::set<std::string>& words) {
  constexpr std::size_t kMostNamed = 3;
  const std::vector<std::string> first{
      words.begin(),
      std::next(words.begin(), static_cast<std::ptrdiff_t>(std::min(words.size(), kMostNamed)))};
  const std::size_t more = words.size() - first.size();
  return join(first, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

bool leads_up(const Path& path) { return std::ranges::count(path, Path{".."}) > 0; }

}  // namespace

bool stays_behind(const Path& word, const Path& folder) {
  const Path place = word.lexically_relative(folder).lexically_normal();
  return word.is_absolute() && (leads_up(place) || place == "." || folder == "/");
}

std::string with_new_places(std::string_view argument, const Luggage& luggage,
                            const std::function<std::string(const Path&)>& spell) {
  std::string text;
  while (!argument.empty()) {
    // Backwards, the longer of two paths comes first.
    const auto moved = std::find_if(luggage.moved.rbegin(), luggage.moved.rend(),
                                    [&](const auto& entry) { return argument.starts_with(entry.first); });
    const bool found = moved != luggage.moved.rend();
    text += found ? spell(moved->second) : std::string(1, argument.front());
    argument.remove_prefix(found ? moved->first.size() : 1);
  }
  return text;
}

Result<InputFile> LuggageFinder::describe(const Path& source) {
  if (const auto found = known_.find(source); found != known_.end()) return found->second;
  std::error_code error;
  if (!std::filesystem::is_regular_file(source, error))
    return fail("{} is neither a file nor a folder, and cannot be sent", source.native());
  auto md5 = pack::md5_of_path(source);
  STOKER_TRY(md5);
  InputFile file{
      source, std::move(*md5), {static_cast<std::int64_t>(std::filesystem::file_size(source, error))}};
  if (!largest_ || file.size > largest_->size) largest_ = file;
  return known_[source] = std::move(file);
}

Result<> LuggageFinder::add(const Path& source, const Path& place, std::vector<Luggage::Item>& items) {
  if (std::ranges::count(items, place, &Luggage::Item::place) > 0) return {};
  if (items.size() == kMostItems) {
    return fail(
        "with {}, a task would take more than {} files along, which BOINC cannot; put them in an archive",
        source.parent_path().native(), kMostItems);
  }
  std::error_code error;
  if (!std::filesystem::is_directory(source, error)) {
    return describe(source).map([&](InputFile file) {
      items.push_back({place, std::move(file), ::access(source.c_str(), X_OK) == 0});
    });
  }
  items.push_back({.place = place});
  auto entries = read_folder(source);
  STOKER_TRY(entries);
  std::ranges::sort(*entries);
  for (const Path& entry : *entries) {
    const Path name = entry.filename();
    if (name != ".git" && name != "__pycache__" && entry != out_) STOKER_TRY(add(entry, place / name, items));
  }
  return {};
}

Result<Luggage> LuggageFinder::find(const LocalTask& row) {
  Luggage luggage;
  if (!row.input.empty()) STOKER_TRY(add(row.input, row.input.filename(), luggage.input));
  for (const GivenFile& file : decode_given(row.given)) {
    const Path word = file.word;
    if (file.role == GivenFile::Role::kOwn || word == row.input) continue;
    Path place = (word.is_absolute() ? word.lexically_relative(folder_) : word).lexically_normal();
    if (place.filename().empty()) place = place.parent_path();
    if (stays_behind(word, folder_)) {
      left_.insert(file.word);
    } else if (leads_up(word)) {
      return fail("{} lies outside this folder, and cannot be sent; make a link to it here, and name that",
                  file.word);
    } else if (place != ".") {
      STOKER_TRY(add(folder_ / place, place, luggage.named));
      if (word.is_absolute()) luggage.moved[file.word] = word.filename().empty() ? place / "" : place;
      sent_.insert(place);
    }
  }
  return luggage;
}

std::vector<std::string> LuggageFinder::notes() const {
  std::vector<std::string> notes;
  if (!sent_.empty()) notes.push_back(fmt::format("the tasks take {} along", some_of(sent_)));
  if (!left_.empty()) {
    notes.push_back(fmt::format("only files below this folder are sent, so every host must have {} itself",
                                some_of(left_)));
  }
  return notes;
}

}  // namespace stoker::client::submission
