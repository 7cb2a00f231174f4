#include "client/batch/command_check.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "client/batch/given.h"

namespace stoker::client {
namespace {

using Notes = std::vector<std::string>;

constexpr std::array kShells{"sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "fish"};
constexpr std::array kInterpreters{"python", "pypy", "ipython", "perl",    "ruby",    "node",
                                   "nodejs", "lua",  "luajit",  "julia",   "Rscript", "R",
                                   "octave", "php",  "tclsh",   "java",    "env",     "nice",
                                   "nohup",  "time", "gnuplot", "torchrun"};

/// "python" for python3.11.
std::string family_of(const Path& program) {
  const std::string name = program.filename();
  return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

bool is_shell(const Path& program) { return std::ranges::count(kShells, family_of(program)) > 0; }

Result<Notes> check_run(const BatchRequest& request) {
  const bool names_input = uses_placeholder(request, "input");
  if (request.inputs.empty() && names_input)
    return fail("the arguments use {{input}}, but no INPUT is given");
  const std::string name = request.program.filename();
  const auto any_argument = [&](auto test) { return std::ranges::any_of(request.arguments, test); };
  const bool reads_input = names_input || any_argument([](const std::string& word) {
                             return word == "in" || word.starts_with("in/") || word.ends_with("=in");
                           });
  const bool has_script = reads_input || any_argument([](const std::string& word) {
                            return word == "-c" || word == "-e" || word == "-m" || word.starts_with('/') ||
                                   looks_like_script(word);
                          });
  const bool interprets =
      is_shell(request.program) || std::ranges::count(kInterpreters, family_of(request.program)) > 0;
  if (request.inputs.empty()) return Notes{};
  const Path& first = request.inputs.front();
  if (interprets && !has_script) {
    return fail(
        "{0} would get no script: every word between PROGRAM and `--` is an INPUT, with a task of its own. "
        "Write\n  stoker run --out DIR {0} INPUT... -- {1} {{input}}\nor, in this folder,\n  ls INPUT... | "
        "stoker sweep --out DIR --lines - -- {0} {2} {{line}}",
        name, first.native(), first.filename().native());
  }
  if (interprets && !reads_input && looks_like_script(first.native()) &&
      !std::ranges::all_of(request.inputs, looks_like_script, &Path::native)) {
    return fail("{} is taken for an INPUT here, and would not be run; put its path after `--`",
                first.native());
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

/// Braces in a longer text may be awk's or Python's. Those are refused only if they look like a slip.
Result<> check_placeholders(const BatchRequest& request, std::span<const std::string_view> unused) {
  std::vector<std::string> known = request.sweep->names;
  known.insert(known.end(), {"index", "out", "device", "pci", "uuid"});
  for (const std::string& text : templates_of(request)) {
    for (const std::string_view name : names_in(text)) {
      if (std::ranges::count(known, name) > 0 || !is_identifier(name)) continue;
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
