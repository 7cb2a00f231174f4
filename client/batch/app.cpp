#include "client/batch/app.h"

#include <fcntl.h>

#include <algorithm>

#include "base/text.h"
#include "base/xml/fields.h"
#include "client/batch/arguments.h"
#include "sched/class_file.h"

namespace stoker::client {
namespace {

using Classes = std::vector<sched::PlanClass>;

constexpr int kMostPerCard = 1000;  // As for <at_once>.

Result<> check_program(const Path& program) {
  std::error_code error;
  if (!std::filesystem::exists(program, error)) return fail("there is no program {}", program.native());
  if (std::filesystem::is_directory(program, error))
    return fail("{} is a folder, not a program", program.native());
  if (::access(program.c_str(), X_OK) != 0)
    return fail("{} is not executable (chmod +x makes it so)", program.native());
  std::string first_line(256, '\0');
  if (const auto file = open_file(program, O_RDONLY))
    first_line.resize(std::max(0L, ::read(file->get(), first_line.data(), first_line.size())));
  if (first_line.starts_with("#!") && split(first_line, '\n').front().ends_with('\r')) {
    return fail("{} has Windows line ends (save it with Unix ones)", program.native());
  }
  return {};
}

Result<Classes> read_own_classes(const Path& file) {
  if (file.empty()) return Classes{};
  return read_file(file).and_then(
      [&](const std::string& text) { return sched::read_plan_classes(text, file.native()); });
}

LocalApp read_app_text(std::string_view text, const Path& folder, const Classes& classes,
                       xml::Findings& found_so_far) {
  const xml::Fields<LocalVersion> version_fields{
      {{.name = "program", .help = "The executable, relative to the folder", .required = true},
       [&](const xml::Element& element, const xml::FieldSpec& spec, LocalVersion& version,
           xml::Findings& findings) {
         std::string name;
         if (!read_value(element, spec, name, findings)) return;
         version.program = (folder / name).lexically_normal();
         const Result<> usable = check_program(version.program);
         if (!usable)
           findings.add(element, usable.error().message, "name an executable, relative to the folder");
       }},
      {{.name = "plan_class", .help = "What it needs; cpu by default"},
       [&](const xml::Element& element, const xml::FieldSpec& spec, LocalVersion& version,
           xml::Findings& findings) {
         std::string name;
         if (!read_value(element, spec, name, findings) || name.empty()) return;
         if (auto found = sched::find_class(name, classes)) {
           version.plan_class = std::move(*found);
         } else {
           findings.add(element, found.error().message,
                        "name one of those, or define it in plan_class_spec.xml");
         }
       }},
  };
  const xml::Fields<LocalApp> app_fields{
      {{.name = "name", .help = "The app's name; the folder's by default"}, &LocalApp::name},
      {{.name = "version",
        .help = "One build of the app",
        .required = true,
        .repeats = true,
        .holds = xml::Holds::kElements},
       [&](const xml::Element& element, const xml::FieldSpec& /*spec*/, LocalApp& app,
           xml::Findings& findings) {
         app.versions.push_back({.plan_class = sched::find_class("cpu", {}).value()});
         read_fields(element, version_fields, app.versions.back(), findings);
       }},
  };
  LocalApp app;
  if (const auto root = parse_root(text, "app", found_so_far))
    read_fields(*root, app_fields, app, found_so_far);
  return app;
}

Result<LocalApp> read_app_folder(const Path& folder, const Classes& classes) {
  const Path file = folder / "app.xml";
  if (!path_exists(file))
    return fail("{} is a folder, and has no app.xml that lists its versions", folder.native());
  const auto text = read_file(file);
  STOKER_TRY(text);
  xml::Findings findings{file};
  LocalApp app = read_app_text(*text, folder, classes, findings);
  if (!findings.mistakes.empty()) return fail(findings.mistakes);
  if (app.name.empty()) app.name = folder.filename();
  return app;
}

Result<LocalApp> choose_versions(LocalApp app, const std::string& class_name) {
  std::vector<std::string> names;
  for (const LocalVersion& version : app.versions) names.push_back(version.plan_class.name);
  std::erase_if(app.versions, [&](const LocalVersion& own) {
    return !class_name.empty() && own.plan_class.name != class_name;
  });
  if (app.versions.empty())
    return fail("{} has no version of class {}; it has {}", app.name, class_name, join(names, ", "));
  return app;
}

Result<std::string> class_of_program(const BatchRequest& request, const Classes& classes) {
  if (!request.class_name.empty()) return request.class_name;
  if (classes.size() == 1) return classes.front().name;
  if (!classes.empty())
    return fail("{} has several classes; choose one with --class", request.classes_file.native());
  const TaskTerms& terms = request.terms;
  // For a sweep, fit_to_host() has the last word.
  return request.gpus || request.sweep || terms.video_memory || !terms.cards.empty() ? "cuda" : "cpu";
}

Result<LocalApp> read_single_program(const BatchRequest& request, const Classes& classes) {
  STOKER_TRY(check_program(request.program));
  return class_of_program(request, classes)
      .and_then([&](const std::string& name) { return sched::find_class(name, classes); })
      .map([&](sched::PlanClass found) {
        return LocalApp{request.program.filename(), {{request.program, std::move(found)}}};
      });
}

Result<> apply_card_count(LocalApp& app, const BatchRequest& request) {
  bool any_card = false;
  for (LocalVersion& version : app.versions) {
    if (version.plan_class.api == sched::Api::kNone) continue;
    any_card = true;
    if (request.gpus) version.plan_class.ngpus = *request.gpus;
  }
  if (request.gpus && *request.gpus < 1)
    return fail("--gpus cannot be {}; for no card, use --class cpu", *request.gpus);
  if (any_card || !(request.gpus || names_cards(request))) return {};
  return fail("class {} uses no card, so {} means nothing; add --class cuda or --class opencl",
              app.versions.front().plan_class.name, request.gpus ? "--gpus" : "{device}, {pci} or {uuid}");
}

Result<> apply_terms(LocalApp& app, const TaskTerms& terms) {
  bool any_card = false;
  for (LocalVersion& version : app.versions) {
    sched::PlanClass& needs = version.plan_class;
    if (terms.cpus) needs.avg_ncpus = *terms.cpus;
    if (needs.api == sched::Api::kNone) continue;
    any_card = true;
    if (terms.video_memory)
      needs.gpu_ram_used_mb = static_cast<double>(terms.video_memory->count) / (1 << 20);
    for (const std::string& card : terms.cards) {
      if (const auto id = coproc::parse_device_id(card)) needs.only_cards.push_back(*id);
    }
  }
  if (any_card || (!terms.video_memory && terms.cards.empty())) return {};
  return fail("class {} uses no card, so {} means nothing; add --class cuda or --class opencl",
              app.versions.front().plan_class.name, terms.video_memory ? "--video-memory" : "--cards");
}

Result<> check_per_card(const LocalApp& app, int per_card) {
  if (per_card < 1 || per_card > kMostPerCard) {
    return fail(
        "--per-card cannot be {}; give a number from 1 to {}, or leave it out and let Stoker find one",
        per_card, kMostPerCard);
  }
  bool any_card = false;
  for (const LocalVersion& version : app.versions) {
    if (version.plan_class.api == sched::Api::kNone) continue;
    any_card = true;
    if (version.plan_class.ngpus > 1) {
      return fail("a task of class {} takes several cards here, and cannot share them; leave out --per-card",
                  version.plan_class.name);
    }
  }
  if (any_card) return {};
  return fail("class {} uses no card, so --per-card means nothing; add --class cuda or --class opencl",
              app.versions.front().plan_class.name);
}

}  // namespace

std::vector<Diagnostic> check_app_file(const Path& file) {
  const auto text = read_file(file);
  if (!text) return {{{file}, text.error().message, "make it readable"}};
  // The classes' own mistakes are reported with their file.
  xml::Findings of_classes;
  const Classes classes = sched::read_plan_classes(
      read_file(file.parent_path() / "plan_class_spec.xml").value_or(""), of_classes);
  xml::Findings findings{file};
  read_app_text(*text, file.parent_path(), classes, findings);
  return findings.mistakes;
}

Result<LocalApp> read_local_app(const BatchRequest& request) {
  std::error_code error;
  const bool folder = std::filesystem::is_directory(request.program, error);
  const Path beside = request.program / "plan_class_spec.xml";
  const auto classes =
      read_own_classes(request.classes_file.empty() && path_exists(beside) ? beside : request.classes_file);
  STOKER_TRY(classes);
  auto app = folder ? read_app_folder(request.program, *classes).and_then([&](LocalApp own) {
    return choose_versions(std::move(own), request.class_name);
  })
                    : read_single_program(request, *classes);
  STOKER_TRY(app);
  STOKER_TRY(apply_card_count(*app, request));
  STOKER_TRY(apply_terms(*app, request.terms));
  if (request.per_card) STOKER_TRY(check_per_card(*app, *request.per_card));
  return app;
}

}  // namespace stoker::client
