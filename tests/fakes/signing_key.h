#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_pkey_st;

namespace stoker::test {

/// A fresh code-signing key, in BOINC's forms.
class SigningKey {
 public:
  SigningKey();
  [[nodiscard]] std::string public_text() const;
  [[nodiscard]] std::string sign(std::string_view content) const;

 private:
  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace stoker::test
