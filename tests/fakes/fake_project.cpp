#include "tests/fakes/fake_project.h"

#include "base/digest.h"
#include "base/text.h"

namespace stoker::test {

FakeProject::FakeProject(client::Loop& loop) : server(loop, std::bind_front(&FakeProject::answer, this)) {}

std::string FakeProject::file(const std::string& name, const std::string& content, std::string_view extras) {
  files_[name] = content;
  return fmt::format(
      "<file_info><name>{}</name><url>{}</url><nbytes>{}</nbytes><md5_cksum>{}</md5_cksum>{}</file_info>\n",
      name, server.url("files/" + name), content.size(), md5_hex(content), extras);
}

std::string FakeProject::version(std::string_view script, std::string_view extras, int number) {
  const std::string name = fmt::format("app_{}", number);
  const std::string program =
      fmt::format("#!/bin/sh\nresolve() {{ sed 's/<[^>]*>//g' \"$1\"; }}\n{}\n", script);
  return file(name, program,
              fmt::format("<executable/><file_signature>{}</file_signature>", key.sign(program))) +
         fmt::format(
             "<app><name>app</name></app><app_version><app_name>app</app_name><version_num>{}</version_num>"
             "<flops>1e9</flops><file_ref><file_name>{}</file_name><main_program/></file_ref>{}</"
             "app_version>\n",
             number, name, extras);
}

std::string FakeProject::task(const std::string& name, const TaskExtras& extras) const {
  return fmt::format(
      "<file_info><name>{0}_out</name><url>{1}</url><max_nbytes>1000</max_nbytes>{2}</file_info>\n"
      "<workunit><name>wu_{0}</name><app_name>app</app_name><rsc_fpops_est>1e9</rsc_fpops_est>{3}</"
      "workunit>\n"
      "<result><name>{0}</name><wu_name>wu_{0}</wu_name><report_deadline>4e9</report_deadline>"
      "<file_ref><file_name>{0}_out</file_name><open_name>out</open_name>{4}</file_ref>{5}</result>\n",
      name, server.url("file_upload_handler"), extras.output_info, extras.workunit, extras.output_ref,
      extras.result);
}

xml::Element FakeProject::report(const std::string& name) const {
  xml::Element latest;
  for (const xml::Element& request : requests) {
    for (const xml::Element* result : request.find_all("result")) {
      if (result->text_of("name") == name) latest = *result;
    }
  }
  return latest;
}

std::vector<std::string> FakeProject::held() const {
  std::vector<std::string> names;
  for (const xml::Element& other : requests.back().find("other_results")->children)
    names.push_back(other.text_of("name"));
  return names;
}

WebAnswer FakeProject::answer(const WebRequest& request) {
  if (request.path == "/cgi") return schedule(request.body);
  if (request.path.starts_with("/files/")) return serve_file(request, files_[request.path.substr(7)]);
  if (request.path == "/p/get_project_config.php")
    return {"<project_config><name>Fake</name></project_config>"};
  if (request.path.starts_with("/p/lookup_account.php")) {
    if (request.path.ends_with(md5_hex("sécret ada@example.org")))
      return {"<account_out><authenticator>key</authenticator></account_out>"};
    return {"<error><error_num>-206</error_num><error_msg>Invalid password</error_msg></error>"};
  }
  if (request.path.ends_with('/')) return {fmt::format("<scheduler>{}</scheduler>", server.url("cgi"))};
  if (request.path != "/file_upload_handler") return {.status = 404};
  if (const auto data = request.body.find("<data>\n"); data != std::string::npos && upload_status == 0) {
    uploads[std::string{*between(request.body, "<name>", "</name>")}] = request.body.substr(data + 7);
  }
  return {fmt::format("<data_server_reply><status>{}</status></data_server_reply>", upload_status)};
}

WebAnswer FakeProject::schedule(const std::string& text) {
  const xml::Element& request = requests.emplace_back(xml::parse(text, "request").value());
  on_request();
  if (!mishaps.empty()) {
    WebAnswer mishap = mishaps.front();
    mishaps.pop_front();
    return mishap;
  }
  if (request.text_of("authenticator") != "key") {
    return {R"(<scheduler_reply><message priority="notice">Invalid account key</message></scheduler_reply>)"};
  }
  std::string reply =
      "<scheduler_version>803</scheduler_version><project_name>Fake</project_name><user_name>Ada</"
      "user_name>\n";
  if (request.integer_of("hostid") == 0) reply += "<hostid>7</hostid>\n";
  if (request.find("code_sign_key") == nullptr)
    reply += fmt::format("<code_sign_key>{}</code_sign_key>\n", key.public_text());
  for (const xml::Element* result : request.find_all("result")) {
    if (acknowledges)
      reply += fmt::format("<result_ack><name>{}</name></result_ack>\n", result->text_of("name"));
  }
  if (!to_say.empty()) {
    reply += to_say.front();
    to_say.pop_front();
  }
  return {"<scheduler_reply>\n" + reply + "</scheduler_reply>\n"};
}

}  // namespace stoker::test
