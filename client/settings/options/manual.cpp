#include "client/settings/options/manual.h"

#include "base/text.h"

namespace stoker::client {
namespace {

constexpr std::string_view kLastSections = R"(.SH SEE ALSO
.BR {} (1)
.PP
The full manual is in
.IR share/doc/stoker/docs/ ,
below the prefix that Stoker is installed in.
.I install.md
describes the service.
)";

/// A line of it could otherwise be taken for a request, and its dashes be set as hyphens.
std::string as_roff(std::string_view text) {
  const std::string plain = replace_all(replace_all(text, "\\", "\\e"), "-", "\\-");
  return "\\&" + replace_all(replace_all(plain, "\n", "\n\\&"), "\n\\&\n", "\n.PP\n");
}

std::string usage_of(const Option& option) {
  if (!option.is_positional())
    return std::string{trim(replace_all(option.name, ",", ", ") + " " + option.value_name)};
  return option.name + (std::holds_alternative<std::vector<std::string>*>(option.target) ? "..." : "");
}

std::string synopsis(const Command& command, const std::string& name) {
  std::string words = command.subcommands.empty() ? "[OPTION...]" : "COMMAND [ARGUMENT...]";
  for (const Option& option : command.options) {
    if (option.required) words += " " + usage_of(option);
    if (!option.required && option.is_positional()) words += " [" + usage_of(option) + "]";
  }
  if (command.after_dashes != nullptr)
    words += command.needed_after_dashes.empty() ? " [-- ARGUMENT...]"
                                                 : " -- " + command.needed_after_dashes + "...";
  return fmt::format(".B {}\n{}\n", name, as_roff(words));
}

std::string details(const Command& command) {
  std::string text;
  for (const Option& option : command.options)
    text += fmt::format(".TP\n.B \"{}\"\n{}\n", as_roff(usage_of(option)), as_roff(option.help));
  return command.footer.empty() ? text : text + ".PP\n" + as_roff(command.footer) + "\n";
}

std::string subcommand_sections(const Command& outer, const std::string& outer_name) {
  std::string text;
  for (const Command& command : outer.subcommands) {
    const std::string name = outer_name + " " + command.name;
    const std::string also = command.aliases.empty() ? "" : ". Also called " + join(command.aliases, " or ");
    text += fmt::format(".SS {}\n{}.PP\n{}\n{}{}", name, synopsis(command, name),
                        as_roff(command.help + also), details(command), subcommand_sections(command, name));
  }
  return text;
}

}  // namespace

std::string manual_page(const Command& program) {
  return fmt::format(
             ".TH {0} 1 \"\" \"Stoker {1}\"\n.nh\n.ad l\n.SH NAME\n{0} \\- {2}\n.SH SYNOPSIS\n{3}.SH {4}\n",
             program.name, STOKER_VERSION, as_roff(program.help), synopsis(program, program.name),
             program.subcommands.empty() ? "OPTIONS" : "COMMANDS") +
         details(program) + subcommand_sections(program, program.name) +
         fmt::format(kLastSections, program.name == "stoker" ? "stokerd" : "stoker");
}

}  // namespace stoker::client
