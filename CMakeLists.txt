cmake_minimum_required(VERSION 3.24)
project(textcert CXX)

option(TEXTCERT_WERROR "Treat warnings as errors" OFF)
option(TEXTCERT_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# binding.gyp and wasm/build.mjs read the same two lists.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS native/sources.txt native/flags.txt)
file(STRINGS native/sources.txt sources)
file(STRINGS native/flags.txt flags)
list(TRANSFORM sources PREPEND native/)
list(APPEND flags -Wall -Wextra)
if(TEXTCERT_WERROR)
  list(APPEND flags -Werror)
endif()
if(TEXTCERT_SANITIZE)
  list(APPEND flags -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${flags}>")

add_library(core OBJECT ${sources})
target_include_directories(core PUBLIC native)

if(CMAKE_JS_VERSION)
  add_library(textcert SHARED native/node/addon.cpp ${CMAKE_JS_SRC})
  set_target_properties(textcert PROPERTIES PREFIX "" SUFFIX ".node")
  target_include_directories(textcert SYSTEM PRIVATE ${CMAKE_JS_INC})
  target_compile_definitions(textcert PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS NODE_ADDON_API_CPP_EXCEPTIONS_ALL
                                              NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS)
  target_link_libraries(textcert PRIVATE core ${CMAKE_JS_LIB})
endif()
