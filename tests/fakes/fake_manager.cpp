#include "tests/fakes/fake_manager.h"

namespace stoker::test {

FakeManager::FakeManager(client::Loop& loop) : server(loop, std::bind_front(&FakeManager::answer, this)) {}

std::string FakeManager::signed_account(const std::string& project, std::string_view extras,
                                        std::string_view account_key) const {
  return account(project,
                 fmt::format("<url_signature>\n{}\n\n</url_signature>\n<authenticator>{}</authenticator>\n{}",
                             key.sign(project), account_key, extras));
}

std::string FakeManager::account(const std::string& project, std::string_view extras) {
  return fmt::format("<account>\n<url>{}</url>\n{}</account>\n", project, extras);
}

std::string FakeManager::reply(std::string_view text) const {
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"ISO-8859-1\" ?>\n<acct_mgr_reply>\n<name>Steer</name>\n"
      "<signing_key>\n{}\n</signing_key>\n{}</acct_mgr_reply>\n",
      key.public_text(), text);
}

xml::Element FakeManager::heard_of(const std::string& project) const {
  for (const xml::Element* record : requests.back().find_all("project")) {
    if (record->text_of("url") == project) return *record;
  }
  return {};
}

WebAnswer FakeManager::answer(const WebRequest& request) {
  if (request.path == "/am/get_project_config.php")
    return {"<project_config><name>Steer</name><account_manager/></project_config>"};
  if (request.method != "POST" || request.path != "/am/rpc.php") return {.status = 404};
  const xml::Element& said = requests.emplace_back(xml::parse(request.body, "request").value());
  if (!mishaps.empty()) {
    WebAnswer mishap = mishaps.front();
    mishaps.pop_front();
    return mishap;
  }
  const bool known = said.text_of("name") == kLogin && said.text_of("password_hash") == kHash;
  if (known || said.text_of("authenticator") == kToken) return {reply(says)};
  return {"<acct_mgr_reply>\n<error_num>-206</error_num>\n</acct_mgr_reply>\n"};
}

}  // namespace stoker::test
