#include "client/web/table.h"

#include <gtest/gtest.h>

#include "base/text.h"

namespace stoker::client::web {
namespace {

constexpr std::string_view kTasksReport = R"(<stoker_report>
  <tasks><name>b</name><project>Orbits</project><state>waiting</state><run_seconds>9</run_seconds></tasks>
  <tasks><name>A</name><project>local</project><state>waiting</state></tasks>
  <tasks><name>10</name><project>local</project><state>running</state><run_seconds>10</run_seconds>
    <cards>one</cards><cards>two</cards><urgent/></tasks>
  <tasks><name>c &lt;d&gt;</name><project>local</project><state>paused</state><run_seconds>0</run_seconds></tasks>
</stoker_report>)";

xml::Element page_of(const Pairs& arguments) {
  const Table table{list_kinds().front(), kTasksReport};
  return xml::parse(table.page(arguments), "page").value();
}

TEST(Table, SearchesSortsAndCuts) {
  const std::pair<Pairs, std::string> cases[] = {
      {{{{"sort", "rank"}, {"ascending", "1"}}}, "4: 10, c <d>, b, A"},
      {{{{"sort", "name"}, {"ascending", "1"}}}, "4: 10, A, b, c <d>"},
      {{{{"sort", "run_seconds"}}}, "4: 10, b, c <d>, A"},
      {{{{"sort", "run_seconds"}, {"ascending", "1"}}}, "4: c <d>, b, 10, A"},
      {{{{"sort", "no such field"}}}, "4: c <d>, 10, A, b"},
      {{{{"sort", "name"}, {"offset", "1"}, {"most", "2"}}}, "4: b, A"},
      {{{{"offset", "99999999999"}, {"most", "-1"}}}, "4: "},
      {{{{"search", " ORB "}}}, "1: b"},
      {{{{"search", "susp"}, {"search_state", "paused"}}}, "1: c <d>"},
      {{{{"search", "paused"}}}, "0: "},
      {{{{"search", "borbits"}}}, "0: "},
      {{{{"only_state", "paused"}, {"only_state", "waiting"}, {"only_project", "local"}}}, "2: c <d>, A"},
      {{{{"only_urgent", "1"}}}, "1: 10"},
      {{{{"only_nothing", "1"}}}, "0: "},
  };
  for (const auto& [arguments, expected] : cases) {
    const xml::Element page = page_of(arguments);
    std::vector<std::string> names;
    for (const xml::Element* task : page.find_all("tasks")) names.push_back(task->text_of("name"));
    EXPECT_EQ(page.text_of("total") + ": " + join(names, ", "), expected);
  }
}

TEST(Table, KeepsFieldsThatRepeatAndLeavesOutThoseThatAreMissing) {
  const xml::Element page = page_of({{{"sort", "name"}, {"ascending", "1"}}});
  const auto tasks = page.find_all("tasks");
  EXPECT_EQ(tasks.at(0)->find_all("cards").size(), 2U);
  EXPECT_TRUE(tasks.at(0)->flag_of("urgent"));
  EXPECT_EQ(tasks.at(1)->find("run_seconds"), nullptr);
}

}  // namespace
}  // namespace stoker::client::web
