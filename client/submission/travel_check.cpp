#include "client/submission/travel_check.h"

#include <algorithm>
#include <set>

#include "client/batch/arguments.h"
#include "client/pack/classes.h"

namespace stoker::client::submission {
namespace {

bool names_card_by(const BatchRequest& request, std::string_view name) {
  const bool is_users = request.sweep && std::ranges::count(request.sweep->names, name) > 0;
  return !is_users && uses_placeholder(request, name);
}

bool is_variable_name(const std::string& name) {
  const auto is_part = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) != 0 || c == '_'); };
  return std::ranges::all_of(name, is_part) && std::isdigit(name.front()) == 0 &&
         !name.starts_with("stoker_");
}

Failure another_build_of(const Path& file) {
  return fail(
      "the server has another build of {}; run `stoker pack` again, and install that. To collect tasks that "
      "are away first, add --keep",
      file.native());
}

/// Either side may have only some of a folder's versions, through --class.
Result<> check_same_build(const pack::Manifest& manifest, const Batch& batch) {
  const std::string name = batch.request.program.filename();
  if (!manifest.installed.empty() && manifest.installed != name)
    return fail("that app runs {}, and not {}", short_line(manifest.installed), name);
  std::set<std::string> here;
  for (const LocalVersion& version : batch.app.versions)
    STOKER_TRY(pack::md5_of_path(version.program).map([&](std::string md5) { here.insert(std::move(md5)); }));
  const std::set<std::string> there{manifest.programs.begin(), manifest.programs.end()};
  if (std::ranges::includes(here, there) || std::ranges::includes(there, here)) return {};
  return another_build_of(batch.request.program);
}

/// Empty if it is neither beside the program nor in the current folder.
Path own_copy_of(const std::string& companion, const Batch& batch) {
  for (const Path& folder : {batch.app.versions.front().program.parent_path(), Path{}}) {
    if (pack::is_slot_name(companion) && path_exists(folder / companion)) return folder / companion;
  }
  return {};
}

Result<> check_same_companions(const pack::Manifest& manifest, const Batch& batch) {
  for (const auto& [name, md5] : manifest.companions) {
    const Path own = own_copy_of(name, batch);
    const auto here = own.empty() ? md5 : pack::md5_of_path(own);
    STOKER_TRY(here);
    if (*here != md5) return another_build_of(own);
  }
  return {};
}

Result<> check_same_needs(const ServerApp& app, const Batch& batch) {
  const BatchRequest& request = batch.request;
  if (request.class_name.empty() && request.classes_file.empty() && !request.gpus && !request.terms.cpus &&
      !request.terms.video_memory)
    return {};
  const auto digest = pack::needs_digest(batch.app, request);
  STOKER_TRY(digest);
  if (app.manifest && app.manifest->needs == *digest) return {};
  return fail(
      "on a server, --class, --classes, --gpus, --video-memory and --cpus belong to the app, and {} was "
      "packed with others{}; leave them out here, or give the same to `stoker pack`",
      app.name, app.manifest ? fmt::format(" (class {})", short_line(app.manifest->classes)) : "");
}

}  // namespace

Result<> check_options_travel(const BatchRequest& request) {
  const TaskTerms& terms = request.terms;
  struct Rule {
    bool broken;
    const char* what;
    const char* why;
  };
  for (const Rule& rule : std::initializer_list<Rule>{
           {!terms.cards.empty(), "--cards",
            "each host chooses its own; pack the app with a class that says which"},
           {request.per_card.has_value(), "--per-card", "each host tunes that, or has it in its stoker.xml"},
           {request.confine, "--confine", "Stoker's hosts confine a project's apps anyway"},
           {request.isolate, "--isolate", "each host decides that in its stoker.xml"},
           {terms.time_limit.has_value(), "--time-limit", "BOINC bounds a task's work, and not its time"},
           {names_card_by(request, "pci"), "{pci}", "BOINC tells a task only its card's number, {device}"},
           {names_card_by(request, "uuid"), "{uuid}",
            "BOINC tells a task only its card's number, {device}"}}) {
    if (rule.broken) return fail("{} cannot go to a server: {}", rule.what, rule.why);
  }
  for (const auto& [name, value] : terms.environment) {
    if (!is_variable_name(name))
      return fail("--env {} cannot go to a server: use a name of letters, digits and `_`, without stoker_",
                  name);
  }
  return {};
}

Result<ServerApp> find_app(Channel& channel, const std::string& name, const Batch& batch) {
  auto app = JobApi{channel}.get_templates(name);
  if (app || channel.interrupted()) return app;
  const std::string& words = app.error().message;
  const std::string& url = channel.url();
  if (words.starts_with("app not found")) {
    const bool is_installed = batch.request.program.parent_path().filename() == "bin";
    return fail("{} has no app {}; make one with `stoker pack{} {}`, or name another with --app", url, name,
                is_installed ? " --installed" : "", is_installed ? name : batch.request.program.native());
  }
  if (words == "bad authenticator")
    return fail(
        "{} has no account with that key; it is on the page \"Account keys\", and the weak one will not do",
        url);
  if (words == "no submit access") {
    return fail(
        "this account may not send work to {0} at {1}; there, run `bin/manage_privileges grant USER_ID {0}`",
        name, url);
  }
  if (words == "template file missing")
    return fail("{0} lacks templates/{1}_in or templates/{1}_out, which `stoker pack` makes", url, name);
  return fail("cannot send work to {}: {}", url, words);
}

std::vector<std::string> notes_on_app(const ServerApp& app, const Batch& batch) {
  std::vector<std::string> notes;
  if (!app.manifest) return notes;
  if (batch.request.sweep && batch.request.class_name.empty() && !app.manifest->uses_cards)
    notes.push_back(fmt::format(
        "{} was packed for CPUs, so its tasks get no card; for cards, pack it with --class cuda", app.name));
  for (const auto& [name, md5] : app.manifest->companions) {
    if (own_copy_of(name, batch).empty())
      notes.push_back(fmt::format("the tasks get {} as it was packed; after a change to it, pack it again",
                                  short_line(name)));
  }
  return notes;
}

Result<> check_app_fits(const ServerApp& app, const Batch& batch) {
  const BatchRequest& request = batch.request;
  if (app.manifest) STOKER_TRY(check_same_build(*app.manifest, batch));
  if (app.manifest) STOKER_TRY(check_same_companions(*app.manifest, batch));
  STOKER_TRY(check_same_needs(app, batch));
  if (app.is_wrapped()) {
    if (app.manifest->uses_cards || !names_card_by(request, "device")) return {};
    return fail("{} was packed without a card, so {{device}} means nothing; pack it with --class cuda",
                app.name);
  }
  if (!request.terms.environment.empty())
    return fail("--env cannot go to {}: BOINC sets no variables for an app without the wrapper", app.name);
  if (names_card_by(request, "device"))
    return fail("{{device}} cannot go to {}: BOINC tells an app without the wrapper its card itself",
                app.name);
  return {};
}

}  // namespace stoker::client::submission
