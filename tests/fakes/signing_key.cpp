#include "tests/fakes/signing_key.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>

#include <span>
#include <vector>

#include "base/digest.h"

namespace stoker::test {
namespace {

constexpr int kRsaBytes = 128;

std::string hex_text(std::span<const unsigned char> bytes) {
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); ++at)
    text += fmt::format("{:02x}{}", bytes[at], at % 32 == 31 ? "\n" : "");
  return text + ".";
}

}  // namespace

SigningKey::SigningKey()
    : key_(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{8} * kRsaBytes), EVP_PKEY_free) {}

std::string SigningKey::public_text() const {
  std::vector<unsigned char> bytes;
  for (const char* name : {OSSL_PKEY_PARAM_RSA_N, OSSL_PKEY_PARAM_RSA_E}) {
    BIGNUM* number = nullptr;
    EVP_PKEY_get_bn_param(key_.get(), name, &number);
    bytes.resize(bytes.size() + kRsaBytes);
    BN_bn2binpad(number, &bytes[bytes.size() - kRsaBytes], kRsaBytes);
    BN_free(number);
  }
  return "1024\n" + hex_text(bytes);
}

std::string SigningKey::sign(std::string_view content) const {
  const std::string md5 = md5_hex(content);
  const std::unique_ptr<EVP_PKEY_CTX, decltype(&EVP_PKEY_CTX_free)> context{
      EVP_PKEY_CTX_new(key_.get(), nullptr), EVP_PKEY_CTX_free};
  std::vector<unsigned char> signature(kRsaBytes);
  std::size_t size = signature.size();
  EVP_PKEY_sign_init(context.get());
  EVP_PKEY_sign(context.get(), signature.data(), &size, reinterpret_cast<const unsigned char*>(md5.data()),
                md5.size());
  return hex_text(signature);
}

}  // namespace stoker::test
