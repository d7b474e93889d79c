cmake_minimum_required(VERSION 3.19)
project(vklab-native LANGUAGES CXX)

option(VKLAB_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" ON)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)

if(MSVC)
    add_compile_options(/W4 /Zc:preprocessor $<$<BOOL:${VKLAB_WARNINGS_AS_ERRORS}>:/WX>)
    add_compile_definitions(_CRT_SECURE_NO_WARNINGS)
else()
    add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion
                        $<$<BOOL:${VKLAB_WARNINGS_AS_ERRORS}>:-Werror>)
endif()

# On Windows the parts carry the compiler's libraries, which a program that loads the layer may lack.
set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
if(MINGW)
    add_link_options(-static)
endif()

find_package(Vulkan REQUIRED)

# The standard headers take longer to parse than the sources, so each target parses them once.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# The macros of windows.h would rename words in the other sources.
set(windows_probe_sources probe/windows/integrity.cpp probe/windows/keeper.cpp)
set_source_files_properties(${windows_probe_sources} layer/platform/windows.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS WIN32_LEAN_AND_MEAN)
include_directories(${CMAKE_CURRENT_SOURCE_DIR})
file(GLOB shared_sources CONFIGURE_DEPENDS gpu/*.cpp json/*.cpp)

file(GLOB probe_sources CONFIGURE_DEPENDS probe/*.cpp)
add_executable(vklab-probe ${shared_sources} ${probe_sources})
target_link_libraries(vklab-probe PRIVATE Vulkan::Vulkan)
if(WIN32)
    target_sources(vklab-probe PRIVATE ${windows_probe_sources})
endif()

find_path(SPIRV_INCLUDE_DIR spirv.h HINTS ${Vulkan_INCLUDE_DIRS}
          PATH_SUFFIXES spirv/unified1 spirv-headers)
if(NOT SPIRV_INCLUDE_DIR)
    message(WARNING "The SPIR-V headers were not found, so only the probe can be built.")
    return()
endif()

find_package(Threads REQUIRED)
file(GLOB_RECURSE layer_sources CONFIGURE_DEPENDS layer/*.cpp)
list(FILTER layer_sources EXCLUDE REGEX "layer/platform/[a-z]+\\.cpp$")
add_library(vklab-layer MODULE ${shared_sources} ${layer_sources})
if(WIN32)
    target_sources(vklab-layer PRIVATE layer/platform/windows.cpp layer/exports.def)
else()
    target_sources(vklab-layer PRIVATE layer/platform/posix.cpp)
endif()
# A layer is called by the loader, and never links to it.
target_include_directories(vklab-layer SYSTEM PRIVATE ${Vulkan_INCLUDE_DIRS} ${SPIRV_INCLUDE_DIR})
target_link_libraries(vklab-layer PRIVATE Threads::Threads)
set_target_properties(vklab-layer PROPERTIES
    OUTPUT_NAME VkLayer_vklab
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/layer)
if(NOT MSVC AND NOT CMAKE_BUILD_TYPE)
    # The layer lies on every submission's path, and this level hardly lengthens the build.
    target_compile_options(vklab-layer PRIVATE -O1)
endif()
if(UNIX AND NOT APPLE)
    # The loader unloads a layer with its last instance, but the crash handler must stay.
    target_link_options(vklab-layer PRIVATE
        LINKER:-z,nodelete LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/layer/exports.map)
endif()
file(GENERATE OUTPUT $<TARGET_FILE_DIR:vklab-layer>/VkLayer_vklab.json
     INPUT ${CMAKE_CURRENT_SOURCE_DIR}/layer/VkLayer_vklab.json.in)

if(CMAKE_SYSTEM_NAME MATCHES "Android|Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8)
    add_library(vklab-preload MODULE EXCLUDE_FROM_ALL preload/preload.cpp)
    target_include_directories(vklab-preload SYSTEM PRIVATE
        ${Vulkan_INCLUDE_DIRS} ${SPIRV_INCLUDE_DIR})
    target_link_libraries(vklab-preload PRIVATE ${CMAKE_DL_LIBS})
    set_target_properties(vklab-preload PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/layer)
    if(ANDROID)
        add_dependencies(vklab-layer vklab-preload)
    endif()
endif()

# The harness lies beside the layer, and travels with it.
if(CMAKE_SYSTEM_NAME MATCHES "Android|Linux" AND CMAKE_SIZEOF_VOID_P EQUAL 8
   AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|aarch64")
    file(GLOB_RECURSE harness_sources CONFIGURE_DEPENDS harness/*.cpp)
    file(GLOB spirv_sources CONFIGURE_DEPENDS layer/spirv/*.cpp)
    add_library(vklab-harness MODULE EXCLUDE_FROM_ALL
                ${harness_sources} ${shared_sources} ${spirv_sources}
                layer/text.cpp layer/twin/twin.cpp layer/twin/objections.cpp)
    target_include_directories(vklab-harness SYSTEM PRIVATE ${SPIRV_INCLUDE_DIR})
    # It hooks the loader's functions, so the loader must come after it even if ggml loads it late.
    target_link_libraries(vklab-harness PRIVATE
        -Wl,--no-as-needed Vulkan::Vulkan Threads::Threads ${CMAKE_DL_LIBS})
    target_link_options(vklab-harness PRIVATE
        LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/harness/exports.map)
    target_compile_options(vklab-harness PRIVATE -O2 -ftree-vectorize)
    set_target_properties(vklab-harness PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/layer)
endif()
