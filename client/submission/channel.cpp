#include "client/submission/channel.h"

#include "base/digest.h"
#include "base/printable.h"
#include "base/text.h"
#include "base/xml/writer.h"
#include "client/protocol/url.h"

namespace stoker::client::submission {
namespace {

/// PHP drops a request that is over `post_max_size`, and the files beyond `max_file_uploads`.
Trouble trouble_behind(std::string_view number, std::string_view words) {
  if (number == "-138" || number == "-183") return Trouble::kOutage;  // Its database; maintenance.
  const bool too_large = words == "can't parse request message:" ||
                         words.starts_with("# of uploaded files") ||
                         words.find("upload_max_filesize") != std::string_view::npos;
  return too_large ? Trouble::kTooLarge : Trouble::kRefused;
}

}  // namespace

std::string short_line(std::string_view text) {
  constexpr std::size_t kLongest = 400;
  return one_line(trim(text).substr(0, kLongest));
}

Channel::Channel(Loop& loop, std::string url, std::string key)
    : http_(loop), url_(std::move(url)), key_(std::move(key)) {
  if (const char* bundle = std::getenv("SSL_CERT_FILE")) http_.configure({.ca_bundle = bundle});
}

Failure Channel::fail_as(Trouble trouble, std::string_view words) {
  trouble_ = trouble;
  // A server repeats a request that it cannot read.
  return fail(Error{short_line(replace_all(words, key_, "(account key)"))});
}

Result<HttpResponse> Channel::exchange(HttpRequest request) {
  using enum HttpResponse::Kind;
  trouble_ = Trouble::kNone;
  if (interrupted_) return fail("interrupted");
  std::optional<HttpResponse> response;
  const auto under_way =
      http_.start(std::move(request), [&](HttpResponse got) { response = std::move(got); });
  while (!response && !interrupted_) http_.loop().wait();
  if (!response) return fail("interrupted");
  if (response->ok()) return std::move(*response);
  if (response->kind == kLocalFault) return fail(response->error());
  if (response->problem == "HTTP status 413") return fail_as(Trouble::kTooLarge, response->problem);
  return fail_as(response->kind == kTransient ? Trouble::kOutage : Trouble::kRefused, response->problem);
}

Result<std::string> Channel::call(std::string_view script, std::string_view operation,
                                  std::string_view content, std::vector<FormField> files) {
  HttpRequest request{.url = url_ + std::string{script}, .form = std::move(files)};
  request.form.insert(request.form.begin(),
                      {"request", xml::Writer{operation}.add("authenticator", key_).raw(content).finish()});
  auto response = exchange(std::move(request));
  STOKER_TRY(response);
  const std::string& body = response->body;
  if (const auto words = between(body, "<error_msg>", "</error_msg>"))
    return fail_as(trouble_behind(between(body, "<error_num>", "</error_num>").value_or(""), *words), *words);
  // PHP ends so when its database goes away.
  if (const auto words = between(body, "<b>Fatal error</b>:", " in /"))
    return fail_as(Trouble::kOutage, *words);
  if (body.find(fmt::format("</{}>", operation)) == std::string::npos)
    return fail_as(Trouble::kOutage, fmt::format("its answer to {} is not whole, or not BOINC's", operation));
  return std::move(response->body);
}

Result<std::string> Channel::page(const std::string& path) {
  return exchange({.url = url_ + path, .cookie = "auth=" + key_}).map([](HttpResponse response) {
    return std::move(response.body);
  });
}

Result<std::string> Channel::download_output(const std::string& instance, std::size_t number,
                                             const Path& to) {
  auto file = create_file(to);
  STOKER_TRY(file);
  // The script's other ways to ask would put the key itself in the web server's log.
  const auto response = exchange(
      {.url = fmt::format("{}get_output.php?cmd=result_file&result_name={}&file_num={}&auth_str={}", url_,
                          protocol::percent_encode(instance), number, md5_hex(key_ + instance)),
       .save_to = FilePart{std::move(*file)},
       .already_compressed = true});
  STOKER_TRY(response);
  // An error comes with status 200, and a result may begin like one.
  if (!response->file_name.empty()) return response->file_name;
  const std::string words = read_tail(to, 1000).value_or("");
  constexpr std::string_view kMark = "ERROR: ";
  const std::size_t at = words.find(kMark);
  if (at == std::string::npos) return fail_as(Trouble::kOutage, "it sent a page in place of a result");
  return fail_as(Trouble::kRefused, words.substr(at + kMark.size()));
}

void Channel::pause(Seconds span) {
  bool over = false;
  Timer timer{http_.loop(), [&] { over = true; }};
  timer.start(span);
  while (!over && !interrupted_) http_.loop().wait();
}

}  // namespace stoker::client::submission
