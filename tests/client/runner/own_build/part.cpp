// A library that only its program's run path leads to.
int own_build_status() { return 0; }
