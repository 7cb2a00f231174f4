#include "client/web/demo/demo_project.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/xml/scanner.h"
#include "client/web/clock.h"
#include "client/web/demo/ranges.h"

namespace stoker::client::web {
namespace {

constexpr std::string_view kDemoApp = "primes";
constexpr std::string_view kRangePrefix = "range_";
constexpr int kTasksInHand = 2;
constexpr double kCreditPerTask = 25;
constexpr double kDemoFlops = 1e9;
constexpr double kSecondsPerTask = 20;
constexpr Seconds kDeadline = std::chrono::days{3};

}  // namespace

Response DemoProject::answer(std::string_view page, const Request& request) {
  if (page.empty()) return {.body = xml::Writer{}.add("scheduler", url_ + "scheduler").finish()};
  if (page == "scheduler") return {.body = schedule(request.body)};
  if (page == "get_project_config.php")
    return {.body = xml::Writer{"project_config"}.add("name", name_).add("master_url", url_).finish()};
  if (page == "lookup_account.php")
    return {.body = xml::Writer{"account_out"}.add("authenticator", "demo").finish()};
  if (page == "file_upload_handler")
    return {.body = xml::Writer{"data_server_reply"}.add("status", 0).add("file_size", 0).finish()};
  if (page == kDemoApp) return {.type = "application/octet-stream", .body = program_};
  const auto range = page.starts_with(kRangePrefix) ? parse_integer(page.substr(kRangePrefix.size())) : -1;
  const std::scoped_lock lock{mutex_};
  if (range >= 0 && range < ranges_sent_) return {.type = "text/plain", .body = demo_range(*range)};
  return {.status = Status::kNotFound};
}

std::string DemoProject::schedule(std::string_view request) {
  const std::scoped_lock lock{mutex_};
  std::int64_t host = parse_integer(between(request, "<hostid>", "</hostid>").value_or("")).value_or(0);
  xml::Writer out{"scheduler_reply"};
  if (!credit_.contains(host)) out.add("hostid", host = std::ssize(credit_) + 1);
  double& host_credit = credit_[host];
  int in_hand = 0;
  xml::Scanner scanner{request};
  while (const auto tag = scanner.next()) {
    if (tag->opens("other_result")) ++in_hand;
    if (!tag->opens("result")) continue;
    const std::string_view report = scanner.raw(*tag).value_or("");
    if (between(report, "<exit_status>", "</exit_status>") == "0") host_credit += kCreditPerTask;
    out.open("result_ack").add("name", between(report, "<name>", "</name>").value_or("")).close();
  }
  double user_credit = 0;
  for (const auto& [id, credit] : credit_) user_credit += credit;
  out.add("scheduler_version", 803)
      .add("master_url", url_)
      .add("project_name", name_)
      .add("request_delay", 5);
  out.add("userid", 1).add("user_name", "Ada").flag("dont_use_dcf");
  out.add("user_total_credit", user_credit).add("host_total_credit", host_credit);

  if (parse_real(between(request, "<work_req_seconds>", "</work_req_seconds>").value_or("")) > 0) {
    const std::string_view platform = between(request, "<platform_name>", "</platform_name>").value_or("");
    write_app(out, platform);
    for (; in_hand < kTasksInHand; ++in_hand) write_task(out, platform);
  }
  return out.finish();
}

xml::Writer& DemoProject::open_file(xml::Writer& out, const std::string& name,
                                    std::string_view content) const {
  out.open("file_info").add("name", name).add("url", url_ + name);
  return out.add("nbytes", content.size()).add("md5_cksum", md5_hex(content));
}

void DemoProject::write_app(xml::Writer& out, std::string_view platform) const {
  out.open("app").add("name", kDemoApp).add("user_friendly_name", "Counting primes").close();
  open_file(out, std::string{kDemoApp}, program_).flag("executable").close();
  out.open("app_version").add("app_name", kDemoApp).add("version_num", 100).add("platform", platform);
  out.add("api_version", "8.0.0").add("avg_ncpus", 1).add("flops", kDemoFlops);
  out.open("file_ref").add("file_name", kDemoApp).flag("main_program").close().close();
}

void DemoProject::write_task(xml::Writer& out, std::string_view platform) {
  const std::string input = fmt::format("{}{}", kRangePrefix, ranges_sent_);
  const std::string name = input + "_0";
  open_file(out, input, demo_range(ranges_sent_++)).close();
  out.open("file_info").add("name", name + "_count").flag("generated_locally").flag("upload_when_present");
  out.add("max_nbytes", 1000).add("url", url_ + "file_upload_handler").close();
  out.open("workunit").add("name", input).add("app_name", kDemoApp);
  out.add("rsc_fpops_est", kSecondsPerTask * kDemoFlops)
      .add("rsc_fpops_bound", kDeadline.count() * kDemoFlops);
  out.add("rsc_memory_bound", mib(100).count).add("rsc_disk_bound", mib(100).count);
  out.open("file_ref").add("file_name", input).add("open_name", "in").close().close();
  out.open("result")
      .add("name", name)
      .add("wu_name", input)
      .add("version_num", 100)
      .add("platform", platform);
  out.add("report_deadline", to_unix(date_now() + kDeadline));
  out.open("file_ref").add("file_name", name + "_count").add("open_name", "out").close().close();
}

}  // namespace stoker::client::web
