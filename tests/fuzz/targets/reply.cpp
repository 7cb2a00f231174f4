// Whatever a project's servers answer.
#include "client/protocol/reply.h"

#include "base/files.h"
#include "client/protocol/codec.h"
#include "client/protocol/server_text.h"
#include "client/protocol/upload.h"
#include "client/protocol/url.h"
#include "client/protocol/web.h"
#include "tests/fuzz/targets/targets.h"

namespace stoker::fuzz {
namespace {

namespace protocol = client::protocol;

template <class Record>
std::string stored_form(const Record& record) {
  xml::Writer out;
  protocol::encode(out, "record", record);
  return out.finish();
}

template <class Record>
void check_stored(const std::vector<Record>& records) {
  for (const Record& record : records) {
    const std::string stored = stored_form(record);
    const auto element = protocol::parse_piece(stored);
    promise(element.has_value(), "a stored record can be read");
    const std::string again = stored_form(protocol::decoded<Record>(*element));
    promise(again == stored, "a record comes back from the store unchanged");
  }
}

bool stays_in_folder(const std::string& name) {
  const std::string joined = (Path{"/project"} / name).lexically_normal();
  return joined.starts_with("/project/") && joined != "/project/" && joined != "/project/app_info.xml";
}

void check_master_url(std::string_view stated) {
  const auto url = protocol::canonical_url(stated);
  if (!url) return;
  promise(protocol::canonical_url(*url) == url, "a canonical URL stays as it is");
  const std::string folder = protocol::escaped_url(*url);
  promise(!holds(folder, "/") && stays_in_folder("projects/" + folder), "a project gets a folder of its own");
}

void check_scheduler_reply(std::string_view bytes) {
  const auto reply = protocol::read_reply(bytes);
  if (!reply) return promise(!reply.error().message.empty(), "a refusal says why");
  promise(!protocol::read_reply(bytes.substr(0, bytes.find("</scheduler_reply"))),
          "a reply that is cut off is refused");
  promise(reply->request_delay >= Seconds{} && reply->request_delay <= std::chrono::hours{48},
          "a delay is two days at most");
  for (const protocol::FileInfo& file : reply->files) {
    promise(file.size >= Bytes{}, "no size is negative");
    promise(!protocol::is_safe_name(file.name) || stays_in_folder(file.name), "a safe name stays inside");
  }
  check_master_url(reply->master_url);
  protocol::Profile profile;
  protocol::update_profile(profile, *reply);
  check_stored(std::vector{profile});
  check_stored(reply->apps);
  check_stored(reply->files);
  check_stored(reply->versions);
  check_stored(reply->workunits);
  check_stored(reply->tasks);
}

void check_other_answers(std::string_view bytes) {
  const protocol::UploadReply upload = protocol::read_upload_reply(bytes);
  promise(upload.size >= Bytes{}, "no upload resumes before its start");
  promise(upload.status == protocol::UploadReply::Status::kTryLater || holds(bytes, "</data_server_reply>"),
          "only a whole answer settles an upload");
  promise(!protocol::read_project_config(bytes) || holds(bytes, "</project_config>"),
          "only a whole answer describes a project");
  const auto account = protocol::read_account_answer(bytes);
  promise(!account || !account->key.empty() || account->error != 0, "a login ends in a key or an error");
  for (const std::string& url : protocol::read_scheduler_urls(bytes)) {
    promise(!url.empty() && holds(bytes, url), "a scheduler's URL stands in the page");
  }
}

}  // namespace

void check_reply(std::string_view bytes) {
  check_scheduler_reply(bytes);
  check_other_answers(bytes);
}

}  // namespace stoker::fuzz
