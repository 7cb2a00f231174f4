// The calls to the host's account manager: when they are made, and whether a reply counts.
//
// A reply counts whole or not at all. BOINC's client takes one with a wrong key for a success, and applies a
// part of it; that was turned down, as the user would believe the host to be steered.
#pragma once

#include <memory>

#include "client/manager/idle_watch.h"
#include "client/manager/request.h"
#include "client/manager/vetting.h"

namespace stoker::client::manager {

class Manager {
 public:
  /// Takes up the two files. A mistake in them is logged, and leaves the projects as they are.
  Manager(Loop& loop, Engine& engine, remote::Projects& projects, Path data_dir,
          std::function<DaemonFacts()> daemon, Log log);

  /// No call is made before this, which is to be called once the engine knows the cards.
  void start();
  void stop();
  /// To be called when the use of the network may have been allowed.
  void reconsider() { timer_.start(); }

  /// Nothing changes unless the manager accepts. For the manager in use, this changes the login.
  [[nodiscard]] Result<> join(std::string_view url, Credentials credentials);
  [[nodiscard]] Result<> synchronise();
  /// Makes no call. The projects stay.
  [[nodiscard]] Result<> leave();

  [[nodiscard]] const Membership& membership() const { return membership_; }
  [[nodiscard]] bool in_contact() const { return call_ != nullptr; }
  /// Of the latest of the three above.
  [[nodiscard]] const Verdict& verdict() const { return verdict_; }
  /// Why the latest call failed, or the files cannot be used. Empty if all is well.
  [[nodiscard]] const std::string& trouble() const { return trouble_; }

 private:
  struct Call {
    Membership as;  ///< The one in use, or the one that is applied for.
    bool asked_for = false;
    std::string host_id;
    std::unique_ptr<Exchange> exchange;
  };

  void load();
  void look();
  void begin(Membership as, bool asked_for);
  void send();
  void answered(const HttpResponse& response);
  [[nodiscard]] Verdict apply(const Call& call, const Reply& reply);
  void back_off(const Call& call, const Verdict& verdict);
  void call_again_in(Seconds wait);
  void tell_projects();

  Loop& loop_;
  Engine& engine_;
  remote::Projects& projects_;
  Path data_dir_;
  std::function<DaemonFacts()> daemon_;
  Log log_;
  remote::Trail trail_{loop_, data_dir_, log_};
  Timer timer_{loop_, [this] { look(); }};
  Membership membership_;
  std::unique_ptr<Call> call_;
  Verdict verdict_;
  std::string trouble_;
  Instant due_;  ///< Membership::next_call by the other clock, in case the date is set back.
  IdleWatch idle_;
  int failures_ = 0;
  bool password_refused_ = false;
  bool started_ = false;
  Lifeline lifeline_;
};

}  // namespace stoker::client::manager
