// The way to one project's server: its master page, then one request at a time, to each scheduler in turn
// until one answers. It keeps the delays and back-offs, and knows nothing of what a request is about.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "client/project/context.h"
#include "client/project/trail.h"
#include "client/protocol/reply.h"

namespace stoker::client::remote {

class SchedulerRpc {
 public:
  /// A reply of 10,000 tasks has about 20 MiB.
  static constexpr Bytes kLargestReply = mib(128);

  explicit SchedulerRpc(ProjectContext& project) : project_(project) {}
  /// Takes up the wait that the project's stored state holds.
  void restore();

  /// Until then, read_master_page() comes in place of send().
  [[nodiscard]] bool knows_schedulers() const;
  void read_master_page();

  using OnReply = std::function<void(const protocol::Reply&, const std::string& scheduler_url)>;
  /// Every change to the records is on the disk before the request leaves. `on_reply` hears only of a good
  /// reply; anything else brings a back-off.
  void send(const protocol::SchedulerRequest& request, OnReply on_reply);
  void cancel() { visit_.reset(); }

  /// Notes a reason for a request. One that is under way does not settle it.
  void note_reason(RequestReason reason);
  /// No contact for at least this long, unless the user asks.
  void rest_for(Seconds span);
  /// Counts a failure, and rests for as long as their number calls for.
  void back_off();
  void end_rest() { resting_until_ = {}; }

  [[nodiscard]] bool busy() const { return visit_ != nullptr; }
  /// What is left of the server's delay or of a back-off.
  [[nodiscard]] Seconds wait() const;
  /// How long until the server wants to hear from this host again, if it has said.
  [[nodiscard]] std::optional<Seconds> next_contact_in() const;
  /// Why the latest contact failed, or what the server then had for the user. Empty if all is well.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Visit {
    Trail::Text request;
    bool has_reports = false;
    OnReply on_reply;
    bool reason_renewed = false;  ///< Something has come up that the request does not carry.
    std::unique_ptr<Exchange> exchange;
    Lifeline lifeline;
  };

  Trail::Text keep(Trail::Part part, std::string text);
  void get_master_page();
  void master_page_failed(std::string_view why);
  void post(std::size_t scheduler);
  void answered(Result<protocol::Reply> reply, const std::string& scheduler_url);
  void log_messages(protocol::Reply& reply);
  void take_delays(const protocol::Reply& reply, const Visit& visit);
  void request_failed(std::string_view why, Seconds at_least);

  ProjectContext& project_;
  std::unique_ptr<Visit> visit_;
  Instant resting_until_;
  std::optional<Instant> next_contact_;
  std::string trouble_;
};

}  // namespace stoker::client::remote
