// One peer's conversation: framing, login, and the choice of a handler. No sockets, so it can be fuzzed.
#pragma once

#include <any>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/xml/element.h"

namespace stoker::client::rpc {

/// Each level includes those before it.
enum class Access {
  kNone,      ///< A peer on another host, before login.
  kLocal,     ///< A peer on this host, before login.
  kPassword,  ///< Knows `gui_rpc_auth.cfg`.
  kOwner,     ///< Knows `stoker_auth.cfg`.
};

struct Piece {
  std::string text;
  bool last = false;
};
/// Gives the next piece of a long reply.
using Pieces = std::function<Piece()>;

struct Call {
  const xml::Element& operation;
  std::string_view text;  ///< The whole request, for operations that take part of it verbatim.
  /// Whatever operations keep for this one connection, under names of their choice.
  std::map<std::string, std::any>& kept;
  /// If the handler sets this, the reply goes on with its pieces after the body.
  Pieces& rest;
};

/// Takes the inside of `boinc_gui_rpc_reply`. Safe to call after the peer has gone.
using Respond = std::function<void(std::string_view body)>;

struct Operation {
  Access needs = Access::kPassword;
  std::function<void(const Call&, const Respond&)> handle;
};

struct Service {
  std::string password;  ///< Empty asks for none.
  std::string owner_key;
  std::map<std::string, Operation, std::less<>> operations;
};

constexpr std::size_t kMaxRequestBytes = 100'000;
constexpr std::size_t kMaxOwnerRequestBytes = 64 << 20;  ///< A batch lists all its inputs.

class Session {
 public:
  Session(const Service& service, bool local);

  /// Takes bytes as they arrive. False if they pass the limit, and the connection must end.
  [[nodiscard]] bool receive(std::string_view bytes);
  [[nodiscard]] std::size_t limit() const;
  /// Hands the oldest whole request to its handler. False if there is none.
  bool serve_next(const Respond& respond);
  /// Whether to hang up once the last reply is out.
  [[nodiscard]] bool over() const { return over_; }
  [[nodiscard]] Access access() const { return access_; }

  [[nodiscard]] static std::string frame(std::string_view body);
  /// The bytes to send for what a handler has responded with. Of a long reply, that is the first piece.
  [[nodiscard]] std::string begin_reply(std::string_view body);
  [[nodiscard]] bool has_more() const { return rest_ != nullptr; }
  [[nodiscard]] std::string next_piece();

 private:
  void serve(std::string_view text, const Respond& respond);
  [[nodiscard]] std::string log_in(const xml::Element& operation);

  const Service& service_;
  Access access_;
  std::string input_;
  std::size_t searched_ = 0;  ///< How much of the input is known to hold no end of a request.
  std::string nonce_;
  std::map<std::string, std::any> kept_;
  Pieces rest_;
  bool refused_before_ = false;
  bool over_ = false;
};

}  // namespace stoker::client::rpc
