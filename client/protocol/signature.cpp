#include "client/protocol/signature.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include <array>
#include <memory>
#include <vector>

#include "base/digest.h"
#include "base/text.h"

namespace stoker::client::protocol {
namespace {

constexpr std::size_t kKeyBytes = 128;

struct FreeOpenSsl {
  void operator()(BIGNUM* number) const noexcept { BN_free(number); }
  void operator()(OSSL_PARAM_BLD* builder) const noexcept { OSSL_PARAM_BLD_free(builder); }
  void operator()(OSSL_PARAM* parameters) const noexcept { OSSL_PARAM_free(parameters); }
  void operator()(EVP_PKEY_CTX* context) const noexcept { EVP_PKEY_CTX_free(context); }
  void operator()(EVP_PKEY* key) const noexcept { EVP_PKEY_free(key); }
};
template <class Handle>
using Owned = std::unique_ptr<Handle, FreeOpenSsl>;

/// Empty unless the text holds exactly `size` bytes.
std::vector<unsigned char> read_hex_text(std::string_view text, std::size_t size) {
  std::string digits{text.substr(0, text.find('.'))};
  std::erase_if(digits, [](unsigned char c) { return c <= ' '; });
  std::vector<unsigned char> bytes(size);
  const bool read = digits.size() == 2 * size &&
                    OPENSSL_hexstr2buf_ex(bytes.data(), size, nullptr, digits.c_str(), '\0') == 1;
  return read ? bytes : std::vector<unsigned char>{};
}

/// A line with the bit count, then the modulus and the exponent.
Owned<EVP_PKEY> read_key(std::string_view text) {
  text = trim(text);
  const auto bytes = read_hex_text(text.substr(text.find('\n') + 1), 2 * kKeyBytes);
  if (bytes.empty()) return nullptr;
  const Owned<BIGNUM> modulus{BN_bin2bn(bytes.data(), kKeyBytes, nullptr)};
  const Owned<BIGNUM> exponent{BN_bin2bn(bytes.data() + kKeyBytes, kKeyBytes, nullptr)};
  const Owned<OSSL_PARAM_BLD> builder{OSSL_PARAM_BLD_new()};
  OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
  OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  const Owned<OSSL_PARAM> parameters{OSSL_PARAM_BLD_to_param(builder.get())};
  const Owned<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new_from_name(nullptr, "RSA", nullptr)};
  EVP_PKEY* key = nullptr;
  EVP_PKEY_fromdata_init(context.get());
  EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  return Owned<EVP_PKEY>{key};
}

}  // namespace

bool signature_matches(std::string_view key, std::string_view signature, std::string_view md5) {
  const Owned<EVP_PKEY> rsa = read_key(key);
  const auto bytes = read_hex_text(signature, kKeyBytes);
  bool matches = false;
  if (rsa && !bytes.empty()) {
    const Owned<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new(rsa.get(), nullptr)};
    std::array<unsigned char, kKeyBytes> text{};
    std::size_t size = text.size();
    matches = EVP_PKEY_verify_recover_init(context.get()) == 1 &&
              EVP_PKEY_CTX_set_rsa_padding(context.get(), RSA_PKCS1_PADDING) == 1 &&
              EVP_PKEY_verify_recover(context.get(), text.data(), &size, bytes.data(), bytes.size()) == 1 &&
              std::string_view{reinterpret_cast<const char*>(text.data()), size} == md5;
  }
  ERR_clear_error();  // libcurl's TLS reads the same queue.
  return matches;
}

Result<std::string> next_key(std::string_view held, std::string_view offered, std::string_view signature) {
  offered = trim(offered);
  if (offered.empty() || offered == trim(held)) return std::string{held};
  if (!read_key(offered)) return fail("the project sent a code-signing key that cannot be read");
  if (held.empty() || signature_matches(held, signature, md5_hex(offered))) return std::string{offered};
  return fail("the project sent a new code-signing key that the old one has not signed; the old one stays");
}

}  // namespace stoker::client::protocol
