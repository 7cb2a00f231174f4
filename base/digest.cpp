#include "base/digest.h"

#include <openssl/evp.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>

namespace stoker {
namespace {

using Digest = std::array<unsigned char, 16>;

std::string to_hex(const Digest& digest) {
  std::string text;
  for (const unsigned char byte : digest) text += fmt::format("{:02x}", byte);
  return text;
}

}  // namespace

std::string md5_hex(std::string_view bytes) {
  Digest digest{};
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, EVP_md5(), nullptr) != 1) std::abort();
  return to_hex(digest);
}

Result<std::string> md5_hex_of_file(int fd) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  if (EVP_DigestInit(state.get(), EVP_md5()) != 1) std::abort();
  std::array<char, 65536> block;
  while (const ssize_t count = TEMP_FAILURE_RETRY(::read(fd, block.data(), block.size()))) {
    if (count < 0) return fail_errno("read", "a file for its MD5");
    EVP_DigestUpdate(state.get(), block.data(), static_cast<std::size_t>(count));
  }
  Digest digest{};
  EVP_DigestFinal(state.get(), digest.data(), nullptr);
  return to_hex(digest);
}

std::string random_hex() {
  Digest bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0) std::abort();
  return to_hex(bytes);
}

}  // namespace stoker
