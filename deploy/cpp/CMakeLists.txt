cmake_minimum_required(VERSION 3.18)
project(ppsuite_infer CXX)

set(PADDLE_INFERENCE_DIR "" CACHE PATH "The official Paddle Inference SDK. Without it, the wheel is used.")
set(PPSUITE_PYTHON python3 CACHE STRING "The Python that has the Paddle wheel.")
if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 QUIET)
# Debian keeps OpenCV's CMake files in libopencv-dev, which brings every module, so the three are found by name.
find_path(OPENCV_HEADERS opencv2/imgcodecs.hpp PATH_SUFFIXES opencv4)
foreach(module core imgproc imgcodecs)
  find_library(OPENCV_${module} opencv_${module})
endforeach()
if(NOT (nlohmann_json_FOUND AND OPENCV_HEADERS AND OPENCV_core AND OPENCV_imgproc AND OPENCV_imgcodecs))
  message(FATAL_ERROR "The build needs OpenCV 4 and nlohmann/json. On Debian: apt-get install "
                      "libopencv-core-dev libopencv-imgproc-dev libopencv-imgcodecs-dev nlohmann-json3-dev")
endif()

add_library(ppsuite_paddle INTERFACE)
if(PADDLE_INFERENCE_DIR)
  set(library ${PADDLE_INFERENCE_DIR}/paddle/lib/libpaddle_inference.so)
  if(NOT EXISTS ${library})
    message(FATAL_ERROR "PADDLE_INFERENCE_DIR must be the unpacked SDK, and there is no ${library}.")
  endif()
  file(GLOB folders ${PADDLE_INFERENCE_DIR}/paddle/lib ${PADDLE_INFERENCE_DIR}/third_party/install/*/lib)
  target_include_directories(ppsuite_paddle SYSTEM INTERFACE ${PADDLE_INFERENCE_DIR}/paddle/include)
  target_link_directories(ppsuite_paddle INTERFACE ${folders})
  # The older kind of search path also serves the SDK's libraries when they look for each other.
  target_link_libraries(ppsuite_paddle INTERFACE ${library} -Wl,--disable-new-dtags)
else()
  execute_process(COMMAND ${PPSUITE_PYTHON} ${PROJECT_SOURCE_DIR}/wheel/locate.py
                  OUTPUT_VARIABLE places ERROR_VARIABLE reason RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "Cannot build against the wheel of ${PPSUITE_PYTHON} (${status}). ${reason}")
  endif()
  list(POP_FRONT places paddle libpython)
  target_include_directories(ppsuite_paddle INTERFACE wheel)
  # libpaddle.so refers to Python's symbols, though no interpreter is ever started.
  target_link_libraries(ppsuite_paddle INTERFACE ${paddle}/base/libpaddle.so -Wl,--no-as-needed ${libpython})
endif()

set(csrc ${PROJECT_SOURCE_DIR}/../../csrc)
file(GLOB kernels CONFIGURE_DEPENDS ${csrc}/*.cpp)
list(FILTER kernels EXCLUDE REGEX "/(fusion|mls)\\.cpp$")
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)

add_library(ppsuite STATIC ${sources} ${kernels})
target_compile_features(ppsuite PUBLIC cxx_std_17)
target_include_directories(ppsuite PUBLIC include PRIVATE ${csrc})
target_include_directories(ppsuite SYSTEM PUBLIC ${OPENCV_HEADERS})
target_link_libraries(ppsuite PUBLIC ${OPENCV_core} ${OPENCV_imgproc} ${OPENCV_imgcodecs} Threads::Threads
                              PRIVATE nlohmann_json::nlohmann_json ppsuite_paddle)
set_target_properties(ppsuite PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(ppsuite PRIVATE -Wall)
# For a quicker build.
target_precompile_headers(ppsuite PRIVATE <opencv2/imgproc.hpp> <filesystem> <map> <optional> <variant>)
set_source_files_properties(src/spec.cpp src/json_line.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
set_source_files_properties(${kernels} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

add_executable(ppsuite_infer program/main.cpp program/arguments.cpp)
target_compile_options(ppsuite_infer PRIVATE -Wall)
target_link_libraries(ppsuite_infer PRIVATE ppsuite)

# The tests build this on demand.
set(probe ${PROJECT_SOURCE_DIR}/../../tests/deploy/library_probe.cpp)
if(EXISTS ${probe})
  add_executable(library_probe EXCLUDE_FROM_ALL ${probe})
  target_link_libraries(library_probe PRIVATE ppsuite)
endif()
