#include "client/submission/inquiry.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace stoker::client::submission {
namespace {

/// Undoes PHP's htmlspecialchars().
std::string from_html(std::string_view html) {
  std::string text{html};
  for (const auto& [entity, meant] :
       {std::pair{"&lt;", "<"}, {"&gt;", ">"}, {"&quot;", "\""}, {"&#039;", "'"}, {"&amp;", "&"}})
    text = replace_all(text, entity, meant);
  return text;
}

/// From the first `open` to the last `close`, since the text between may hold either.
std::optional<std::string_view> enclosed(std::string_view text, std::string_view open,
                                         std::string_view close) {
  const std::size_t from = text.find(open);
  const std::size_t to = text.rfind(close);
  if (from == std::string_view::npos || to == std::string_view::npos || to < from + open.size())
    return std::nullopt;
  return text.substr(from + open.size(), to - from - open.size());
}

}  // namespace

HostReport read_host_report(std::string_view html) {
  const std::string text = from_html(html);
  const std::string_view head = std::string_view{text}.substr(0, text.find("<stderr_txt>"));
  HostReport report{.message = short_line(between(head, "<message>", "</message>").value_or("")),
                    .err = std::string{enclosed(text, "<stderr_txt>\n", "</stderr_txt>").value_or("")}};
  if (report.err.ends_with("\n\n") || report.err == "\n") report.err.pop_back();  // The client's own.
  constexpr std::string_view kOut = "\n[stoker: stdout]\n";
  constexpr std::string_view kErr = "\n[stoker: stderr]\n";
  constexpr std::string_view kStatus = "\n[stoker: exit status ";
  const auto err = enclosed(text, kErr, kStatus);
  if (!err) return report;
  const std::string_view last = std::string_view{text}.substr(text.rfind(kStatus));
  return {short_line(between(last, "stoker:", "]").value_or("")),
          std::string{enclosed(text, kOut, kErr).value_or("")}, std::string{*err}};
}

Result<std::string> Inquiry::if_offered(const std::function<Result<std::string>()>& ask) {
  if (auto answer = ask()) return answer;
  STOKER_TRY(JobApi{channel_}.ping());
  // The server may have come back in between.
  auto answer = ask();
  if (answer || channel_.interrupted()) return answer;
  return JobApi{channel_}.ping().map([] { return std::string{}; });
}

Result<> Inquiry::prepare(std::span<const std::int64_t> instances) {
  statuses_.clear();
  if (instances.empty()) return {};
  const auto page = if_offered(
      [&] { return channel_.page(fmt::format("result_status.php?ids={}", fmt::join(instances, ","))); });
  STOKER_TRY(page);
  for (const std::int64_t instance : instances) statuses_[instance] = {};
  xml::Element list = element_in(*page, "results").value_or(xml::Element{});
  for (xml::Element& status : list.children)
    statuses_[status.integer_of("id").value_or(0)] = std::move(status);
  return {};
}

Result<std::string> Inquiry::host_name(std::int64_t host) {
  if (host == 0) return "";
  if (const auto known = hosts_.find(host); known != hosts_.end()) return known->second;
  const auto page =
      if_offered([&] { return channel_.page(fmt::format("show_host_detail.php?hostid={}", host)); });
  STOKER_TRY(page);
  // Only a host's owner is shown its name.
  const std::string_view cell = between(*page, ">Domain name</td>", "</td>").value_or("");
  const std::string name = short_line(cell.substr(cell.rfind('>') + 1));
  return hosts_[host] = name.empty() ? fmt::format("host {}", host) : fmt::format("{} (host {})", name, host);
}

Result<Inquiry::Run> Inquiry::run_of(std::int64_t instance) {
  if (!statuses_.contains(instance)) STOKER_TRY(prepare({&instance, 1}));
  const xml::Element& status = statuses_[instance];
  return host_name(status.integer_of("hostid").value_or(0)).map([&](std::string host) {
    return Run{status.text_of("name"), std::move(host), Seconds{status.real_of("elapsed_time").value_or(0)},
               static_cast<int>(status.integer_of("app_version_num").value_or(0))};
  });
}

Result<HostReport> Inquiry::report_of_failure(std::int64_t instance) {
  return if_offered([&] { return channel_.page(fmt::format("result.php?resultid={}", instance)); })
      .map([](const std::string& page) {
        return read_host_report(between(page, "<pre>", "</pre>").value_or(""));
      });
}

Result<HostReport> Inquiry::report_of_success(const std::string& job) {
  return if_offered([&] { return JobApi{channel_}.query_completed_job(job); }).map(read_host_report);
}

}  // namespace stoker::client::submission
