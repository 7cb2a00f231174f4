if(NOT STOKER_FUZZ)
  stoker_test(fuzz stoker_manager stoker_protocol stoker_rpc stoker_runner libstoker)
  stoker_sources(test_fuzz targets)
  return()
endif()

# For scripts/fuzz: only the parsers, and not the libraries around them.
set(parsers
    api/core/init_data.cpp
    client/manager/entries.cpp
    client/manager/reply.cpp
    client/protocol/app_text.cpp
    client/protocol/records.cpp
    client/protocol/reply.cpp
    client/protocol/server_text.cpp
    client/protocol/signature.cpp
    client/protocol/upload.cpp
    client/protocol/url.cpp
    client/protocol/web.cpp
    client/rpc/session.cpp
    client/rpc/wire.cpp
    client/runner/app_messages.cpp)
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/")
set_source_files_properties(${parsers} PROPERTIES UNITY_GROUP parsers)
add_executable(fuzzer ${parsers})
stoker_sources(fuzzer libfuzzer targets)
target_link_libraries(fuzzer PRIVATE stoker_base OpenSSL::Crypto)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
