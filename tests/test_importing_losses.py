"""What lies outside a target's settings is carried over by `import-cmake`, or has a note at its line."""

import re

from support import Project, need
from test_importing import HEAD, MAIN, SAME, definitions, imported, notes


def test_what_a_rule_adds_is_carried_over_and_compared(project):
    lists = """
        string(REPLACE "<DEFINES>" "-DFROM_RULE <DEFINES>" CMAKE_C_COMPILE_OBJECT "${CMAKE_C_COMPILE_OBJECT}")
        string(APPEND CMAKE_C_LINK_EXECUTABLE " -lm")
        set(CMAKE_SYSROOT /)
        set(CMAKE_NINJA_FORCE_RESPONSE_FILE ON)
        set(CMAKE_C_FLAGS "-fno-builtin -ftree-parallelize-loops=2")
        add_executable(app main.c)
        target_link_options(app PRIVATE -fno-lto)
        add_library(named SHARED main.c)
        target_link_options(named PRIVATE -Wl,-soname,libother.so)
    """
    main = "#include <math.h>\nint main(int n, char **v) { return cos(n - FROM_RULE) != 1; }\n"
    assert notes(imported(project, lists, {"main.c": main})) == []
    project.build()
    project.output("app")
    assert "[libother.so]" in project.run(need("readelf"), "-d", "build/lib/libnamed.so")

    need("make")
    project.run("cmake", "-B", "../cmake", "-G", "Unix Makefiles", "-DCMAKE_BUILD_TYPE=Release")
    assert SAME in project.pybuild("compare", "../cmake")
    project.define('b.executable("app", ["main.c"], c_flags=["-fno-builtin", "-ftree-parallelize-loops=2"])')
    assert project.pybuild("compare", "../cmake", status=1).splitlines()[1:5] == [
        "  main.c: defines: only CMake has FROM_RULE",
        "  main.c: c_flags: only CMake has --sysroot=/",
        "  link: only CMake has " + project.run("sh", "-c", "realpath -s $(cc -print-file-name=libm.so)").strip(),
        "  link_flags: only CMake has -ftree-parallelize-loops=2, -fno-lto, --sysroot=/",
    ]


def test_what_steps_do_besides(project):
    lists = """
        set_property(GLOBAL PROPERTY JOB_POOLS one=1)
        add_library(checked STATIC part.c)
        set_target_properties(checked PROPERTIES C_CLANG_TIDY true STATIC_LIBRARY_OPTIONS --thin)
        add_library(wrapped SHARED part.c)
        set_target_properties(wrapped PROPERTIES C_COMPILER_LAUNCHER nice RULE_LAUNCH_LINK "env A=1" VERSION 1.2)
        add_custom_command(TARGET wrapped POST_BUILD COMMAND echo done)
        add_executable(app main.c)
        set_target_properties(app PROPERTIES LINK_DEPENDS ${CMAKE_SOURCE_DIR}/notes.txt JOB_POOL_LINK one VERSION 2)
        add_custom_command(OUTPUT blob COMMAND touch blob USES_TERMINAL)
        set_source_files_properties(main.c PROPERTIES OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/blob)
        set_property(TARGET app PROPERTY ADDITIONAL_CLEAN_FILES log)
        include(CPack)
        string(APPEND CMAKE_C_CREATE_SHARED_LIBRARY ";strip <TARGET>")
    """
    assert notes(
        imported(project, lists, {"notes.txt": "", "part.c": "int part;\n"}, "-DCMAKE_C_COMPILER_LAUNCHER=env")
    ) == [
        "5: note: compiles that no longer run through `cmake -E __run_co_compile --launcher=env "
        "'--tidy=true;--extra-arg-before=--driver-mode=gcc' --`: checked",
        "5: note: the archiver options of 'checked' are left out: --thin",
        "7: note: compiles that no longer run through `nice`: wrapped",
        "7: note: links that no longer run through `env A=1`: wrapped",
        "7: note: the POST_BUILD step of 'wrapped' is left out: echo done",
        "7: note: the links of 'wrapped' no longer run: env A=1 strip libwrapped.so.1.2",
        "10: note: 'app' is no longer compiled again when these change: blob",
        "10: note: 'app' is no longer linked again when these change: notes.txt",
        "10: note: programs that no longer have a second name with their VERSION: app",
        "10: note: steps that no longer run in the job pool 'one': app",
        "12: note: this command no longer has the terminal to itself",
        "14: note: `ninja clean` no longer removes the ADDITIONAL_CLEAN_FILES",
        "15: note: CPack's packages are left out",
    ]
    assert "command gen/blob" in project.build("app")


def test_what_configuring_reads_and_writes(project):
    lists = """
        file(STRINGS VERSION number)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS VERSION)
        execute_process(COMMAND uname OUTPUT_VARIABLE system)
        file(WRITE ${CMAKE_SOURCE_DIR}/version.h "${number}")
        file(REMOVE ${CMAKE_SOURCE_DIR}/old.h)
        file(CONFIGURE OUTPUT ${CMAKE_SOURCE_DIR}/same.h CONTENT same)
        configure_file(VERSION small-uninstalled.pc)
        add_library(part INTERFACE)
        export(TARGETS part FILE tree.cmake)
        file(COPY data DESTINATION .)
    """
    copied = ["data/CMakeLists.txt", "data/Testing/a", "data/b.cmake", "data/c-stamp/d.pc"]
    files = {"VERSION": "1", "old.h": "", "same.h": "same", **dict.fromkeys(copied, "text")}
    written = "note: written into the source tree while configuring, which pybuild never does"
    unread = "note: left out, since only CMake or pkg-config would read them"
    assert notes(imported(project, lists, files)) == [
        "4: note: no longer read, so the definitions hold today's values: VERSION",
        "5: note: a change to these no longer regenerates the build: VERSION",
        "6: note: no longer run, so the definitions hold today's result: uname",
        f"7: {written}: version.h",
        f"8: {written}: old.h",
        f"9: {written}: same.h",
        f"10: {unread}: small-uninstalled.pc",
        f"12: {unread}: tree.cmake",
    ]
    assert all((project.build_dir / "gen" / name).read_text() == "text" for name in copied)


def test_globs_go_on_finding_files(project):
    lists = """
        file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c src/*.h)
        add_executable(app main.c ${sources})
        file(GLOB all_but_one some/*.c)
        list(FILTER all_but_one EXCLUDE REGEX broken)
        add_library(some STATIC ${all_but_one})
        file(GLOB for_a_formatter typed/*.c)
        add_library(typed STATIC typed/a.c typed/b.c)
        file(GLOB headers include/*.h)
        install(FILES ${headers} DESTINATION include)
    """
    names = "src/a.c src/a.h src/deep/b.c some/a.c some/b.c some/broken.c typed/a.c typed/b.c include/a.h include/b.h"
    report = imported(project, lists, dict.fromkeys(names.split(), "typedef int empty;\n"))
    frozen = "note: the definitions hold the files that match today, and b.glob would follow new ones"
    assert notes(report) == [f"6: {frozen}: some/*.c", f"9: {frozen}: typed/*.c"]
    added = {"src/deep/new.c": "int zero;\n", "main.c": "extern int zero;\nint main(void) { return zero; }\n"}
    project.write({**added, "include/new.h": "", "typed/new.c": "#error\n"}).build()
    project.pybuild("install", "--prefix", "dist")
    assert (project.source / "dist/include/new.h").exists()


def test_the_order_of_tests(project):
    lists = """
        add_test(NAME clean COMMAND rm made)
        add_test(NAME read COMMAND cat made copy)
        add_test(NAME copy COMMAND sh -c "sleep 0.2; touch copy" CONFIGURATIONS Release)
        add_test(NAME make COMMAND sh -c "sleep 0.2; touch made")
        add_test(NAME debugging COMMAND false CONFIGURATIONS Debug)
        set_tests_properties(make PROPERTIES FIXTURES_SETUP file)
        set_tests_properties(read PROPERTIES FIXTURES_REQUIRED file DEPENDS "copy;debugging;absent")
        set_tests_properties(clean PROPERTIES FIXTURES_CLEANUP file)
    """
    lost = "4: note: clean-ups that no longer run when only a test of their fixture is selected: clean"
    assert notes(imported(project, lists)) == [lost]
    assert "4 passed, 0 failed" in project.pybuild("test", "-j4")


def test_languages_that_only_a_subfolder_enables(project):
    need("nvcc")  # CMake looks only on PATH.
    lists = """
        add_library(api STATIC api.c)
        target_compile_features(api INTERFACE cxx_std_17)
        add_subdirectory(gpu)
    """
    inner = "enable_language(CXX CUDA)\nadd_executable(app main.cpp kernel.cu)\ntarget_link_libraries(app api)"
    files = {"api.c": "int api;\n", "gpu/main.cpp": MAIN, "gpu/kernel.cu": "__global__ void kernel() {}\n"}
    assert SAME in imported(project, lists, {**files, "gpu/CMakeLists.txt": inner}, "-DCMAKE_CUDA_HOST_COMPILER=g++")
    project.run("cmake", "-B", "../cmake", "-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_CUDA_HOST_COMPILER=g++")
    report = project.pybuild("compare", "../cmake", f"-DCUDAHOSTCXX={need('clang++')}", status=1)
    assert re.search(r"kernel.cu: host_compiler: CMake has \S*g\+\+\S*, pybuild has \S*clang", report)


def test_a_command_that_changes_its_folder(project):
    lists = """
        add_custom_command(OUTPUT made.c COMMAND ${CMAKE_SOURCE_DIR}/make.sh ${CMAKE_BINARY_DIR}/made.c)
        add_library(part SHARED made.c)
        set_target_properties(part PROPERTIES VERSION 1.3.1-motley SOVERSION 1)
        add_executable(app main.c)
        target_link_libraries(app part)
    """
    project.write({"make.sh": '#!/bin/sh\ncd /proc && echo "int made;" > "$1"\n'})
    (project.source / "make.sh").chmod(0o755)
    assert notes(imported(project, lists)) == []
    project.build()
    assert (project.build_dir / "lib/libpart.so.1").resolve().name == "libpart.so.1.3.1-motley"


def test_a_package_that_a_variable_steers(project, tmp_path):
    config = """
        add_library(Dial::Dial INTERFACE IMPORTED)
        if(Dial_USE_STATIC_LIBS)
          set_target_properties(Dial::Dial PROPERTIES INTERFACE_COMPILE_DEFINITIONS DIAL_STATIC)
        endif()
    """
    prefix = Project(tmp_path / "prefix").write({"lib/cmake/Dial/DialConfig.cmake": config})
    lists = "set(Dial_USE_STATIC_LIBS ON)\nfind_package(Dial)\nadd_executable(app main.c)\n"
    project.write({"CMakeLists.txt": HEAD + lists + "target_link_libraries(app Dial::Dial)", "main.c": MAIN})
    need("cmake")
    assert notes(project.pybuild("import-cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix.source}")) == [
        "5: note: named by their files on this machine, since b.dependency cannot be told Dial_USE_STATIC_LIBS: "
        "Dial::Dial"
    ]
    assert 'defines=["DIAL_STATIC"]' in definitions(project)["BUILD.py"]
