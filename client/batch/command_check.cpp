#include "client/batch/command_check.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/text.h"
#include "client/batch/given.h"

namespace stoker::client {
namespace {

using Notes = std::vector<std::string>;

constexpr std::array kShells{"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"};
constexpr std::array kLaunchers{"env", "nice", "nohup", "time"};
constexpr std::array kInterpreters{"python", "pypy", "ipython", "perl",  "ruby",    "node",
                                   "nodejs", "lua",  "luajit",  "julia", "Rscript", "R",
                                   "octave", "php",  "tclsh",   "java",  "gnuplot", "torchrun"};

/// "python" for python3.11.
std::string family_of(const Path& program) {
  const std::string name = program.filename();
  return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

bool is_shell(const Path& program) { return std::ranges::count(kShells, family_of(program)) > 0; }

bool is_launcher(const Path& program) { return std::ranges::count(kLaunchers, family_of(program)) > 0; }

/// A program of the user's may have an interpreter's name, but does not lie where those are installed.
bool is_interpreter(const Path& program) {
  std::error_code error;
  const auto is_installed = [](const Path& file) {
    const Path folder = file.parent_path().filename();
    return folder == "bin" || folder == "shims";
  };
  return (is_shell(program) || is_launcher(program) ||
          std::ranges::count(kInterpreters, family_of(program)) > 0) &&
         (is_installed(program) || is_installed(std::filesystem::canonical(program, error)));
}

bool is_script_file(const Path& file) {
  if (looks_like_script(file.native())) return true;
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) return false;
  std::ifstream text{file};
  return text.get() == '#' && text.get() == '!';
}

bool is_input_word(const std::string& word) {
  return word == "in" || word.starts_with("in/") || word.starts_with("./in") || word.ends_with("=in") ||
         word.find("{input}") != std::string::npos;
}

/// Such as `-c`, `-lc`, `-ne`, `-mvenv` or `--eval`.
bool is_code_flag(const std::string& word) {
  if (word.starts_with("--")) return word.starts_with("--eval") || word.starts_with("--command");
  constexpr std::string_view kLetters = "cemErp";
  return word.size() > 1 && word.front() == '-' &&
         (kLetters.find(word[1]) != std::string_view::npos ||
          kLetters.find(word.back()) != std::string_view::npos);
}

/// The first argument that an interpreter could run decides. Those after it are the script's.
bool names_something_to_run(const BatchRequest& request) {
  for (const std::string& word : request.arguments) {
    if (is_launcher(request.program) && !word.starts_with('-')) return true;
    if (is_code_flag(word) || is_input_word(word) || looks_like_script(word)) return true;
    if (!word.starts_with('/')) continue;
    std::error_code error;
    const Path file = word;
    return is_script_file(file) || (!file.has_extension() && std::filesystem::is_regular_file(file, error));
  }
  return false;
}

/// Without a script an interpreter reads an empty stdin, and succeeds.
bool lacks_script(const BatchRequest& request) {
  if (is_script_file(request.inputs.front())) return !names_something_to_run(request);
  const auto is_bare_flag = [](const std::string& word) { return word.size() <= 2 && word.starts_with('-'); };
  const bool is_surely_one = is_shell(request.program) || family_of(request.program) == "python" ||
                             request.program.native().starts_with("/usr/bin/");
  return is_surely_one && std::ranges::all_of(request.arguments, is_bare_flag);
}

Result<Notes> check_run(const BatchRequest& request) {
  const bool names_input = uses_placeholder(request, "input");
  if (request.inputs.empty() && names_input)
    return fail("the arguments use {{input}}, but no INPUT is given");
  if (request.inputs.empty()) return Notes{};
  const std::string name = request.program.filename();
  const bool reads_input = names_input || std::ranges::any_of(request.arguments, is_input_word);
  const bool interprets = is_interpreter(request.program);
  const Path& first = request.inputs.front();
  if (interprets && lacks_script(request)) {
    return fail(
        "{0} would get no script: every word between PROGRAM and `--` is an INPUT, with a task of its own. "
        "Write\n  stoker run --out DIR {0} INPUT... -- {1} {{input}}\nor, in this folder,\n  ls INPUT... | "
        "stoker sweep --out DIR --lines - -- {0} {2} {{line}}",
        name, first.native(), first.filename().native());
  }
  if (interprets && !reads_input && looks_like_script(first.native()) &&
      std::ranges::none_of(request.arguments, is_code_flag)) {
    std::string doubt =
        fmt::format("{} is taken for an INPUT here, and would not be run; to run it, put its path after `--`",
                    first.native());
    if (std::ranges::all_of(request.inputs, looks_like_script, &Path::native)) return Notes{std::move(doubt)};
    return fail(Error{std::move(doubt)});
  }
  const Path folder = request.program.parent_path();
  if (interprets || reads_input || (folder != "/usr/bin" && folder != "/bin")) return Notes{};
  return Notes{
      fmt::format("{} is not told of its INPUT; if it takes a file's name, add `-- {{input}}`", name)};
}

Result<> check_names(const Sweep& sweep) {
  for (const std::string& name : sweep.names) {
    if (name == "out")
      return fail("{{out}} is each task's folder, so no value can have that name; rename it");
    if (std::ranges::count(sweep.names, name) > 1)
      return fail("{} is given values twice; list them all in one place, as in --set {}=A,B", name, name);
  }
  return {};
}

/// A column may be called anything, as in `{Batch Size}`, so other text in braces goes by its likeness to
/// one.
Result<> check_odd_name(std::string_view name, const Sweep& sweep, std::span<const std::string_view> unused) {
  constexpr std::size_t kShortest = 4;
  std::vector<std::string_view> columns;
  for (const std::string& column : sweep.names) {
    if (column.size() >= kShortest && (!is_identifier(column) || std::ranges::count(unused, column) > 0))
      columns.emplace_back(column);
  }
  if (const auto meant = closest_name(name, columns); meant && name.size() >= kShortest)
    return fail("{{{}}} has no value; did you mean {{{}}}?", name, *meant);
  return {};
}

/// Braces in a longer text may be awk's or Python's. Those are refused only if they look like a slip.
Result<> check_placeholders(const BatchRequest& request, std::span<const std::string_view> unused) {
  std::vector<std::string> known = request.sweep->names;
  known.insert(known.end(), {"index", "out", "device", "pci", "uuid"});
  for (const std::string& text : templates_of(request)) {
    for (const std::string_view name : names_in(text)) {
      if (std::ranges::count(known, name) > 0) continue;
      if (!is_identifier(name)) {
        STOKER_TRY(check_odd_name(name, *request.sweep, unused));
        continue;
      }
      const auto meant = name.size() > 1 ? closest_name(name, unused) : std::nullopt;
      const bool is_script = text.find_first_of(" \t\n'\"(;") != std::string::npos;
      if (is_script && !meant && name != "line") continue;
      const std::string mend = meant ? fmt::format("did you mean {{{}}}?", *meant)
                                     : fmt::format("there are {{{}}}.", join(known, "}, {"));
      return fail("{{{0}}} has no value; {1} For the text itself, write {{{{{0}}}}}", name, mend);
    }
  }
  if (std::ranges::count(request.arguments, "{}") == 0 || unused.empty()) return {};
  return fail("{{}} is not filled in; write {{{}}}", unused.front());
}

/// Stoker starts no shell, but the command may be one.
std::optional<std::string> shell_note(const BatchRequest& request) {
  const auto flag = std::ranges::find_if(request.arguments, [](const std::string& word) {
    return word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
  });
  if (!is_shell(request.program) || request.arguments.end() - flag < 2) return std::nullopt;
  const Sweep& sweep = *request.sweep;
  for (const std::string_view name : names_in(flag[1])) {
    const auto column = static_cast<std::size_t>(std::ranges::find(sweep.names, name) - sweep.names.begin());
    if (column == sweep.names.size() || flag[1].size() == name.size() + 2) continue;
    for (const std::vector<std::string>& point : sweep.points) {
      if (point[column].find_first_of("$`\\\"';&|<>()*?\n") == std::string::npos) continue;
      return fmt::format(
          "{0} will read the value \"{1}\" as part of its script; to keep it text, write {0} -c '... \"$1\" "
          "...' {0} {{{2}}}",
          request.program.filename().native(), point[column], name);
    }
  }
  return std::nullopt;
}

Result<Notes> check_sweep(const BatchRequest& request) {
  const Sweep& sweep = *request.sweep;
  STOKER_TRY(check_names(sweep));
  std::vector<std::string_view> unused;
  for (const std::string& name : sweep.names) {
    if (!uses_placeholder(request, name)) unused.emplace_back(name);
  }
  STOKER_TRY(check_placeholders(request, unused));
  Notes notes;
  for (const std::string_view name : unused) {
    if (std::ranges::count(sweep.telling_names, name) > 0 && !uses_placeholder(request, "index"))
      notes.push_back(fmt::format("the command does not use {{{}}}, so it is the same for each value", name));
  }
  if (auto note = shell_note(request)) notes.push_back(std::move(*note));
  return notes;
}

}  // namespace

Result<std::vector<std::string>> check_command(const BatchRequest& request) {
  return request.sweep ? check_sweep(request) : check_run(request);
}

}  // namespace stoker::client
