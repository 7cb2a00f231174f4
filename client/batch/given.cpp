#include "client/batch/given.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace stoker::client {
namespace {

using Role = GivenFile::Role;
using Fate = GivenFile::Fate;

/// An argument may name a folder by chance, and is looked at again after each task.
constexpr std::size_t kMostEntriesOfArgument = 20'000;
constexpr std::size_t kMostEntriesOfInput = 1'000'000;

const GivenFile* find_word(const GivenFiles& files, std::string_view word) {
  const auto found = std::ranges::find_if(
      files, [&](const GivenFile& file) { return file.word == word && file.role != Role::kOwn; });
  return found == files.end() ? nullptr : &*found;
}

bool looks_like_settings(std::string_view name) {
  constexpr std::array kEndings{".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".gin"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

std::vector<std::string_view> pieces_of(std::string_view text, std::string_view marks) {
  std::vector<std::string_view> pieces;
  while (!text.empty()) {
    pieces.push_back(text.substr(0, text.find_first_of(marks)));
    text.remove_prefix(std::min(pieces.back().size() + 1, text.size()));
  }
  return pieces;
}

/// The parts of an argument that may name a file: `FILE`, `--flag=FILE`, `@FILE`, `A,B` or a shell's script.
GivenFiles words_of(std::string_view argument) {
  GivenFiles words;
  const auto add = [&](std::string_view word, Role role) {
    if (word.empty() || find_word(words, word) != nullptr) return;
    words.push_back(
        {std::string{word}, looks_like_script(word) || looks_like_settings(word) ? Role::kScript : role});
  };
  add(argument, Role::kArgument);
  if (argument.starts_with('@')) add(argument.substr(1), Role::kArgument);
  constexpr std::string_view kShellMarks = " \t\n'\";<>|&()";
  const std::size_t equals = argument.find('=');
  if (equals < argument.find_first_of(kShellMarks)) add(argument.substr(equals + 1), Role::kArgument);
  for (const std::string_view word : pieces_of(argument, kShellMarks)) {
    add(word, Role::kInText);
    add(word.substr(word.find('=') + 1), Role::kInText);
    for (const std::string_view piece : pieces_of(word, "=,:")) add(piece, Role::kInText);
  }
  return words;
}

/// In a script these are places to work in, or no paths at all.
bool is_common_ground(std::string_view word) {
  constexpr std::array kShared{"/tmp", "/var/tmp", "/dev/shm"};
  if (word.find_first_not_of("./") == std::string_view::npos) return true;
  if (word.ends_with('/')) word.remove_suffix(1);
  return std::ranges::count(kShared, word) > 0;
}

bool is_worth_a_look(const Path& path, const GivenFile& file) {
  struct stat status {};
  if (path.empty() || ::stat(path.c_str(), &status) != 0) return false;
  return S_ISREG(status.st_mode) ||
         (S_ISDIR(status.st_mode) && (file.role != Role::kInText || !is_common_ground(file.word)));
}

bool is_input(const GivenFile& file, const GivenEvidence& evidence) {
  return (file.role == Role::kScript && !evidence.created.contains(file.word)) ||
         evidence.steady.contains(file.word);
}

bool has_differed(const GivenFile& then, const GivenFile* now) {
  return now == nullptr ? then.role != Role::kInText && !then.stamp.touch.empty()
                        : now->stamp.content != then.stamp.content;
}

/// For a file that has changed under every task that named it. Another batch may add to a log, and the user
/// may delete one.
bool was_edited_since(const GivenFile& then, const GivenFile* now, const GivenEvidence& evidence,
                      const GivenFinder& finder) {
  return now != nullptr && !now->stamp.is_folder() && !evidence.created.contains(then.word) &&
         !evidence.unfinished.contains(then.word) &&
         !evidence.left.contains({then.word, now->stamp.content}) &&
         !has_only_grown(finder.path_of(then.word), then.stamp);
}

const GivenFile* first_new(const GivenFiles& then, const GivenFiles& now) {
  const auto found = std::ranges::find_if(now, [&](const GivenFile& file) {
    return file.role != Role::kOwn && file.role != Role::kInText && find_word(then, file.word) == nullptr;
  });
  return found == now.end() ? nullptr : &*found;
}

}  // namespace

std::string encode_given(const GivenFiles& files) {
  std::string text = "1";
  for (const GivenFile& file : files) {
    text.append({'\0', static_cast<char>(file.role), static_cast<char>(file.fate)}).append(file.word);
    text.append(1, '\0').append(file.stamp.content).append(1, '\0').append(file.stamp.touch);
  }
  return text;
}

GivenFiles decode_given(std::string_view text) {
  GivenFiles files;
  const std::vector<std::string_view> fields = split(text, '\0');
  for (std::size_t at = 1; at + 2 < fields.size() && fields[at].size() >= 2; at += 3) {
    files.push_back({std::string{fields[at].substr(2)},
                     static_cast<Role>(fields[at][0]),
                     static_cast<Fate>(fields[at][1]),
                     {std::string{fields[at + 1]}, std::string{fields[at + 2]}}});
  }
  return files;
}

bool looks_like_script(std::string_view name) {
  constexpr std::array kEndings{".py", ".sh", ".bash", ".R", ".jl", ".pl",
                                ".rb", ".js", ".lua",  ".m", ".jar"};
  return std::ranges::any_of(kEndings, [&](const char* ending) { return name.ends_with(ending); });
}

GivenFinder::GivenFinder(const BatchRequest& request)
    : folder_(request.sweep ? request.sweep->folder : Path{}),
      out_(request.out),
      templates_(templates_of(request)) {
  // The INPUT itself is looked at under its own role.
  std::erase_if(templates_, [&](const std::string& text) {
    return !request.sweep && (text == "{input}" || text.ends_with("={input}"));
  });
}

StampScope GivenFinder::scope(Role role) const {
  return {out_, role == Role::kOwn ? kMostEntriesOfInput : kMostEntriesOfArgument};
}

Path GivenFinder::path_of(std::string_view word) const {
  if (word == "/" || word.starts_with("/proc/") || word.starts_with("/sys/")) return {};
  if (word.starts_with("/dev/") && !word.starts_with("/dev/shm/")) return {};
  if (word.starts_with('/')) return word;
  return folder_.empty() ? Path{} : Path{fmt::format("{}/{}", folder_.native(), word)};
}

Result<GivenFiles> GivenFinder::stamp_words(const std::string& argument) {
  GivenFiles files;
  for (GivenFile& file : words_of(argument)) {
    const std::string_view top = std::string_view{file.word}.substr(0, file.word.find('/'));
    if (!top.empty() && (folder_.empty() || !listing_.may_hold(top))) continue;
    const Path path = path_of(file.word);
    if (!is_worth_a_look(path, file)) continue;
    auto stamp = stamp_of(path, scope(file.role));
    if (!stamp && stamp.error().shortage != Shortage::kNone) return fail(stamp.error());
    if (!stamp) continue;
    file.stamp = std::move(*stamp);
    files.push_back(std::move(file));
  }
  return files;
}

Result<GivenFiles> GivenFinder::named(const Placeholders& values) {
  GivenFiles files;
  for (const std::string& text : templates_) {
    std::string argument = fill_in(text, values, !folder_.empty());
    auto known = by_argument_.find(argument);
    if (known == by_argument_.end()) {
      auto stamped = stamp_words(argument);
      STOKER_TRY(stamped);
      if (stamped->empty() && argument != text) continue;
      known = by_argument_.emplace(std::move(argument), std::move(*stamped)).first;
    }
    for (const GivenFile& file : known->second) {
      if (find_word(files, file.word) == nullptr) files.push_back(file);
    }
  }
  return files;
}

GivenFiles GivenFinder::appeared(const GivenFiles& known, const Placeholders& values) const {
  GivenFiles files;
  for (const std::string& text : templates_) {
    for (GivenFile& file : words_of(fill_in(text, values, !folder_.empty()))) {
      if (find_word(known, file.word) == nullptr && find_word(files, file.word) == nullptr &&
          is_worth_a_look(path_of(file.word), file))
        files.push_back(std::move(file));
    }
  }
  return files;
}

std::string GivenFinder::look_at_start(const std::string& given, const Placeholders& values,
                                       const std::map<std::string, Stamp>& folders) const {
  if (given.empty()) return given;
  GivenFiles files = decode_given(given);
  for (GivenFile& file : files) {
    if (file.role == Role::kOwn) continue;
    if (file.stamp.is_folder()) {
      if (const auto found = folders.find(file.word); found != folders.end()) file.stamp = found->second;
    } else if (std::string touch = touch_of(path_of(file.word), {}); touch != file.stamp.touch) {
      file.stamp = {"", std::move(touch)};  // look_again() reads it.
    }
  }
  for (GivenFile& file : appeared(files, values)) {
    const auto seen = folders.find(file.word);
    auto stamp = seen != folders.end() && seen->second.is_folder()
                     ? Result<Stamp>{seen->second}
                     : stamp_of(path_of(file.word), scope(file.role));
    if (!stamp) continue;
    file.stamp = std::move(*stamp);
    files.push_back(std::move(file));
  }
  return encode_given(files);
}

GivenFiles GivenFinder::look_again(GivenFiles before, const Placeholders& values) const {
  for (GivenFile& file : before) {
    const Path path = file.role == Role::kOwn ? Path{file.word} : path_of(file.word);
    const bool steady = file.stamp.is_blind() || touch_of(path, scope(file.role)) == file.stamp.touch;
    file.fate = steady ? Fate::kSteady : Fate::kChanged;
    if ((!steady || file.stamp.content.empty()) && file.role != Role::kOwn)
      file.stamp = stamp_of(path, scope(file.role)).value_or(Stamp{});
  }
  for (const GivenFile& file : appeared(before, values))
    before.push_back({file.word, file.role, Fate::kCreated});
  return before;
}

void GivenEvidence::add(const GivenFiles& files, bool done) {
  for (const GivenFile& file : files) {
    if (!done) {
      unfinished.insert(file.word);
      continue;
    }
    if (file.fate == Fate::kChanged) left.emplace(file.word, file.stamp.content);
    if (file.role != Role::kOwn) (file.fate == Fate::kSteady ? steady : written).insert(file.word);
    if (file.fate == Fate::kCreated) created.insert(file.word);
  }
}

GivenVerdict compare_done(const GivenFiles& then, const GivenFiles& now, const GivenEvidence& evidence,
                          const GivenFinder& finder) {
  GivenVerdict verdict;
  for (const GivenFile& file : then) {
    const bool own = file.role == Role::kOwn;
    if (file.fate == Fate::kChanged && !own && !is_input(file, evidence) &&
        !was_edited_since(file, find_word(now, file.word), evidence, finder)) {
      verdict.outputs.push_back(file.word);
    } else if (file.fate == Fate::kChanged ||
               (file.fate == Fate::kSteady && !own && has_differed(file, find_word(now, file.word)))) {
      return {.changed = true, .example = file.word};
    }
  }
  if (const GivenFile* fresh = first_new(then, now)) return {.changed = true, .example = fresh->word};
  return verdict;
}

GivenVerdict compare_unfinished(const GivenFiles& then, const GivenFiles& now, const GivenEvidence& evidence,
                                const GivenFinder& finder) {
  // Also an edit that has been undone, since the task may have seen it.
  const auto touch = [](const GivenFile& file) { return std::string_view{file.stamp.touch}; };
  GivenVerdict verdict{.differs = !std::ranges::equal(then, now, {}, touch, touch)};
  for (const GivenFile& file : then) {
    if (file.role == Role::kOwn || file.fate == Fate::kCreated) continue;
    if (file.fate != Fate::kChanged && !has_differed(file, find_word(now, file.word))) continue;
    const bool may_be_output = file.fate == Fate::kChanged || file.stamp.is_folder() ||
                               evidence.written.contains(file.word) ||
                               has_only_grown(finder.path_of(file.word), file.stamp);
    if (file.fate == Fate::kSteadyUntilStop || is_input(file, evidence) || !may_be_output)
      return {.changed = true, .example = file.word};
    verdict.differs = true;
    verdict.outputs.push_back(file.word);
  }
  return verdict;
}

}  // namespace stoker::client
