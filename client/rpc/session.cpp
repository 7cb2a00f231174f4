#include "client/rpc/session.h"

#include "base/digest.h"
#include "base/text.h"
#include "base/xml/characters.h"
#include "client/rpc/wire.h"

namespace stoker::client::rpc {
namespace {

constexpr std::string_view kUnauthorized = "<unauthorized/>\n";
constexpr const char* kReplyBegins = "<boinc_gui_rpc_reply>\n";
constexpr const char* kReplyEnds = "</boinc_gui_rpc_reply>\n";

/// BOINC's tools write each value on a line of its own, just as it was typed: a team called "<3" included.
std::string escape_typed_values(std::string_view request) {
  std::string escaped;
  for (const std::string_view padded : split(request, '\n')) {
    const std::string_view line = trim(padded);
    const std::string_view open = line.substr(0, line.find('>') + 1);
    const std::string close = open.starts_with('<') ? fmt::format("</{}", open.substr(1)) : "";
    if (close.empty() || !line.substr(open.size()).ends_with(close)) {
      escaped += line;
    } else {
      const std::string_view value = line.substr(open.size(), line.size() - open.size() - close.size());
      escaped +=
          fmt::format("{}{}{}", open, replace_all(replace_all(value, "<", "&lt;"), ">", "&gt;"), close);
    }
    escaped += '\n';
  }
  return escaped;
}

/// BoincTasks sends `<acct_mgr_info>`, and no end to it.
std::string close_lone_operation(std::string_view request) {
  const std::string_view inside =
      between(request, "<boinc_gui_rpc_request>", "</boinc_gui_rpc_request>").value_or("");
  const std::size_t end = inside.find('>');
  const bool lone = end != std::string_view::npos && inside.rfind('<') == 0;
  return lone ? replace_all(request, inside, fmt::format("{}/>", inside.substr(0, end)))
              : std::string{request};
}

tl::expected<xml::Element, Diagnostic> parse_request(std::string_view text) {
  auto root = xml::parse(text, "request");
  if (root) return root;
  auto repaired = xml::parse(escape_typed_values(text), "request");
  if (!repaired) repaired = xml::parse(close_lone_operation(text), "request");
  return repaired ? repaired : root;
}

}  // namespace

Session::Session(const Service& service, bool local)
    : service_(service),
      access_(service.password.empty() ? Access::kPassword
              : local                  ? Access::kLocal
                                       : Access::kNone) {}

bool Session::receive(std::string_view bytes) {
  input_ += bytes;
  return input_.size() < limit();
}

std::size_t Session::limit() const {
  return access_ == Access::kOwner ? kMaxOwnerRequestBytes : kMaxRequestBytes;
}

bool Session::serve_next(const Respond& respond) {
  const std::size_t end = input_.find(kEndOfMessage, searched_);
  searched_ = end == std::string::npos ? input_.size() : 0;
  if (over_ || end == std::string::npos) return false;
  const std::string text = input_.substr(0, end);
  input_ = input_.substr(end + 1);
  serve(text, respond);
  return true;
}

std::string Session::frame(std::string_view body) {
  // One stray byte in a file's name would cost a GUI the whole reply, and 0x03 would end it early.
  return kReplyBegins + xml::with_valid_characters(body) + kReplyEnds + kEndOfMessage;
}

std::string Session::begin_reply(std::string_view body) {
  return has_more() ? kReplyBegins + xml::with_valid_characters(body) + next_piece() : frame(body);
}

std::string Session::next_piece() {
  const Piece piece = rest_();
  if (!piece.last) return xml::with_valid_characters(piece.text);
  rest_ = nullptr;
  return xml::with_valid_characters(piece.text) + kReplyEnds + kEndOfMessage;
}

void Session::serve(std::string_view text, const Respond& respond) {
  const auto root = parse_request(text);
  if (!root || root->name != "boinc_gui_rpc_request" || root->children.empty()) {
    // A web page can post to a loopback port, and must not get a request through behind the HTTP header.
    over_ = access_ < Access::kPassword || !trim(text).starts_with('<');
    return respond(error_reply(root ? "the request names no operation" : to_string(root.error())));
  }
  const xml::Element& operation = root->children.front();
  if (operation.name == "auth1" || operation.name == "auth2") return respond(log_in(operation));

  const auto known = service_.operations.find(operation.name);
  if (access_ < (known == service_.operations.end() ? Access::kPassword : known->second.needs)) {
    over_ = std::exchange(refused_before_, true);
    return respond(kUnauthorized);
  }
  if (known == service_.operations.end()) return respond(error_reply("unrecognized op: " + operation.name));
  known->second.handle({operation, text, kept_, rest_}, respond);
}

std::string Session::log_in(const xml::Element& operation) {
  if (operation.name == "auth1") {
    nonce_ = random_hex();
    return fmt::format("<nonce>{}</nonce>\n", nonce_);
  }
  // A nonce serves for one guess, so the time that a comparison takes tells nothing.
  const std::string nonce = std::exchange(nonce_, {});
  const auto proves = [&](const std::string& secret) {
    return !nonce.empty() && operation.text_of("nonce_hash") == md5_hex(nonce + secret);
  };
  if (!service_.owner_key.empty() && proves(service_.owner_key)) {
    access_ = Access::kOwner;
  } else if (proves(service_.password)) {
    access_ = Access::kPassword;
  } else {
    over_ = true;
    return std::string{kUnauthorized};
  }
  return "<authorized/>\n";
}

}  // namespace stoker::client::rpc
