"""ComputeCpp, built and run with the stand-in installation."""

import re
import shutil

import pytest
from standins import computecpp
from support import REPOSITORY, Project, need

MODES = pytest.mark.parametrize("mode", ["header", "driver"])
APP = 'b.executable("app", [Sources("app.cpp", language="sycl")]%s)'


def kernel(value="42", name="answer", head=""):
    """A source with a function that returns `value` as the device sees it, or -1 if no kernel ran."""
    return f"""#include <CL/sycl.hpp>
{head}
class {name}_kernel;
int {name}() {{
  int result = -1;
  cl::sycl::buffer<int, 1> buffer(&result, cl::sycl::range<1>(1));
  cl::sycl::queue().submit([&](cl::sycl::handler& handler) {{
    auto out = buffer.get_access<cl::sycl::access::mode::write>(handler);
    handler.parallel_for<{name}_kernel>(cl::sycl::range<1>(1), [=](cl::sycl::id<1> i) {{ out[i] = {value}; }});
  }});
  return result;
}}
"""


def main(format="%d", values="answer()", head="int answer();"):
    return f'#include <cstdio>\n{head}\nint main() {{ std::printf("{format}", {values}); }}\n'


def program(value="42", head=""):
    return {"app.cpp": kernel(value, head=head) + main()}


def device_only(text, otherwise=""):
    return f"#ifdef __SYCL_DEVICE_ONLY__\n{text}\n#else\n{otherwise}\n#endif\n"


LIBRARIES = {"app.cpp": kernel() + main("%d %s %s", "answer(), standin_runtime(), standin_opencl()")}


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    need("g++")
    return computecpp.install(tmp_path_factory.mktemp("computecpp"), need("gcc"))


@pytest.fixture
def root(pristine, tmp_path):
    """An installation that the test may change."""
    return shutil.copytree(pristine, tmp_path / "computecpp")


@pytest.fixture
def project(project, root):
    project.env["COMPUTECPP_DIR"] = str(root)
    return project


def answer(project, *args):
    project.gen(*args)
    project.build()
    return project.output("app")


def kinds(steps):
    return sorted(step.split()[0] for step in steps)


def step(project, kind, *args):
    (found,) = [each for each in project.steps(*args) if each["kind"] == kind]
    return found


def info(root, version="echo CE 2.11.0", supported="echo 1"):
    script = f'#!/bin/sh\ncase "$1" in --dump-version) {version} ;; *) {supported} ;; esac\n'
    (root / "bin/computecpp_info").write_text(script)


# The stand-in itself


def test_the_answer_is_wrong_without_the_integration_header(project, root):
    project.write(program())
    flags = [f"-I{root}/include", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lComputeCpp"]
    project.run("g++", "app.cpp", *flags, "-o", "app")
    assert project.run("./app") == "-1"


def test_the_stand_in_rejects_unknown_arguments(project):
    project.define(APP % "", program()).gen("-Dsycl_flags=-fsycl")
    assert "unknown argument: '-fsycl'" in project.ninja(status=1)


# Modes


@MODES
@pytest.mark.parametrize("after", [False, True])
def test_the_header_comes_before_or_after_the_source(project, mode, after):
    head = '#ifdef STANDIN_INTEGRATION_HEADER\n#define ORDER "before"\n#else\n#define ORDER "after"\n#endif'
    project.define(
        APP % f", sycl_include_after={after}", {"app.cpp": kernel() + main("%d %s", "answer(), ORDER", head)}
    )
    project.gen(f"-Dsycl_mode={mode}")
    assert kinds(project.build()) == (["compile", "device", "link"] if mode == "header" else ["compile", "link"])
    assert project.output("app") == ("42 after" if after else "42 before")


def test_compute_as_cxx_is_the_driver(project, root):
    del project.env["COMPUTECPP_DIR"]
    body = 'b.executable("app", ["main.cpp", Sources("kernel.cpp", language="sycl")])'
    project.define(body, {"main.cpp": main(), "kernel.cpp": kernel()})
    assert "driver mode" in project.gen(CXX="compute++", PATH=f"{root}/bin:{project.env['PATH']}")
    assert {each["arguments"][0] for each in project.steps()} == {f"{root}/bin/compute++"}
    assert kinds(project.build()) == ["compile", "compile", "link"]
    assert project.output("app") == "42"


def test_clang_as_the_host_compiler(project):
    assert answer(project.define(APP % "", program()), f"-DCXX={need('clang++')}") == "42"


@MODES
def test_a_source_with_any_extension(project, mode):
    project.define('b.executable("app", [Sources("app.sycl", language="sycl")])', {"app.sycl": kernel() + main()})
    assert answer(project, f"-Dsycl_mode={mode}") == "42"


@MODES
def test_a_device_only_header_rebuilds_what_read_it(project, mode):
    files = {
        "a.cpp": kernel("VALUE", "a", device_only('#include "device.h"', "#define VALUE 0")),
        "b.cpp": kernel("2", "b") + main("%d %d", "a(), b()", "int a();"),
        "device.h": "#define VALUE 1\n",
    }
    project.define('b.executable("app", [Sources("a.cpp", "b.cpp", language="sycl")])', files)
    assert answer(project, f"-Dsycl_mode={mode}") == "1 2"
    project.write({"device.h": "#define VALUE 7\n"})
    device = {"device obj/app/a.cpp.bc"} if mode == "header" else set()
    assert project.build() == {*device, "compile obj/app/a.cpp.o", "link bin/app"}
    assert project.output("app") == "7 2"


@MODES
@pytest.mark.parametrize("kind", ["static", "shared"])
def test_a_plain_program_uses_a_sycl_library(project, mode, kind):
    body = f"""
        b.{kind}_library("kernels", [Sources("kernel.cpp", language="sycl")])
        b.executable("app", ["main.cpp"], deps=["kernels"])
    """
    plain = main("%d %s", "answer(), standin_runtime()", "#include <CL/sycl.hpp>\nint answer();")
    project.define(body, {"kernel.cpp": kernel(), "main.cpp": plain})
    assert answer(project, f"-Dsycl_mode={mode}") == "42 release"


def test_a_generated_header_is_made_before_the_device_pass(project):
    body = """
        made = b.command(["echo", "#define VALUE 5"], stdout="value.h")
        b.executable("app", [Sources("app.cpp", language="sycl"), *made], includes=[b.gen_dir])
    """
    project.define(body, program("VALUE", '#include "value.h"')).gen()
    project.build("obj/app/app.cpp.bc")
    project.build()
    assert project.output("app") == "5"


# Faults of FindComputeCpp.cmake


def test_two_sources_with_one_base_name(project):
    files = {"a/k.cpp": kernel("1", "a"), "b/k.cpp": kernel("2", "b") + main("%d %d", "a(), b()", "int a();")}
    project.define('b.executable("app", [Sources("a/k.cpp", "b/k.cpp", language="sycl")])', files)
    assert answer(project) == "1 2"


def test_one_source_in_two_targets(project):
    body = """
        source = Sources("app.cpp", language="sycl")
        b.executable("app", [source], defines=["VALUE=1"])
        b.executable("other", [source], defines=["VALUE=2"])
    """
    assert (answer(project.define(body, program("VALUE"))), project.output("other")) == ("1", "2")


def test_a_source_keeps_its_header_beside_flags_of_its_own(project):
    body = 'b.executable("app", [Sources("app.cpp", language="sycl", cxx_flags=["-DVALUE=3"])])'
    assert answer(project.define(body, program("VALUE"))) == "3"


@MODES
def test_user_interface_and_source_flags_reach_the_device(project, mode):
    body = """
        b.static_library("base", ["base.cpp"], interface=Settings(sycl_flags=["-DINTERFACE=20"]))
        own = Sources("a.cpp", language="sycl", sycl_flags=["-DSOURCE=3"])
        b.executable("app", [own, Sources("b.cpp", language="sycl")], deps=["base"])
    """
    head = device_only(
        "#ifndef SOURCE\n#define SOURCE 0\n#endif\n#define VALUE USER + INTERFACE + SOURCE", "#define VALUE 0"
    )
    files = {
        "base.cpp": "#if defined USER || defined INTERFACE\n#error\n#endif\n",
        "a.cpp": kernel("VALUE", "a", head),
        "b.cpp": kernel("VALUE", "b", head) + main("%d %d", "a(), b()", "int a();"),
    }
    assert answer(project.define(body, files), f"-Dsycl_mode={mode}", "-Dsycl_flags=-DUSER=100") == "123 120"


def test_sycl_flags_do_not_reach_the_host_pass(project):
    project.define(APP % ', sycl_flags=["-no-serial-memop"]', program())
    assert answer(project) == "42"
    assert "-no-serial-memop" in step(project, "device")["arguments"]
    assert "-no-serial-memop" not in step(project, "compile")["arguments"]


@MODES
def test_the_device_sees_cxx20_the_targets_flags_and_ndebug(project, mode):
    head = "#ifndef NDEBUG\n#error\n#endif\nstatic_assert(__cplusplus > 201703L);"
    project.define(APP % ', cxx_std=20, cxx_flags=["-DVALUE=9"]', program("VALUE", head))
    assert answer(project, f"-Dsycl_mode={mode}") == "9"


@MODES
def test_a_quoted_define_keeps_its_quotes(project, mode):
    project.define(APP % """, defines=['TEXT="a $b; c"']""", program("sizeof TEXT"))
    assert answer(project, f"-Dsycl_mode={mode}") == "8"


@MODES
@pytest.mark.parametrize("after", [False, True])
def test_spaces_and_accents_in_every_path(root, tmp_path, mode, after):
    project = Project(tmp_path / "my projé")
    project.build_dir = tmp_path / "my build"
    body = f'b.executable("app", [Sources("my app.cpp", language="sycl")], sycl_include_after={after})'
    project.define(body, {"my app.cpp": kernel() + main()})
    moved = root.rename(tmp_path / "Compute Cpp")
    assert answer(project, f"-Dsycl_mode={mode}", f"-DCOMPUTECPP_DIR={moved}") == "42"


def test_the_driver_keeps_a_sources_repeated_mllvm(project):
    body = 'b.executable("app", [Sources("app.cpp", language="sycl", sycl_flags=["-mllvm", "-unroll-threshold=7"])])'
    head = device_only("#define VALUE STANDIN_INLINE_THRESHOLD + STANDIN_UNROLL_THRESHOLD", "#define VALUE 0")
    assert answer(project.define(body, program("VALUE", head)), "-Dsycl_mode=driver") == "1007"


def test_an_unknown_bitcode_is_refused(project):
    output = project.define(APP % "", program()).gen("-Dsycl_target=spirv65", status=1)
    assert "BUILD.py:4: error: ComputeCpp has no bitcode 'spirv65'" in output
    assert "did you mean 'spirv64'?" in output


def test_a_sysroot_with_no_target_triple(project, root):
    project.define(APP % "", {**program(), "cross.toml": 'sysroot = "/"\n'}).gen("--toolchain", "cross.toml")
    arguments = step(project, "device")["arguments"]
    assert "--sysroot=/" in arguments
    assert not [arg for arg in arguments if arg.startswith(("-target", "--gcc-toolchain"))]
    project.build()
    assert project.output("app", LD_LIBRARY_PATH=root / "lib") == "42"


def test_a_version_can_be_asked_for(project):
    project.define("print(b.sycl.id, b.sycl.version, b.sycl.version >= (2, 4), b.sycl.version >= (3,))")
    assert "computecpp (2, 11, 0) True False" in project.gen()


def test_rebuilding_a_linked_library_reruns_neither_pass(project):
    body = 'b.static_library("base", ["base.cpp"])\n' + APP % ', deps=["base"]'
    files = {
        "base.cpp": "int base() { return 1; }\n",
        "app.cpp": kernel() + main("%d", "answer() + base()", "int base();"),
    }
    assert answer(project.define(body, files)) == "43"
    project.edit("base.cpp", "1", "2")
    assert project.build() == {"compile obj/base/base.cpp.o", "archive lib/libbase.a", "link bin/app"}
    assert project.output("app") == "44"


# Bitcodes and standards


@pytest.mark.parametrize(
    ("bitcode", "file"),
    [("custom-spir32", "bc"), ("SPIRV64", "spv"), ("ptx64", "s"), ("amdgcn", "s"), ("aorta-x86_64", "device.o")],
)
def test_bitcodes(project, bitcode, file):
    project.define(APP % "", program()).gen(f"-Dsycl_target={bitcode}")
    assert f"device obj/app/app.cpp.{file}" in project.build()
    assert project.output("app") == "42"


@pytest.mark.parametrize(
    ("standard", "flag", "date"), [(11, "c++11", 201103), (14, "c++14", 201402), ("gnu17", "gnu++1z", 201703)]
)
def test_standards(project, standard, flag, date):
    assert answer(project.define(APP % f", cxx_std={standard!r}", program("__cplusplus"))) == str(date)
    assert f"-std={flag}" in step(project, "device")["arguments"]


@pytest.mark.parametrize("standard", ["gnu++14", "gnu++2b"])
def test_the_device_follows_the_host_compilers_default_standard(project, standard):
    project.define(APP % "", {"app.cpp": kernel("__cplusplus") + main("%ld", "answer() - __cplusplus")})
    assert answer(project, f"-DCXX=g++ -std={standard}") == "0"


def test_cxx98_is_refused(project):
    output = project.define(APP % ", cxx_std=98", program()).gen(status=1)
    assert "BUILD.py:4: error: ComputeCpp cannot compile C++98" in output


# Finding the installation


def test_a_debug_build_prefers_the_debug_runtime(project, root):
    project.define(APP % "", LIBRARIES)
    assert answer(project, "-Dbuild_type=relwithdebinfo") == "42 release bundled"
    assert answer(project, "-Dbuild_type=debug") == "42 debug bundled"
    (root / "lib/libComputeCpp_d.so").unlink()
    assert answer(project) == "42 release bundled"


def test_the_search_order_for_opencl(project, root, tmp_path):
    for name in ("named", "prefix", "system"):
        computecpp.library(tmp_path / name / "lib/libOpenCL.so", "opencl", name)
    project.define(APP % "", {**LIBRARIES, "tools.toml": f'[sycl]\nopencl = "{tmp_path}/named/lib/libOpenCL.so"\n'})
    # -B puts a folder first among those that the compiler searches by itself.
    everywhere = [f"-DCXX=g++ -B{tmp_path}/system/lib", f"-Dprefix_path={tmp_path}/prefix", "--toolchain=tools.toml"]
    assert answer(project, *everywhere) == "42 release named"
    assert answer(project, "--toolchain=") == "42 release bundled"
    (root / "lib/libOpenCL.so").unlink()
    assert answer(project) == "42 release prefix"
    assert answer(project, "-Uprefix_path") == "42 release system"


def test_opencls_headers_come_with_it(project, root, tmp_path):
    (root / "lib/libOpenCL.so").unlink()
    computecpp.library(project.source / "sdk/lib64/libOpenCL.so.1", "opencl", "sdk")
    project.define(
        APP % "", {**program("FROM_SDK", "#include <CL/cl.h>"), "sdk/include/CL/cl.h": "#define FROM_SDK 6\n"}
    )
    assert answer(project, "-Dprefix_path=sdk") == "6"


@pytest.mark.parametrize("way", ["PATH", "link", "SYCLCXX", "prefix_path", "ComputeCpp_DIR"])
def test_ways_to_name_the_installation(project, root, tmp_path, way):
    del project.env["COMPUTECPP_DIR"]
    (project.source / "compute++").symlink_to(root / "bin/compute++")
    folders = {"PATH": root / "bin", "link": project.source}
    values = {"SYCLCXX": root / "bin/compute++", "prefix_path": root, "ComputeCpp_DIR": "../computecpp/"}
    if way in folders:
        project.env["PATH"] += f":{folders[way]}"
    assert answer(project.define(APP % "", program()), *([f"-D{way}={values[way]}"] if way in values else [])) == "42"


def test_cmakes_names_for_the_options(project, root):
    del project.env["COMPUTECPP_DIR"]
    project.define(APP % "", program("VALUE", device_only("#define VALUE A + B", "#define VALUE 0")))
    names = [f"-DComputeCpp_DIR:PATH={root}", "-DCOMPUTECPP_BITCODE=spirv64", "-DCOMPUTECPP_USER_FLAGS=-DA=1 -DB=2"]
    assert "warning" not in project.gen(*names)
    assert "device obj/app/app.cpp.spv" in project.build()
    assert project.output("app") == "3"


@pytest.mark.parametrize(
    ("reports", "said"),
    [
        ({}, r"SYCL  computecpp 2\.11\.0 .*\(header mode, spir64, platform supported\)"),
        ({"supported": "echo 0"}, "platform not officially supported"),
        ({"supported": "exit 3"}, r"warning: .*--dump-is-supported` failed: status 3\n.*platform support unknown"),
        ({"version": "echo no driver >&2; exit 1"}, r"warning: .*--dump-version` failed: no driver\n.*computecpp 0 "),
    ],
)
def test_version_and_platform_reports(project, root, reports, said):
    info(root, **reports)
    assert re.search(said, project.define(APP % "", program()).gen(), re.DOTALL)


def test_a_new_release_rebuilds_the_kernels(project, root):
    assert answer(project.define(APP % "", program())) == "42"
    info(root, version="echo CE 2.12.0")
    assert "device obj/app/app.cpp.bc" in project.build()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("bin/compute++", "ComputeCpp's compute++ is missing: looked for {root}/bin/compute++"),
        ("bin/computecpp_info", "ComputeCpp's computecpp_info is missing: looked for {root}/bin/computecpp_info"),
        ("include/CL/sycl.hpp", "ComputeCpp's header is missing: looked for {root}/include/CL/sycl.hpp"),
        ("lib/libComputeCpp.so", "ComputeCpp's runtime library is missing: looked for libComputeCpp.so"),
        ("lib/libOpenCL.so", "ComputeCpp needs the OpenCL library, which is neither in {root}/lib nor on the system"),
    ],
)
def test_a_broken_installation_is_an_error_even_where_sycl_is_optional(project, root, file, message):
    (root / file).unlink()
    # This compiler finds no library on the system, whatever is installed.
    bare = '#!/bin/sh\ncase "$1" in -print-file-name=*) echo "${1#*=}" ;; *) exec g++ "$@" ;; esac\n'
    project.define('b.has("sycl")', {"bare": bare})
    (project.source / "bare").chmod(0o755)
    assert f"BUILD.py:4: error: {message.format(root=root)}" in project.gen("-DCXX=./bare", status=1)


def test_a_compiler_that_lost_its_permissions(project, root):
    (root / "bin/compute++").chmod(0o644)
    assert "compute++ is not executable" in project.define(APP % "", program()).gen(status=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[sycl]\nopencl = "/no/libOpenCL.so"', "tools.toml:2: error: there is no library /no/libOpenCL.so"),
        ('[cxx]\npath = "g++"\nid = "gcc"\nversion = "4.7"', "ComputeCpp needs gcc 4.8 or later, not gcc 4.7"),
        ('[cxx]\npath = "c++"\nid = "clang"\nversion = "3.5"', "ComputeCpp needs clang 3.6 or later, not clang 3.5"),
    ],
)
def test_a_toolchain_that_cannot_work(project, text, message):
    project.define(APP % "", {**program(), "tools.toml": text})
    assert message in project.gen("--toolchain=tools.toml", status=1)


def test_no_sycl_compiler(project):
    del project.env["COMPUTECPP_DIR"]
    assert "BUILD.py:4: error: found no SYCL compiler" in project.define(APP % "", program()).gen(
        status=1, PATH="/none"
    )


# Cross-compiling


@pytest.fixture(scope="session")
def arm(tmp_path_factory):
    """An installation for the target, with no program that runs here."""
    need("aarch64-linux-gnu-g++")
    root = computecpp.install(tmp_path_factory.mktemp("arm"), need("aarch64-linux-gnu-gcc"))
    shutil.rmtree(root / "bin")
    return root


def emulated(project, arm):
    project.build()
    qemu = [need("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={arm}/lib"]
    return project.run(*qemu, project.build_dir / "bin/app")


ON_ARM = program("VALUE", "#ifdef __aarch64__\n#define VALUE 64\n#endif")


@MODES
def test_cross_compiling_with_cmakes_names(project, root, arm, mode):
    project.define(APP % "", {**ON_ARM, "arm.toml": 'target = "aarch64-linux-gnu"\n'})
    folders = [f"-DComputeCpp_DIR={arm}", f"-DComputeCpp_HOST_DIR={root}", "-DCOMPUTECPP_SYSROOT_DIR=/"]
    unused = ["-DCOMPUTECPP_TOOLCHAIN_DIR=/none", "-DCOMPUTECPP_DONT_USE_TOOLCHAIN=ON"]
    project.gen("--toolchain=arm.toml", f"-Dsycl_mode={mode}", *folders, *unused)
    assert " --sysroot=/ -target aarch64-linux-gnu -sycl-target " in project.listing()
    assert emulated(project, arm) == "64"
    assert " -target arm64-linux " in project.listing("-DCOMPUTECPP_TARGET_TRIPLE=arm64-linux")


def test_a_host_folder_alone_is_refused(project, root, arm):
    del project.env["COMPUTECPP_DIR"]
    project.define(APP % "", {**ON_ARM, "arm.toml": 'target = "aarch64-linux-gnu"\n'})
    output = project.gen("--toolchain=arm.toml", status=1, COMPUTECPP_HOST_DIR=root)
    assert "nothing names the installation for the target" in output


def test_the_host_folder_is_for_cross_compiling_only(project):
    output = project.define(APP % "", program()).gen("-DComputeCpp_HOST_DIR=/none")
    assert "-D COMPUTECPP_HOST_DIR is ignored" in output
    assert answer(project) == "42"


# The Eigen target, and the manual


@MODES
def test_eigen(project, mode):
    project.gen(REPOSITORY / "targets/eigen", f"-Dsycl_mode={mode}")
    project.build("eigen-sycl-test")
    assert project.output("eigen-sycl-test") == "cxx11_tensor_sycl: 640 of 640 checks passed"
    assert "eigen-sycl-test" in project.pybuild("test", "-B", project.build_dir)


def test_eigen_builds_a_tree_elsewhere(project):
    project.write({"tree/unsupported/test/cxx11_tensor_sycl.cpp": kernel("EIGEN_TEST_MAX_SIZE") + main()})
    project.gen(REPOSITORY / "targets/eigen", "-Deigen_root=tree")
    project.build()
    assert project.output("eigen-sycl-test") == "320"


def test_eigen_is_left_out_with_no_sycl_compiler(project):
    del project.env["COMPUTECPP_DIR"]
    lines = project.gen(REPOSITORY / "targets/eigen").splitlines()
    (said,) = [line for line in lines if "SYCL" in line]
    assert said.endswith("eigen-sycl-test is left out: there is no SYCL compiler")
    assert project.steps() == []


def test_the_manual(project, root, arm):
    del project.env["COMPUTECPP_DIR"]
    text = (REPOSITORY / "docs/sycl.md").read_text()
    definition, _, _, commands, toolchain, listing = re.findall(r"```\w+\n(.*?)```", text, re.DOTALL)
    toolchain = toolchain.replace("/opt/computecpp-aarch64", str(arm)).replace("/opt/computecpp", str(root))
    project.write({"BUILD.py": definition, "kernel.cpp": kernel(), "main.cpp": main(), "arm.toml": toolchain})
    (project.source / "targets").symlink_to(REPOSITORY / "targets")
    assert "/opt/computecpp/bin/compute++ -sycl " in project.run("sh", "-ec", listing)
    project.run("sh", "-ec", commands.replace("/opt/computecpp", str(root)))
    assert project.output("app") == "42"
    project.gen("--fresh", "--toolchain=arm.toml")
    assert " --gcc-toolchain=/usr -target aarch64-linux-gnu " in project.listing()
    assert emulated(project, arm) == "42"


@MODES
def test_precompiled_headers_are_included(project, mode):
    files = {**program("FIRST"), "first.h": device_only("#define FIRST 42", "#define FIRST 0")}
    project.define(APP % ', precompiled_headers=["first.h"]', files)
    assert answer(project, f"-Dsycl_mode={mode}") == "42"
