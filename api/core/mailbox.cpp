#include "api/core/mailbox.h"

#include <unistd.h>

#include <set>

#include "api/core/init_data.h"
#include "api/support/error.h"

namespace stoker::api {

void Mailbox::send_trickle(const std::string& variety, const std::string& text) {
  require(!variety.empty() && variety.find_first_of("<>&\n") == std::string::npos,
          "a trickle's variety is one line of text without <, > or &");
  const std::lock_guard lock{mutex_};
  trickles_.push_back("<variety>" + variety + "</variety>\n" + text + (text.ends_with('\n') ? "" : "\n"));
}

std::optional<std::string> Mailbox::receive_trickle() {
  const std::lock_guard lock{mutex_};
  std::set<Path> files;  // Their names end in the time of sending.
  for (const auto& entry : std::filesystem::directory_iterator{slot_}) {
    if (entry.path().filename().string().starts_with("trickle_down")) files.insert(entry.path());
  }
  if (files.empty()) return std::nullopt;
  auto text = read_whole(*files.begin());
  std::filesystem::remove(*files.begin());
  return text;
}

void Mailbox::request_upload(const std::string& name) {
  require(!name.empty() && name.find('/') == std::string::npos,
          "only an output whose logical name has no slash can be uploaded early");
  const std::lock_guard lock{mutex_};
  replace_whole(slot_ / ("boinc_ufr_" + name), slot_ / "stoker_message", {}, Durable::kNo);
  announce_upload_ = true;
}

std::vector<std::string> Mailbox::uploads() const {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator{slot_}) {
    const std::string name = entry.path().filename();
    if (name.starts_with("boinc_ufr_") || name.starts_with("boinc_ufs_")) names.push_back(name.substr(10));
  }
  return names;
}

void Mailbox::check_upload(const std::string& name) const {
  const auto status = Fields{read_whole(slot_ / ("boinc_ufs_" + name)).value_or("")}.text("status");
  if (!status) throw Exception{STOKER_PENDING, "'" + name + "' is not uploaded yet"};
  if (*status != "0")
    throw Exception{STOKER_ERROR, "the upload of '" + name + "' failed with error " + *status};
}

bool Mailbox::deliver(Channels& channels) {
  const std::lock_guard lock{mutex_};
  const Path outgoing = slot_ / "trickle_up.xml";
  if (!trickles_.empty() && !announce_trickle_) {
    // One that an earlier run left may never have been announced.
    announce_trickle_ = true;
    if (access(outgoing.c_str(), F_OK) != 0) {
      replace_whole(outgoing, slot_ / "stoker_message", {trickles_.front()}, Durable::kNo);
      trickles_.pop_front();
    }
  }
  const std::string news = std::string{announce_trickle_ ? "<have_new_trickle_up/>\n" : ""} +
                           (announce_upload_ ? "<have_new_upload_file/>\n" : "");
  if (!news.empty() && channels.put(Channel::kFilesUp, news)) announce_trickle_ = announce_upload_ = false;
  return trickles_.empty() && !announce_trickle_ && !announce_upload_;
}

}  // namespace stoker::api
