#include "config/tables.h"

namespace stoker::config {

void note_dropped(const xml::Element& block, Mark start, xml::Findings& findings) {
  findings.taken.resize(start.taken);
  constexpr std::string_view kLead = " (until then, ";
  for (std::size_t index = start.mistakes; index < findings.mistakes.size(); ++index) {
    // An outer block takes its inner ones with it.
    std::string& mend = findings.mistakes[index].mend;
    mend = fmt::format("{}{}the <{}> on line {} is ignored)", mend.substr(0, mend.find(kLead)), kLead,
                       block.name, block.line);
  }
}

}  // namespace stoker::config
