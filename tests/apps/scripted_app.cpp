// A libstoker app that a test steers through files. Usage: scripted_app FOLDER
//
// Its input is its name. It appends "NAME EVENT" lines to FOLDER/log, and holds its card until FOLDER/NAME.go
// or FOLDER/all.go exists. With FOLDER/NAME.linger, it stays after releasing the card until that file is
// gone. With FOLDER/NAME.trip, it removes that file and fails before it reaches the gate.
#include <fcntl.h>
#include <unistd.h>

#include <stoker.hpp>

int main(int argc, char** argv) {
  stoker::run(argc, argv, [](const stoker::Arguments& arguments) {
    const std::string folder = arguments.at(0) + "/";
    const std::string name = stoker::read_input("in");
    const int log = ::open((folder + "log").c_str(), O_WRONLY | O_CREAT | O_APPEND, 0666);
    const auto say = [&](const char* event) { ::dprintf(log, "%s %s\n", name.c_str(), event); };
    const auto exists = [&](const std::string& file) { return ::access((folder + file).c_str(), F_OK) == 0; };

    if (::unlink((folder + name + ".trip").c_str()) == 0) throw std::runtime_error{"tripped"};
    say(stoker::load_checkpoint<int>() ? "resumed" : "loaded");
    {
      const stoker::Lease lease;
      say("began");
      while (!exists(name + ".go") && !exists("all.go")) {
        if (stoker::safe_point(0.5)) stoker::save_checkpoint(1);
        ::usleep(2000);
      }
      say("ended");
    }
    while (exists(name + ".linger")) ::usleep(2000);
    stoker::write_output("out", name);
  });
}
