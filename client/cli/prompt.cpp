#include "client/cli/prompt.h"

#include <fmt/format.h>
#include <termios.h>
#include <unistd.h>

#include <iostream>

namespace stoker::client {

std::string ask_user(std::string_view question, bool secret) {
  termios usual{};
  const bool terminal = ::tcgetattr(STDIN_FILENO, &usual) == 0;
  termios quiet = usual;
  quiet.c_lflag = (quiet.c_lflag & ~static_cast<tcflag_t>(ECHO)) | ECHONL;
  if (terminal && secret) ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  if (terminal) fmt::print(stderr, "{}: ", question);
  std::string line;
  std::getline(std::cin, line);
  if (terminal && secret) ::tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

}  // namespace stoker::client
