// Appends the rows 0 to 9 to the file `rows`, and saves a checkpoint after the fourth.
// Usage: HOW [END]    HOW names the kind of stream. At row 7 the run ENDs: it is killed, or waits to be
// stopped.
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <functional>
#include <iostream>
#include <stoker.hpp>
#include <thread>

namespace {

std::ofstream global_stream;

void write_rows(const std::function<void(const std::string&)>& write, const std::string& end) {
  for (int row = stoker::load_checkpoint<int>().value_or(0); row < 10; ++row) {
    if (row == 4) stoker::save_checkpoint(row);
    if (row == 7 && end == "kill") std::raise(SIGKILL);
    if (row == 7 && end == "stop") {
      std::fputs("waiting\n", stderr);
      while (!stoker::safe_point(0.7)) usleep(1000);
      stoker::save_checkpoint(row);
    }
    write(std::to_string(row) + "\n");
  }
}

void run_rows(const stoker::Arguments& arguments) {
  const std::string& how = arguments.at(0);
  const std::string end = arguments.size() > 1 ? arguments[1] : "";
  const std::string path = stoker::resolve("rows");
  const auto through = [&](std::ostream& stream) {
    if (how == "flushed") stream << std::unitbuf;
    write_rows([&](const std::string& row) { stream << row; }, end);
  };
  if (how == "stdio") {
    std::FILE* file = std::fopen(path.c_str(), "a");
    write_rows([&](const std::string& row) { std::fputs(row.c_str(), file); }, end);
  } else if (how == "reopened") {
    write_rows([&](const std::string& row) { std::ofstream{path, std::ios::app} << row; }, end);
  } else if (how == "cout") {
    std::ios::sync_with_stdio(false);
    if (std::freopen(path.c_str(), "a", stdout) != nullptr) through(std::cout);
  } else if (how == "global") {
    global_stream.open(path, std::ios::app);
    through(global_stream);
  } else if (how == "heap") {
    through(*std::make_unique<std::fstream>(path, std::ios::app));
  } else {
    std::ofstream stream{path, std::ios::app};
    if (how == "thread") return std::thread{[&] { through(stream); }}.join();
    through(stream);
  }
}

}  // namespace

int main(int argc, char** argv) { stoker::run(argc, argv, run_rows); }
