#include "client/cli/why.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/printable.h"
#include "base/text.h"
#include "base/xml/writer.h"
#include "client/cli/report.h"

namespace stoker::client {
namespace {

struct WhyFlags : ReportFlags {
  std::vector<std::string> words;
};

nlohmann::ordered_json reason_json(const xml::Element& reason) {
  nlohmann::ordered_json out;
  for (const xml::Element& field : reason.children) {
    const bool is_text = field.name == "about" || field.name == "cause" || field.name == "text" ||
                         field.name == "meaning" || field.name == "file";
    if (is_text) {
      out[field.name] = field.text;
    } else if (const auto whole = parse_integer(field.text)) {
      out[field.name] = *whole;
    } else if (const auto number = parse_real(field.text)) {
      out[field.name] = *number;
    }
  }
  return out;
}

void print_reasons_json(const std::vector<xml::Element>& explanations) {
  auto out = nlohmann::ordered_json::array();
  for (const xml::Element& told : explanations) {
    auto& one = out.emplace_back(reason_json(told));
    one["details"] = nlohmann::ordered_json::array();
    for (const xml::Element* detail : told.find_all("detail")) one["details"].push_back(reason_json(*detail));
  }
  fmt::print("{}\n", nlohmann::ordered_json{{"explanations", out}}.dump(2));
}

/// What a cause means is said below its first reason only.
void print_reasons(const std::vector<xml::Element>& explanations) {
  if (explanations.empty()) fmt::print("The daemon has no cards and no projects.\n");
  std::set<std::string> explained{""};
  const auto print = [&](const xml::Element& reason, std::string_view indent) {
    fmt::print("{}{}: {}\n", indent, one_line(reason.text_of("about")), one_line(reason.text_of("text")));
    if (const std::string meaning = reason.text_of("meaning"); explained.insert(meaning).second)
      fmt::print("{}    {}\n", indent, Palette{}(Palette::Tone::kFaint, one_line(meaning)));
  };
  for (const xml::Element& told : explanations) {
    print(told, "");
    for (const xml::Element* detail : told.find_all("detail")) print(*detail, "  ");
  }
}

Result<int> ask_why(const WhyFlags& flags) {
  const std::string name = join(flags.words, " ");
  const auto reply = flags.connect().and_then(
      [&](rpc::Caller daemon) { return daemon.call(xml::Writer{"stoker_why"}.add("name", name).finish()); });
  STOKER_TRY(reply);
  const xml::Element* reasons = reply->find("stoker_reasons");
  if (reasons == nullptr) return fail("the daemon gave no reasons; is it Stoker's?");
  if (reasons->children.empty() && !name.empty()) {
    return fail("no unfinished task, card or project is called \"{}\"; `stoker why` alone covers them all",
                name);
  }
  flags.json ? print_reasons_json(reasons->children) : print_reasons(reasons->children);
  return 0;
}

}  // namespace

Command why_command() {
  const auto flags = std::make_shared<WhyFlags>();
  return {.name = "why",
          .help = "Say why a task waits, a card is idle, or a project is not asked for work",
          .options = flags->options(
              {{"NAME", &flags->words,
                "A task or its input's name; a card's id, PCI address or model; a project's name or URL. "
                "Without it, every card and project"}}),
          .run = [flags] { return ask_why(*flags); }};
}

}  // namespace stoker::client
