// Stands for a program that the owner has built in a home folder.
int own_build_status();

int main() { return own_build_status(); }
