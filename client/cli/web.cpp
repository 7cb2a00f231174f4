// `stoker web` becomes the server's own program.
#include "client/cli/web.h"

#include <unistd.h>

#include <memory>

#include "base/files.h"
#include "client/web/options/web_flags.h"

namespace stoker::client {
namespace {

Result<int> become_web_server(const web::WebFlags& flags) {
  std::string program = private_program("stoker-web");
  if (!path_exists(program))
    return fail("{} is missing; this Stoker was built without its web page (STOKER_WEB)", program);
  std::vector<std::string> words = flags.arguments();
  std::vector<char*> argv{program.data()};
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  ::execv(program.c_str(), argv.data());
  return fail_errno("start", program);
}

}  // namespace

Command web_command() {
  const auto flags = std::make_shared<web::WebFlags>();
  Command command = flags->command();
  command.run = [flags] { return become_web_server(*flags); };
  return command;
}

}  // namespace stoker::client
