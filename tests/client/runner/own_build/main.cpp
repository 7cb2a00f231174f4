// Stands for a program that the owner has built in a home folder, and that uses /tmp whatever TMPDIR says.
#include <cstdio>

int own_build_status();

int main() {
  std::FILE* scratch = std::tmpfile();
  return scratch != nullptr && std::fputc('x', scratch) == 'x' && std::fclose(scratch) == 0
             ? own_build_status()
             : 1;
}
